"""The input's rows with columns added, in the input's own kind of file."""

import csv
import io
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from covey.storage.labelled_workbook import write_workbook
from covey.table.body import pieces, read_piece
from covey.table.dialect import byte_separator
from covey.table.grid import DelimitedText, Frame, Sheet, column_names
from covey.table.source import Table
from covey.table.typed import typed

# A spreadsheet runs a cell that starts with one of these.
_FORMULA_START = r"^[=+\-@\t\r]"


def labelled_name(table: Table) -> str:
    """The name of the labelled file."""
    if table.name is not None and table.path is None:
        return "labelled.csv"
    if isinstance(table.origin, DelimitedText) and table.path is not None:
        kept = [s for s in map(str.lower, table.path.suffixes) if s in (".csv", ".tsv", ".txt")]
        return "labelled" + (kept[-1] if kept else ".csv")
    return "labelled.xlsx" if isinstance(table.origin, Sheet) else "labelled.parquet"


def write_labelled(table: Table, added: Mapping[str, Any], path: Path) -> None:
    """Write every row of the input, in the format of `labelled_name`.

    `added` has a value for each data row. A name that the input already has gets a number.
    """
    origin, columns = table.origin, _added_columns(table, added)
    if isinstance(origin, DelimitedText):
        _write_delimited(origin, columns, path)
    elif labelled_name(table) == "labelled.csv":
        frame = pl.DataFrame(table.whole.cells.columns).hstack(columns.filter(table.is_data))
        nested = [name for name, dtype in frame.schema.items() if dtype.is_nested()]
        frame.with_columns(pl.Series(n, map(str, frame[n].to_list())) for n in nested).write_csv(
            path
        )
    elif isinstance(origin, Sheet):
        write_workbook(origin, columns, path)
    else:
        origin.frame.hstack(columns).write_parquet(path)


def labelled_frame(table: Table, added: Mapping[str, Any]) -> Any:
    """A pandas frame for pandas input, and otherwise a Polars frame, with a row for each label."""
    origin, columns = table.origin, _added_columns(table, added)
    if isinstance(origin, Frame) and origin.pandas is not None:
        return origin.pandas.assign(**{column.name: column.to_numpy() for column in columns})
    if isinstance(origin, Frame):
        frame = origin.frame.hstack(columns)
        return frame if table.name is None else frame.filter(table.is_data)
    cells = table.whole.cells
    columns_read = {name: typed(cells, name) for name in table.columns}
    return pl.DataFrame(columns_read).hstack(columns.filter(table.is_data))


def _added_columns(table: Table, added: Mapping[str, Any]) -> pl.DataFrame:
    """The added values under free names, with a row for each row under the header."""
    taken = set(table.columns)
    if isinstance(table.origin, Frame):
        taken.update(table.origin.frame.columns)
    columns = pl.DataFrame([_series(_free_name(n, taken), values) for n, values in added.items()])
    if table.is_data.all():
        return columns
    places = pl.Series(np.cumsum(table.is_data) - 1).set(pl.Series(~table.is_data), None)
    columns = columns.select(pl.all().gather(places))
    # In a frame every row has a label, and that of a row that is not data is -1.
    return columns if table.name else columns.with_columns(pl.selectors.integer().fill_null(-1))


def _series(name: str, values: Any) -> pl.Series:
    if isinstance(values, np.ndarray) and values.dtype == object:
        values = values.tolist()
    column = pl.Series(name, values)
    return column if column.dtype.is_numeric() else column.cast(pl.String)


def _free_name(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 2))
    return name if name not in taken else next(free for free in numbered if free not in taken)


def _write_delimited(text: DelimitedText, added: pl.DataFrame, path: Path) -> None:
    separator = byte_separator(text.separator)
    header = [] if text.header_row is not None else [column_names(None, text.width) + added.columns]
    top = [
        [*row, *[""] * (text.width - len(row)), *added.columns] if place == text.header_row else row
        for place, row in enumerate(text.top)
    ]
    head = io.StringIO("\ufeff" * text.byte_order_mark)
    head.seek(0, io.SEEK_END)
    csv.writer(head, delimiter=separator, lineterminator=text.line_end).writerows(top + header)
    added = added.with_columns(pl.col(pl.String).str.replace(_FORMULA_START, "'${0}"))
    with path.open("wb") as file:

        def write(lines: str) -> None:
            file.write(lines.replace(separator, text.separator).encode())

        write(head.getvalue())
        done = 0
        for span in pieces(text):
            piece = read_piece(span, text)
            piece = piece.hstack(added.slice(done, len(piece)))
            done += len(piece)
            write(
                piece.write_csv(
                    include_header=False,
                    separator=separator,
                    line_terminator=text.line_end,
                    decimal_comma=text.decimal == ",",
                    null_value='""' if separator == " " else "",
                )
            )
