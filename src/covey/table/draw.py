"""Keeps the rows of a stream that have the lowest tickets, in bounded memory.

With random tickets that is a uniform sample, and the draws of separate pieces merge into that of
the whole (Cohen and Kaplan, "Summarizing data using bottom-k sketches", 2007).
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.runtime.gate import Floats
from covey.table.cells import Batch
from covey.table.frames import spell_value
from covey.table.grid import DelimitedText, Frame
from covey.table.limits import bytes_of
from covey.table.numbers import spell_unambiguously
from covey.table.source import Table
from covey.table.stream import Located

# Wide rows are drawn until they take this much memory.
_MOST_BYTES = 200_000_000

# Rows are sifted once they are this many times too many, or lie in this many parts.
_SLACK, _MOST_PARTS = 1.5, 256


class _Rows(NamedTuple):
    """Some rows, each with its file's place and its own among the rows under that file's header."""

    columns: Mapping[str, pl.Series]
    tickets: Floats
    files: NDArray[np.intp]
    places: NDArray[np.intp]

    def only(self, rows: NDArray[np.intp]) -> "_Rows":
        columns = {name: _copied(column.gather(rows)) for name, column in self.columns.items()}
        return _Rows(columns, self.tickets[rows], self.files[rows], self.places[rows])


class Draw:
    """At most `most` rows, in the stream's order. Of equal tickets, the earlier wins."""

    def __init__(self, most: int) -> None:
        self._most, self._bar = most, np.inf
        self._held: list[_Rows] = []
        self._count = self._bytes = 0
        self._heights: dict[int, int] = {}
        self._shape: Table | None = None

    def add(self, part: Located, tickets: Floats) -> None:
        """Take in a part, with a ticket for each of its data rows."""
        table, places = part.table, part.start + np.flatnonzero(part.table.is_data)
        self._heights[part.file] = part.start + len(table.is_data)
        self._shape = self._shape or _emptied(table)
        rows = _Rows(table.whole.cells.columns, tickets, np.full(table.rows, part.file), places)
        chosen = np.flatnonzero(tickets < self._bar)
        self._hold(rows.only(chosen[_lowest(tickets[chosen], self._most)]))

    def merge(self, later: "Draw") -> Self:
        self._heights |= later._heights
        self._shape, self._bar = self._shape or later._shape, min(self._bar, later._bar)
        for rows in later._held:
            self._hold(rows)
        self._trim()
        return self

    def table(self, name: str) -> Table:
        """The rows, numbered as if the files were one table under the first one's header."""
        assert self._shape is not None
        self._trim()
        (rows,), shape = self._held, self._shape
        count, heights = len(rows.tickets), np.zeros(max(self._heights) + 1, np.intp)
        heights[list(self._heights)] = list(self._heights.values())
        numbers = shape.first_row + (np.cumsum(heights) - heights)[rows.files] + rows.places
        whole = Batch(replace(shape.whole.cells, columns=rows.columns, source=name), range(count))
        return replace(shape, name=name, whole=whole, is_data=np.ones(count, bool), numbers=numbers)

    def _hold(self, rows: _Rows) -> None:
        self._held.append(rows)
        self._count += len(rows.tickets)
        self._bytes += sum(map(bytes_of, rows.columns.values()))
        excess = max(self._count / self._most, self._bytes / _MOST_BYTES)
        if excess > _SLACK or len(self._held) > _MOST_PARTS:
            self._trim()

    def _trim(self) -> None:
        if not self._held:
            return
        rows = _joined(self._held)
        most = min(self._most, max(1, _MOST_BYTES * self._count // max(1, self._bytes)))
        kept = _lowest(rows.tickets, most)
        kept = kept[rows.tickets[kept] <= self._bar]
        if len(kept) == most:
            self._bar = float(rows.tickets[kept].max())
        self._held, self._count = [rows := rows.only(kept)], len(kept)
        self._bytes = sum(map(bytes_of, rows.columns.values()))


def _lowest(tickets: Floats, most: int) -> NDArray[np.intp]:
    if len(tickets) <= most:
        return np.arange(len(tickets))
    bar = np.partition(tickets, most - 1)[most - 1]
    is_kept = tickets < bar
    is_kept[np.flatnonzero(tickets == bar)[: most - np.count_nonzero(is_kept)]] = True
    return np.flatnonzero(is_kept)


def _copied(column: pl.Series) -> pl.Series:
    """Gathered text still points into the whole part's buffers, and would keep them alive."""
    return column + "" if column.dtype == pl.String else column


def _emptied(table: Table) -> Table:
    origin, cells = table.origin, replace(table.whole.cells, columns={}, first=None)
    if isinstance(origin, DelimitedText):
        origin = replace(origin, body=b"", start=0)
    elif isinstance(origin, Frame):
        origin = Frame(origin.frame.clear())
    else:
        origin = replace(origin, rows=[])
    return replace(table, whole=Batch(cells, range(0)), is_data=np.ones(0, bool), origin=origin)


def _joined(parts: Sequence[_Rows]) -> _Rows:
    """Columns are matched by name, and are blank where a part lacks them."""
    blanks = [pl.repeat(None, len(part.tickets), eager=True) for part in parts]
    columns = {
        name: _one_column([p.columns.get(name, b) for p, b in zip(parts, blanks, strict=True)])
        for name in dict.fromkeys(name for part in parts for name in part.columns)
    }
    return _Rows(columns, *map(np.concatenate, zip(*(part[1:] for part in parts), strict=True)))


def _one_column(parts: Sequence[pl.Series]) -> pl.Series:
    """In the type that holds all the values, which is text unless they are of one kind."""
    filled = [part for part in parts if part.null_count() < len(part)] or parts[:1]
    types = {part.dtype for part in filled}
    if len(types) == 1 and pl.Null not in types:
        dtype = types.pop()
    elif all(dtype.is_numeric() for dtype in types):
        dtype = pl.Float64()
    else:
        return pl.concat(_text(part) for part in parts)
    return pl.concat(
        part.alias("") if part.dtype == dtype else part.cast(dtype, strict=False).alias("")
        for part in parts
    )


def _text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return spell_unambiguously(column.cast(pl.Float64), ".").alias("")
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        return pl.Series(list(map(spell_value, column.to_list())), dtype=pl.String)
    return column.cast(pl.String).alias("")
