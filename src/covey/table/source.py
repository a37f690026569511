"""Any input becomes a `Table`: a source of batches that can be read again and again."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.runtime.gate import Mask
from covey.table.body import short_rows
from covey.table.cells import Batch, Cells
from covey.table.files import Content, opened
from covey.table.formats import ReadOptions, read_file
from covey.table.frames import read_object
from covey.table.grid import DelimitedText, Frame, Grid, NoRowsError, Sheet
from covey.table.limits import MAX_CELL_BYTES, check_columns, oversized_cell
from covey.table.totals import Part, find_other_rows, sums_after
from covey.table.vectors import as_asked, attached, is_apart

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
    is_first
        Whether it starts its source, as all do but the later parts of a stream.
    numbers
        The rows' numbers, if they were gathered from a stream.
    drawn_from
        The number of data rows in that stream, if these are only a sample of them.
    """

    name: str | None
    path: Path | None
    whole: Batch = field(repr=False)
    is_data: Mask = field(repr=False)
    first_row: int
    skipped_rows: int
    bare: bool
    notes: tuple[str, ...]
    origin: DelimitedText | Sheet | Frame = field(repr=False)
    is_first: bool = True
    numbers: NDArray[np.intp] | None = field(default=None, repr=False)
    drawn_from: int | None = None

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
        return self.row_numbers(np.array([index]))[0]

    def row_numbers(self, rows: NDArray[np.intp]) -> list[int]:
        """The same, for several."""
        if self.numbers is not None:
            return self.numbers[rows].tolist()
        places = rows if self.rows == len(self.is_data) else np.flatnonzero(self.is_data)[rows]
        return (self.first_row + places).tolist()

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
    if not isinstance(data, str | os.PathLike):
        return next(tables_of([read_object(data, "the table")], None, None, options))
    path = None if isinstance(data, str) and data == "-" else Path(data).expanduser()
    name = STANDARD_INPUT if path is None else path.name
    with opened(path) as file:
        grid = read_file(Content(file, name).rest(), options, name)
    return next(tables_of([grid], name, path, options))


def tables_of(
    grids: Iterable[Grid],
    name: str | None,
    path: Path | None,
    options: ReadOptions,
    wanted: Sequence[str] = (),
    start: int = 0,
) -> Iterator[Table]:
    """The parts of one source from row `start`, with title, empty and totals rows set aside."""
    source, first, part = name or "the table", None, Part(is_first=not start)
    first_row, rows_so_far = start + (name is not None), start
    for grid in grids:
        first_row += _rows_above(grid.origin)[0]
        grid = as_asked(grid, options.embeddings, first)
        cells = _cells_of(grid, source, options.decimal, first, wanted)
        part = replace(part, is_last=grid.is_last)
        height = len(next(iter(cells.columns.values()), ()))
        if not height and part.is_first:
            held = "is a header but no rows" if cells.columns and name else "are no rows"
            raise NoRowsError(f"There {held} in {source}. Give a row for each thing to group.")
        _check_cell_sizes(cells.columns, first_row, source)
        other = find_other_rows(cells, not isinstance(grid.origin, Frame), grid.bare, part)
        is_data = np.ones(height, bool)
        is_data[np.concatenate(list(other.values()))] = False
        rows = int(is_data.sum())
        rows_so_far += rows
        if part.is_last and not rows_so_far:
            raise NoRowsError(
                f"Every row of {source} is empty. Give a row for each thing to group."
            )
        if rows < height:
            cells = cells.only(is_data)
        if is_apart(options.embeddings):
            cells = attached(cells, options.embeddings, is_data)
        titles = _title_rows(grid.origin)
        notes = _opening_notes(grid, titles, source) if part.is_first else []
        notes += [_note(first_row + places, kind) for kind, places in other.items() if len(places)]
        if isinstance(grid.origin, DelimitedText):
            notes += _short_row_notes(grid.origin, list(grid.columns), cells, is_data, first_row)
        place = is_data, first_row, len(titles) + height - rows
        whole = Batch(cells, range(rows))
        yield Table(name, path, whole, *place, grid.bare, tuple(notes), grid.origin, part.is_first)
        if not part.is_last:
            part = Part(False, False, {} if grid.bare else sums_after(cells, other, part))
            first, first_row = first or cells, first_row + height


def _cells_of(
    grid: Grid, source: str, decimal: str | None, first: Cells | None, wanted: Sequence[str]
) -> Cells:
    check_columns(len(grid.columns), source)
    known = {*wanted, *(first.columns if first else ())}
    columns = {n: c for n, c in grid.columns.items() if n in known or not _is_margin(n, c)}
    # No record in this part of a JSON Lines file may have a field that earlier ones had.
    if first and (absent := [name for name in first.columns if name not in columns]):
        height = len(next(iter(columns.values()), ()))
        columns |= dict.fromkeys(absent, pl.repeat(None, height, dtype=pl.String, eager=True))
    cells = Cells(
        columns, source, decimal, None, grid.orders, None, grid.marks, grid.symbols, first
    )
    if isinstance(grid.origin, DelimitedText):
        return replace(cells, separator=grid.origin.separator, file_mark=grid.origin.decimal)
    return cells


def _title_rows(origin: DelimitedText | Sheet | Frame) -> NDArray[np.intp]:
    top, header_row = _rows_above(origin)
    return np.array([row for row in range(top) if row != header_row], np.intp) + 1


def _opening_notes(grid: Grid, titles: NDArray[np.intp], source: str) -> list[str]:
    notes = list(grid.notes)
    if len(titles):
        notes.append(_note(titles, "above the data"))
    if not isinstance(grid.origin, Frame) and grid.origin.header_row is None:
        notes.append(f"There is no header in {source}, so its columns are column_1 and so on.")
    return notes


def _rows_above(origin: DelimitedText | Sheet | Frame) -> tuple[int, int | None]:
    if isinstance(origin, Frame):
        return 0, None
    return origin.top if isinstance(origin, Sheet) else len(origin.top), origin.header_row


def _is_margin(name: str, column: pl.Series) -> bool:
    """Whether a column has neither a name nor a value."""
    if column.dtype != pl.String or not re.fullmatch(r"(unnamed|column)_\d+", name):
        return False
    return bool((column.str.strip_chars().fill_null("") == "").all())


def _check_cell_sizes(columns: Mapping[str, pl.Series], first_row: int, source: str) -> None:
    for column in columns.values():
        if column.dtype == pl.String and column.estimated_size() > MAX_CELL_BYTES:
            oversized = (column.str.len_bytes() > MAX_CELL_BYTES).arg_true()
            if len(oversized):
                raise oversized_cell(first_row + oversized[0], source)


def _short_row_notes(
    text: DelimitedText, names: list[str], cells: Cells, is_data: Mask, first_row: int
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
