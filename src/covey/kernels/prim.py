"""Single linkage by growing one tree from the first point (Prim, 1957), for any distances."""

import numpy as np
from numba import uintp

from covey.kernels.agglomeration import MergeLog
from covey.kernels.distance_rows import condensed_place
from covey.kernels.vectors import prefetch
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import kernel

# Distances a row apart are fetched this many steps before their turn.
_AHEAD = 24


@kernel
def grow_tree(
    distances: Floats, condensed: bool, outside: Integers, gaps: Floats, log: MergeLog, steps: int
) -> None:
    """Add the nearest point to the tree, `steps` times, logging it against the one added before.

    `outside` begins with the points not yet added, in order, and `gaps` with their distances to the
    tree. `distances` is a condensed matrix, or else has the latest point's distance to every point.
    """
    n = len(outside) + 1
    for m in range(log.made[0], min(log.made[0] + steps, n - 1)):
        latest, left = log.targets[m - 1] if m else 0, n - 1 - m
        found, lowest = 0, np.inf
        for at in range(left):
            place = uintp(outside[at])
            if condensed:
                ahead = outside[uintp(min(at + _AHEAD, left - 1))]
                prefetch(distances, condensed_place(n, latest, ahead))
                place = condensed_place(n, latest, outside[at])
            gap = gaps[at] = min(gaps[at], distances[place])
            if gap < lowest:
                found, lowest = at, gap
        log.sources[m], log.targets[m], log.costs[m] = latest, outside[found], lowest
        log.made[0] = m + 1
        for at in range(found + 1, left):
            outside[uintp(at - 1)], gaps[uintp(at - 1)] = outside[uintp(at)], gaps[uintp(at)]
