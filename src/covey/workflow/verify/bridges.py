"""Whether a ridge of rows leads from one cluster to another, around what looks like a valley.

Seen from the side, the two arms of a U have a valley between them, and are still one group. So the
densest spot on the border is compared with the dense parts of each cluster.
"""

import numpy as np

from covey.runtime.gate import Floats, Integers, Mask
from covey.workflow.verify.courses import discriminant
from covey.workflow.verify.distances import squared_distances
from covey.workflow.verify.surroundings import Pair
from covey.workflow.verify.valley import choose_windows

# Rows are counted around this many spots in each cluster, and on the border.
_SPOTS = 24
_MOST_ROWS = 1_200

# The highest density is this quantile of the spots' counts, since the very highest is mostly luck.
_PEAK = 0.8

# A spot moves sideways to the mean of this many rows.
_CENTRING_ROWS = 10

# A way through the valley is a ridge if it has the density of a peak divided by the widening, which
# is held between these. So it takes 83% in a straight band, and 45% where the band plainly bends.
_WIDENINGS = 1.2, 2.2
_FEWEST_IN_WINDOW = 8

# A disc across the line is widened until it holds a sixth of the cluster, or this many rows.
_ROWS_IN_DISC = 30


def ridges_across_line(pair: Pair) -> Mask:
    """For each cluster, whether some spot at the bottom of the line's valley is nearly as dense.

    Rows are counted in discs as thick as the valley, so that other columns cannot blur it.
    """
    members = np.flatnonzero(pair.first | pair.second)[:_MOST_ROWS]
    X, sides = pair.numbers[members], (pair.first[members], pair.second[members])
    if X.shape[1] == 1 or min(map(np.count_nonzero, sides)) < 2:
        return np.zeros(2, bool)
    direction, origin, step, _ = discriminant(X[sides[0]], X[sides[1]])
    length = np.linalg.norm(direction) or 1.0
    direction, step = direction / length, step * length
    places = (X - origin) @ direction
    edges = choose_windows(places[sides[0]], places[sides[1]], places[:0])
    if edges is None:
        return np.ones(2, bool)
    bottom, radius = edges[1:3].mean(), (edges[2] - edges[1]) / 2
    aside = X - origin - np.outer(places, direction)
    border = np.argsort(np.abs(places - bottom), kind="stable")[: _SPOTS // 2]

    def widths(spots: Floats, at: Floats) -> Floats:
        """For each spot and row, the squared width at which the spot's disc takes the row in."""
        room = 1 - np.square((places - at[:, None]) / radius)
        return np.where(room > 0, squared_distances(spots, aside) / room.clip(1e-9), np.inf)

    def centred(rows: Integers, at: Floats, count: int) -> Floats:
        """The same, once each spot has moved sideways to the mean of its nearest rows."""
        near = widths(aside[rows], at)
        inside = near < np.partition(near, count, axis=1)[:, count, None]
        sizes = inside.sum(axis=1, keepdims=True)
        return widths(np.where(sizes > 0, inside @ aside / sizes.clip(1), aside[rows]), at)

    shares = np.ones(2)
    to_border = centred(border, np.full(len(border), bottom), min(_CENTRING_ROWS, len(X) // 4))
    for index, side in enumerate(sides):
        rows, size = np.flatnonzero(side)[:_SPOTS], int(side.sum())
        count = min(max(_ROWS_IN_DISC, size // 6), size // 3 + 1)
        near = centred(rows, places[rows], min(_CENTRING_ROWS, len(X) // 4))
        width = max(radius**2, -_high(-np.partition(near, count, axis=1)[:, count]))
        peak = _high((near < width).sum(axis=1))
        shares[index] = _high((to_border < width).sum(axis=1)) / max(peak, 1)
    widening = _widening(X - origin - np.outer(places, step), np.searchsorted(edges, places))
    return shares * np.clip(widening, *_WIDENINGS) >= 1


def _widening(aside: Floats, windows: Integers) -> float:
    """How many times as far from the line the valley's rows lie as the peaks' rows do.

    A ring seen edge on has a valley in the middle, where its rows pass to either side.
    """
    valley, peaks = aside[windows == 2], aside[(windows == 1) | (windows == 3)]
    if min(len(valley), len(peaks)) < _FEWEST_IN_WINDOW:
        return 1.0
    axes = np.linalg.eigh(valley.T @ valley)[1][:, -min(2, aside.shape[1] - 1) :]
    reaches = [np.median(np.abs(rows @ axes), axis=0) for rows in (valley, peaks)]
    return float((reaches[0] / reaches[1].clip(1e-12)).max())


def _high(values: Floats) -> float:
    return float(np.sort(values)[int(_PEAK * len(values))])
