"""An order of columns and rows that depends on their values alone, and not on units or names."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from covey.table.cells import Labels
from covey.table.numbers import Numbers
from covey.workflow.prepare.survey import LevelSurvey, Survey

Places = NDArray[np.intp]
Values = Numbers | Labels


def _keys(values: Values) -> NDArray[np.generic]:
    return values.codes if isinstance(values, Labels) else values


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
    ranks = [
        np.unique(_keys(column), return_inverse=True)[1].astype(np.uint32) for column in columns
    ]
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
    size = len(_keys(columns[0]))
    order, open_places = np.arange(size), np.arange(size)
    groups = np.zeros(size, np.intp)
    is_wanted = np.ones(size, bool) if wanted is None else np.bincount(wanted, minlength=size) > 0
    for column in columns:
        keys = _keys(column)[order[open_places]]
        keys = np.where(np.isnan(keys), np.inf, keys)
        if groups[-1]:
            keys = groups * size + np.unique(keys, return_inverse=True)[1]
        sorting = np.argsort(keys)
        order[open_places], keys = order[open_places[sorting]], keys[sorting]
        groups = np.append(0, np.cumsum(keys[1:] != keys[:-1]))
        matters = np.zeros(groups[-1] + 1, bool)
        matters[groups[is_wanted[open_places]]] = True
        tied = (matters & (np.bincount(groups) > 1))[groups]
        if not tied.any():
            break
        open_places, groups = open_places[tied], groups[tied]
    return order if wanted is None else order[wanted]
