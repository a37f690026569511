"""Where the header is, if there is one, and where the data starts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.runtime.gate import Mask
from covey.table.dates import is_date
from covey.table.numbers import is_number, read_numbers
from covey.table.spellings import is_missing, tidy

# The rows to judge by. A title, and the notes under it, must end within the first half.
HEAD_ROWS = 120


class Layout(NamedTuple):
    """Rows count from 0. Those above `first_data_row` are titles, the header, or its units."""

    header_row: int | None
    first_data_row: int


def find_layout(head: Sequence[Sequence[str]], wanted: Sequence[str] = ()) -> Layout:
    """A header has words over columns of numbers or dates, and a title is narrower than the data.

    Where the rows are too few to show that, the names of the `wanted` columns find the header.

    >>> find_layout([["Sales"], [], ["shop", "total"], ["North", "12"], ["South", "7"]])
    Layout(header_row=2, first_data_row=3)
    """
    layout = _by_looks(head)
    names = {name.casefold() for name in wanted}
    holding = [
        place
        for place, row in enumerate(head if names else ())
        if names <= {tidy(cell).casefold() for cell in row}
    ]
    if not holding or (layout.header_row in holding and layout.first_data_row < len(head)):
        return layout
    return Layout(holding[0], holding[0] + 1)


def _by_looks(head: Sequence[Sequence[str]]) -> Layout:
    width = max(map(len, head))
    cells = [cell.strip() for row in head for cell in [*row, *[""] * (width - len(row))]]
    text = pl.Series(cells, dtype=pl.String)
    filled, missing, typed = (
        mask.to_numpy().reshape(-1, width)
        for mask in (text != "", is_missing(text), is_number(text) | is_date(text))
    )
    grid = np.array(cells, object).reshape(-1, width)
    words = ~missing & ~typed
    counts = filled.sum(axis=1)
    if not counts.any():
        return Layout(None, len(head))
    # The later rows show what data looks like.
    data = np.flatnonzero(counts)
    data = data[len(data) // 2 :]
    usual = np.median(counts[data])
    wide = np.flatnonzero(counts >= min(usual, max(2, usual / 2)))
    measures = typed[data].sum(axis=0) > 2 * words[data].sum(axis=0)
    if not measures.any():
        return _layout_of_words(grid, filled, wide, usual)

    named = words[:, measures].sum(axis=1)
    valued = typed[:, measures].sum(axis=1)
    # Data has begun by the third full row of values: "Year, 2024" may stand above the header.
    values = wide[(valued[wide] > named[wide]) & (counts[wide] >= usual)]
    limit = values[2] if len(values) > 2 else data[0] + 1
    above = [row for row in range(min(limit, HEAD_ROWS // 2)) if named[row] > valued[row]]
    above = [row for row in above if row in wide] or [row for row in above if row + 1 == wide[0]]
    if above and (counts[above].max() > 1 or filled[data].any(axis=0).sum() <= 2):

        def fitness(row: int) -> tuple[int, int, bool, int]:
            is_comment = grid[row, 0].startswith("# ")
            return named[row], counts[row], not is_comment, _starts_block(counts, row)

        def holds_units(row: int) -> bool:
            # A row that shares a category with the data is data, whatever stands for its numbers.
            shared = (grid[data[data > row]] == grid[row]).any(axis=0) & words[row] & ~measures
            return row in above and not valued[row] and not shared.any()

        header = int(max(above, key=fitness))
        start = header + 1
        while (start < len(grid) and holds_units(start)) or _is_underline(grid[start : start + 1]):
            start += 1
        return Layout(header, start)
    first = int(wide[0])
    if named[first] or _numbers_are_names(grid[first:, measures]):
        return Layout(first, first + 1)
    # A first row that is mostly blank is still data.
    while first and valued[first - 1] > 1 and not named[first - 1]:
        first -= 1
    return Layout(None, first)


def _is_underline(cells: NDArray[np.object_]) -> bool:
    return {"-", "=", "_"} >= set("".join(cells.ravel().tolist())) != set()


def _starts_block(counts: NDArray[np.intp], row: int) -> int:
    """Of equal rows, the header is the first after the last empty row."""
    return row if row and not counts[row - 1] else 0


def _layout_of_words(
    grid: NDArray[np.object_], filled: Mask, wide: NDArray[np.intp], usual: float
) -> Layout:
    """With only words to go by, the first full row is the header unless its words recur."""
    counts = filled.sum(axis=1)
    first = int(next((row for row in wide if counts[row] >= usual - 1), wide[0]))
    below = grid[first + 1 :]
    below = below[(below != grid[first]).any(axis=1) | (counts[first] == 1)]
    recurring = ((below == grid[first]).any(axis=0) & filled[first]).sum()
    return Layout(None, first) if 2 * recurring > counts[first] else Layout(first, first + 1)


def _numbers_are_names(grid: NDArray[np.object_]) -> bool:
    """Whether the first row is years, dates, wavelengths or 0, 1, 2 over other kinds of value."""
    text = pl.Series(grid.ravel().tolist(), dtype=pl.String)
    dated = is_date(text).to_numpy().reshape(grid.shape)
    if (dated[0] & ~dated[1:].any(axis=0)).sum() >= 2:
        return True
    values = read_numbers(text, ".").reshape(grid.shape)
    names, below = values[0], values[1:]
    steps = np.diff(names)
    if len(below) < 2 or not len(steps) or steps[0] == 0 or (names != np.round(names)).any():
        return False
    years = ((names >= 1800) & (names <= 2100)).all() and (steps > 0).all()
    counted = (steps == steps[0]).all() and (len(steps) > 1 or names.tolist() == [0, 1])
    low, high = np.fmin.reduce(below), np.fmax.reduce(below)
    outside = (names < 2 * low - high) | (names > 2 * high - low)
    fractional = (below % 1 > 0).mean(axis=0) > 0.75
    return bool((years or counted) and (len(steps) > 5 or (outside | fractional).mean() > 0.5))
