"""Whether one column shows groups all by itself."""

import numpy as np

from covey.runtime.gate import Floats

# A valley is this much lower than the peaks on both sides, by this many standard errors.
_DEPTH = 0.65
_STANDARD_ERRORS = 3.5

_STEPS = 96
_WINDOWS = (4, 8, 16, 24)


def has_valley(ordered: Floats) -> bool:
    """Whether a histogram of these sorted values has a significant dip, at any of a few widths.

    >>> has_valley(np.linspace(0, 1, 99)), has_valley(np.repeat([0.0, 1, 2, 9, 10, 11], 20))
    (False, True)
    """
    distinct, counts = np.unique(ordered, return_counts=True)
    if len(distinct) < 3:
        return False
    # Tied values are spread over their spacing, or each would be a peak of its own.
    half = np.median(np.diff(distinct)) / 2
    middles = (distinct[1:] + distinct[:-1]) / 2
    starts = np.maximum(distinct - half, np.append(-np.inf, middles))
    stops = np.minimum(distinct + half, np.append(middles, np.inf))
    totals = np.cumsum(counts)
    edges = np.linspace(starts[0], stops[-1], _STEPS + 1)
    below = np.interp(
        edges, np.stack([starts, stops], 1).ravel(), np.stack([totals - counts, totals], 1).ravel()
    )
    for window in _WINDOWS:
        heights = below[window:] - below[:-window]
        peaks = np.minimum(
            np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1]
        )
        significant = peaks - heights > _STANDARD_ERRORS * np.sqrt(peaks + heights + 1)
        if (significant & (heights < _DEPTH * peaks)).any():
            return True
    return False
