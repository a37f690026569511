"""How a column's cells are read, which is worked out once and then stored."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.runtime.gate import Floats
from covey.table import dates, numbers
from covey.table.cells import Batch, Cells, Labels, glance, label_numbers
from covey.table.spellings import MISSING, category_key, find_name, is_missing, suggest
from covey.workflow.prepare.globe import within_bounds, wrapped

# A column is numbers, or dates, with a few slips if this share of its filled cells are.
_MOSTLY = 0.8

# As many distinct values as a list of bands or ratings has.
_FEW_VALUES = 15


@dataclass(frozen=True)
class Parsing:
    """How to read one column. The kind "coded" is a category that is written as numbers.

    `decimal` and `day_first` settle the cells that a later file leaves open. `missing_codes` are
    numbers that mean a blank, and `real_levels` spellings of a blank that here are categories.
    `unit` is what follows each number, as in 12 kg. `plain_mark` and `separator` say how the first
    table was written, so that one in another notation can be told from it. An `angle` is half of a
    position, and longitudes are numbered from `west` to 360 more, however they were written.
    """

    name: str
    kind: Literal["number", "date", "category", "coded"]
    decimal: Literal[".", ","] = "."
    day_first: bool | None = None
    missing_codes: tuple[float, ...] = ()
    real_levels: tuple[str, ...] = ()
    unit: str = ""
    plain_mark: str | None = None
    separator: str | None = None
    angle: Literal["", "latitude", "longitude"] = ""
    west: float = -180.0

    def read(self, batch: Batch) -> Floats | Labels:
        """The column in its own units or words, with every kind of blank as NaN or -1."""
        name = self.find(batch.cells)
        if self.kind == "date":
            return batch.dates(name, self.day_first)
        if self.kind == "category":
            return self.without_blanks(batch.labels(name))
        values = batch.numbers(name, self.mark(batch.cells, name), self.unit)
        if self.missing_codes:
            values = np.where(np.isin(values, self.missing_codes), np.nan, values)
        if self.angle:
            values = within_bounds(values, self.angle)
            return wrapped(values, self.west) if self.angle == "longitude" else values
        return label_numbers(values) if self.kind == "coded" else values

    def unreadable(self, cells: Cells) -> NDArray[np.intp]:
        """The rows that hold something, but not what this column should."""
        name = self.find(cells)
        if self.kind == "category":
            return np.empty(0, np.intp)
        if self.kind == "date":
            return _unreadable(cells.columns[name], cells.dates(name, self.day_first))
        values = cells.without_unit(name, self.unit).numbers(name, self.mark(cells, name))
        if self.angle:
            coded = np.isin(values, self.missing_codes)
            values = np.where(coded, values, within_bounds(values, self.angle))
        return _unreadable(cells.columns[name], values)

    def find(self, cells: Cells) -> str:
        if name := find_name(self.name, cells.columns):
            return name
        raise CoveyError(
            f'Column "{self.name}" is missing from {cells.source}. The model needs it; '
            + suggest(self.name, cells.columns)
        )

    def mark(self, cells: Cells, name: str) -> str:
        """The decimal mark for this column, which these cells call `name`."""
        bare = cells.without_unit(name, self.unit)
        return bare.mark_to_use(name, self.decimal, self.plain_mark, self.separator)

    def without_blanks(self, labels: Labels) -> Labels:
        """The same, with no level that is a spelling of a blank."""
        blank = MISSING.difference(self.real_levels) if self.real_levels else MISSING
        real = np.array([category_key(level) not in blank for level in labels.levels], bool)
        if real.all():
            return labels
        recode = np.append(np.where(real, np.cumsum(real) - 1, -1), -1).astype(np.int32)
        levels = tuple(level for level, kept in zip(labels.levels, real, strict=True) if kept)
        return Labels(recode[labels.codes], levels)


def holds_dates(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return column.dtype.is_temporal() and column.dtype != pl.Duration
    text = glance(column.drop_nulls())
    return dates.is_date(text).sum() >= _MOSTLY * max(1, int((~is_missing(text)).sum()))


def holds_numbers(cells: Cells, name: str) -> bool:
    column = cells.columns[name]
    if column.dtype != pl.String:
        return column.dtype.is_numeric() or column.dtype == pl.Duration
    if numbers.number_share(glance(column.drop_nulls())) < _MOSTLY / 4:
        return bool(_unit(column))
    values = cells.numbers(name, ".")
    words = column.gather(_unreadable(column, values))
    if words.is_empty():
        return True
    read = values[~np.isnan(values)]
    few_numbers = len(np.unique(read)) <= _FEW_VALUES
    if few_numbers and words.str.contains("[0-9]").any():
        return False  # As in 0, 1, 2 and 3+.
    return len(read) >= _MOSTLY * (len(read) + len(words)) or (
        not few_numbers and words.n_unique() <= 3
    )


def _unit(text: pl.Series) -> str:
    """The unit that the cells share. A few values such as "36 months" are levels instead."""
    cells = glance(text.drop_nulls())
    is_worded = cells.n_unique() > _FEW_VALUES and not numbers.is_number(cells).any()
    return numbers.shared_unit(cells) if is_worded else ""


def _unreadable(column: pl.Series, values: Floats) -> NDArray[np.intp]:
    if not len(blank := np.flatnonzero(np.isnan(values))):
        return blank
    cells = column.gather(blank)
    if column.dtype == pl.String:
        return blank[~is_missing(cells).to_numpy()]
    return blank[(cells.fill_nan(None) if column.dtype.is_float() else cells).is_not_null()]


def date_parsing(cells: Cells, name: str) -> Parsing:
    text = cells.columns[name]
    if text.dtype != pl.String or not dates.order_matters(glance(text.drop_nulls())):
        return Parsing(name, "date")
    shown = dates.day_comes_first(glance(text))
    return Parsing(name, "date", ".", dates.day_comes_first(text) if shown is None else shown)


def number_parsing(cells: Cells, name: str) -> tuple[Parsing, int | None]:
    """The parsing, and the row of a cell like 1,234 if nothing says how to read it."""
    is_text = cells.columns[name].dtype == pl.String
    unit = _unit(cells.columns[name]) if is_text else ""
    bare = cells.without_unit(name, unit)
    mark, doubt = _decimal_mark(bare, name) if is_text else (cells.decimal_mark(name), None)
    written: dict[str, Any] = {"plain_mark": bare.plain_mark(name), "separator": cells.separator}
    return Parsing(name, "number", "," if mark == "," else ".", unit=unit, **written), doubt


def _decimal_mark(cells: Cells, name: str) -> tuple[str, int | None]:
    text = cells.columns[name]
    if shown := cells.decimal_mark(name):
        return shown, None
    marked = text.str.contains("[0-9][.,][0-9]").fill_null(False)
    if not marked.any():
        return ".", None
    has_points = text.filter(marked).str.contains("[0-9][.][0-9]").any()
    usual = "," if cells.separator == ";" and not has_points else "."
    others = text.filter(~marked & numbers.is_number(text)).n_unique()
    # Beside 950, a writer of decimals would not have written 1.250.
    grouped = others >= 3 and text.filter(marked).str.contains("[.,][0-9]{2}0").any()
    if grouped and not (has_points and cells.separator == ","):
        return "," if has_points else ".", None
    customary = cells.separator in (",", None) or (has_points and cells.separator != ";")
    # With the mark in every cell, the choice changes the unit and not the clusters.
    settled = not others or (customary and not grouped)
    return usual, None if settled else marked.arg_true()[0]
