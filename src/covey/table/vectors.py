"""Vectors in a table: one column of arrays, lists or bracketed numbers, or many plain columns."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.runtime.gate import Mask
from covey.table.cells import Cells, glance
from covey.table.grid import Frame, Grid

# The one column that an array of embeddings becomes.
EMBEDDING = "embedding"

# Sentence models give at least this many numbers, and tables of measurements seldom do.
WIDE = 100

# In embeddings, between these shares of the values are negative. The deviations of all but the
# outermost twentieths of the columns are within this factor, and rows' lengths vary by this share.
_SIGNED, _SPREADS, _LENGTHS = (0.2, 0.8), 5.0, 0.15

GLANCED_ROWS = 2_000

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_BRACKETED = rf"^\s*\[\s*{_NUMBER}(?:[\s,]+{_NUMBER})+\s*\]\s*$"


def looks_like_embeddings(X: NDArray[Any]) -> bool:
    """Whether there are many signed columns with like spreads, and rows of near-equal length."""
    X = np.asarray(X[:: max(1, len(X) // GLANCED_ROWS)], np.float64)
    X = X[(np.abs(X) < 1e100).all(axis=1) & X.any(axis=1)]
    if X.shape[1] < WIDE or len(X) < 2 or (np.rint(X) == X).all():
        return False
    low, high = np.quantile(X.std(axis=0), [0.05, 0.95])
    lengths = np.linalg.norm(X, axis=1)
    is_signed = _SIGNED[0] < np.mean(X < 0) < _SIGNED[1]
    # The deviations of a few rows differ by chance.
    is_even = high <= _SPREADS * (1 + 10 / len(X)) * low
    return bool(is_signed and is_even and lengths.std() <= _LENGTHS * lengths.mean())


def folded(array: NDArray[Any]) -> Grid | None:
    """A wide array of floats as one column, uncopied if it is stored row by row."""
    if type(array) is np.ma.MaskedArray or array.dtype.kind != "f" or array.shape[1] < WIDE:
        return None
    frame = pl.DataFrame({EMBEDDING: _column_of(array)})
    return Grid({EMBEDDING: frame[EMBEDDING].alias("")}, Frame(frame), bare=True)


def as_asked(grid: Grid, embeddings: Any, first: Cells | None) -> Grid:
    """A `folded` array stays so if it is embeddings, and otherwise gets its columns back."""
    if not (grid.bare and EMBEDDING in grid.columns):
        return grid
    array = grid.columns[EMBEDDING].to_numpy()
    if first:
        stays = EMBEDDING in first.columns
    else:
        stays = looks_like_embeddings(array) if embeddings is None else embeddings is not False
    if stays:
        return grid
    columns = {f"x{place}": pl.Series(column) for place, column in enumerate(array.T)}
    return replace(grid, columns=columns, origin=Frame(pl.DataFrame(columns)))


def stacked(values: Sequence[Any]) -> pl.Series | None:
    """A column of vectors, if every value is an array or list of equally many floats."""
    first = values[0] if len(values) else None
    if not isinstance(first, list | np.ndarray) or np.shape(first[:1]) != (1,):
        return None
    if not isinstance(first[0], float | np.floating):
        return None
    try:
        array = np.array(values)
    except ValueError:
        return None
    return _column_of(array) if array.dtype.kind == "f" else None


def is_apart(embeddings: Any) -> bool:
    """Whether the option holds the vectors, or the path of their NumPy file."""
    if isinstance(embeddings, str):
        return embeddings.lower().endswith(".npy")
    return not isinstance(embeddings, bool | None)


def attached(cells: Cells, vectors: Any, is_data: Mask) -> Cells:
    """The cells with one more column, for vectors that were given apart from them."""
    advice = "Give True, False, a column's name, or an array with a vector for each row."
    try:
        is_path = isinstance(vectors, str | os.PathLike)
        array = np.load(Path(vectors).expanduser()) if is_path else np.asarray(vectors)
    except (OSError, ValueError, EOFError) as error:
        cause = str(error).partition(".  ")[0][:100]
        raise CoveyError(f"The embeddings cannot be read ({cause}). {advice}") from None
    if np.ndim(array) != 2 or array.dtype.kind not in "fiu" or not array.size:
        raise CoveyError(f"embeddings is not a matrix of numbers. {advice}")
    if len(array) not in (rows := int(is_data.sum()), len(is_data)):
        raise CoveyError(f"There are {len(array):,} embeddings for {rows:,} rows. {advice}")
    if EMBEDDING in cells.columns:
        raise CoveyError(f'{cells.source} has a column "{EMBEDDING}" already. Rename or drop it.')
    column = _column_of(array if len(array) == rows else array[is_data])
    return replace(cells, columns={**cells.columns, EMBEDDING: column})


def _column_of(array: NDArray[Any]) -> pl.Series:
    is_double = array.dtype.kind == "f" and array.itemsize > 4
    return pl.Series(np.ascontiguousarray(array, np.float64 if is_double else np.float32))


def holds_lists(column: pl.Series) -> bool:
    """Whether its cells are lists of numbers, typed or written in brackets."""
    if isinstance(column.dtype, pl.List | pl.Array):
        return column.dtype.inner.is_numeric()
    if column.dtype != pl.String or not (head := column.head(GLANCED_ROWS).drop_nulls()).len():
        return False
    return 2 * int(glance(head).head(20).str.contains(_BRACKETED).sum()) > min(20, len(head))


def vectors_of(cells: Cells, names: Sequence[str], rows: slice | NDArray[np.intp]) -> NDArray[Any]:
    """These rows of one column of lists, or of several of numbers. Blanks are NaN."""
    if len(names) > 1:
        return np.stack([_numbers(cells, name)[rows] for name in names], axis=1)
    column, width = cells.remember((names[0], "lists"), lambda: _lists(cells, names[0]))
    part = column[rows]
    if isinstance(part.dtype, pl.Array) and not part.has_nulls():
        return _floats(part.to_numpy())
    part = part.arr.to_list() if isinstance(part.dtype, pl.Array) else part
    is_filled = (part.list.len().fill_null(0) > 0).to_numpy()
    filled = _floats(part.filter(is_filled).list.to_array(width).to_numpy())
    if is_filled.all():
        return filled
    vectors = np.full((len(part), width), np.nan, filled.dtype)
    vectors[is_filled] = filled.reshape(-1, width)
    return vectors


def _floats(values: NDArray[Any]) -> NDArray[Any]:
    return values if values.dtype in (np.float32, np.float64) else values.astype(np.float32)


def _numbers(cells: Cells, name: str) -> NDArray[Any]:
    column = cells.columns[name]
    if column.dtype != pl.Float32:
        return cells.numbers(name)
    return cells.remember((name, "floats"), column.to_numpy)


def _lists(cells: Cells, name: str) -> tuple[pl.Series, int]:
    column = cells.columns[name]
    if isinstance(column.dtype, pl.Array) and column.dtype.inner.is_numeric():
        return column, column.dtype.size
    if column.dtype == pl.String:
        lists = column.str.extract_all(_NUMBER).cast(pl.List(pl.Float32))
        column = lists.set(~column.str.contains(_BRACKETED).fill_null(False), None)
    if not holds_lists(column):
        raise CoveyError(
            f'Column "{name}" of {cells.source} does not hold vectors. Give a list of numbers in '
            "each of its cells."
        )
    lengths = column.list.len()
    if len(widths := lengths.filter(lengths > 0).unique().sort()) > 1:
        raise CoveyError(
            f'The vectors in column "{name}" of {cells.source} have from {widths[0]:,} to '
            f"{widths[-1]:,} numbers. Make them all with one model, or ignore the column."
        )
    return column, widths[0] if len(widths) else 1


def float_families(columns: Mapping[str, pl.Series]) -> list[list[str]]:
    """The columns of floats: first each set whose names differ only in digits, and then all."""
    names = [name for name, column in columns.items() if column.dtype.is_float()]
    families: dict[str, list[str]] = {}
    for name in names:
        families.setdefault(name.rstrip("0123456789"), []).append(name)
    return [*sorted(families.values(), key=len, reverse=True)[:1], names]
