"""Prim's algorithm (1957), for distances that no tree can search."""

from collections.abc import Callable

import numpy as np

from covey.kernels.agglomeration import MergeLog
from covey.kernels.prim import grow_tree
from covey.runtime.gate import Floats, Integers, frozen
from covey.runtime.progress import announce

# A call to a kernel reads about this many scattered distances, a twentieth of a second's worth.
_DISTANCES_PER_CALL = 1 << 23


def grown_chain(n: int, distances: Floats | Callable[[int, Integers], Floats]) -> MergeLog:
    """Join `n` points, given a condensed matrix or a function from a point to some others.

    Each is linked to the one added before it. Cut at any length, this chain falls into the same
    parts as the minimum spanning tree.
    """
    outside, gaps, row = np.arange(1, n), np.full(n, np.inf), np.empty(n)
    log, measured = MergeLog.with_room(n - 1), frozen(row if callable(distances) else distances)
    while (done := int(log.made[0])) < n - 1:
        announce("Joining rows", done, n - 1)
        if callable(distances):
            others = outside[: n - 1 - done]
            row[others] = distances(log.targets[done - 1] if done else 0, others)
            grow_tree(measured, False, outside, gaps, log, 1)
        else:
            grow_tree(measured, True, outside, gaps, log, 1 + _DISTANCES_PER_CALL // n)
    return log
