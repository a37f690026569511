"""The rows under the header that are not data: empty rows, totals, footnotes, repeated headers."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.runtime.gate import Floats, Mask
from covey.runtime.threads import map_threads
from covey.table.cells import Cells, glance
from covey.table.numbers import is_number, number_share

_SUM = (
    r"(?i)\b(?:(?:sub-?)?totals?|totale|totaal|totalt|sum|suma|summa|summe|somme|gesamt\w*|razem"
    r"|итого|всего)\b|合计|合計|总计|합계"
)
_MEAN = r"(?i)^\s*(?:average|avg|mean|overall|all)\W*$"
_FOOTNOTE = re.compile(
    r"^\s*[*#(©`=]|^\s*-{3}|:(\s|$)|(\S+\s+){4}|\d+ (rows?|records?)\b|(?i:^end of)"
)

# Totals and footnotes are looked for in this many rows at each end, whatever their columns hold.
_EDGE_ROWS = 12

# With no label to go by, fewer rows than this may add up to another by chance.
_FEWEST_SUMMED = 5

# This many columns settle whether a row is totals, which spares a pass over the rest.
_COLUMNS_TO_TRY = 6


class Sum(NamedTuple):
    """A column's total and count so far, and its total since the last row of subtotals."""

    total: float = 0.0
    filled: int = 0
    section: float = 0.0


@dataclass(frozen=True)
class Part:
    """Where some rows lie in their file, and the `sums` of the data before them."""

    is_first: bool = True
    is_last: bool = True
    sums: Mapping[str, Sum] = field(default_factory=dict)


def sums_after(cells: Cells, other: Mapping[str, NDArray[np.intp]], part: Part) -> dict[str, Sum]:
    """The sums that the next part starts from. `cells` has this part's data rows alone."""
    sums, totals = dict(part.sums), other.get("totals", ())
    last = max(totals, default=0)
    opened = last - sum(int((places < last).sum()) for places in other.values())
    for name in _measures(cells):
        values, before = cells.numbers(name), part.sums.get(name, Sum())
        total = float(np.nansum(values))
        section = float(np.nansum(values[opened:])) if len(totals) else before.section + total
        sums[name] = Sum(
            before.total + total, before.filled + int((values == values).sum()), section
        )
    return sums


def find_other_rows(
    cells: Cells, is_file: bool, is_bare: bool, part: Part
) -> dict[str, NDArray[np.intp]]:
    """The places of the rows that are not data, by what they are."""
    other = {"empty": _rows_spelled(cells, dict.fromkeys(cells.columns, ""))}
    kept = np.ones(len(next(iter(cells.columns.values()))), bool)
    kept[other["empty"]] = False
    if is_bare or kept.sum() < 1 + part.is_first:
        return other
    measures = _measures(cells)
    if is_file and measures:
        other["a repeated header"] = _rows_spelled(cells, {name: name for name in measures})
        kept[other["a repeated header"]] = False
    if is_file and part.is_last:
        other["a footnote"] = np.fromiter(_footnotes(cells, measures, kept), np.intp)[::-1]
        kept[other["a footnote"]] = False
    if measures and kept.sum() > 2 * part.is_first:
        other["totals"] = _totals(cells, measures, kept, part)
    return other


def _measures(cells: Cells) -> list[str]:
    first = cells.first or cells
    found = first.remember(
        ("measures",), lambda: [n for n, column in first.columns.items() if _holds_numbers(column)]
    )
    return [name for name in found if name in cells.columns]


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
    return {
        n: cell
        for n, cell in values.items()
        if cell is not None and str(cell).strip() not in ("", "nan")
    }


def _footnotes(cells: Cells, measures: list[str], kept: Mask) -> Iterator[int]:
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


