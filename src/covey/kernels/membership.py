"""What both ways of assigning rows share: the judging of close calls, and the moving of rows."""

import math
from typing import Any, NamedTuple

from numba import uintp

from covey.kernels.rows import add_row, exact_distance
from covey.kernels.sketch import TINY, Centres, Frame, Rows
from covey.kernels.vectors import keep_loops, maximum, minimum, prefetch_row
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import inline, kernel, phase

# Sums that rows have left keep the rounding errors of those rows. They are counted afresh when
# what is left falls below this share of what has gone, with ten good digits to spare.
_WORN = 1e-6

# After a cluster's sum of rows, its totals hold its weight, its weighted squared lengths, and the
# level below which each of the two is worn out.
EXTRA_TOTALS = 4


# Proposed for a row whose nearest centre the sketch cannot tell.
UNSURE = -1


class Membership(NamedTuple):
    """A block's labels, padded by a vector, and its totals for each cluster if they are wanted.

    Rows are worked in chunks that fit the cache. For one chunk, `proposed` holds the new labels and
    `picks` a list of rows. A row with no label yet has the number of clusters.
    """

    labels: Integers
    totals: Floats
    proposed: Integers
    picks: Integers


@phase
def nearest_exactly(
    rows: Rows, i: int, centres: Centres, first: int, stop: int
) -> tuple[int, float, float]:
    """The nearest of a range of centres, its squared distance, and that of the next nearest."""
    nearest, near, next_near = first, math.inf, math.inf
    for j in range(first, stop):
        distance = exact_distance(rows.exact, i, centres.exact, centres.exact_lengths, j)
        if distance < near:
            nearest, near, next_near = j, distance, near
        elif distance < next_near:
            next_near = distance
    return nearest, near, next_near


@inline
def ceiling_of(best: Any, lengths: Any, blur: float, error: float, longest: float) -> Any:
    """The most that a squared distance can be, given its tagged lower bound `best`."""
    best = maximum(best, 0) * (1 + 2 * blur)
    # The centre is no longer than the longest one, nor than the row and their distance together.
    return best + (lengths + minimum((lengths + best) * 3, longest)) * error + TINY


@phase
def move_rows(rows: Rows, state: Membership, frame: Frame, start: int, count: int) -> int:
    """Give the listed rows their proposed labels. Return how many changed."""
    keep_loops()
    totals, d = state.totals, uintp(rows.exact.shape[1])
    for p in range(count if len(totals) else 0):
        prefetch_row(rows.exact, start + state.picks[p])
    changed = 0
    for p in range(count):
        r = state.picks[p]
        i = uintp(start + r)
        old, new = state.labels[i], state.proposed[r]
        if old == new:
            continue
        state.labels[i] = new
        changed += 1
        for leaves in range(0 if len(totals) == 0 else 1 if old == len(totals) else 2):
            j, weight = (
                uintp(old if leaves else new),
                -rows.weights[i] if leaves else rows.weights[i],
            )
            spread = weight * (rows.lengths[i] + TINY)
            add_row(rows.exact, i, weight, frame.origin, totals, j)
            totals[j, d] += weight
            totals[j, d + uintp(1)] += spread
            if leaves:
                totals[j, d + uintp(2)] -= weight * _WORN
                totals[j, d + uintp(3)] -= spread * _WORN * _WORN
    return changed


@kernel
def find_means(totals: Floats, origin: Floats, rounded: Floats, means: Floats) -> bool:
    """Write the clusters' means, rounded by way of `rounded`. Fail if one is empty or worn out."""
    k, d = means.shape
    for j in range(k):
        if totals[j, d] <= totals[j, d + 2] or totals[j, d + 1] <= totals[j, d + 3]:
            return False
        for c in range(d):
            rounded[c] = totals[j, c] / totals[j, d] + origin[c]
            means[j, c] = rounded[c]
    return True
