"""Spreads tied values out, since each would otherwise be a peak of its own."""

import numpy as np

from covey.runtime.gate import Floats, Integers

# A value reaches halfway to its neighbour, but no farther than this many times the gap on its other
# side. So 1, 2, 5, 10, 20 is one scale, while 0, 1, 2, 10, 11, 12 keeps its gap.
_MOST_REACH = 1.5

# A pile at either end, as of zeros or top ratings, stands for a tail that was cut off. It is spread
# outwards to the density of the next rows in, over this many standard deviations at most.
_LONGEST_TAIL = 6.0
_NEXT_ROWS = 10


def untied(values: Floats, random: np.random.RandomState) -> Floats:
    """Each tied value drawn evenly from its stretch of the scale. There must be three values."""
    distinct, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) == len(values):
        return values
    gaps = np.diff(distinct)
    before, after = np.append(gaps[1], gaps[:-1]), np.append(gaps[1:], gaps[-2])
    up = np.minimum(gaps / 2, _MOST_REACH * before)
    down = np.minimum(gaps / 2, _MOST_REACH * after)
    starts, stops = distinct - np.append(up[0], down), distinct + np.append(up, down[-1])
    longest = _LONGEST_TAIL * float(np.subtract(*np.quantile(values, [0.99, 0.01]))) / 4
    lowest = stops[0] - min(_tail(starts, stops, counts), longest)
    highest = starts[-1] + min(_tail(-stops[::-1], -starts[::-1], counts[::-1]), longest)
    starts[0], stops[-1] = min(starts[0], lowest), max(stops[-1], highest)
    drawn = starts[places] + (stops - starts)[places] * random.random_sample(len(values))
    return np.where(counts[places] > 1, drawn, values)


def _tail(starts: Floats, stops: Floats, counts: Integers) -> float:
    """The width at which the first value's rows would be as dense as the rows after them."""
    totals = np.cumsum(counts[1:])
    last = min(int(np.searchsorted(totals, max(_NEXT_ROWS, counts[0] / 4))), len(totals) - 1)
    return float(counts[0] * (stops[1 + last] - starts[1]) / totals[last])