def _totals(cells: Cells, measures: list[str], kept: Mask, part: Part) -> NDArray[np.intp]:
    """Rows whose numbers sum up the others. A label alone is no proof: Total is also a company."""
    rows = np.flatnonzero(kept)
    edges = np.union1d(rows[: _EDGE_ROWS * part.is_first], rows[::-1][: _EDGE_ROWS * part.is_last])
    labelled, proven = np.zeros((2, len(kept)), bool)
    texts = {name: column for name, column in cells.columns.items() if column.dtype == pl.String}
    for found in map_threads(_labelled, [texts[name] for name in texts if name not in measures]):
        labelled[found] = True
    # In a column of numbers, the word is proof enough.
    for name in texts.keys() & measures:
        proven[edges[_labelled(texts[name].gather(edges))]] = True
    if len(suspects := np.flatnonzero(kept & (labelled | proven))):
        passed = proven[suspects] | _summarise(
            cells, measures, kept & ~labelled & ~proven, suspects, part
        )
        # If most rows with such a label fail, those that pass do so by chance.
        proven[suspects[passed]] |= 2 * passed.sum() > len(suspects)
    if part.is_last and len(rows := np.flatnonzero(kept & ~proven)) > _FEWEST_SUMMED:
        ends = rows[[0, -1] if part.is_first else [-1]]
        proven[ends] = [_sums_all(cells, measures, kept & ~proven, row, part) for row in ends]
    return np.flatnonzero(proven)


def _labelled(column: pl.Series) -> NDArray[np.intp]:
    """The rows that call themselves totals. Average counts only once, as it may be a grade."""
    texts = column.unique() if glance(column).n_unique() < 100 else column
    if (texts := texts.filter(texts.str.contains(f"{_SUM}|{_MEAN}"))).is_empty():
        return np.empty(0, np.intp)
    rows = column.is_in(texts.to_list()).arg_true()
    labels = column.gather(rows)
    return rows.filter(labels.str.contains(_SUM) | labels.is_unique()).to_numpy()


def _close(stated: Floats, computed: Floats) -> Mask:
    # A total is often that of the values before they were rounded.
    return (np.abs(stated - computed) <= 1e-3 * np.abs(computed)) & (computed != 0)


def _sums_all(cells: Cells, measures: list[str], data: Mask, row: int, part: Part) -> bool:
    """Whether most of an unlabelled row's numbers are the sums of their columns."""
    filled = [name for name in _filled(cells, row) if name in measures]
    matches = 0
    for tried, name in enumerate(filled):
        if tried == _COLUMNS_TO_TRY and not matches:
            return False
        values = cells.numbers(name)
        if np.isnan(total := (counted := values if data.all() else values[data]).sum()):
            total = (counted := counted[~np.isnan(counted)]).sum()
        if _close(values[row], part.sums.get(name, Sum()).total + total - values[row]):
            # One other value, or two that cancel, would match by chance.
            sizes = np.abs(counted)
            matches += int(np.count_nonzero(sizes) > 2 and (sizes == abs(values[row])).sum() == 1)
    return bool(matches >= min(2, len(measures)) and 2 * matches >= len(filled))


def _summarise(
    cells: Cells,
    measures: list[str],
    data: Mask,
    suspects: NDArray[np.intp],
    part: Part,
) -> Mask:
    """Which labelled rows hold the sums or means of all the data, or the sums of their section."""
    matches, filled = np.zeros((2, len(suspects)), int)
    starts = np.append(0, suspects)
    sizes = np.add.reduceat(data, starts, dtype=int)[:-1]
    sizes[0] += not part.is_first
    for name in measures:
        values, before = cells.numbers(name), part.sums.get(name, Sum())
        stated, counted = values[suspects], data & ~np.isnan(values)
        sections = np.add.reduceat(np.where(counted, values, 0), starts)
        total = before.total + sections.sum()
        mean = total / max(1, before.filled + np.count_nonzero(counted))
        sections[0] += before.section
        subtotalled = (sizes > 0) & _close(stated, sections[:-1])
        averaged = _close(stated, mean) | np.isin(stated, [round(mean, 1), round(mean, 2)])
        summed = _close(stated, total)
        if part.is_first and not part.is_last:
            # The total of the whole file is not known yet, but is more than that of its first part.
            summed = (suspects < _EDGE_ROWS) & (np.abs(stated) > abs(total)) & (total != 0)
        matches += np.where(summed, 2, subtotalled | averaged)
        filled += ~np.isnan(stated)
        if matches.min() >= _COLUMNS_TO_TRY:
            return np.ones(len(suspects), bool)
    return (matches > 0) & (2 * matches > filled)
