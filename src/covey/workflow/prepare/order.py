"""An order of columns and rows that depends on their values alone, and not on units or names."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from covey.runtime.gate import Floats
from covey.table.cells import Labels
from covey.workflow.prepare.survey import LevelSurvey, Survey, is_new_value

Places = NDArray[np.intp]
Values = Floats | Labels


def _sorted_ranks(values: Values, rows: Places | slice = slice(None)) -> tuple[Places, Places]:
    """The order of these rows, and their dense ranks in that order. Blanks tie at one end."""
    keys = (values.codes if isinstance(values, Labels) else values)[rows].astype(float, copy=False)
    blank = np.isnan(keys)
    # NumPy sorts several times faster without NaN.
    order = np.argsort(np.where(blank, np.inf, keys) if blank.any() else keys)
    filled = len(keys) - np.count_nonzero(blank)
    is_new = np.arange(len(keys)) == filled
    if filled:
        is_new[:filled] = is_new_value(keys[order[:filled]])
    return order, np.cumsum(is_new) - 1


def _ranks(values: Values, rows: Places | slice = slice(None)) -> NDArray[np.uint32]:
    order, ordered = _sorted_ranks(values, rows)
    ranks = np.empty(len(order), np.uint32)
    ranks[order] = ordered
    return ranks


def order_columns(surveys: Sequence[Survey], columns: Sequence[Values]) -> list[int]:
    """Numbers first, and those with the most distinct values before the rest."""
    signatures = [_signature(survey) for survey in surveys]
    repeats = Counter(signatures)
    tied = max(repeats.values()) > 1
    ties = _tell_apart(signatures, columns) if tied else [0] * len(surveys)
    return sorted(range(len(surveys)), key=lambda place: (signatures[place], ties[place]))


def _signature(survey: Survey) -> tuple[float, ...]:
    if isinstance(survey, LevelSurvey):
        return (1, -survey.distinct, -survey.filled, *survey.counts.tolist())
    low, span = survey.sketch[0], survey.sketch[-1] - survey.sketch[0]
    # Irrational offsets keep exact fractions away from the edges of the rounding.
    shape = ((survey.mean - low) / span * np.pi, survey.deviation / span * np.pi)
    return (0, -survey.distinct, -survey.filled, *(round(float(part), 6) for part in shape))


def _tell_apart(signatures: Sequence[tuple[float, ...]], columns: Sequence[Values]) -> list[int]:
    """Colour refinement (Weisfeiler and Leman, 1968): rows colour columns, and columns rows."""
    classes = {signature: place for place, signature in enumerate(sorted(set(signatures)))}
    colours = np.array([classes[signature] for signature in signatures], np.uint64)
    ranks = [_ranks(column) for column in columns]
    for _ in range(3):
        colours = _mix(colours)
        rows = np.zeros(len(ranks[0]), np.uint64)
        for rank, colour in zip(ranks, colours, strict=True):
            rows += _mix(rank + colour)
        colours += np.array([_mix(rows + rank).sum() for rank in ranks])
        if len(set(colours.tolist())) == len(colours):
            break
    return colours.tolist()


def _mix(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The finaliser of SplitMix64."""
    bits = (bits + np.uint64(0x9E3779B97F4A7C15)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def order_rows(columns: Sequence[Values], wanted: Places | None = None) -> Places:
    """Sort by the first column, ties by the second, and so on. Blanks sort to one end.

    With `wanted`, return only the rows at those places, and settle only the ties among them.
    """
    order, groups = _sorted_ranks(columns[0])
    size = len(order)
    is_wanted = np.zeros(size, bool)
    is_wanted[slice(None) if wanted is None else wanted] = True
    places = np.arange(size)
    for column in columns[1:]:
        matters = np.zeros(groups[-1] + 1, bool)
        matters[groups[is_wanted[places]]] = True
        tied = (matters & (np.bincount(groups) > 1))[groups]
        if not tied.any():
            break
        places = places[tied]
        keys = groups[tied] * size + _ranks(column, order[places])
        sorting = np.argsort(keys)
        order[places] = order[places[sorting]]
        groups = np.cumsum(np.diff(keys[sorting], prepend=-1) > 0) - 1
    return order if wanted is None else order[wanted]
