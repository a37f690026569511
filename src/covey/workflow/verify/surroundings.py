"""The rows in and around a pair of clusters."""

from typing import NamedTuple

import numpy as np

from covey.runtime.gate import Floats, Integers, Mask
from covey.workflow.verify.specimen import Specimen

# With fewer rows, a half has too few to fit to.
_FEWEST_ROWS = 4

# Rows past this many of the smaller cluster add time and little else.
_ENOUGH_ROWS = 1_000

# Rows count if they are this many times as far from the pair's middle as nearly all of its own.
_SURROUNDINGS = 1.1
_NEARLY_ALL = 0.92

# A row this many times as far out as nearly all of its cluster would only tilt the line.
_STRAYING = 3.0


class Pair(NamedTuple):
    """A specimen's columns for these rows, and which are in the `first` and `second` clusters.

    `others` has the centre of each other cluster nearby, and `jitter` a draw from ±0.5 per row.
    """

    numbers: Floats
    levels: Floats
    starts: Integers
    first: Mask
    second: Mask
    others: Floats
    jitter: Floats


def surroundings(
    labels: tuple[int, int], specimen: Specimen, centres: Floats, random: np.random.Generator
) -> Pair | None:
    """None if either cluster has too few rows to test."""
    sides = [np.flatnonzero(specimen.labels == label) for label in labels]
    if min(map(len, sides)) < _FEWEST_ROWS:
        return None
    end = max(
        side[_ENOUGH_ROWS] if len(side) > _ENOUGH_ROWS else len(specimen.labels) for side in sides
    )
    known, X = specimen.labels[:end], specimen.numbers[:end]
    squares = _squares(X - centres[[*labels]].mean(axis=0))
    sides = [side[side < end] for side in sides]
    is_near = squares < _SURROUNDINGS**2 * max(_nearly_all(squares[side]) for side in sides)
    for label, side in zip(labels, sides, strict=True):
        own = _squares(X[side] - centres[label])
        is_near[side] = own <= _STRAYING**2 * _nearly_all(own)
    rows = np.flatnonzero(is_near)
    known = known[rows]
    others = np.setdiff1d(known, labels)
    return Pair(
        specimen.numbers[rows],
        specimen.levels[rows],
        specimen.starts,
        known == labels[0],
        known == labels[1],
        centres[others],
        random.random(len(rows)) - 0.5,
    )


def _squares(offsets: Floats) -> Floats:
    return np.einsum("ij,ij->i", offsets, offsets)


def _nearly_all(values: Floats) -> float:
    return float(np.sort(values)[int(_NEARLY_ALL * len(values))])
