"""The assignment step of k-means: each row's nearest centre, exactly, with most work skipped.

A row keeps an upper bound on the distance to its own centre and a lower bound for each group of
the others (Ding et al., "Yinyang K-Means", 2015; with one group, Hamerly, "Making k-means even
faster", 2010). Only groups whose bounds overlap are searched, in the float32 sketch, and only
close calls are measured in float64. Of centres equally near, the first wins.
"""

import math
from typing import NamedTuple

from numba import float32, uintp

from covey.kernels.instructions import HEIGHT, LANES
from covey.kernels.masks import append_lanes
from covey.kernels.reductions import lane_of, tagged, tags_of, two_smallest
from covey.kernels.rows import add_row, exact_distance
from covey.kernels.sketch import FAR, GROW, SHRINK, TINY, Centres, Frame, Rows
from covey.kernels.tiles import products
from covey.kernels.vectors import (
    column,
    gather,
    keep_loops,
    load,
    maximum,
    minimum,
    multiply_add,
    panel_like,
    square_root,
    store,
    vector_like,
    where,
)
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import kernel, phase

# Sums that rows have left keep the rounding errors of those rows. They are counted afresh when
# what is left falls below this share of what has gone, with ten good digits to spare.
_WORN = 1e-6

# After a cluster's sum of rows, its totals hold its weight, its weighted squared lengths, and the
# level below which each of the two is worn out.
EXTRA_TOTALS = 4


class Assignment(NamedTuple):
    """What a block remembers between steps, and its work space.

    Rows are worked in chunks that fit the cache, and `lower` is indexed by chunk, group and row.
    `labels` and `upper` run on for a vector, where `upper` is minus infinity. `totals` has a row for
    each cluster, or none if only labels are wanted.

    For the rows of one chunk, `found` holds the least and second least sketched distance in each
    group, `picks` holds two lists of rows, and `clusters` first own groups and then new labels.
    """

    labels: Integers
    upper: Floats
    lower: Floats
    totals: Floats
    found: Floats
    picks: Integers
    clusters: Integers


@kernel
def assign_rows(rows: Rows, state: Assignment, centres: Centres, frame: Frame, fresh: bool) -> int:
    """Bring labels and totals up to date with the centres. Return how many rows changed cluster.

    If `fresh`, no row is in the totals yet, and `upper` is infinite.
    """
    keep_loops()
    chunks, groups, chunk_rows = state.lower.shape
    longest = float32(0)
    for j in range(len(centres.exact)):
        longest = centres.lengths[j] if centres.lengths[j] > longest else longest
    changed = 0
    for chunk in range(chunks):
        start = chunk * chunk_rows
        size = rows.exact.shape[0] - start if chunk == chunks - 1 else chunk_rows
        _loosen(state, centres, chunk, start, size)
        for group in range(groups):
            _search(rows, state, centres, chunk, start, size, group)
        close, moving = _decide(rows, state, centres, frame, chunk, start, size, longest, fresh)
        for p in range(close):
            _measure_exactly(rows, state, centres, frame, chunk, start, state.picks[0, p])
        changed += _move(rows, state, frame, start, moving, fresh)
    return changed


@phase
def _loosen(state: Assignment, centres: Centres, chunk: int, start: int, size: int) -> None:
    """Widen the bounds by the centres' drift. Note the own group of rows whose bounds now meet."""
    keep_loops()
    for r in range(0, size, LANES):
        labels = load(state.labels, start + r)
        upper = (load(state.upper, start + r) + gather(centres.drifts, labels)) * GROW
        store(state.upper, start + r, upper)
        nearest = vector_like(state.lower, FAR)
        for group in range(state.lower.shape[1]):
            lower = (load(state.lower, (chunk, group, r)) - centres.group_drifts[group]) * SHRINK
            store(state.lower, (chunk, group, r), lower)
            nearest = minimum(nearest, lower)
        store(state.clusters, r, where(nearest <= upper, labels >> centres.group_bits, -1))


@phase
def _search(
    rows: Rows, state: Assignment, centres: Centres, chunk: int, start: int, size: int, group: int
) -> None:
    """Fill in `found` for the rows that may belong in a group, or already do. Others get `FAR`."""
    keep_loops()
    picks, found, bits = state.picks, state.found, centres.group_bits
    count = 0
    for r in range(0, size, LANES):
        meets = load(state.lower, (chunk, group, r)) <= load(state.upper, start + r)
        count += append_lanes(picks, (0, count), meets | (load(state.clusters, r) == group), start + r)
        store(found, (0, group, r), vector_like(found, FAR))
        store(found, (1, group, r), vector_like(found, FAR))
    if count:
        store(picks, (0, count), vector_like(picks, picks[0, uintp(count - 1)]))

    first_tile, last_tile = (group << bits) // LANES, ((group + 1) << bits) // LANES
    last_tile = last_tile if last_tile < len(centres.tiles) else len(centres.tiles)
    twice_less = vector_like(found, -2)
    for p in range(0, count, HEIGHT):
        picked = picks, (0, p)
        first = second = panel_like(found, FAR)
        for t in range(first_tile, last_tile):
            keys = products(rows.sketch, picked, centres.tiles, t)
            keys = multiply_add(keys, twice_less, load(centres.lengths, t * LANES))
            keys = tagged(keys + column(rows.lengths, picked), (t - first_tile) * LANES, (1 << bits) - 1)
            second = minimum(second, maximum(first, keys))
            first = minimum(first, keys)
        least, next_least = two_smallest(first, second)
        for lane in range(HEIGHT):
            r = picks[0, uintp(p + lane)] - start
            found[0, uintp(group), uintp(r)] = lane_of(least, lane)
            found[1, uintp(group), uintp(r)] = lane_of(next_least, lane)


