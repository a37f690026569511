"""Batches of rows, whose columns are read as numbers, dates or categories on request."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.runtime.gate import Floats, Integers, Mask
from covey.table import dates, notation, numbers
from covey.table.spellings import category_key, spell_number, tidy

Reading = TypeVar("Reading")

# Enough cells to tell what a column holds.
_GLANCE = 1000

# Python gets through this many cells before Polars has planned a query.
_FEW_CELLS = 500


class Labels(NamedTuple):
    """A column of categories. `codes` index `levels`, and are -1 for a blank."""

    codes: NDArray[np.int32]
    levels: tuple[str, ...]


def glance(column: pl.Series) -> pl.Series:
    """A few cells from all over the column."""
    return column if len(column) <= _GLANCE else column.gather_every(len(column) // _GLANCE)


@dataclass(frozen=True, eq=False)
class Cells:
    """Columns as the source gave them. Text is parsed at most once for each way of reading it.

    `source` is what messages call the table, `decimal` the mark that the user gave, `separator`
    that of a delimited file, and `orders` the levels of columns that a frame declares ordered.
    `file_mark` is the decimal mark of any text that has already been read as numbers, but for the
    columns in `marks`, and `symbols` the signs that it had. In a later part of a file, `first` is
    the first part, which settles everything that is worked out from the cells.
    """

    columns: Mapping[str, pl.Series]
    source: str
    decimal: str | None = None
    separator: str | None = None
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    file_mark: str | None = None
    marks: Mapping[str, str] = field(default_factory=dict)
    symbols: Mapping[str, str] = field(default_factory=dict)
    first: "Cells | None" = None
    _readings: dict[tuple[Any, ...], Any] = field(default_factory=dict, init=False, repr=False)

    def remember(self, key: tuple[Any, ...], read: Callable[[], Reading]) -> Reading:
        if key not in self._readings:
            self._readings[key] = read()
        return self._readings[key]

    def only(self, kept: Mask) -> "Cells":
        """These rows alone. They are copied only if there are others between them."""
        count = int(kept.sum())
        rows = slice(count) if kept[:count].all() else np.flatnonzero(kept)
        return replace(self, columns={name: cells[rows] for name, cells in self.columns.items()})

    def without_unit(self, name: str, unit: str) -> "Cells":
        """One column alone, with a unit such as "kg" taken off its cells."""
        column = self.columns[name]
        if not unit or column.dtype != pl.String:
            return self

        def strip() -> Cells:
            first = self._settler(name)
            return replace(
                self,
                columns={name: numbers.without_unit(column, unit)},
                first=None if first is self else first.without_unit(name, unit),
            )

        return self.remember((name, "unit", unit), strip)

    def decimal_mark(self, name: str) -> str | None:
        """The mark that the user gave, else the one the column shows, else the rest of the file."""
        first = self._settler(name)
        text = first.columns[name]

        def shown() -> str | None:
            if text.dtype != pl.String:
                return first.marks.get(name, first.file_mark)
            return numbers.shown_mark(glance(text)) or first.usual_mark or numbers.shown_mark(text)

        return self.decimal or first.remember(("mark", name), shown)

    def plain_mark(self, name: str) -> str | None:
        """The decimal mark that the first rows keep to, in this column or else in all."""
        first = self._settler(name)

        def mark_of(*names: str) -> str | None:
            opening = (first.columns[name].head(notation.OPENING_ROWS) for name in names)
            return first.remember(("plain", names), lambda: notation.plain_mark(opening))

        if first.columns[name].dtype != pl.String:
            return None
        has_read = any(column.dtype != pl.String for column in first.columns.values())
        return mark_of(name) or mark_of(*first.columns) or (first.file_mark if has_read else None)

    def mark_to_use(self, name: str, stored: str, plain: str | None, separator: str | None) -> str:
        """A model's `stored` decimal mark, unless this table is plainly written the other way.

        `plain` and `separator` are the `plain_mark` and the separator of the model's own table.
        """
        if self.decimal or self.columns[name].dtype != pl.String:
            return self.decimal or stored
        if found := self.plain_mark(name):
            return stored if found == plain else found
        opening = self._settler(name).columns[name].head(notation.OPENING_ROWS)
        if self.separator == separator or opening.dtype != pl.String:
            return stored
        return notation.customary_mark(opening, self.separator) or stored

    def symbol(self, name: str) -> str:
        """The percent or currency sign that most of a column's numbers have, or else ""."""
        column = self.columns[name]
        is_text = column.dtype == pl.String
        return numbers.shared_symbol(glance(column)) if is_text else self.symbols.get(name, "")

    def _settler(self, name: str) -> "Cells":
        return self.first if self.first is not None and name in self.first.columns else self

    @cached_property
    def usual_mark(self) -> str | None:
        """The decimal mark of the table as a whole, if it shows one."""
        if self.file_mark:
            return self.file_mark
        texts = (glance(column) for column in self.columns.values() if column.dtype == pl.String)
        amounts = [text for text in texts if numbers.number_share(text) > 0.5]
        return numbers.shown_mark(pl.concat(t.alias("") for t in amounts)) if amounts else None

    def numbers(self, name: str, mark: str | None = None) -> Floats:
        column = self.columns[name]
        if column.dtype == pl.String:
            used = mark or self.decimal_mark(name) or "."
            return self.remember((name, used), lambda: numbers.read_numbers(column, used))
        return self.remember((name, "numbers"), lambda: _native_numbers(column))

    def dates(self, name: str, day_first: bool | None) -> Floats:
        def read() -> Floats:
            column = self.columns[name]
            if column.dtype.is_temporal():
                return dates.dates_from_temporal(column)
            if column.dtype != pl.String:
                return dates.dates_from_numbers(self.numbers(name))
            codes, texts = _factorise(column)
            order = self._day_order(name, day_first)
            if order is None and dates.order_matters(texts):
                raise CoveyError(
                    f'The dates in column "{name}" of {self.source} could have the day or the '
                    f"month first. Write them as 2024-01-31, or say which when clustering: "
                    f'--roles "{name}=day-first date" or "{name}=month-first date".'
                )
            days = dates.read_dates(texts, bool(order))
            if (rest := np.isnan(days)).any():
                counts = numbers.read_numbers(texts.filter(rest), self.decimal or ".")
                days[rest] = dates.dates_from_numbers(counts)
            return np.append(days, np.nan)[codes]

        return self.remember((name, "dates", day_first), read)

    def _day_order(self, name: str, stored: bool | None) -> bool | None:
        """The stored order, unless there is none or the first rows plainly keep to the other."""
        first = self._settler(name)
        if (text := first.columns[name]).dtype != pl.String:
            return stored
        if stored is None:
            return first.remember(("order", name), lambda: dates.day_comes_first(text.unique()))
        plain = notation.plain_order(text.head(notation.OPENING_ROWS))
        return stored if plain is None else plain

    def labels(self, name: str) -> Labels:
        return self.remember((name, "labels"), lambda: _labels(self.columns[name]))


