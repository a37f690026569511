"""The rows of a delimited text. They are parsed in pieces, and numbers are not kept as text."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.runtime.gate import Mask
from covey.runtime.threads import map_threads
from covey.table import numbers
from covey.table.cells import Cells
from covey.table.dialect import byte_separator
from covey.table.grid import DelimitedText, Grid
from covey.table.spellings import is_missing

# Tens of thousands of rows: enough to learn the columns from, and small enough to stay in cache.
_PIECE_BYTES = 1 << 22

# A wrong guess from these rows costs time alone: a piece that defies it is read as text.
_PLANNING_ROWS = 2000

_PLAIN = r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?$"
_POINTED = r"^-?0\.|\.(?:[0-9]{1,2}|[0-9]{4,})$"
_THOUSANDS = re.compile(rb"\.[0-9]{3}(?![0-9,.])")


class _Plan(NamedTuple):
    """The decimal mark of each column of numbers, and those that Polars can read unaided."""

    marks: dict[str, str]
    bare: dict[str, str]
    decimal_comma: bool


def pieces(text: DelimitedText) -> list[slice]:
    """Spans of the body that end between rows."""
    body, start, spans = text.body, text.start, []
    has_quotes = b'"' in body
    while start < len(body):
        stop = body.find(b"\n", start + _PIECE_BYTES) + 1 or len(body)
        quotes = body.count(b'"', start, stop) if has_quotes else 0
        while quotes % 2 and stop < len(body):
            end = body.find(b"\n", stop) + 1 or len(body)
            quotes, stop = quotes + body.count(b'"', stop, end), end
        spans.append(slice(start, stop))
        start = stop
    return spans or [slice(0, 0)]


def read_piece(
    span: slice,
    text: DelimitedText,
    floats: Mapping[str, str] | None = None,
    decimal_comma: bool = False,
) -> pl.DataFrame:
    """The cells in a span, in columns named by their place.

    They are text, but for the columns in `floats`, which gives each one's spelling of a blank.
    """
    floats = floats or {}
    return pl.read_csv(
        # Polars would take text that starts like "x^2" for a zlib stream, and unpack it.
        b"-\n" + memoryview(text.body)[span],
        skip_lines=1,
        has_header=False,
        schema={n: pl.Float64 if n in floats else pl.String for n in map(str, range(text.width))},
        null_values={name: blank for name, blank in floats.items() if blank} or None,
        separator=byte_separator(text.separator),
        decimal_comma=decimal_comma,
        missing_columns="insert",
    )


def short_rows(text: DelimitedText, width: int) -> NDArray[np.intp]:
    """The places of the rows that have fewer than `width` cells."""
    return np.flatnonzero(np.concatenate(map_threads(_are_short, pieces(text), text, width)))


def _are_short(span: slice, text: DelimitedText, width: int) -> Mask:
    separator = byte_separator(text.separator).encode()
    lines = text.body[span].removesuffix(b"\n") + b"\n"
    rows = lines.count(b"\n")
    if b'"' not in lines and lines.count(separator) == rows * (text.width - 1):
        return np.zeros(rows, bool)
    # Polars reads an absent cell as it does an empty one, so an added cell marks each row's end.
    marked = lines.replace(b"\r\n", b"\n").replace(b"\n", separator + b"end\n")
    piece = read_piece(slice(None), replace(text, body=marked, width=text.width + 1))
    return piece[:, width:].select(pl.all_horizontal(pl.all().is_null())).to_series().to_numpy()


def read_as_text(text: DelimitedText, names: list[str]) -> Grid:
    """Leave each cell as it is written, for a model to say how it is read."""
    return Grid(dict(zip(names, read_piece(slice(text.start, None), text), strict=True)), text)


def with_decimal_mark(text: DelimitedText, decimal: str | None) -> DelimitedText:
    return _opening(pieces(text)[0], text, decimal)[0]


def _opening(span: slice, text: DelimitedText, decimal: str | None) -> tuple[DelimitedText, Cells]:
    """The text with its decimal mark, and the first piece, which shows it."""
    piece, has_points = _with_plain_numbers(read_piece(span, text), decimal)
    first = Cells(piece.to_dict(), "", decimal)
    # Beside semicolons and decimal commas, a column such as 12.30 is the odd one out.
    if has_points and (text.separator != ";" or first.usual_mark is None):
        first = replace(first, file_mark=".")
    return replace(text, decimal=decimal or first.usual_mark), first


def read_body(text: DelimitedText, names: list[str], decimal: str | None) -> Grid:
    spans = pieces(text)
    text, first = _opening(spans[0], text, decimal)
    if len(spans) == 1:
        return Grid(dict(zip(names, first.columns.values(), strict=True)), text)
    plan = _plan(first, text)
    parts = list(map(list, zip(*map_threads(_read_compactly, spans, text, plan), strict=True)))
    columns = dict(zip(names, map_threads(_join, parts, plan), strict=True))
    marks = {names[int(place)]: mark for place in plan.marks if (mark := first.decimal_mark(place))}
    symbols = {names[int(place)]: first.symbol(place) for place in plan.marks}
    return Grid(columns, text, marks=marks, symbols=symbols)


def _with_plain_numbers(piece: pl.DataFrame, decimal: str | None) -> tuple[pl.DataFrame, bool]:
    """Cast the columns that can only be plain numbers, and say whether any has decimals.

    It is done for all columns at once, since a wide table cannot afford a call for each.
    """

    def columns_where(test: pl.Expr) -> set[str]:
        return {name for name, holds in piece.select(test).row(0, named=True).items() if holds}

    cells = pl.all().str
    plain = columns_where(cells.contains(_PLAIN).all() & pl.all().is_not_null().any())
    whole = plain - columns_where(cells.contains("[.eE]").any())
    pointed = set() if decimal == "," else plain & columns_where(cells.contains(_POINTED).any())
    return piece.cast(dict.fromkeys(whole | pointed, pl.Float64)), bool(pointed)


def _plan(first: Cells, text: DelimitedText) -> _Plan:
    mark = "," if text.decimal == "," != text.separator else "."
    plain = rf"^-?[0-9]+(?:[{mark}][0-9]*)?(?:[eE][-+]?[0-9]+)?$"
    marks, bare = {}, {}
    for name, column in first.columns.items():
        if column.dtype == pl.Float64:
            marks[name], bare[name] = text.decimal or ".", ""
        elif numbers.are_quantities(column):
            unmarked = not column.str.contains("[.,]").any()
            if own := first.decimal_mark(name) or ("." if unmarked else None):
                marks[name] = own
            start = column.head(_PLANNING_ROWS)
            others = start.filter(~start.str.contains(plain)).unique()
            if own == mark and len(others) <= 1 and is_missing(others).all():
                bare[name] = others[0] if len(others) else ""
    return _Plan(marks, bare, mark == ",")


def _read_compactly(span: slice, text: DelimitedText, plan: _Plan) -> list[pl.Series]:
    # Polars takes 1.234 for a decimal even beside decimal commas.
    misleading = plan.decimal_comma and _THOUSANDS.search(text.body, span.start, span.stop)
    try:
        piece = read_piece(span, text, {} if misleading else plan.bare, plan.decimal_comma)
    except pl.exceptions.ComputeError:
        piece = read_piece(span, text)
    columns = piece.to_dict()
    marks = {name: mark for name, mark in plan.marks.items() if columns[name].dtype == pl.String}
    for usual in piece.select(numbers.usual_numbers(n, mark) for n, mark in marks.items()):
        name, cells = usual.name, columns[usual.name]
        if usual.null_count() > cells.null_count():
            rest = (usual.is_null() & cells.is_not_null()).arg_true()
            unusual = cells.gather(rest)
            read = numbers.as_floats(unusual, numbers.read_numbers(unusual, marks[name]))
            usual = cells if read.dtype == pl.String else usual.scatter(rest, read)
        columns[name] = usual
    # A row of NAs is data, and as numbers alone it would pass for an empty one.
    blanks = _blank_rows(pl.DataFrame(columns))
    if blanks and blanks > _blank_rows(written := read_piece(span, text)):
        return written.get_columns()
    return list(columns.values())


def _blank_rows(piece: pl.DataFrame) -> int:
    if not all(column.has_nulls() for column in piece):
        return 0
    return piece.select(pl.all_horizontal(pl.all().is_null()).sum()).item()


def _join(parts: list[pl.Series], plan: _Plan) -> pl.Series:
    """One column from its pieces, which are let go."""
    if all(part.dtype == pl.Float64 for part in parts):
        # With NaN for blanks, NumPy can later share the column rather than copy it.
        column = pl.Series(np.concatenate([part.to_numpy() for part in parts]))
    else:
        mark = plan.marks.get(parts[0].name, ".")
        column = pl.concat(
            part if part.dtype == pl.String else numbers.spell_unambiguously(part, mark)
            for part in parts
        )
    parts.clear()
    return column
