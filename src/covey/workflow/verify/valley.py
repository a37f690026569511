"""The test for a valley along one coordinate.

Some rows choose three windows side by side: a peak, a valley and a peak. Other rows are counted in
them. If the density has one peak, the middle window is at least as dense as one of the outer two,
so two binomial tests must both reject (an intersection-union test; Berger, 1982).
"""

from typing import NamedTuple

import numpy as np

from covey.runtime.gate import Floats

# Windows may end at these numbers of standard deviations from a cluster's middle, counted towards
# the other cluster, and at these shares of the way between the middles.
_STEPS = np.array([-2.5, -1.25, -0.5, 0.25, 0.75, 1.25, 2.0, 3.0])
_SHARES = np.array([0.2, 0.35, 0.5, 0.65, 0.8])

# The valley must have this share of each cluster on that cluster's side, or it is not theirs.
_OWN_SIDE = 0.7

_QUARTILES_APART = 1.349


class Count(NamedTuple):
    """By how many standard errors each peak is denser than the valley, and three `densities`.

    Those are of the first peak, the middle half of the valley and the second peak.
    """

    scores: Floats
    densities: Floats


def _excess(peak: Floats, width: Floats, valley: Floats, valley_width: Floats) -> Floats:
    """The signed root of the binomial likelihood ratio, with a correction for continuity."""
    share = width / (width + valley_width)
    peak, valley = np.maximum(peak - 0.25, 1e-9), valley + 0.25
    seen = peak / (peak + valley)
    deviance = peak * np.log(seen / share) + valley * np.log((1 - seen) / (1 - share))
    return np.copysign(np.sqrt(2 * np.abs(deviance)), seen - share)


def choose_windows(first: Floats, second: Floats, others: Floats) -> Floats | None:
    """The four edges that best show a valley between two clusters' places, if there is room.

    `others` are the places of any other rows that count.
    """
    sides = np.sort(first), np.sort(second)
    if min(map(len, sides)) < 2:
        return None
    (low, near), (high, far) = map(_middle_and_spread, sides)
    if (way := high - low) <= 1e-6 * abs(high):
        return None
    near, far = (max(spread, 1e-6 * way) for spread in (near, far))
    shares = np.concatenate([near / way * _STEPS, 1 - far / way * _STEPS, _SHARES])
    # Edges that differ only by rounding would make a window of no width.
    edges = low + way * np.unique(shares.round(8))
    below = np.searchsorted(np.sort(others), edges).astype(float)
    own = [
        _smooth_ranks(side, edges, spread) for side, spread in zip(sides, (near, far), strict=True)
    ]
    below += own[0] + own[1]
    is_between = (
        (edges[:, None] < edges)
        & (edges[:, None] > low)
        & (edges < high)
        & (own[0] >= _OWN_SIDE * len(first))
        & (own[1][:, None] <= (1 - _OWN_SIDE) * len(second))
    )
    starts, stops = np.nonzero(is_between)
    if not len(starts):
        return None
    # Both peaks of every valley at once: from its near edge out to each edge.
    inner, outward = np.stack([starts, stops])[:, :, None], np.array([-1, 1])[:, None, None]
    widths, counts = outward * (edges - edges[inner]), outward * (below - below[inner])
    valleys = (below[stops] - below[starts])[:, None], (edges[stops] - edges[starts])[:, None]
    scores = np.where(widths > 0, _excess(counts, widths.clip(1e-300), *valleys), -np.inf)
    best = int(scores.max(axis=2).min(axis=0).argmax())
    left, right = scores[:, best].argmax(axis=1)
    return edges[[left, starts[best], stops[best], right]]


def count_windows(places: Floats, edges: Floats) -> Count:
    """What rows that had no part in choosing the `edges` show."""
    quarter = (edges[2] - edges[1]) / 4
    marks = np.array([*edges, edges[1] + quarter, edges[2] - quarter])
    counts, widths = np.diff((places < marks[:, None]).sum(axis=1)), np.diff(marks)
    scores = _excess(counts[[0, 2]], widths[[0, 2]], counts[1], widths[1])
    return Count(scores, counts[[0, 4, 2]] / widths[[0, 4, 2]] * (edges[3] - edges[0]))


def _middle_and_spread(ordered: Floats) -> tuple[float, float]:
    size = len(ordered)
    quartiles = ordered[size - 1 - size // 4] - ordered[size // 4]
    # Few rows understate their spread.
    spread = quartiles / _QUARTILES_APART * (1 + 2 / size)
    return float(ordered[size // 2] + ordered[(size - 1) // 2]) / 2, float(spread)


def _smooth_ranks(ordered: Floats, edges: Floats, spread: float) -> Floats:
    """How many values lie below each edge once blurred, so that no window fits a chance gap."""
    blur = spread * len(ordered) ** -0.2 * np.linspace(-1.2, 1.2, 5)
    return np.searchsorted(ordered, edges[:, None] + blur).mean(axis=1)
