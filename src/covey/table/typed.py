"""A column of text as numbers, dates or truth values, where that loses nothing."""

import numpy as np
import polars as pl

from covey.errors import CoveyError
from covey.runtime.gate import Floats
from covey.table import dates, numbers
from covey.table.cells import Cells, glance
from covey.table.spellings import is_missing

_TRUTHS = {"true": True, "false": False}
_MILLISECONDS_A_DAY = 86_400_000


def typed(
    cells: Cells, name: str, mark: str | None = None, day_first: bool | None = None
) -> pl.Series:
    """`mark` and `day_first` settle the cells that can be read two ways.

    >>> cells = Cells({"a": pl.Series(["2024-01-31", "n/a"]), "b": pl.Series(["1,5", "2"])}, "")
    >>> typed(cells, "a").dtype, typed(cells, "b").to_list()
    (Date, [1.5, 2.0])
    """
    column = cells.columns[name]
    if column.dtype == pl.String and numbers.are_quantities(column):
        column = numbers.as_floats(column, cells.numbers(name, mark))
    if column.dtype == pl.Float64:
        column = column.fill_nan(None)
        integers = column.cast(pl.Int64, strict=False)
        return integers if integers.eq_missing(column).all() else column
    if column.dtype != pl.String:
        return column
    some = glance(column.drop_nulls())
    if (some := some.filter(~is_missing(some))).is_empty():
        return column
    if some.str.to_lowercase().is_in(list(_TRUTHS)).all():
        read = column.str.to_lowercase().replace_strict(_TRUTHS, default=None)
    elif dates.is_date(some).all():
        try:
            read = _temporal(cells.dates(name, day_first))
        except CoveyError:
            return column  # Nothing says whether the day or the month comes first.
    else:
        return column
    return read if is_missing(column.filter(read.is_null())).all() else column


def _temporal(days: Floats) -> pl.Series:
    milliseconds = pl.Series(np.round(days * _MILLISECONDS_A_DAY), nan_to_null=True)
    moments = milliseconds.cast(pl.Int64).cast(pl.Datetime("ms"))
    if (milliseconds % _MILLISECONDS_A_DAY == 0).all():
        return moments.dt.date()
    return moments.dt.time() if milliseconds.is_between(0, _MILLISECONDS_A_DAY).all() else moments
