"""Excel and OpenDocument workbooks."""

import io
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from covey.errors import CoveyError
from covey.table.frames import column_from_values, spell_value
from covey.table.grid import Grid, Sheet, column_names
from covey.table.header import HEAD_ROWS, find_layout
from covey.table.spellings import find_name, quoted, suggest

# A sheet of notes, look-ups or summaries has a small fraction of the cells of the table it serves.
_RIVAL_SHARE = 0.2


def read_workbook(data: bytes, sheet: str | int | None, source: str) -> Grid:
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            titles = _candidates(book, sheet, source)
            sheets = {title: _values(book, title) for title in titles}
            several = len(book.sheet_names) > 1
    except CalamineError as error:
        raise CoveyError(
            f"{source} cannot be opened as a workbook ({error}). If a spreadsheet opens it, save "
            "it again as .xlsx or CSV, without a password."
        ) from None
    title = _main_sheet(sheets, source)
    rows = sheets[title]
    head = [[spell_value(cell) or "" for cell in row] for row in rows[:HEAD_ROWS]]
    header_row, first = find_layout(head)
    names = column_names(None if header_row is None else head[header_row], len(rows[0]))
    columns = {
        name: column_from_values([row[place] for row in rows[first:]])
        for place, name in enumerate(names)
    }
    notes = (f'The sheet "{title}" was read; --sheet names another.',) * (several and sheet is None)
    return Grid(columns, Sheet(title, rows, first, header_row), notes=notes)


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
    return book.get_sheet_by_name(title).to_python(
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
