"""CSV and its relatives, whole or a part at a time."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple, cast

import polars as pl

from covey.errors import CoveyError
from covey.table.blocks import blocks_of
from covey.table.body import read_as_text, read_body, with_decimal_mark
from covey.table.dialect import Dialect, find_dialect, read_records, rewrite
from covey.table.grid import DelimitedText, Grid, column_names
from covey.table.header import HEAD_ROWS, find_layout
from covey.table.limits import check_columns, check_row_size

_HEAD_BYTES = 1 << 20


class Reading(NamedTuple):
    """`marked` asks for a byte-order mark when writing back. A model needs the `wanted` columns.

    They are None unless the table is to be read later, by a model or together with other files.
    """

    source: str
    separator: str | None
    decimal: str | None
    marked: bool
    wanted: Sequence[str] | None


def read_delimited(data: bytes, reading: Reading) -> Grid:
    """Read UTF-8 text. Numbers stay text if they are to be read later."""
    if reading.wanted is not None:
        return next(delimited_parts([data], reading, is_whole=True))
    mend, line_end = _line_ends(data)
    data = mend(data).removesuffix(b"\x1a")
    dialect = _dialect_of(data, reading)
    text, names = _find_body(data, dialect, line_end, reading)

    def read(text: DelimitedText) -> Grid:
        return read_body(text, names, reading.decimal)

    return _mending(read, text, dialect, len(text.top) + 1, reading.source)


def delimited_parts(
    chunks: Iterable[bytes], reading: Reading, is_whole: bool = False
) -> Iterator[Grid]:
    """Read UTF-8 text a part at a time. Its start settles the dialect, header and decimal mark."""
    chunks = iter(chunks)
    start = next(chunks)
    mend, line_end = _line_ends(start)
    dialect = _dialect_of(mend(start), reading)
    chunks = map(mend, _ending_after_returns(chain([start], chunks)))
    text, row = None, 1

    def end_of_rows(data: bytes, limit: int) -> int:
        if not (end := 0 if is_whole else dialect.end_of_rows(data, limit)):
            check_row_size(limit, row, reading.source)
        return end

    def read(part: DelimitedText) -> Grid:
        return read_as_text(with_decimal_mark(part, reading.decimal) if is_first else part, names)

    for block, is_last in blocks_of(chunks, end_of_rows):
        block, is_first = block.removesuffix(b"\x1a"), text is None
        if text is None:
            text, names = _find_body(block, dialect, line_end, reading)
            row += len(text.top)
        else:
            text = replace(text, top=[], header_row=None, body=block, start=0)
        grid = _mending(read, text, dialect, row, reading.source)
        text, row = cast("DelimitedText", grid.origin), row + len(grid.columns[names[0]])
        yield replace(grid, is_last=is_last)


def _mending(
    read: Callable[[DelimitedText], Grid],
    text: DelimitedText,
    dialect: Dialect,
    first_row: int,
    source: str,
) -> Grid:
    if dialect.is_regular:
        try:
            return read(text)
        except pl.exceptions.PolarsError:
            pass  # Stray quotes or cells, which rewriting either mends or names.
    body = rewrite(text.body[text.start :], dialect, first_row, text.width, source)
    return read(replace(text, body=body, start=0))


def _line_ends(start: bytes) -> tuple[Callable[[bytes], bytes], str]:
    """What gives each line a line feed, and the line end to write back."""
    head = start[:_HEAD_BYTES]
    if head.count(b"\r") > 2 * head.count(b"\n"):
        return lambda data: data.replace(b"\r\n", b"\n").replace(b"\r", b"\n"), "\r"
    line_end = "\r\n" if head.partition(b"\n")[0].endswith(b"\r") else "\n"
    if b"\r\r\n" in head:
        return lambda data: data.replace(b"\r\r\n", b"\r\n"), line_end
    return bytes, line_end


def _ending_after_returns(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The chunks, with no line end split between two."""
    held = b""
    for chunk in chunks:
        chunk = held + chunk
        kept = chunk.rstrip(b"\r")
        held = chunk[len(kept) :]
        yield kept
    yield held


def _dialect_of(data: bytes, reading: Reading) -> Dialect:
    head = b"".join(islice(io.BytesIO(data), 2 * HEAD_ROWS)).decode()
    if 20 * head.count("\0") > len(head):
        raise CoveyError(f"{reading.source} holds binary data. If it is text, name its --encoding.")
    return find_dialect(head, reading.separator)


def _find_body(
    data: bytes, dialect: Dialect, line_end: str, reading: Reading
) -> tuple[DelimitedText, list[str]]:
    head, ends, source = [], [0], reading.source
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    sizes = []

    def measured() -> Iterator[str]:
        for line in lines:
            sizes.append(len(line.encode()))
            yield line

    for record in islice(read_records(measured(), dialect, source), HEAD_ROWS):
        check_columns(len(record), source)
        head.append(record)
        ends.append(sum(sizes))
    header_row, first = find_layout(head, reading.wanted or ())
    lengths = Counter(len(record) for record in head[first:] if len(record) > 1)
    width = max(lengths, key=lengths.__getitem__, default=1)
    header = None if header_row is None else head[header_row]
    if header is not None and len(header) == width - 1 and _has_row_names(head[first:], width):
        header.insert(0, "")
    width = max(width, len(header or []))
    text = DelimitedText(head[:first], header_row, data, ends[first], width, dialect.separator)
    text = replace(text, line_end=line_end, byte_order_mark=reading.marked)
    return text, column_names(header, width)


def _has_row_names(records: list[list[str]], width: int) -> bool:
    """R writes a header one cell short, and starts each row with a name of its own."""
    full = [record for record in records if len(record) == width]
    return any(record[-1] for record in full) and len({record[0] for record in full}) == len(full)
