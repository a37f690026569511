"""How a delimited file separates and quotes its cells, and the rewriting of irregular ones."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from statistics import mode
from typing import NamedTuple

import polars as pl

from covey.errors import CoveyError
from covey.table.blocks import end_of_lines
from covey.table.limits import MAX_CELL_BYTES, oversized_cell
from covey.table.numbers import is_number

_SEPARATORS = [",", ";", "\t", "|", " ", ":", "~", "^", "\x1f", "\x01"]
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}

# CleverCSV's time grows with its sample, and its accuracy stops growing long before this.
_SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 16_000


class Dialect(NamedTuple):
    """`spaced` says that a quote may follow its separator after a space."""

    separator: str
    quote: str = '"'
    escape: str | None = None
    spaced: bool = False

    @property
    def is_regular(self) -> bool:
        """Whether Polars reads it as it stands."""
        return self == Dialect(byte_separator(self.separator)) and self.separator != " "

    def end_of_rows(self, text: bytes, limit: int) -> int:
        """Where the last row ends that does so by `limit`, or else 0."""
        if self.quote.encode() not in text and not self.escape:
            return end_of_lines(text, limit)
        # A quote opens only at the start of a cell, so that 5" swallows no line ends.
        separator, quote = re.escape(self.separator), self.quote
        escape = re.escape(self.escape or "")
        escaped = f"|{escape}." if escape else ""
        inside = f"(?:[^{quote}{escape}]++|{quote}{quote}{escaped})*+"
        first = re.escape(self.separator[0]) if self.separator[0].isascii() else r"\x80-\xff"
        bare = rf"(?:[^{first}\n{escape}]++{escaped}|(?!{separator})[{first}])*+"
        cell = f" *+(?:{quote}{inside}{quote}|(?!{quote})){bare}"
        rows = rf"(?s)(?:[^{quote}{escape}\n]*+\n|{cell}(?:{separator}{cell})*+\n)*+"
        return re.compile(rows.encode()).match(text, 0, limit).end()  # type: ignore[union-attr]


def byte_separator(separator: str) -> str:
    """The separator, or a control character in its place if it is longer than Polars allows."""
    return separator if len(separator.encode()) == 1 else "\x1f"


def find_dialect(head: str, separator: str | None) -> Dialect:
    """The dialect of the first lines. `separator` is the user's, if there is one."""
    if declared := re.match(r'"?sep=(.)"?\r?\n', head):
        separator = separator or declared[1]
    lines = [line for line in head.replace("\0", "").split("\n") if line.strip()] or [""]
    lines = [line[:_SAMPLE_CHARACTERS] for line in lines]
    allowed = [_SEPARATOR_NAMES.get(separator, separator)] if separator else _plausible(lines)
    edge = "|".join(map(re.escape, allowed))
    singly_quoted = '"' not in head and re.search(rf"(?m)(^|{edge})'.*'({edge}|\r?$)", head)
    separator, quote = (
        _detect(lines, allowed) if singly_quoted or allowed[1:] else (allowed[0], '"')
    )
    # A backslash that ends a cell, as in a path, escapes nothing.
    escaped = re.search(rf'\\"(?!{edge}|["\r\n]|$)', head)
    spaced = f'{separator} "' in head
    return Dialect(separator, quote if singly_quoted else '"', "\\" if escaped else None, spaced)


def _detect(lines: list[str], separators: list[str]) -> tuple[str, str]:
    """The separator and quote, by CleverCSV (van den Burg, Nazábal and Sutton, 2019)."""
    # Imported here because it is slow to load, and most files leave it nothing to decide.
    from clevercsv import Detector

    count = min(_SAMPLE_LINES, max(2, _SAMPLE_CHARACTERS // max(map(len, lines))))
    found = Detector().detect("\n".join(lines[:count]), delimiters=separators)
    return (found and found.delimiter) or separators[0], (found and found.quotechar) or '"'


def _plausible(lines: list[str]) -> list[str]:
    """Those in most lines. A space or a colon counts only when it splits lines evenly."""
    if (
        not re.search("[,;\t|]", lines[0])
        and is_number(pl.Series(lines[1:], dtype=pl.String)).all()
    ):
        # One column of numbers, whose commas are not separators.
        return [";" if any("," in line for line in lines) else ","]
    bare = re.sub(r'"[^"]*"', "x", "\n".join(lines)).split("\n")
    later = bare[len(bare) // 3 :]
    common = [mark for mark in _SEPARATORS if 2 * sum(mark in line for line in later) > len(later)]
    if usual := [mark for mark in common if mark in ";\t|"] or [m for m in common if m == ","]:
        commas = {line.count(",") for line in bare[len(bare) // 20 :]}
        return usual + [","] * ("," in common and "," not in usual and len(commas) == 1)
    for mark in common:
        counts = [len(line.split(mark.strip() or None)) for line in bare]
        if counts[-1] > 1 and counts.count(mode(counts)) >= 0.8 * (len(counts) - 1):
            return [mark]
    return [","]


def read_records(
    lines: Iterable[str], dialect: Dialect, source: str, row: int = 1
) -> Iterator[list[str]]:
    """The rows from number `row` on, by Python's reader, which is slower and more forgiving."""
    separator = byte_separator(dialect.separator)
    if separator == " ":
        lines = (line.strip(" \r\n") + "\n" for line in lines)
    elif separator != dialect.separator:
        lines = (line.replace(dialect.separator, separator) for line in lines)
    ended = False

    def watched() -> Iterator[str]:
        nonlocal ended
        yield from lines
        ended = True

    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_BYTES))
    reader = csv.reader(
        watched(),
        delimiter=separator,
        quotechar=dialect.quote,
        escapechar=dialect.escape,
        skipinitialspace=True,
    )
    try:
        for record in reader:
            # The reader asks for a line past the last only from inside a quote.
            if ended:
                raise CoveyError(
                    f"A quote opens in row {row:,} of {source} and never closes. Close it."
                )
            yield record
            row += 1
    except csv.Error:
        raise oversized_cell(row, source) from None


def rewrite(data: bytes, dialect: Dialect, first_row: int, width: int, source: str) -> bytes:
    """The rows from number `first_row` on, with regular quoting and at most `width` cells."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=byte_separator(dialect.separator))
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    for row, record in enumerate(read_records(lines, dialect, source, first_row), first_row):
        if any(cell.strip() for cell in record[width:]):
            raise too_many_cells(row, len(record), width, dialect.separator, source)
        writer.writerow(record[:width])
    return text.getvalue().encode()


def too_many_cells(row: int, cells: int, width: int, separator: str, source: str) -> CoveyError:
    return CoveyError(
        f"Row {row:,} of {source} has {cells} cells where the table has {width}. Put quotes around "
        f"a cell that holds {separator!r}, or name another separator with --separator."
    )
