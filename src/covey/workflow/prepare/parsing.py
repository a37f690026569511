"""How a column's cells are read, which is worked out once and then stored."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from covey.errors import CoveyError
from covey.table import dates, numbers
from covey.table.cells import Batch, Cells, Labels, glance, label_numbers
from covey.table.numbers import Numbers
from covey.table.spellings import MISSING, category_key, find_name, is_missing, suggest

# A column is numbers, or dates, with a few slips if this share of its filled cells are.
_MOSTLY = 0.8

# As many distinct values as a list of bands or ratings has.
_FEW_VALUES = 15


@dataclass(frozen=True)
class Parsing:
    """How to read one column. The kind "coded" is a category that is written as numbers.

    `decimal` and `day_first` settle the cells that a later file leaves open. `missing_codes` are
    numbers that mean a blank, and `real_levels` spellings of a blank that here are categories.
    """

    name: str
    kind: Literal["number", "date", "category", "coded"]
    decimal: Literal[".", ","] = "."
    day_first: bool | None = None
    missing_codes: tuple[float, ...] = ()
    real_levels: tuple[str, ...] = ()

    def read(self, batch: Batch) -> Numbers | Labels:
        """The column in its own units or words, with every kind of blank as NaN or -1."""
        name = self.find(batch.cells)
        if self.kind == "date":
            return batch.dates(name, self.day_first)
        if self.kind == "category":
            return self._without_blanks(batch.labels(name))
        values = batch.numbers(name, self.decimal)
        if self.missing_codes:
            values = np.where(np.isin(values, self.missing_codes), np.nan, values)
        return label_numbers(values) if self.kind == "coded" else values

    def find(self, cells: Cells) -> str:
        if name := find_name(self.name, cells.columns):
            return name
        raise CoveyError(
            f'Column "{self.name}" is missing from {cells.source}. The model needs it; '
            + suggest(self.name, cells.columns)
        )

    def _without_blanks(self, labels: Labels) -> Labels:
        blank = MISSING.difference(self.real_levels)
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
        return False
    values = cells.numbers(name, ".")
    words = column.gather(unreadable_rows(column, values))
    if words.is_empty():
        return True
    read = values[~np.isnan(values)]
    few_numbers = len(np.unique(read)) <= _FEW_VALUES
    if few_numbers and words.str.contains("[0-9]").any():
        return False  # As in 0, 1, 2 and 3+.
    return len(read) >= _MOSTLY * (len(read) + len(words)) or (
        not few_numbers and words.n_unique() <= 3
    )


def unreadable_rows(column: pl.Series, values: Numbers) -> np.ndarray:
    """The rows that hold something, but nothing that could be read."""
    blank = np.flatnonzero(np.isnan(values))
    if column.dtype == pl.String:
        return blank[~is_missing(column.gather(blank)).to_numpy()]
    return (
        blank[np.isinf(column.gather(blank).to_numpy())] if column.dtype.is_float() else blank[:0]
    )


def date_parsing(cells: Cells, name: str) -> Parsing:
    text = cells.columns[name]
    if text.dtype != pl.String or not dates.order_matters(glance(text.drop_nulls())):
        return Parsing(name, "date")
    shown = dates.day_comes_first(glance(text))
    return Parsing(name, "date", ".", dates.day_comes_first(text) if shown is None else shown)


def number_parsing(cells: Cells, name: str) -> tuple[Parsing, int | None]:
    """The parsing, and the row of a cell like 1,234 if nothing says how to read it."""
    text = cells.columns[name]
    if text.dtype != pl.String or (shown := cells.decimal_mark(name)) == ".":
        return Parsing(name, "number"), None
    if shown == ",":
        return Parsing(name, "number", ","), None
    marked = text.str.contains("[0-9][.,][0-9]").fill_null(False)
    if not marked.any():
        return Parsing(name, "number"), None
    has_points = text.filter(marked).str.contains("[0-9][.][0-9]").any()
    usual: Literal[".", ","] = "," if cells.separator == ";" and not has_points else "."
    others = text.filter(~marked & numbers.is_number(text)).n_unique()
    # Beside 950, a writer of decimals would not have written 1.250.
    grouped = others >= 3 and text.filter(marked).str.contains("[.,][0-9]{2}0").any()
    if grouped and not (has_points and cells.separator == ","):
        return Parsing(name, "number", "," if has_points else "."), None
    customary = cells.separator in (",", None) or (has_points and cells.separator != ";")
    # With the mark in every cell, the choice changes the unit and not the clusters.
    settled = not others or (customary and not grouped)
    return Parsing(name, "number", usual), None if settled else marked.arg_true()[0]
