"""Whether a ridge of rows leads from one cluster to another, around what looks like a valley.

Seen from the side, the two arms of a U have a valley between them, and are still one group. So the
densest spot on the border is compared with the dense parts of each cluster.
"""

import numpy as np

from covey.runtime.gate import Floats
from covey.workflow.verify.courses import discriminant
from covey.workflow.verify.distances import squared_distances
from covey.workflow.verify.surroundings import Pair
from covey.workflow.verify.valley import choose_windows

# Rows are counted around this many spots in each cluster, and on the border.
_SPOTS = 24
_MOST_ROWS = 1_200

# The highest density is this quantile of the spots' counts, since the very highest is mostly luck.
_PEAK = 0.8

# Balls hold these shares of a cluster's rows at its peak, and never fewer rows than this.
_BALL_SHARES = np.array([0.04, 0.1])
_FEWEST_IN_BALL = 10

# A disc across the line is widened until it holds a sixth of the cluster, or this many rows.
_ROWS_IN_DISC = 30


def pass_across_line(pair: Pair) -> Floats:
    """The highest density at the bottom of the line's valley, as a share of each cluster's peak.

    Rows are counted in discs as thick as the valley, so that other columns cannot blur it.
    """
    members = np.flatnonzero(pair.first | pair.second)[:_MOST_ROWS]
    X, sides = pair.numbers[members], (pair.first[members], pair.second[members])
    if X.shape[1] == 1 or min(map(np.count_nonzero, sides)) < 2:
        return np.zeros(2)
    direction, origin, step, _ = discriminant(X[sides[0]], X[sides[1]])
    direction /= np.linalg.norm(direction) or 1.0
    places = (X - origin) @ direction
    edges = choose_windows(places[sides[0]], places[sides[1]], places[:0])
    if edges is None:
        return np.ones(2)
    bottom, radius = edges[1:3].mean(), (edges[2] - edges[1]) / 2
    aside = X - origin - np.outer(places, direction)
    border = np.argsort(np.abs(places - bottom), kind="stable")[: _SPOTS // 2]

    def widths(spots: Floats, at: Floats) -> Floats:
        """For each spot and row, the squared width at which the spot's disc takes the row in."""
        room = 1 - np.square((places - at[:, None]) / radius)
        return np.where(room > 0, squared_distances(spots, aside) / room.clip(1e-9), np.inf)

    def centred(rows: Floats, at: Floats, count: int) -> Floats:
        """The same, once each spot has moved sideways to the mean of its nearest rows."""
        near = widths(aside[rows], at)
        inside = near < np.partition(near, count, axis=1)[:, count, None]
        sizes = inside.sum(axis=1, keepdims=True)
        return widths(np.where(sizes > 0, inside @ aside / sizes.clip(1), aside[rows]), at)

    shares = np.ones(2)
    to_border = centred(border, np.full(len(border), bottom), min(_FEWEST_IN_BALL, len(X) // 4))
    for index, side in enumerate(sides):
        rows, size = np.flatnonzero(side)[:_SPOTS], int(side.sum())
        count = min(max(_ROWS_IN_DISC, size // 6), size // 3 + 1)
        near = centred(rows, places[rows], min(_FEWEST_IN_BALL, len(X) // 4))
        width = max(radius**2, -_high(-np.partition(near, count, axis=1)[:, count]))
        peak = _high((near < width).sum(axis=1))
        shares[index] = _high((to_border < width).sum(axis=1)) / max(peak, 1)
    return shares


def pass_in_space(pair: Pair) -> Floats:
    """The same for a border of any shape, from rows of any cluster, counted in balls."""
    rows = slice(int(np.searchsorted(np.cumsum(pair.first | pair.second), _MOST_ROWS)))
    X = pair.numbers[rows]
    sides = X[pair.first[rows]], X[pair.second[rows]]
    shares = np.ones(2)
    if min(map(len, sides)) < 2:
        return shares
    to_borders = [squared_distances(spots, X) for spots in _borders(*sides)]
    for index, side in enumerate(sides):
        ordered = np.sort(squared_distances(side[:_SPOTS], X).astype(np.float32))
        counts = (_BALL_SHARES * len(side)).astype(int).clip(min(_FEWEST_IN_BALL, len(side) - 1))
        radii = -_high(-ordered[:, counts].T)[:, None, None]
        shares[index] = np.min([_high((to < radii).sum(axis=2)) / counts for to in to_borders])
    return shares


def _high(values: Floats) -> Floats:
    return np.sort(values)[..., int(_PEAK * values.shape[-1])]


def _borders(first: Floats, second: Floats) -> list[Floats]:
    """Midpoints between rows and their nearest across the border, where it is narrowest.

    Each side gives its own, so that one stray row cannot make them all.
    """
    first, second = first[: 10 * _SPOTS], second[: 10 * _SPOTS]
    squares, spots = squared_distances(first, second), []
    for own, other, across in ((first, second, squares), (second, first, squares.T)):
        rows = np.argsort(across.min(axis=1), kind="stable")[:_SPOTS]
        spots.append((own[rows] + other[across[rows].argmin(axis=1)]) / 2)
    return spots
