"""Any input becomes a `Table`: a source of batches that can be read again and again."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.table.cells import Batch, Cells
from covey.table.delimited import short_rows
from covey.table.files import read_bytes
from covey.table.formats import ReadOptions, read_file
from covey.table.frames import read_object
from covey.table.grid import DelimitedText, Frame, Grid, Sheet
from covey.table.limits import MAX_CELL_BYTES, check_columns, oversized_cell
from covey.table.totals import find_other_rows

__all__ = ["ReadOptions", "Table", "open_table"]

STANDARD_INPUT = "standard input"

# A batch of this many rows costs little to set up, and a few megabytes for each ten columns.
BATCH_ROWS = 1 << 16


@dataclass(frozen=True, eq=False)
class Table:
    """A table's data rows, and what is known of where they came from.

    Attributes
    ----------
    name, path
        The file's name and path. Both are None for an object in memory, and the path is None for
        standard input.
    whole
        All the data rows as one batch.
    is_data
        For each row under the header, whether it is data rather than empty, totals or a footnote.
    first_row
        The number that messages give the first of those rows.
    skipped_rows
        How many rows are not data, counting titles but not the header.
    bare
        Whether it is an array of numbers, whose columns have no names and share one unit.
    notes
        What was decided while reading, in sentences.
    origin
        What is needed to write the rows back.
    """

    name: str | None
    path: Path | None
    whole: Batch = field(repr=False)
    is_data: NDArray[np.bool_] = field(repr=False)
    first_row: int
    skipped_rows: int
    bare: bool
    notes: tuple[str, ...]
    origin: DelimitedText | Sheet | Frame = field(repr=False)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.whole.cells.columns)

    @property
    def rows(self) -> int:
        """The number of data rows."""
        return len(self.whole)

    def batches(self, size: int = BATCH_ROWS) -> Iterator[Batch]:
        """The data rows, in order."""
        for start in range(0, self.rows, size):
            yield self.whole.take(slice(start, start + size))

    def row_number(self, index: int) -> int:
        """A data row's number: from 0 in a frame or array, and in a file as a spreadsheet shows."""
        place = index if self.rows == len(self.is_data) else np.flatnonzero(self.is_data)[index]
        return self.first_row + int(place)

    def per_row(self, values: NDArray[Any], fill: Any) -> NDArray[Any]:
        """The data rows' values as the user gets them: a frame's other rows get `fill`."""
        if self.name is not None or self.rows == len(self.is_data):
            return values
        spread = np.full((len(self.is_data), *values.shape[1:]), fill, values.dtype)
        spread[self.is_data] = values
        return spread


def open_table(data: Any, options: ReadOptions | None = None) -> Table:
    """Read a path, "-" for standard input, a frame, an Arrow table, an array, or records.

    >>> table = open_table({"shop": ["North", "South", "East", "Total"], "sales": [5, 7, 9, 21]})
    >>> table.rows, table.notes
    (3, ('Row 3 is totals, and is not clustered.',))
    """
    options = options or ReadOptions()
    name = path = None
    if isinstance(data, str) and data == "-":
        name = STANDARD_INPUT
        grid = read_file(sys.stdin.buffer.read(), options, name)
    elif isinstance(data, str | os.PathLike):
        path = Path(data).expanduser()
        name = path.name
        grid = read_file(read_bytes(path), options, name)
    else:
        grid = read_object(data, "the table")
    return _set_aside_other_rows(grid, name, path, options.decimal)


