"""A worksheet's values, with columns added, as a new workbook."""

import datetime
import io
import math
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from covey.errors import CoveyError
from covey.storage.profile_sheet import Percent
from covey.table.frames import spell_value
from covey.table.grid import Sheet, column_names

# What an .xlsx sheet can hold.
_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767

# A spreadsheet keeps this many digits of a number, and shows no date before this year.
_EXACT_DIGITS, _FIRST_YEAR = 15, 1900

_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}

# Wide enough that a date and time does not show as ####.
_DATE_WIDTH = 19

# The second title serves if the input's own sheet has the first.
_PROFILE_TITLES = ("Profiles", "Cluster profiles")
_PROFILE_WIDTH = 24


class _Exact(float):
    """XlsxWriter formats a number to 16 digits, and a float may need 17."""

    def __format__(self, form: str) -> str:
        return repr(float(self)).removesuffix(".0")


def write_workbook(
    sheet: Sheet, added: pl.DataFrame, path: Path, profiles: Sequence[Sequence[Any]] = ()
) -> None:
    """Write the sheet with its labels, and then a sheet of the `profiles` if there are any."""
    width = len(sheet.rows[0])
    top = [
        row + added.columns if place == sheet.header_row else row
        for place, row in enumerate(sheet.rows[: sheet.top])
    ]
    if sheet.header_row is None:
        top.append(column_names(None, width) + added.columns)
    rows = top + [
        [*row, *more] for row, more in zip(sheet.rows[sheet.top :], added.rows(), strict=True)
    ]
    if len(rows) > _MOST_ROWS or width + added.width > _MOST_COLUMNS:
        raise CoveyError(f'The sheet "{sheet.title}" has no room for the labels. Save it as CSV.')
    with _new_workbook(path) as book:
        page = book.add_worksheet(re.sub(r"[\[\]:*?/\\]", " ", sheet.title)[:31].strip("'") or None)
        formats = {kind: book.add_format({"num_format": code}) for kind, code in _FORMATS.items()}
        for place, cell in enumerate(rows[len(top)]):
            if type(cell) in formats:
                page.set_column(place, place, _DATE_WIDTH)
        for number, row in enumerate(rows):
            for place, cell in enumerate(row):
                if cell is not None and cell == cell:
                    _write_cell(page, number, place, cell, formats)
        if profiles:
            _write_profiles(book, profiles, taken=page.name)


@contextmanager
def _new_workbook(path: Path) -> Iterator[Any]:
    # Imported here because only workbooks need it.
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    # After a failure, XlsxWriter leaves its scratch files behind and its archive open.
    with tempfile.TemporaryDirectory(dir=path.parent, ignore_cleanup_errors=True) as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        yield (book := Workbook(packed := io.BytesIO(), options))
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
    path.write_bytes(packed.getbuffer())


def _write_profiles(book: Any, rows: Sequence[Sequence[Any]], taken: str) -> None:
    page = book.add_worksheet(next(n for n in _PROFILE_TITLES if n.casefold() != taken.casefold()))
    wrapped = {"text_wrap": True, "valign": "top"}
    heading = book.add_format({**wrapped, "bold": True, "bottom": 1})
    words = book.add_format(wrapped)
    percent = book.add_format({"num_format": "0.0%"})
    page.set_column(0, len(rows[0]) - 1, _PROFILE_WIDTH)
    page.freeze_panes(1, 2)
    for number, row in enumerate(rows):
        for place, cell in enumerate(row):
            if isinstance(cell, str):
                page.write_string(number, place, cell, words if number else heading)
            elif cell is not None:
                page.write_number(
                    number, place, cell, percent if isinstance(cell, Percent) else None
                )


def _is_number(cell: Any) -> bool:
    """A sheet has no infinity, and would round a long key. Both go in as text."""
    if isinstance(cell, int):
        return abs(cell) < 10**_EXACT_DIGITS
    return isinstance(cell, float) and math.isfinite(cell)


def _write_cell(page: Any, row: int, column: int, cell: Any, formats: dict[Any, Any]) -> None:
    if isinstance(cell, bool):
        page.write_boolean(row, column, cell)
    elif _is_number(cell):
        page.write_number(row, column, _Exact(cell))
    elif type(cell) in formats and getattr(cell, "year", _FIRST_YEAR) >= _FIRST_YEAR:
        page.write_datetime(row, column, cell, formats[type(cell)])
    elif len(text := spell_value(cell) or "") <= _MOST_CHARACTERS:
        page.write_string(row, column, text)
    else:
        raise CoveyError(f"A cell in row {row + 1:,} is too long for .xlsx. Save the sheet as CSV.")
