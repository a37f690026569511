"""Labels a stream of rows and writes them out, in constant memory."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from covey.runtime.progress import announce
from covey.storage.labelled import SCORE_PLACES, label_columns, labelled_name
from covey.storage.labelled_parts import Format, format_of, write_parts
from covey.storage.outputs import write_file
from covey.table.source import Table
from covey.table.stream import Stream
from covey.workflow.assign import Segmentation
from covey.workflow.assign.notes import Notes
from covey.workflow.assign.reasons import reasons_for
from covey.workflow.drift import Drift, Watch

# Each part of a long file may set rows aside, and a few such notes give the idea.
_MOST_NOTES = 10


class Assigned(NamedTuple):
    """`sizes` counts the rows by label. `notes` tell of reading, and `warnings` of the values."""

    path: Path | None
    sizes: Counter[int]
    drift: Drift
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def assign_to_file(
    segmentation: Segmentation,
    stream: Stream,
    out: str,
    *,
    memberships: bool = False,
    protected: Sequence[Path] = (),
) -> Assigned:
    """Write the labelled rows to a file, into a folder, or for "-" to standard output.

    Neither the stream's files nor the `protected` ones are ever replaced.
    """
    path = None if out == "-" else Path(out).expanduser()
    is_folder = path and (out.endswith(("/", os.sep)) or not path.suffix or os.path.isdir(path))  # noqa: PTH112
    form = Format() if path is None or is_folder else format_of(path)
    tables = iter(stream)
    first = next(tables)
    if path and is_folder:
        form = format_of(path := path / labelled_name(first).replace("labelled", "assigned"))
    tally = _Tally(segmentation, memberships)
    parsings = [encoding.parsing for encoding in segmentation.preparation.encodings]
    parts = tally.labelled(chain([first], tables))
    write = partial(write_parts, parts, form=form, parsings=parsings, merged=len(stream.paths) > 1)
    if path is None:
        write(sys.stdout.buffer)
        sys.stdout.buffer.flush()
    else:
        write_file(path, write, [*stream.paths, *protected])
    return tally.outcome(path)


class _Tally:
    """Labels tables, and keeps count of what it has seen."""

    def __init__(self, segmentation: Segmentation, memberships: bool) -> None:
        self._segmentation, self._memberships = segmentation, memberships
        preparation = segmentation.preparation
        self._watch = Watch(segmentation.baseline, preparation, segmentation.names_by_id)
        self._values = Notes(preparation)
        self._sizes: Counter[int] = Counter()
        self._notes: list[str] = []
        self._unsaid = 0

    def labelled(self, tables: Iterable[Table]) -> Iterator[tuple[Table, dict[str, Any]]]:
        for table in tables:
            announce(f"Labelling {table.name}: {self._sizes.total():,} rows done")
            if table.is_first:
                self._segmentation.preparation.check_readable(table)
            self._note(table)
            yield table, self._columns(table)

    def outcome(self, path: Path | None) -> Assigned:
        announce("Checking for drift")
        more = [f"{self._unsaid:,} more notes like these are left out."] * bool(self._unsaid)
        warnings = tuple(self._values.sentences())
        return Assigned(path, self._sizes, self._watch.drift(), (*self._notes, *more), warnings)

    def _note(self, table: Table) -> None:
        is_one_of_several = table.path is not None and table.name != table.path.name
        notes = (f"{table.name}: " * is_one_of_several + note for note in table.notes)
        self._notes += islice(notes, _MOST_NOTES - len(self._notes))
        self._unsaid += len(list(notes))

    def _columns(self, table: Table) -> dict[str, Any]:
        segmentation, batch = self._segmentation, table.whole
        assignment = segmentation.assign_batch(batch)
        self._watch.add(batch, assignment.labels)
        self._values.add(batch)
        labels, counts = np.unique(assignment.labels, return_counts=True)
        self._sizes.update(dict(zip(labels.tolist(), counts.tolist(), strict=True)))
        columns = label_columns(assignment, segmentation.names_by_id)
        reasons = ["; ".join(said) or None for said in reasons_for(segmentation, batch)]
        columns["outlier_reason"] = pl.Series(reasons, dtype=pl.String)
        if self._memberships:
            shares = segmentation.memberships(batch).round(SCORE_PLACES)
            for place in np.argsort(segmentation.ids):
                columns[f"membership_{segmentation.ids[place]}"] = shares[:, place]
        return columns
