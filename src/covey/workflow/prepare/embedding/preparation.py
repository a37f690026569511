"""The fitted preparation of embeddings or text, which has no encodings of single columns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from covey.runtime.gate import Floats, Integers
from covey.runtime.threads import map_threads
from covey.table.cells import Batch, Cells
from covey.table.source import Table
from covey.table.vectors import vectors_of
from covey.workflow.prepare.embedding.embedder import Embedder, different_texts, spans_of
from covey.workflow.prepare.encoder import Parsed
from covey.workflow.prepare.encodings import Encoding, NumberEncoding
from covey.workflow.prepare.order import Places
from covey.workflow.prepare.parsing import Parsing
from covey.workflow.prepare.preparation import Column, Preparation
from covey.workflow.prepare.stored import to_plain

# Drift is watched along this many of the leading coordinates.
_WATCHED = 8


@dataclass(frozen=True)
class VectorPreparation(Preparation):
    """`text` is the column whose words describe the clusters, if there is one."""

    embedder: Embedder
    text: str | None

    @classmethod
    def of(
        cls,
        embedder: Embedder,
        columns: tuple[Column, ...],
        text: str | None = None,
        compared: tuple[Parsing, ...] = (),
        warnings: tuple[str, ...] = (),
    ) -> Self:
        compare = tuple(parsing.name for parsing in compared)
        return cls(columns, warnings, compare, "none", (), compared, (), (), embedder, text)

    def __post_init__(self) -> None:
        recipe = self.embedder.recipe
        words = len(set(recipe.vocabulary)) if recipe.kind == "words" else len(self.embedder.axes)
        if not recipe.columns or words != len(self.embedder.axes):
            raise ValueError("the axes do not match the columns")

    @property
    def width(self) -> int:
        return self.embedder.axes.shape[1]

    def coordinates(self, batch: Batch) -> Floats:
        """The rows in float32. Those that are blank are all zeros."""
        return batch.of(self.embedder.coordinates(batch.cells))

    def matrix(self, batch: Batch) -> Floats:
        return self.coordinates(batch).astype(np.float64)

    def read(self, batch: Batch) -> Parsed:
        return [self.coordinates(batch)]

    def check_readable(self, table: Table) -> None:
        self.embedder.coordinates(table.whole.cells)

    def row_order(self, batch: Batch) -> Places:
        recipe = self.embedder.recipe
        keys = [] if self.text is None else [different_texts(batch.cells, self.text)[1]]
        keys += [*vector_keys(batch.cells, recipe.columns)] if recipe.kind == "vectors" else []
        return np.lexsort([batch.of(key) for key in keys])

    def to_json(self) -> dict[str, Any]:
        """All but the axes, and what only describes the clusters."""
        return {"columns": to_plain(self.columns), "recipe": to_plain(self.embedder.recipe)}

    @cached_property
    def watched(self) -> tuple[Encoding, ...]:
        return tuple(
            NumberEncoding(_Direction(f"direction {at + 1}", "number", place=at, of=self))
            for at in range(min(_WATCHED, self.width))
        )


@dataclass(frozen=True)
class _Direction(Parsing):
    """One coordinate, read as if it were a column."""

    place: int = 0
    of: Any = field(default=None, compare=False, repr=False)

    def read(self, batch: Batch) -> Floats:
        X = self.of.coordinates(batch)
        return np.where(X.any(axis=1), X[:, self.place].astype(np.float64), np.nan)


def vector_keys(cells: Cells, names: tuple[str, ...]) -> Integers:
    """Two rows of keys that sort the vectors. The last owes nothing to the order of the columns."""

    def keys_of(span: slice) -> Integers:
        with np.errstate(over="ignore"):
            X = np.ascontiguousarray(vectors_of(cells, names, span), np.float32)
        bits = X.view(np.uint32)
        return np.stack([np.einsum("ij,j->i", bits, odd), bits.sum(axis=1, dtype=np.uint64)])

    width, rows = vectors_of(cells, names, slice(1)).shape[1], len(cells.columns[names[0]])
    odd = np.random.default_rng(0).integers(2**32, size=width, dtype=np.uint32) | np.uint32(1)
    return cells.remember(
        (names, "keys"), lambda: np.hstack(map_threads(keys_of, spans_of(rows, width)))
    )
