"""The rows under the header that are not data: empty rows, totals, footnotes, repeated headers."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.table.cells import Cells, glance
from covey.table.numbers import Numbers, is_number, number_share

_TOTAL = (
    r"(?i)\b(?:(?:sub-?)?totals?|totale|totaal|totalt|sum|suma|summa|summe|somme|gesamt\w*|razem"
    r"|итого|всего|average|avg|mean|overall)\b|^\s*all\s*$|合计|合計|总计|합계"
)
_FOOTNOTE = re.compile(r"^\s*[*#(©]|:(\s|$)|(\S+\s+){4}|\d+ (rows?|records?)\b|(?i:^end of)")

# Totals and footnotes are looked for in this many rows at each end, whatever their columns hold.
_EDGE_ROWS = 12

# With no label to go by, fewer rows than this may add up to another by chance.
_FEWEST_SUMMED = 5


def find_other_rows(cells: Cells, is_file: bool, is_bare: bool) -> dict[str, NDArray[np.intp]]:
    """The places of the rows that are not data, by what they are."""
    other = {"empty": _rows_spelled(cells, dict.fromkeys(cells.columns, ""))}
    kept = np.ones(len(next(iter(cells.columns.values()))), bool)
    kept[other["empty"]] = False
    if is_bare or kept.sum() < 2:
        return other
    measures = [name for name, column in cells.columns.items() if _holds_numbers(column)]
    if is_file and measures:
        other["a repeated header"] = _rows_spelled(cells, {name: name for name in measures})
        kept[other["a repeated header"]] = False
    if is_file:
        other["a footnote"] = np.fromiter(_footnotes(cells, measures, kept), np.intp)[::-1]
        kept[other["a footnote"]] = False
    if measures and kept.sum() > 2:
        other["totals"] = _totals(cells, measures, kept)
    return other


def _holds_numbers(column: pl.Series) -> bool:
    if column.dtype == pl.String:
        return number_share(glance(column)) > 0.5
    return column.dtype.is_numeric()


def _rows_spelled(cells: Cells, spellings: dict[str, str]) -> NDArray[np.intp]:
    """The rows in which each of these columns has its given text, where "" stands for a blank."""
    rows = None
    for name, spelling in sorted(spellings.items(), key=lambda item: _is_text(cells, item[0])):
        column = cells.columns[name] if rows is None else cells.columns[name].gather(rows)
        if column.dtype == pl.String:
            matches = column.str.strip_chars().fill_null("") == spelling
        elif spelling:
            return np.empty(0, np.intp)
        else:
            matches = (column.fill_nan(None) if column.dtype.is_float() else column).is_null()
        found = matches.arg_true().to_numpy().astype(np.intp)
        rows = found if rows is None else rows[found]
        if not len(rows):
            break
    return np.empty(0, np.intp) if rows is None else rows


def _is_text(cells: Cells, name: str) -> bool:
    return cells.columns[name].dtype == pl.String


def _filled(cells: Cells, row: int) -> dict[str, object]:
    values = {name: column[int(row)] for name, column in cells.columns.items()}
    return {name: cell for name, cell in values.items() if cell is not None and str(cell).strip()}


def _footnotes(cells: Cells, measures: list[str], kept: NDArray[np.bool_]) -> Iterator[int]:
    """Last rows that hold only a remark: one that reads like a note, or follows an empty row."""
    rows = np.flatnonzero(kept)
    together = len(rows) - 1 - np.flatnonzero(np.diff(rows, prepend=-2) > 1)[-1]
    for back, row in enumerate(rows[:1:-1][:_EDGE_ROWS]):
        filled = _filled(cells, row)
        if len(filled) != 1:
            return
        ((name, remark),) = filled.items()
        if not isinstance(remark, str) or is_number(pl.Series([remark]))[0]:
            return
        if len(cells.columns) == 1 and not measures:
            return
        apart = back <= together < min(_EDGE_ROWS, len(rows) // 2) and len(cells.columns) > 1
        if not (apart or _FOOTNOTE.search(remark) or (name in measures and " " in remark.strip())):
            return
        yield row


def _totals(cells: Cells, measures: list[str], kept: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Rows whose numbers sum up the others. A label alone is no proof: Total is also a company."""
    rows = np.flatnonzero(kept)
    edges = np.union1d(rows[:_EDGE_ROWS], rows[-_EDGE_ROWS:])
    labelled = np.zeros_like(kept)
    certain = np.zeros_like(kept)
    for name in (name for name in cells.columns if _is_text(cells, name)):
        if name in measures:
            found = cells.columns[name].gather(edges).str.contains(_TOTAL).fill_null(False)
            certain[edges[found.to_numpy()]] = True
        elif (texts := cells.columns[name].unique()).str.contains(_TOTAL).any():
            labels = texts.filter(texts.str.contains(_TOTAL)).to_list()
            labelled |= cells.columns[name].is_in(labels).fill_null(False).to_numpy()
    # A label that half the rows have is a category.
    labelled &= kept & (2 * labelled.sum() < len(rows))
    suspects = np.flatnonzero(labelled | certain)
    ends = np.setdiff1d([rows[0], rows[-1]], suspects) if len(rows) > _FEWEST_SUMMED else []
    proven = [row for row in ends if _sums_all(cells, measures, kept & ~labelled & ~certain, row)]
    if len(suspects):
        data = kept & ~labelled & ~certain
        data[proven] = False
        proven += list(suspects[certain[suspects] | _summarise(cells, measures, data, suspects)])
    return np.array(sorted(proven), np.intp)


def _close(stated: Numbers, computed: Numbers) -> NDArray[np.bool_]:
    # A total is often that of the values before they were rounded.
    return (np.abs(stated - computed) <= 1e-3 * np.abs(computed)) & (computed != 0)


def _sums_all(cells: Cells, measures: list[str], data: NDArray[np.bool_], row: int) -> bool:
    """Whether most of an unlabelled row's numbers are the sums of their columns."""
    filled = [name for name in _filled(cells, row) if name in measures]
    matches = misses = 0
    for name in filled:
        values = cells.numbers(name, ".")
        others = values[data]
        total = np.nansum(others) - values[row]
        others = np.abs(others[np.nan_to_num(others) != 0])
        summed = len(others) > 2 and (others == abs(values[row])).sum() == 1
        if summed and _close(values[row], total):
            matches += 1
        elif (misses := misses + 1) > min(3, len(filled) // 2) and not matches:
            return False
    return matches >= min(2, len(measures)) and matches >= misses


def _summarise(
    cells: Cells, measures: list[str], data: NDArray[np.bool_], suspects: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """Which labelled rows hold the sums or means of all the data, or the sums of their section."""
    matches, filled = np.zeros((2, len(suspects)), int)
    sizes = np.diff(np.cumsum(data)[suspects], prepend=0)
    for name in measures:
        values = cells.numbers(name, ".")
        stated, present = values[suspects], data & ~np.isnan(values)
        running = np.cumsum(np.where(present, values, 0))
        section = np.where(sizes > 1, np.diff(running[suspects], prepend=0), 0)
        mean = running[-1] / max(1, present.sum())
        averaged = _close(stated, mean) | np.isin(stated, [round(mean, 1), round(mean, 2)])
        summed = _close(stated, running[-1]) | _close(stated, section)
        matches += np.where(summed, 2, averaged)
        filled += ~np.isnan(stated)
    return (matches > 0) & (2 * matches > filled)
