"""Labels a stream of rows and writes them out, in constant memory."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import polars as pl

from covey.runtime.workers import Workers
from covey.storage.labelled import SCORE_PLACES, label_columns
from covey.storage.labelled_folder import Shard, drafting, even_out, write_shard
from covey.storage.labelled_parts import Format, write_parts
from covey.table.grid import NoRowsError
from covey.table.remarks import Remarks
from covey.table.source import Table
from covey.table.stream import Located, Stream
from covey.workflow.assign import Segmentation
from covey.workflow.assign.notes import Notes
from covey.workflow.assign.reasons import reasons_for


@dataclass(frozen=True)
class Labelling:
    """Which model labels the rows, and what is added to the four usual columns.

    Rows that are `new` to the model are checked, and watched for drift.
    """

    segmentation: Segmentation
    new: bool = False
    memberships: bool = False
    reasons: bool = False


class Tally:
    """Labels tables, and keeps count of what it has seen. `sizes` counts the rows by label."""

    def __init__(self, labelling: Labelling, seed: int = 0) -> None:
        self._labelling, segmentation = labelling, labelling.segmentation
        self.sizes: Counter[int] = Counter()
        self.remarks, self.values = Remarks(), Notes(segmentation.preparation)
        self.watch = segmentation.watch(seed)

    def labelled(self, parts: Iterable[Located]) -> Iterator[tuple[Table, dict[str, Any]]]:
        """Each table, with the columns to add to it."""
        return ((part.table, self._columns(part.table)) for part in parts)

    def merge(self, later: "Tally") -> Self:
        self.sizes += later.sizes
        self.remarks.merge(later.remarks)
        self.values.merge(later.values)
        self.watch.merge(later.watch)
        return self

    def _columns(self, table: Table) -> dict[str, Any]:
        labelling, segmentation, batch = self._labelling, self._labelling.segmentation, table.whole
        assignment = segmentation.assign_batch(batch)
        counts = np.bincount(assignment.labels + 1).tolist()
        self.sizes += Counter(dict(enumerate(counts, -1)))
        if labelling.new:
            if table.is_first:
                segmentation.preparation.check_readable(table)
            self.remarks.add(table)
            self.values.add(batch)
            self.watch.add(batch, assignment.labels)
        columns = label_columns(assignment, segmentation.names_by_id)
        if labelling.reasons:
            reasons = ["; ".join(said) or None for said in reasons_for(segmentation, batch)]
            columns["outlier_reason"] = pl.Series(reasons, dtype=pl.String)
        if labelling.memberships:
            shares = segmentation.memberships(batch).round(SCORE_PLACES)
            for place in np.argsort(segmentation.ids):
                columns[f"membership_{segmentation.ids[place]}"] = shares[:, place]
        return columns


def write_as_file(
    labelling: Labelling,
    parts: Iterable[Located],
    merged: bool,
    form: Format,
    target: Path | IO[bytes],
) -> Tally:
    """Write the parts, which are `merged` from several files or else all of one."""
    tally, parsings = Tally(labelling), labelling.segmentation.preparation.parsings
    write_parts(tally.labelled(parts), target, form, parsings, merged)
    return tally


def write_as_folder(labelling: Labelling, stream: Stream, workers: Workers, folder: Path) -> Tally:
    """Have the workers write a Parquet file for each piece, into a folder that they all see."""
    pieces = list(enumerate(stream.split()))
    with drafting(folder.absolute()) as shard:
        written = workers.fold("Labelling", _write_piece, pieces, labelling, shard)
        if not written.shapes:
            raise NoRowsError(
                f"There are no rows in {stream.name}. Check that it is the right one."
            )
        even_out(written.shapes, workers)
    return written.tally


@dataclass
class _Written:
    """`shapes` has an empty frame for each file."""

    tally: Tally
    shapes: list[tuple[Shard, pl.DataFrame]]

    def merge(self, later: "_Written") -> "_Written":
        return _Written(self.tally.merge(later.tally), self.shapes + later.shapes)


def _write_piece(piece: tuple[int, Stream], labelling: Labelling, first: Shard) -> _Written:
    number, stream = piece
    tally, shard = Tally(labelling, seed=number), first._replace(number=number)
    parts = tally.labelled(stream.located_if_any())
    if (head := next(parts, None)) is None:
        return _Written(tally, [])
    parsings = labelling.segmentation.preparation.parsings
    return _Written(tally, [(shard, write_shard(chain([head], parts), parsings, shard))])
