"""Sources that carry their own types: frames, Arrow tables, arrays and Python records."""

import datetime
import decimal
import numbers
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from covey.errors import CoveyError
from covey.table.grid import Frame, Grid, column_names
from covey.table.limits import check_columns
from covey.table.vectors import folded, stacked

_ACCEPTED = "Give a path, a pandas or Polars frame, an Arrow table or an array."


def read_object(data: Any, source: str) -> Grid:
    try:
        return _by_kind(data, source)
    except UnicodeEncodeError as error:
        raise CoveyError(
            f"{error.object[:40]!r}, in {source}, is not valid Unicode. Mend or remove it."
        ) from None


def _by_kind(data: Any, source: str) -> Grid:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame | pandas.Series):
        return _from_pandas(pandas.DataFrame(data), source)
    if isinstance(data, pl.LazyFrame):
        return from_polars(data.collect())
    if isinstance(data, pl.DataFrame | pl.Series) or hasattr(data, "__arrow_c_stream__"):
        return from_polars(pl.DataFrame(data))
    if isinstance(data, Mapping):
        return _from_mapping(data, source)
    if isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        check_columns(len(names), source)
        return _from_mapping({name: [row.get(name) for row in data] for name in names}, source)
    if isinstance(data, list | tuple) or hasattr(data, "__array__"):
        return _from_array(data, source)
    raise CoveyError(f"A {type(data).__name__} is not a table. {_ACCEPTED}")


def from_polars(frame: pl.DataFrame) -> Grid:
    if objects := [column for column in frame if column.dtype == pl.Object]:
        frame = frame.with_columns(column_from_values(c.to_list()).alias(c.name) for c in objects)
    columns = [flat for column in frame for flat in _flatten(column)]
    names = column_names([column.name for column in columns], len(columns))
    # Polars would take a name such as "^a.*$" for a pattern.
    unnamed = (column.alias("") for column in columns)
    return Grid(dict(zip(names, unnamed, strict=True)), Frame(frame))


def _flatten(column: pl.Series) -> list[pl.Series]:
    dtype = column.dtype
    if isinstance(dtype, pl.Struct):
        fields = (field.alias(f"{column.name}.{field.name}") for field in column.struct.unnest())
        return [flat for field in fields for flat in _flatten(field)]
    is_text = isinstance(dtype, pl.Categorical | pl.Enum | pl.Null)
    return [column.cast(pl.String) if is_text else column]


def _from_columns(header: Sequence[Any], columns: Sequence[pl.Series], source: str) -> Grid:
    if len(lengths := {len(column) for column in columns}) > 1:
        raise CoveyError(
            f"The columns of {source} have from {min(lengths):,} to {max(lengths):,} values. "
            "Give each the same number."
        )
    names = column_names([str(name) for name in header], len(header))
    return from_polars(pl.DataFrame(dict(zip(names, columns, strict=True))))


def _from_mapping(data: Mapping[Any, Any], source: str) -> Grid:
    """Columns by name, or one row."""
    is_row = not all(isinstance(cell, Sequence | np.ndarray) for cell in data.values())
    is_row = is_row or any(isinstance(cell, str) for cell in data.values())
    return _from_columns(
        list(data), [_column([cell] if is_row else cell) for cell in data.values()], source
    )


def _from_array(data: Any, source: str) -> Grid:
    array = np.asanyarray(data, object if isinstance(data, list | tuple) else None)
    array = np.asarray(array) if isinstance(array, np.matrix) else array
    if array.dtype.names:
        return _from_mapping({name: array[name] for name in array.dtype.names}, source)
    if array.ndim == 1 and array.dtype == object and any(np.ndim(cell) for cell in array):
        raise CoveyError(f"The rows of {source} differ in length. Give each the same number.")
    if array.ndim not in (1, 2):
        raise CoveyError(
            f"The shape of {source} is {array.shape}. Give one row for each thing to group, and "
            "one column for each measurement."
        )
    array = array[:, None] if array.ndim == 1 else array
    check_columns(array.shape[1], source)
    if grid := folded(array):
        return grid
    columns = [_column(column) for column in array.T]
    grid = _from_columns([f"x{place}" for place in range(len(columns))], columns, source)
    return Grid(grid.columns, grid.origin, all(column.dtype.is_numeric() for column in columns))