@phase
def _decide(
    rows: Rows, state: Assignment, centres: Centres, frame: Frame, chunk: int, start: int, size: int, longest: float, fresh: bool,
) -> tuple[int, int]:
    """Turn `found` into new labels and bounds. List the close calls, and the rows that may move."""
    keep_loops()
    found, bits = state.found, centres.group_bits
    blur = ((1 << bits) + 8) * 2.0**-23  # what tagging can do to a value, and a few roundings
    close = moving = 0
    for r in range(0, size, LANES):
        best = runner_up = vector_like(found, FAR)
        labels = vector_like(state.labels, 0)
        for group in range(found.shape[1]):
            least = load(found, (0, group, r))
            beaten = minimum(maximum(best, least), load(found, (1, group, r)))
            runner_up = minimum(runner_up, beaten)
            labels = where(least < best, tags_of(least, (1 << bits) - 1) + (group << bits), labels)
            best = minimum(best, least)
        for group in range(found.shape[1]):
            least = load(found, (0, group, r))
            other = where(labels >> bits == group, load(found, (1, group, r)), least)
            lower = square_root(maximum(other * (1 - blur), 0))
            lower = where(least < FAR, lower, load(state.lower, (chunk, group, r)))
            store(state.lower, (chunk, group, r), lower)

        # The winner is no longer than the longest centre, nor than the row and their distance.
        searched, length = best < FAR, load(rows.lengths, start + r)
        best = maximum(best, 0) * (1 + 2 * blur)
        lengths = length + minimum((length + best) * 3, longest)
        ceiling = best + lengths * frame.error + TINY
        upper = where(searched, square_root(ceiling), load(state.upper, start + r))
        store(state.upper, start + r, upper)
        store(state.clusters, r, labels)
        unsure = searched & (runner_up * (1 - blur) <= ceiling)
        before = vector_like(state.labels, -1) if fresh else load(state.labels, start + r)
        close += append_lanes(state.picks, (0, close), unsure, r)
        moving += append_lanes(state.picks, (1, moving), unsure | searched & (labels != before), r)
    return close, moving


@phase
def _measure_exactly(
    rows: Rows, state: Assignment, centres: Centres, frame: Frame, chunk: int, start: int, r: int
) -> None:
    """Settle a close call, by measuring every centre of every group that is still in the running."""
    i, bits, k = uintp(start + r), centres.group_bits, len(centres.exact)
    home, label = state.clusters[r] >> bits, 0
    least = beside = math.inf
    for group in range(state.lower.shape[1]):
        if group != home and state.lower[chunk, group, r] > state.upper[i]:
            continue
        near, next_near, nearest = math.inf, math.inf, 0
        for j in range(group << bits, (group + 1) << bits if (group + 1) << bits < k else k):
            distance = exact_distance(rows.exact, i, centres.exact, centres.exact_lengths, j)
            if distance < near:
                near, next_near, nearest = distance, near, j
            elif distance < next_near:
                next_near = distance
        state.lower[chunk, group, r] = math.sqrt(near) * frame.scale * SHRINK
        if near < least:
            least, beside, label = near, next_near, nearest
    state.clusters[r] = label
    state.upper[i] = math.sqrt(least * frame.scale * frame.scale + TINY) * GROW
    state.lower[chunk, label >> bits, r] = math.sqrt(beside) * frame.scale * SHRINK


@phase
def _move(rows: Rows, state: Assignment, frame: Frame, start: int, count: int, fresh: bool) -> int:
    """Give the listed rows their new labels, in the totals too. Return how many changed."""
    totals, d = state.totals, uintp(rows.exact.shape[1])
    changed = 0
    for p in range(count):
        r = state.picks[1, p]
        i = uintp(start + r)
        old, new = state.labels[i], state.clusters[r]
        if old == new and not fresh:
            continue
        state.labels[i] = new
        changed += 1
        for leaves in range(0 if len(totals) == 0 else 1 if fresh else 2):
            j, weight = uintp(old if leaves else new), -rows.weights[i] if leaves else rows.weights[i]
            spread = weight * (rows.lengths[i] + TINY)
            add_row(rows.exact, i, weight, frame.origin, totals, j)
            totals[j, d] += weight
            totals[j, d + uintp(1)] += spread
            if leaves:
                totals[j, d + uintp(2)] -= weight * _WORN
                totals[j, d + uintp(3)] -= spread * _WORN * _WORN
    return changed