def _set_aside_other_rows(
    grid: Grid, name: str | None, path: Path | None, decimal: str | None
) -> Table:
    source, origin = name or "the table", grid.origin
    check_columns(len(grid.columns), source)
    top, header_row = _rows_above(origin)
    first_row = 0 if name is None else top + 1
    columns = {key: cells for key, cells in grid.columns.items() if not _is_margin(key, cells)}
    height = len(next(iter(columns.values()), ()))
    if not height:
        held = "is a header but no rows" if columns and name else "are no rows"
        raise CoveyError(f"There {held} in {source}. Give a row for each thing to group.")
    _check_cell_sizes(columns, first_row, source)
    cells = Cells(
        columns, source, decimal, orders=grid.orders, marks=grid.marks, symbols=grid.symbols
    )
    if isinstance(origin, DelimitedText):
        cells = replace(cells, separator=origin.separator, file_mark=origin.decimal)
    other = find_other_rows(cells, is_file=not isinstance(origin, Frame), is_bare=grid.bare)
    is_data = np.ones(height, bool)
    is_data[np.concatenate(list(other.values()))] = False
    rows = int(is_data.sum())
    if not rows:
        raise CoveyError(f"Every row of {source} is empty. Give a row for each thing to group.")
    if rows < height:
        cells = cells.only(is_data)

    titles = np.array([row for row in range(top) if row != header_row], int) + 1
    notes = list(grid.notes)
    if len(titles):
        notes.append(_note(titles, "above the data"))
    if header_row is None and not isinstance(origin, Frame):
        notes.append(f"There is no header in {source}, so its columns are column_1 and so on.")
    notes += [_note(first_row + places, kind) for kind, places in other.items() if len(places)]
    if isinstance(origin, DelimitedText):
        notes += _short_row_notes(origin, list(grid.columns), cells, is_data, first_row)
    skipped = len(titles) + height - rows
    whole = Batch(cells, range(rows))
    return Table(name, path, whole, is_data, first_row, skipped, grid.bare, tuple(notes), origin)


def _rows_above(origin: DelimitedText | Sheet | Frame) -> tuple[int, int | None]:
    if isinstance(origin, Frame):
        return 0, None
    return origin.top if isinstance(origin, Sheet) else len(origin.top), origin.header_row


def _is_margin(name: str, column: pl.Series) -> bool:
    """Whether a column has neither a name nor a value."""
    if column.dtype != pl.String or not re.fullmatch(r"(unnamed|column)_\d+", name):
        return False
    return bool((column.str.strip_chars().fill_null("") == "").all())


def _check_cell_sizes(columns: dict[str, pl.Series], first_row: int, source: str) -> None:
    for column in columns.values():
        if column.dtype == pl.String and column.estimated_size() > MAX_CELL_BYTES:
            oversized = (column.str.len_bytes() > MAX_CELL_BYTES).arg_true()
            if len(oversized):
                raise oversized_cell(first_row + oversized[0], source)


def _short_row_notes(
    text: DelimitedText, names: list[str], cells: Cells, is_data: NDArray[np.bool_], first_row: int
) -> list[str]:
    """A note on data rows that end early, since a lost cell shifts those after it."""
    name, last = list(cells.columns.items())[-1]
    if not (last.has_nulls() or (last.dtype.is_float() and last.is_nan().any())):
        return []
    short = short_rows(text, names.index(name) + 1)
    if not len(rows := first_row + short[is_data[short]]):
        return []
    subject = f"Row {rows[0]} has" if len(rows) == 1 else f"Rows {_listed(rows)} have"
    return [
        f"{subject} fewer cells than the table has columns, so the last columns count as blank. "
        "Check that no cell is missing from the middle."
    ]


def _note(rows: NDArray[np.intp], kind: str) -> str:
    if len(rows) == 1:
        return f"Row {rows[0]} is {kind}, and is not clustered."
    plural = kind.removeprefix("a ") + "s" if kind.startswith("a ") else kind
    return f"Rows {_listed(rows)} are {plural}, and are not clustered."


def _listed(rows: NDArray[np.intp]) -> str:
    if len(rows) > 2 and rows[-1] - rows[0] == len(rows) - 1:
        return f"{rows[0]} to {rows[-1]}"
    if len(rows) <= 5:
        return f"{', '.join(map(str, rows[:-1]))} and {rows[-1]}"
    return f"{', '.join(map(str, rows[:4]))} and {len(rows) - 4:,} more"
