"""The sides of a map: a column in its own units, or a direction named after a column."""

from collections.abc import Sequence

import numpy as np

from covey.runtime.gate import Floats, Integers
from covey.table.cells import Labels
from covey.table.spellings import find_name
from covey.workflow.grouping import Grouping
from covey.workflow.prepare.encodings import LevelEncoding
from covey.workflow.prepare.options import DATE, ORDERED
from covey.workflow.prepare.order import Places
from covey.workflow.summary import NOISE
from covey.workflow.summary.evidence import Axis

# Positions are rounded to this many digits of the axis' extent: finer than any screen.
_DIGITS = 4

# A plain axis would squeeze half of the rows into less than this share of its length.
_SQUEEZED = 0.05

# Rows of one level are spread this far to each side of it.
_SCATTER = 0.3

# A direction is named after one of the first so many columns, judged on so many rows.
_NAMING_COLUMNS, _NAMING_ROWS = 100, 500


def column_axis(grouping: Grouping, rows: Places, name: str) -> Axis:
    """A column that was used or compared, for these rows."""
    preparation = grouping.preparation
    values = preparation.values(grouping.table.whole.take(rows), name)
    name = find_name(name, preparation.profiled) or name
    role = next(column.role for column in preparation.columns if column.name == name)
    if isinstance(values, Labels):
        ranks = np.zeros(len(values.levels))
        for encoding in preparation.encodings if role == ORDERED else ():
            if isinstance(encoding, LevelEncoding) and encoding.parsing.name == name:
                ranks = np.nan_to_num(encoding.coordinates(values)[0], nan=np.inf)
        present = np.unique(values.codes[values.codes >= 0]).tolist()
        order = sorted(present, key=lambda code: (ranks[code], values.levels[code]))
        return _level_axis(name, values.codes, order, [values.levels[code] for code in order])
    filled = values[np.isfinite(values)]
    if role == DATE:
        return Axis("date", name, _listed(values))
    is_skewed = len(filled) and 0 < filled.min() < np.median(filled) < _SQUEEZED * filled.max()
    return Axis("log" if is_skewed else "linear", name, _listed(values))


def cluster_axis(grouping: Grouping, labels: Integers) -> Axis:
    """A lane for each cluster, for rows that differ in one direction only."""
    order = [*range(grouping.k), *[NOISE] * (NOISE in labels)]
    names = [*map(str, grouping.ids), "none"]
    return _level_axis(None, labels, order, names[: len(order)])


class Directions:
    """Makes axes of blended columns, each named after the number that it follows most closely."""

    def __init__(self, grouping: Grouping, rows: Places) -> None:
        preparation, batch = grouping.preparation, grouping.table.whole.take(rows[:_NAMING_ROWS])
        names = [encoding.parsing.name for encoding in preparation.encodings[:_NAMING_COLUMNS]]
        columns = {name: preparation.values(batch, name) for name in names}
        self._columns = {
            name: _unit(values)
            for name, values in columns.items()
            if isinstance(values, np.ndarray)
        }

    def axis(self, values: Floats, share: float | None = None) -> Axis:
        unit = _unit(values[:_NAMING_ROWS])
        links = {name: round(float(column @ unit), 3) for name, column in self._columns.items()}
        name = max(links, key=lambda name: abs(links[name]), default=None)
        digits = _DIGITS - int(np.log10(np.abs(values).max() or 1))
        correlation = None if name is None else links[name]
        return Axis("direction", name, _listed(values.round(digits)), (), share, correlation)


def _level_axis(name: str | None, codes: Integers, order: list[int], names: Sequence[str]) -> Axis:
    # The code -1 takes the last place, and is blank unless it is in `order`.
    places = np.full(max([int(codes.max()), *order]) + 2, np.nan)
    places[order] = np.arange(len(order))
    random = np.random.RandomState(list((name or " ").encode(errors="replace")))
    scattered = places[codes] + random.uniform(-_SCATTER, _SCATTER, len(codes))
    return Axis("levels", name, _listed(scattered.round(2)), tuple(names))


def _unit(values: Floats) -> Floats:
    """The values centred and of length 1, with blanks at the centre."""
    filled = np.isfinite(values)
    scaled = np.where(filled, values, 0) / (np.abs(values[filled]).max(initial=0) or 1)
    centred = np.where(filled, scaled - scaled.sum() / max(1, filled.sum()), 0)
    return centred / (np.linalg.norm(centred) or 1)


def _listed(values: Floats) -> tuple[float | None, ...]:
    return tuple(np.where(np.isfinite(values), values.astype(object), None).tolist())  # type: ignore[call-overload]
