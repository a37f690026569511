"""The assignment step of k-means: each row's nearest centre, exactly, with most work skipped.

A row keeps an upper bound on the distance to its own centre and a lower bound for each group of
the others (Ding et al., "Yinyang K-Means", 2015; with one group, Hamerly, "Making k-means even
faster", 2010). Only groups whose bounds overlap are searched, in the float32 sketch, and only
close calls are measured in float64. Of centres equally near, the first wins.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import float32, uint32, uintp

from covey.kernels.reductions import tag_of, tagged, two_smallest
from covey.kernels.rows import add_row, exact_distance
from covey.kernels.sketch import FAR, GROW, SHRINK, TINY, Centres, Frame, Rows
from covey.kernels.tiles import products
from covey.kernels.vectors import (
    HEIGHT,
    LANES,
    column,
    load,
    maximum,
    minimum,
    panel_like,
    square_root,
    store,
    vector_like,
)
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import kernel

# Sums that rows have left keep the rounding errors of those rows. They are counted afresh when
# what is left falls below this share of what has gone, with ten good digits to spare.
_WORN = 1e-6

# After a cluster's sum of rows, its totals hold its weight, its weighted squared lengths, and the
# level below which each of the two is worn out.
EXTRA_TOTALS = 4

# The rows of the work space. The first are indexed by a row's place in its chunk, the second by
# its place among those picked for a group.
_BEST, _RUNNER_UP, _BESIDE_BEST = range(3)
_LENGTH, _FIRST, _SECOND, _FIRST_ROOT, _SECOND_ROOT = range(3, 8)
WORK_FLOATS = 8
_ACTIVE, _GROUP = range(2)
_PICKED = 2
WORK_INTEGERS = 3

_ZERO = np.float32(0)


class Assignment(NamedTuple):
    """What a block remembers between steps.

    Rows are worked in chunks that fit the cache, and `lower` is indexed by chunk, group and row.
    `totals` has a row for each cluster, or none if only labels are wanted.
    """

    labels: Integers
    upper: Floats
    lower: Floats
    totals: Floats
    floats: Floats
    integers: Integers


@kernel
def assign_rows(rows: Rows, state: Assignment, centres: Centres, frame: Frame, fresh: bool) -> int:
    """Bring labels and totals up to date with the centres. Return how many rows changed cluster.

    If `fresh`, the state holds nothing yet but totals of zero.
    """
    labels, upper, lower, totals, floats, integers = state
    chunks, groups, chunk_rows = lower.shape
    k, d = centres.exact.shape
    bits = centres.group_bits
    mask = (1 << bits) - 1
    blur = float32((mask + 8) * 2.0**-23)  # what tagging can do to a value, and a few roundings
    widen, narrow = float32(1 + 2 * blur), float32(1 - blur)
    error = float32(frame.error)
    changed = 0
    for chunk in range(chunks):
        start = chunk * chunk_rows
        size = len(labels) - start if chunk == chunks - 1 else chunk_rows

        # Loosen the bounds by the centres' drift, and list the rows whose bounds now overlap.
        active = 0
        if fresh:
            for r in range(size):
                integers[_ACTIVE, r] = r
            active = size
        else:
            for r in range(0, size, LANES):
                nearest = vector_like(lower, FAR)
                for group in range(groups):
                    bound = (load(lower, (chunk, group, r)) - centres.group_drifts[group]) * SHRINK
                    store(lower, (chunk, group, r), bound)
                    nearest = minimum(nearest, bound)
                store(floats, (_BEST, r), nearest)
            for r in range(size):
                i = uintp(start + r)
                reach = (upper[i] + centres.drifts[uint32(labels[i])]) * GROW
                upper[i] = reach
                integers[_ACTIVE, uintp(active)] = r
                active += floats[_BEST, r] <= reach
        for a in range(active):
            r = integers[_ACTIVE, a]
            floats[_BEST, r] = FAR
            floats[_RUNNER_UP, r] = FAR
            if not fresh:
                # A row's own group is always searched, to tighten its upper bound.
                lower[chunk, uint32(labels[uintp(start + r)] >> bits), r] = 0

        for group in range(groups):
            picked = 0
            for a in range(active):
                r = integers[_ACTIVE, a]
                i = uintp(start + r)
                integers[_PICKED, uintp(picked)] = i
                floats[_LENGTH, uintp(picked)] = rows.lengths[i]
                picked += fresh | (lower[chunk, group, r] <= upper[i])

            first_tile = (group << bits) // LANES
            last_tile = ((group + 1) << bits) // LANES if group < groups - 1 else len(centres.tiles)
            for p in range(0, picked, HEIGHT):
                first = second = panel_like(floats, FAR)
                for t in range(first_tile, last_tile):
                    found = products(rows.sketch, (integers, (_PICKED, p)), centres.tiles, t)
                    found = found + load(centres.lengths, t * LANES) + column(floats, (_LENGTH, p))
                    found = tagged(found, (t - first_tile) * LANES, mask)
                    second = minimum(second, maximum(first, found))
                    first = minimum(first, found)
                smallest, next_smallest = two_smallest(first, second)
                store(floats, (_FIRST, p), smallest)
                store(floats, (_SECOND, p), next_smallest)
                store(floats, (_FIRST_ROOT, p), square_root(maximum(smallest * narrow, 0)))
                store(floats, (_SECOND_ROOT, p), square_root(maximum(next_smallest * narrow, 0)))

            for p in range(picked):
                r = uint32(integers[_PICKED, p] - start)
                lower[chunk, group, r] = floats[_FIRST_ROOT, p]
                beaten = floats[_FIRST, p]
                if beaten < floats[_BEST, r]:
                    beaten = floats[_BEST, r]
                    beaten = floats[_SECOND, p] if floats[_SECOND, p] < beaten else beaten
                    floats[_BEST, r] = floats[_FIRST, p]
                    floats[_BESIDE_BEST, r] = floats[_SECOND_ROOT, p]
                    integers[_GROUP, r] = group
                known = floats[_RUNNER_UP, r]
                floats[_RUNNER_UP, r] = beaten if beaten < known else known

        for a in range(active):
            r = integers[_ACTIVE, a]
            i = uintp(start + r)
            best, home = floats[_BEST, r], integers[_GROUP, r]
            label = (home << bits) + tag_of(best, mask)
            ceiling = error * (rows.lengths[i] + centres.lengths[uintp(label)]) + TINY
            ceiling += (best if best > _ZERO else _ZERO) * widen
            upper[i] = math.sqrt(ceiling)
            if floats[_RUNNER_UP, r] * narrow > ceiling:
                lower[chunk, home, r] = floats[_BESIDE_BEST, r]
            else:
                # A close call: measure every centre of every group that is still in the running.
                least, beside = math.inf, math.inf
                for group in range(groups):
                    if lower[chunk, group, r] > upper[i]:
                        continue
                    near, next_near, nearest_centre = math.inf, math.inf, 0
                    for j in range(group << bits, (group + 1) << bits if group < groups - 1 else k):
                        distance = exact_distance(
                            rows.exact, i, centres.exact, centres.exact_lengths, j
                        )
                        if distance < near:
                            near, next_near, nearest_centre = distance, near, j
                        elif distance < next_near:
                            next_near = distance
                    lower[chunk, group, r] = math.sqrt(near) * frame.scale * SHRINK
                    if near < least:
                        least, beside, label = near, next_near, nearest_centre
                upper[i] = math.sqrt(least * frame.scale * frame.scale + TINY) * GROW
                lower[chunk, label >> bits, r] = math.sqrt(beside) * frame.scale * SHRINK

            if fresh or label != labels[i]:
                changed += 1
                for leaves in range(0 if len(totals) == 0 else 1 if fresh else 2):
                    j = uintp(labels[i] if leaves else label)
                    weight = -rows.weights[i] if leaves else rows.weights[i]
                    spread = weight * (rows.lengths[i] + TINY)
                    add_row(rows.exact, i, weight, frame.origin, totals, j)
                    totals[j, uintp(d)] += weight
                    totals[j, uintp(d + 1)] += spread
                    if leaves:
                        totals[j, uintp(d + 2)] -= weight * _WORN
                        totals[j, uintp(d + 3)] -= spread * _WORN * _WORN
                labels[i] = label
    return changed
