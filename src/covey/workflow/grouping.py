"""A table with a label for each row, which is all that verifying and describing start from."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from covey.runtime.gate import Floats, Integers
from covey.table.source import Table
from covey.workflow.prepare import Preparation
from covey.workflow.prepare.order import Places
from covey.workflow.projection import Projection, projected


@dataclass(frozen=True, eq=False)
class Grouping:
    """Rows are the table's data rows, and are given by their places among those.

    Attributes
    ----------
    projection
        The view of the prepared rows in which the clusters were found.
    labels
        From 0 and all in use, with 0 the largest, or -1 for noise. They index `ids`.
    ids
        The number by which the user knows each cluster. There may be gaps.
    names
        Names that clusters already have, by label.
    shuffled
        All the rows, in a random order that depends on the seed and their values alone.
    shows_rows
        Whether the summary may hold anything of single rows.
    row_label
        The column that names a row in the summary, if the user gave one.
    """

    table: Table
    preparation: Preparation
    projection: Projection | None
    labels: Integers
    ids: tuple[int, ...]
    names: Mapping[int, str]
    shuffled: Places
    seed: int
    shows_rows: bool = True
    row_label: str | None = None

    @property
    def k(self) -> int:
        return len(self.ids)

    def matrix(self, rows: Places) -> Floats:
        """These rows, prepared."""
        return self.preparation.matrix(self.table.whole.take(rows))

    def points(self, rows: Places) -> Floats:
        """These rows, where the clusters were found."""
        return projected(self.matrix(rows), self.projection)

    def row_numbers(self, rows: Places) -> list[int]:
        """These rows' numbers as the user counts them."""
        return self.table.row_numbers(rows)

    def row_labels(self, rows: Places) -> list[str | None]:
        """What the `row_label` column calls these rows."""
        if self.row_label is None:
            return [None] * len(rows)
        batch = self.table.whole.take(rows)
        cells = batch.cells.columns[self.row_label].gather(np.asarray(batch.rows))
        return [None if cell is None else str(cell) for cell in cells]
