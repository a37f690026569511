"""The result of a run on files that were read a part at a time."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from covey.api.labelling import Labelling, Tally, write_as_file, write_as_folder
from covey.api.result import Result
from covey.errors import CoveyError
from covey.runtime.workers import Workers
from covey.storage.labelled import typed_frame
from covey.storage.labelled_parts import Format, format_of, joined
from covey.table.limits import bytes_of, check_memory
from covey.table.source import Table
from covey.table.stream import Stream
from covey.workflow.assign import Assignment
from covey.workflow.describe.explanation import Explanation
from covey.workflow.describe.one_row import data_row, explain_row
from covey.workflow.findings import Findings
from covey.workflow.summary import NOISE

# What workers write is a folder, named as other writers of partitioned tables name theirs.
FOLDER_NAME = "labelled.parquet"


class StreamedResult(Result):
    """Holds the sample alone. Whatever needs every row reads the files again."""

    def __init__(
        self, table: Table, findings: Findings, stream: Stream, workers: Workers | None
    ) -> None:
        super().__init__(table, findings)
        self._stream, self._workers, self._inputs = stream, workers, stream.paths
        if workers:
            self._labelled_name = FOLDER_NAME

    def explain(self, row: int | None = None, *, index: int | None = None) -> Explanation:
        given, rows = index if row is None else row, self._findings.summary.rows
        if (row is None) == (index is None) or not isinstance(given, Integral):
            return super().explain(row, index=index)
        place = None if index is None or not -rows <= index < rows else index % rows
        for table in self._numbered_through():
            if place is not None and place >= table.rows:
                place -= table.rows
            elif place is not None or 0 <= (row or 0) - table.first_row < len(table.is_data):
                found = self._findings
                grouping = replace(found.grouping, table=table)
                found = found._replace(
                    grouping=grouping, assignment=found.segmentation.assign(table)
                )
                return explain_row(found, data_row(table, row, place))
        noun = "index" if row is None else "row"
        raise CoveyError(f"There is no {noun} {given} among the {rows:,} rows of data.")

    def to_frame(self) -> Any:
        findings, table = self._findings, self._table
        sample = sum(map(bytes_of, table.whole.cells.columns.values()))
        needed = 2 * sample * findings.summary.rows / table.rows
        check_memory(needed, "A frame of all the rows", "Call save, and read what you need of it.")
        tally, parsings = Tally(self._labelling), findings.segmentation.preparation.parsings
        frames = [
            typed_frame(part, added, parsings, data_only=True)
            for part, added in tally.labelled(self._stream.located())
        ]
        self._check_unchanged(tally.sizes)
        return joined(frames)

    @cached_property
    def _per_row(self) -> Assignment:
        found = self._findings
        if found.summary.sampled_rows is None:
            return super()._per_row
        rows, done, sizes = found.summary.rows, 0, Counter[int]()
        check_memory(20 * rows, "A label and scores for every row", "Call save instead.")
        whole = Assignment(np.empty(rows, np.int32), np.empty(rows), np.empty(rows))
        for table in self._stream:
            part = found.segmentation.assign(table)
            sizes += Counter(dict(enumerate(np.bincount(part.labels + 1).tolist(), NOISE)))
            if (done := done + table.rows) <= rows:
                for name, values in vars(part).items():
                    getattr(whole, name)[done - table.rows : done] = values
        self._check_unchanged(sizes)
        return whole

    @property
    def _labelling(self) -> Labelling:
        return Labelling(self._findings.segmentation)

    def _write_labelled(self, path: Path) -> None:
        stream = self._stream
        if self._workers:
            tally = write_as_folder(self._labelling, stream, self._workers, path)
        else:
            # One file keeps its own separator.
            merged, form = len(stream.paths) > 1, format_of(path)
            form = Format() if form.kind in (".csv", ".tsv") and not merged else form
            tally = write_as_file(self._labelling, stream.announced("Writing"), merged, form, path)
        self._check_unchanged(tally.sizes)

    def _numbered_through(self) -> Iterator[Table]:
        first_row = self._table.first_row
        for table in self._stream:
            yield replace(table, first_row=first_row)
            first_row += len(table.is_data)

    def _check_unchanged(self, sizes: Counter[int]) -> None:
        summary = self._findings.summary
        if sizes != Counter({NOISE: summary.noise_rows} | {c.id: c.size for c in summary.clusters}):
            raise CoveyError(
                f"{self._stream.name} has changed since it was clustered. Run it again."
            )
