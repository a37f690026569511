"""Where the curve of inertia against k bends.

The usual finders measure the curve against the line between its ends, so their answer moves with
the range. Here each k is judged by its two neighbours alone, on logarithmic axes. There, data with
no groups falls along a straight line, of slope 2 / d in d dimensions.
"""

import numpy as np

from covey.runtime.gate import Floats, Integers

# The curve is this many times as steep before an elbow as after it. An even square of points bends
# by a little over 2 at k = 4, only because four cells fit it well.
_SHARP_BEND = 3.0

# Nothing without groups falls faster than points on a line. After such a fall, less bend will do.
_SLOPE_OF_A_LINE = 2.0
_BEND_AFTER_STEEP_FALL = 2.0

# The step to an elbow removes this share of the inertia. Luck in k-means' start can move less.
_LEAST_FALL = 0.1


def first_elbow(ks: Integers, inertias: Floats) -> int | None:
    """The least k at which the curve bends sharply, if any. `ks` rise, and the ends cannot bend."""
    logs = np.log(np.maximum(inertias, np.finfo(np.float64).tiny))
    slopes = -np.diff(logs) / np.diff(np.log(ks))
    before, after = slopes[:-1], slopes[1:]
    bend = np.where(before > _SLOPE_OF_A_LINE, _BEND_AFTER_STEEP_FALL, _SHARP_BEND)
    elbows = (before >= bend * after) & (inertias[1:-1] < (1 - _LEAST_FALL) * inertias[:-2])
    return int(ks[1 + elbows.argmax()]) if elbows.any() else None