@dataclass(frozen=True, eq=False)
class Batch:
    """Some data rows of a table."""

    cells: Cells
    rows: range | NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: slice | Integers) -> "Batch":
        """The rows at these places in the batch."""
        if isinstance(rows, slice):
            return Batch(self.cells, self.rows[rows])
        if isinstance(self.rows, range):
            return Batch(self.cells, self.rows.start + self.rows.step * np.asarray(rows, np.intp))
        return Batch(self.cells, self.rows[rows])

    def numbers(self, name: str, mark: str | None = None, unit: str = "") -> Floats:
        """NaN for blanks. `mark` settles 1,234 and 1.234, or without it the other cells do."""
        return self.of(self.cells.without_unit(name, unit).numbers(name, mark))

    def dates(self, name: str, day_first: bool | None = None) -> Floats:
        """Days since 1970. `day_first` settles 01/02/2024 unless the table plainly differs."""
        return self.of(self.cells.dates(name, day_first))

    def labels(self, name: str) -> Labels:
        """Spellings that differ in case or spacing are one level, shown as the commonest."""
        codes, levels = self.cells.labels(name)
        return Labels(self.of(codes), levels)

    def of(self, column: NDArray[Any]) -> NDArray[Any]:
        """The batch's part of what has an entry for each of the table's rows."""
        rows = self.rows
        return (
            column[rows.start : rows.stop : rows.step] if isinstance(rows, range) else column[rows]
        )


def _native_numbers(column: pl.Series) -> Floats:
    if column.dtype == pl.Duration:
        column = column.dt.total_microseconds() / 1e6
    elif not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        return np.full(len(column), np.nan)
    values = (column if column.dtype == pl.Float64 else column.cast(pl.Float64)).to_numpy()
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def _factorise(text: pl.Series) -> tuple[NDArray[np.int32], pl.Series]:
    """Each cell's place among the distinct texts, or -1 for a null."""
    if len(text) <= _FEW_CELLS:
        places: dict[str, int] = {}
        found = [-1 if cell is None else places.setdefault(cell, len(places)) for cell in text]
        return np.array(found, np.int32), pl.Series(list(places), dtype=pl.String)
    # A glance usually finds them all, and saves a pass.
    distinct = glance(text).unique().drop_nulls()
    codes = text.cast(pl.Enum(distinct), strict=False)
    if codes.null_count() > text.null_count():
        distinct = text.unique().drop_nulls()
        codes = text.cast(pl.Enum(distinct))
    return codes.to_physical().cast(pl.Int32).fill_null(-1).to_numpy(), distinct


def label_numbers(values: Floats) -> Labels:
    """Each distinct number as a level, in rising order."""
    distinct = np.unique(values)
    distinct = distinct[~np.isnan(distinct)]
    codes = np.searchsorted(distinct, values).astype(np.int32)
    codes[codes == len(distinct)] = -1
    return Labels(codes, tuple(map(spell_number, distinct)))


def _labels(column: pl.Series) -> Labels:
    if column.dtype.is_numeric():
        return label_numbers(_native_numbers(column))
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object, pl.Duration):
        column = pl.Series([None if cell is None else str(cell) for cell in column.to_list()])
    codes, texts = _factorise(column.cast(pl.String))
    counts = np.bincount(codes + 1, minlength=len(texts) + 1)[1:]
    keys = [category_key(text) for text in texts]
    spellings: dict[str, Counter[str]] = {key: Counter() for key in sorted(keys) if key}
    for key, text, count in sorted(zip(keys, texts, counts, strict=True)):
        if key:
            spellings[key][tidy(text)] += count
    places = {key: place for place, key in enumerate(spellings)}
    recode = np.array([*(places.get(key, -1) for key in keys), -1], np.int32)
    return Labels(recode[codes], tuple(seen.most_common(1)[0][0] for seen in spellings.values()))
