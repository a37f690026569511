"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from covey.errors import CoveyError
from covey.table.files import ZIP
from covey.table.frames import column_from_values, spell_value
from covey.table.grid import Grid, Sheet, column_names
from covey.table.header import HEAD_ROWS, find_layout
from covey.table.limits import MAX_SHEET_CELLS
from covey.table.spellings import find_name, quoted, suggest

# A sheet of notes, look-ups or summaries has a small fraction of the cells of the table it serves.
_RIVAL_SHARE = 0.2


def read_workbook(data: bytes, sheet: str | int | None, source: str, wanted: Sequence[str]) -> Grid:
    try:
        _check_extent(data, source)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            titles = _candidates(book, sheet, source)
            sheets = {title: _values(book, title) for title in titles}
            several = len(book.sheet_names) > 1
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise CoveyError(
            f"{source} cannot be opened as a workbook ({error}). If a spreadsheet opens it, save "
            "it again as .xlsx or CSV, without a password."
        ) from None
    title = _main_sheet(sheets, source)
    rows = sheets[title]
    head = [[spell_value(cell) or "" for cell in row] for row in rows[:HEAD_ROWS]]
    header_row, first = find_layout(head, wanted)
    names = column_names(None if header_row is None else head[header_row], len(rows[0]))
    columns = {
        name: column_from_values([row[place] for row in rows[first:]])
        for place, name in enumerate(names)
    }
    notes = (f'The sheet "{title}" was read; --sheet names another.',) * (several and sheet is None)
    return Grid(columns, Sheet(title, rows, first, header_row), notes=notes)


def _check_extent(data: bytes, source: str) -> None:
    """Refuse an .xlsx file with a sheet whose values span too many cells."""
    if not data.startswith(ZIP):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in filter(re.compile(r"xl/worksheets/\w+\.xml$").match, archive.namelist()):
            with archive.open(name) as sheet:
                start = sheet.read(4096)
                stated = re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', start)
                if stated and _corner(stated)[0] <= MAX_SHEET_CELLS:
                    continue
                # The stated extent also counts cells that only have a colour or a border.
                filled = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*>', start + sheet.read())
            if filled and (corner := _corner(filled))[0] > MAX_SHEET_CELLS:
                raise CoveyError(
                    f"A sheet of {source} reaches cell {corner[1]}, past the limit of "
                    f"{MAX_SHEET_CELLS:,} cells. Delete any stray cells, or save it as CSV."
                )


def _corner(cells: list[tuple[bytes, bytes]]) -> tuple[int, str]:
    """The size and the name of the last cell of the rectangle from A1 that holds these cells."""
    letters = max((len(column), column) for column, _ in cells)[1]
    rows = max(int(row) for _, row in cells)
    columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
    return rows * columns, f"{letters.decode()}{rows}"


def _candidates(book: CalamineWorkbook, sheet: str | int | None, source: str) -> list[str]:
    """The sheet that was asked for, by name or by its place from 1, or else all that show."""
    sheets = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    titles = [entry.name for entry in sheets]
    if sheet is None:
        return [entry.name for entry in sheets if entry.visible == SheetVisibleEnum.Visible]
    if title := find_name(str(sheet), titles):
        return [title]
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(titles):
        return [titles[int(sheet) - 1]]
    raise CoveyError(f'There is no sheet "{sheet}" in {source}; {suggest(str(sheet), titles)}')


def _values(book: CalamineWorkbook, title: str) -> list[list[Any]]:
    return book.get_sheet_by_name(title, load_merged_cells=False).to_python(
        skip_empty_area=False, preserve_errors=True, empty_as_none=True
    )


def _main_sheet(sheets: dict[str, list[list[Any]]], source: str) -> str:
    widths = {title: [len(row) - row.count(None) for row in rows] for title, rows in sheets.items()}
    # Lines of prose fill one cell each, so they count only when no sheet has more.
    sizes = {title: sum(n for n in counts[1:] if n > 1) for title, counts in widths.items()}
    if not any(sizes.values()):
        sizes = {title: sum(counts) for title, counts in widths.items()}
    if not any(sizes.values()):
        raise CoveyError(f"{source} is empty. Give a table with a row for each thing to group.")
    rivals = [title for title, size in sizes.items() if size >= _RIVAL_SHARE * max(sizes.values())]
    if len(rivals) > 1:
        raise CoveyError(f"{source} has tables on sheets {quoted(rivals)}. Name one with --sheet.")
    return rivals[0]
