"""Turns a column of vectors or of texts into coordinates, whose distances follow the cosine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from covey.algorithms.directions import ROW_STEPS, on_grid, unit_rows
from covey.errors import CoveyError
from covey.runtime.blas import serial_products
from covey.runtime.gate import Floats, Integers
from covey.runtime.threads import map_threads, split
from covey.table.cells import Cells
from covey.table.vectors import EMBEDDING, holds_lists, vectors_of
from covey.workflow.prepare.embedding.sentences import sentence_model
from covey.workflow.prepare.embedding.words import word_counts
from covey.workflow.prepare.parsing import Parsing

# Vectors are read this many values at a time, and so are never copied whole.
_BLOCK_VALUES = 1 << 20

_BLOCK_TEXTS = 20_000

# Another build of one model gives a text nearly the same vector, and another model does not.
_SAME_MODEL = 0.98


@dataclass(frozen=True)
class Recipe:
    """The `columns` hold vectors, or text for a sentence `model` or for counting a `vocabulary`.

    `signature` is the model's vector for a fixed sentence.
    """

    kind: Literal["vectors", "sentences", "words"]
    columns: tuple[str, ...]
    model: str = ""
    signature: tuple[float, ...] = ()
    vocabulary: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Embedder:
    """`axes` has a column for each coordinate. A row with nothing to go by gets zeros."""

    recipe: Recipe
    axes: Floats

    def coordinates(self, cells: Cells) -> Floats:
        """Those of all the rows, in float32 and on the grid. They are worked out once."""
        with serial_products():
            return cells.remember((self,), lambda: self._coordinates(cells))

    def _coordinates(self, cells: Cells) -> Floats:
        names = self._names(cells)
        if self.recipe.kind == "vectors":
            if (width := vectors_of(cells, names, slice(1)).shape[1]) != len(self.axes):
                if np.isnan(vectors_of(cells, names, slice(None))).all():
                    return np.zeros((len(cells.columns[names[0]]), self.axes.shape[1]), np.float32)
                raise CoveyError(
                    f"The vectors in {cells.source} have {width:,} numbers, and the model's had "
                    f"{len(self.axes):,}. Make them with the same embedding model."
                )
            rows = len(cells.columns[names[0]])
            return self._projected(rows, lambda span: vectors_of(cells, names, span))
        texts, places = different_texts(cells, names[0])
        parts = [np.zeros((1, self.axes.shape[1]), np.float32)]
        if self.recipe.kind == "words":
            counts = (
                word_counts(texts[span], self.recipe.vocabulary)
                for span in split(len(texts), _BLOCK_TEXTS)
            )
            parts += [unit_rows(part @ self.axes) for part in counts]
        elif len(texts):
            self._check_model()
            vectors = sentence_vectors(cells, names[0], self.recipe.model)
            parts.append(self._projected(len(texts), vectors.__getitem__))
        return np.concatenate(parts)[places + 1]

    def _projected(self, rows: int, read: Callable[[slice], Floats]) -> Floats:
        coordinates = np.empty((rows, self.axes.shape[1]), np.float32)

        def project(span: slice) -> None:
            coordinates[span] = on_grid(unit_rows(read(span)) @ self.axes, ROW_STEPS)

        map_threads(project, spans_of(rows, len(self.axes)))
        return coordinates

    def _names(self, cells: Cells) -> Sequence[str]:
        """An array has no names to match, so all of it stands for the model's vectors."""
        names, wanted = list(cells.columns), self.recipe.columns
        is_array = names in ([EMBEDDING], [f"x{place}" for place in range(len(names))])
        if is_array and not set(wanted) <= set(names):
            first = cells.columns[names[0]]
            is_text = first.dtype == pl.String and not holds_lists(first)
            if is_text != (self.recipe.kind == "vectors"):
                return names
        return [Parsing(name, "category").find(cells) for name in wanted]

    def _check_model(self) -> None:
        old = np.array(self.recipe.signature)
        new = sentence_model(self.recipe.model).signature
        is_comparable = len(old) == len(new) == len(self.axes)
        if not is_comparable or old @ new < _SAME_MODEL * np.sqrt((old @ old) * (new @ new)):
            raise CoveyError(
                f'The sentence model "{self.recipe.model}" has changed since these clusters were '
                "found. Restore it, or cluster again."
            )


def spans_of(rows: int, width: int) -> list[slice]:
    return split(rows, max(1, _BLOCK_VALUES // width))


def different_texts(cells: Cells, name: str) -> tuple[pl.Series, Integers]:
    """The different texts in sorted order, and each row's place among them, or -1 for a blank."""

    def read() -> tuple[pl.Series, Integers]:
        texts = cells.columns[name].cast(pl.String).str.strip_chars().replace("", None)
        places = texts.rank("dense").fill_null(0).to_numpy().astype(np.intp) - 1
        return texts.drop_nulls().unique().sort(), places

    return cells.remember((name, "texts"), read)


def sentence_vectors(cells: Cells, name: str, model: str) -> Floats:
    """A vector for each of the `different_texts`."""
    texts = different_texts(cells, name)[0]
    return cells.remember((name, "model", model), lambda: sentence_model(model).embed(list(texts)))
