"""Assigns rows among many centres or columns, skipping most of the work.

A row keeps an upper bound on the distance to its own centre and a lower bound for each group of
the others (Ding et al., "Yinyang K-Means", 2015; with one group, Hamerly, "Making k-means even
faster", 2010). Only groups whose bounds overlap are searched, in the float32 sketch, and only
close calls are measured in float64. Of centres equally near, the first wins.
"""

import math
from typing import NamedTuple

from numba import uintp

from covey.kernels.instructions import HEIGHT, LANES
from covey.kernels.masks import append_lanes
from covey.kernels.membership import (
    UNSURE,
    Membership,
    ceiling_of,
    move_rows,
    nearest_exactly,
)
from covey.kernels.reductions import lane_of, tagged, tags_of, two_smallest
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
from covey.runtime.gate import Floats
from covey.runtime.jit import kernel, phase


class Bounds(NamedTuple):
    """Bounds on distances in the sketch's units. `lower` is indexed by chunk, group and row.

    `upper` starts at infinity, and runs on for a vector at minus infinity. For one chunk, `found`
    holds each row's least and second least sketched distance in each group.
    """

    upper: Floats
    lower: Floats
    found: Floats


@kernel
def prune_rows(
    rows: Rows,
    state: Membership,
    bounds: Bounds,
    first: int,
    stop: int,
    centres: Centres,
    frame: Frame,
) -> int:
    """Bring some chunks' labels and totals up to date. Return how many rows changed cluster."""
    keep_loops()
    chunks, groups, chunk_rows = bounds.lower.shape
    changed = 0
    for chunk in range(first, stop):
        start = chunk * chunk_rows
        size = rows.exact.shape[0] - start if chunk == chunks - 1 else chunk_rows
        _loosen(state, bounds, centres, chunk, start, size)
        for group in range(groups):
            _search(rows, state, bounds, centres, chunk, start, size, group)
        count = _decide(rows, state, bounds, centres, frame, chunk, start, size)
        for p in range(count):
            if state.proposed[state.picks[p]] == UNSURE:
                _settle(rows, state, bounds, centres, frame, chunk, start, state.picks[p])
        changed += move_rows(rows, state, frame, start, count)
    return changed


@phase
def _loosen(
    state: Membership, bounds: Bounds, centres: Centres, chunk: int, start: int, size: int
) -> None:
    """Widen the bounds by the centres' drift. Where they now meet, propose the row's own group."""
    keep_loops()
    for r in range(0, size, LANES):
        labels = load(state.labels, start + r)
        upper = (load(bounds.upper, start + r) + gather(centres.drifts, labels)) * GROW
        store(bounds.upper, start + r, upper)
        nearest = vector_like(bounds.lower, FAR)
        for group in range(bounds.lower.shape[1]):
            lower = (load(bounds.lower, (chunk, group, r)) - centres.group_drifts[group]) * SHRINK
            store(bounds.lower, (chunk, group, r), lower)
            nearest = minimum(nearest, lower)
        store(state.proposed, r, where(nearest <= upper, labels >> centres.group_bits, -1))


@phase
def _search(
    rows: Rows,
    state: Membership,
    bounds: Bounds,
    centres: Centres,
    chunk: int,
    start: int,
    size: int,
    group: int,
) -> None:
    """Fill in `found` for the rows that may belong in a group, or already do. Others get `FAR`."""
    keep_loops()
    picks, found, bits = state.picks, bounds.found, centres.group_bits
    count = 0
    for r in range(0, size, LANES):
        meets = load(bounds.lower, (chunk, group, r)) <= load(bounds.upper, start + r)
        count += append_lanes(picks, count, meets | (load(state.proposed, r) == group), start + r)
        store(found, (0, group, r), vector_like(found, FAR))
        store(found, (1, group, r), vector_like(found, FAR))
    if count:
        store(picks, count, vector_like(picks, picks[uintp(count - 1)]))

    first_tile, last_tile = (group << bits) // LANES, ((group + 1) << bits) // LANES
    last_tile = last_tile if last_tile < len(centres.tiles) else len(centres.tiles)
    twice_less = vector_like(found, -2)
    for p in range(0, count, HEIGHT):
        picked = picks, p
        first = second = panel_like(found, FAR)
        for t in range(first_tile, last_tile):
            keys = products(rows.sketch, picked, centres.tiles, t)
            keys = multiply_add(keys, twice_less, load(centres.lengths, t * LANES))
            keys = tagged(
                keys + column(rows.lengths, picked), (t - first_tile) * LANES, (1 << bits) - 1
            )
            second = minimum(second, maximum(first, keys))
            first = minimum(first, keys)
        least, next_least = two_smallest(first, second)
        for lane in range(HEIGHT):
            r = picks[uintp(p + lane)] - start
            found[0, uintp(group), uintp(r)] = lane_of(least, lane)
            found[1, uintp(group), uintp(r)] = lane_of(next_least, lane)


@phase
def _decide(
    rows: Rows,
    state: Membership,
    bounds: Bounds,
    centres: Centres,
    frame: Frame,
    chunk: int,
    start: int,
    size: int,
) -> int:
    """Turn `found` into new labels and bounds. List the rows that may move, and count them."""
    keep_loops()
    found, bits = bounds.found, centres.group_bits
    blur = centres.blur
    count = 0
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
            lower = where(least < FAR, lower, load(bounds.lower, (chunk, group, r)))
            store(bounds.lower, (chunk, group, r), lower)

        searched = best < FAR
        ceiling = ceiling_of(
            best, load(rows.lengths, start + r), blur, frame.error, centres.longest[0]
        )
        upper = where(searched, square_root(ceiling), load(bounds.upper, start + r))
        store(bounds.upper, start + r, upper)
        labels = where(ceiling < runner_up * (1 - blur), labels, UNSURE)
        store(state.proposed, r, labels)
        moves = labels != load(state.labels, start + r)
        count += append_lanes(state.picks, count, moves & searched, r)
    return count


@phase
def _settle(
    rows: Rows,
    state: Membership,
    bounds: Bounds,
    centres: Centres,
    frame: Frame,
    chunk: int,
    start: int,
    r: int,
) -> None:
    """Settle a close call, by measuring every centre of every group still in the running."""
    i, bits, k = start + r, centres.group_bits, len(centres.exact)
    label = 0
    reach, least, beside = bounds.upper[i] * GROW, math.inf, math.inf
    for group in range(bounds.lower.shape[1]):
        if bounds.found[0, group, r] * (1 - centres.blur) > reach * reach:
            continue
        stop = (group + 1) << bits
        nearest, near, next_near = nearest_exactly(
            rows, i, centres, group << bits, stop if stop < k else k
        )
        bounds.lower[chunk, group, r] = math.sqrt(near) * frame.scale * SHRINK
        if near < least:
            least, beside, label = near, next_near, nearest
    state.proposed[r] = label
    bounds.upper[i] = math.sqrt(least * frame.scale * frame.scale + TINY) * GROW
    bounds.lower[chunk, label >> bits, r] = math.sqrt(beside) * frame.scale * SHRINK
