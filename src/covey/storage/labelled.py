"""The input's rows with columns added, in the input's own kind of file."""

import csv
import io
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from covey.storage.labelled_workbook import write_workbook
from covey.table.body import pieces, read_piece
from covey.table.dialect import byte_separator
from covey.table.grid import DelimitedText, Frame, Sheet, column_names
from covey.table.source import Table
from covey.table.spellings import find_name
from covey.table.typed import typed
from covey.workflow.assign import Assignment
from covey.workflow.prepare.parsing import Parsing
from covey.workflow.summary import NOISE, NOISE_NAME

# The labelled file gives scores to this many places.
SCORE_PLACES = 3

# Zstandard's quickest level takes a third of the time of its usual one, and still beats Snappy.
PARQUET_LEVEL = 1

# A spreadsheet runs a cell that starts with one of these.
_FORMULA_START = r"^[=+\-@\t\r]"


def label_columns(assignment: Assignment, names: Mapping[int, str]) -> dict[str, Any]:
    """The four columns that every labelled file has. `names` are the clusters', by id."""
    ids, words = zip(*sorted({NOISE: NOISE_NAME, **names}.items()), strict=True)
    return {
        "cluster": assignment.labels,
        "cluster_name": pl.Series(words).gather(np.searchsorted(ids, assignment.labels)),
        "confidence": assignment.confidence.round(SCORE_PLACES),
        "outlier_score": assignment.outlier_scores.round(SCORE_PLACES),
    }


def labelled_name(table: Table) -> str:
    """The name of the labelled file."""
    if table.name is not None and table.path is None:
        return "labelled.csv"
    if isinstance(table.origin, DelimitedText) and table.path is not None:
        kept = [s for s in map(str.lower, table.path.suffixes) if s in (".csv", ".tsv", ".txt")]
        return "labelled" + (kept[-1] if kept else ".csv")
    return "labelled.xlsx" if isinstance(table.origin, Sheet) else "labelled.parquet"


def write_labelled(
    table: Table, added: Mapping[str, Any], path: Path, profiles: Sequence[Sequence[Any]] = ()
) -> None:
    """Write every row of the input, in the format of `labelled_name`.

    `added` has a value for each data row. A name that the input already has gets a number. A
    workbook gets the `profiles` as a second sheet.
    """
    origin = table.origin
    if isinstance(origin, DelimitedText):
        with path.open("wb") as file:
            write_delimited(table, added, file, origin.separator)
    elif labelled_name(table) == "labelled.csv":
        flattened(text_frame(table, added)).write_csv(path)
    elif isinstance(origin, Sheet):
        write_workbook(origin, added_columns(table, added), path, profiles)
    else:
        typed_frame(table, added).write_parquet(path, compression_level=PARQUET_LEVEL)


def labelled_frame(table: Table, added: Mapping[str, Any], parsings: Iterable[Parsing] = ()) -> Any:
    """A pandas frame for pandas input, and otherwise a Polars frame, with a row for each label."""
    origin = table.origin
    if isinstance(origin, Frame) and origin.pandas is not None:
        return origin.pandas.assign(**{c.name: c.to_numpy() for c in added_columns(table, added)})
    return typed_frame(table, added, parsings, data_only=table.name is not None)


def typed_frame(
    table: Table,
    added: Mapping[str, Any],
    parsings: Iterable[Parsing] = (),
    data_only: bool = False,
) -> pl.DataFrame:
    """A typed source's rows, or else the data rows, given types as the `parsings` read them."""
    cells, columns = table.whole.cells, added_columns(table, added)
    if isinstance(table.origin, Frame):
        frame = table.origin.frame.hstack(columns)
        return frame.filter(table.is_data) if data_only else frame
    readings: dict[str | None, tuple[str, bool | None]] = {
        name: (parsing.mark(cells, name), parsing.day_first)
        for parsing in parsings
        if (name := find_name(parsing.name, cells.columns))
    }
    frame = pl.DataFrame({n: typed(cells, n, *readings.get(n, ())) for n in table.columns})
    return frame.hstack(columns.filter(table.is_data))


def text_frame(table: Table, added: Mapping[str, Any]) -> pl.DataFrame:
    """The data rows as they were written, with added columns that no spreadsheet will run."""
    columns = _inert(added_columns(table, added).filter(table.is_data))
    cells = table.whole.cells
    if isinstance(table.origin, DelimitedText):
        return pl.DataFrame(cells.columns).hstack(columns)
    whole = {n: typed(cells, n) if c.dtype.is_float() else c for n, c in cells.columns.items()}
    is_sheet = isinstance(table.origin, Sheet)
    return pl.DataFrame(whole if is_sheet else cells.columns).hstack(columns)


def flattened(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with text for the values that a cell of a CSV file or a sheet cannot hold."""
    return frame.with_columns(
        pl.Series(c.name, [None if v is None else str(v) for v in c.to_list()], pl.String)
        for c in frame
        if c.dtype.is_nested() or c.dtype in (pl.Binary, pl.Duration)
    )


def added_columns(table: Table, added: Mapping[str, Any]) -> pl.DataFrame:
    """The added values under free names, with a row for each row under the header."""
    taken = set(table.columns)
    if isinstance(table.origin, Frame):
        taken.update(table.origin.frame.columns)
    columns = pl.DataFrame([_series(free_name(n, taken), values) for n, values in added.items()])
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


def free_name(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 2))
    return name if name not in taken else next(free for free in numbered if free not in taken)


def _inert(added: pl.DataFrame) -> pl.DataFrame:
    return added.with_columns(pl.col(pl.String).str.replace(_FORMULA_START, "'${0}"))


def write_delimited(table: Table, added: Mapping[str, Any], file: IO[bytes], between: str) -> None:
    """Write all the rows of a delimited table, or of a part of one, with this `between` cells."""
    text, columns, separator = table.origin, added_columns(table, added), byte_separator(between)
    assert isinstance(text, DelimitedText)

    def write(lines: str) -> None:
        file.write(lines.replace(separator, between).encode())

    if table.is_first:
        write(_head(text, columns.columns, separator))
    done, columns = 0, _inert(columns)
    for span in pieces(text):
        piece = read_piece(span, text)
        piece = piece.hstack(columns.slice(done, len(piece)))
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


def _head(text: DelimitedText, added: list[str], separator: str) -> str:
    header = [] if text.header_row is not None else [column_names(None, text.width) + added]
    top = [
        [*row, *[""] * (text.width - len(row)), *added] if place == text.header_row else row
        for place, row in enumerate(text.top)
    ]
    head = io.StringIO()
    csv.writer(head, delimiter=separator, lineterminator=text.line_end).writerows(top + header)
    return "\ufeff" * text.byte_order_mark + head.getvalue()