def _from_pandas(frame: Any, source: str) -> Grid:
    check_columns(frame.shape[1], source)
    header = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
    columns, orders = [], {}
    for name, (_, series) in zip(column_names(header, len(header)), frame.items(), strict=True):
        if getattr(series.dtype, "ordered", False):
            orders[name] = tuple(map(str, series.cat.categories))
        if getattr(series.dtype, "tz", None):
            series = series.dt.tz_convert(None)
        if getattr(series.dtype, "storage", None) == "pyarrow" and series.dtype.type is str:
            columns.append(pl.Series(series.array.__arrow_array__()).cast(pl.String))
            continue
        plain = isinstance(series.dtype, np.dtype) and series.dtype != object
        values = series.to_numpy() if plain else series.astype(object).to_numpy(na_value=None)
        columns.append(_column(values))
    grid = _from_columns(header, columns, source)
    return Grid(grid.columns, Frame(pl.DataFrame(grid.columns), frame), orders=orders)


def _column(values: Any) -> pl.Series:
    if isinstance(values, np.ma.MaskedArray):
        return column_from_values(values.tolist())
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "biufmM":
        return column_from_values(list(values))
    if values.dtype.kind in "mM":
        return pl.Series(values.astype(f"{values.dtype.kind}8[us]"))
    if values.dtype.kind == "f" and values.itemsize not in (4, 8):
        values = values.astype(np.float64)
    return pl.Series(values.astype(values.dtype.newbyteorder("="), copy=False))


def column_from_values(values: list[Any]) -> pl.Series:
    """A typed column if the values are of one kind, and otherwise their text."""
    if (vectors := stacked(values)) is not None:
        return vectors
    kinds = set(map(type, values)) - {type(None)}

    def all_are(*families: Any) -> bool:
        return all(issubclass(kind, families) for kind in kinds)

    if all_are(str):
        return pl.Series(values, dtype=pl.String)
    if all_are(bool, np.bool_):
        return pl.Series([cell if cell is None else bool(cell) for cell in values])
    if kinds == {int} and max(abs(cell or 0) for cell in values) < 2**63:
        return pl.Series(values, dtype=pl.Int64)
    if all_are(numbers.Real, decimal.Decimal):
        return pl.Series(
            [cell if cell is None else float(cell) for cell in values], dtype=pl.Float64
        )
    is_temporal = len(kinds) == 1 and all_are(datetime.date, datetime.time, datetime.timedelta)
    if is_temporal and len({getattr(cell, "tzinfo", None) for cell in values if cell}) <= 1:
        return pl.Series(values, strict=False)
    if all_are(dict) and (names := dict.fromkeys(n for cell in values for n in cell or ())):
        fields = {
            str(n): column_from_values([(cell or {}).get(n) for cell in values]) for n in names
        }
        return pl.DataFrame(fields).to_struct()
    if all_are(list, np.ndarray) and all(
        isinstance(item, numbers.Real) for cell in values if cell is not None for item in cell
    ):
        lists = [cell if cell is None else [float(item) for item in cell] for cell in values]
        return pl.Series(lists, dtype=pl.List(pl.Float64))
    return pl.Series([spell_value(cell) for cell in values], dtype=pl.String)


def spell_value(value: Any) -> str | None:
    """A value as text that reads back the same, whichever decimal mark its neighbours have."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float | np.floating):
        text = str(value).removesuffix(".0")
        return text + "0" * (text[-4:-3] == ".")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    # A spreadsheet's error has its text, such as #N/A, as its value.
    return str(getattr(value, "value", value) if type(value).__name__ == "CellError" else value)
