"""Clusters known by their distances alone (Lance and Williams, 1967), with most rows never stored.

Only a merged cluster needs its row of the distance matrix kept. A lone point's row is made when it
is asked for: its distances to other lone points come from the input, and the rest from the kept
rows. So there are at most half as many rows as points, and they are read along, not across.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uintp

from covey.kernels.agglomeration import (
    AVERAGE,
    CENTROID,
    COMPLETE,
    WARD,
    WEIGHTED,
    chaining,
    cheapest_first,
)
from covey.kernels.instructions import DOUBLE_LANES
from covey.kernels.slabs import SLAB, first_true, least, load_panel, slab_distances
from covey.kernels.vectors import (
    keep_loops,
    load,
    maximum,
    panel_like,
    prefetch,
    square_root,
    store,
    vector_like,
    where,
)
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import inline, phase

# Values a row apart are fetched this many steps before their turn.
_AHEAD = 24

NO_ROW = -1


class Source(NamedTuple):
    """Where distances between points come from: `condensed`, or if that is empty, `points`.

    `lone` lists in order at least the points not yet merged, and `slabs` holds those points.
    Distances are in the given `norm`, and `rooted` if their square root is wanted.
    """

    condensed: Floats
    points: Floats
    norm: int
    rooted: bool
    lone: Integers
    slabs: Floats
    work: Floats


class DistanceRows(NamedTuple):
    """A slot for each point, padded to whole slabs, and a pool of rows.

    The first `counts[0]` of `holders` are the slots that have a row, and `held` lists the pool's
    rows in the same order, then the free ones. `places` is each slot's place in both, or `NO_ROW`.
    `guests` is a ring of the latest lone points to get a row, and `counts[1]` the next to leave.
    """

    method: int
    source: Source
    sizes: Floats
    pool: Floats
    holders: Integers
    held: Integers
    places: Integers
    guests: Integers
    counts: Integers


@inline
def _measure(source: Source, a: int, row: Floats) -> None:
    lone, work, point = source.lone, source.work, source.points[a]
    for s in range(len(source.slabs)):
        distances = slab_distances(source.norm, point, source.slabs, s)
        store(work, s * SLAB, square_root(distances) if source.rooted else distances)
    for at in range(len(lone)):
        row[uintp(lone[at])] = work[at]


@inline
def condensed_place(n: int, a: int, b: int) -> Any:
    """Where a condensed matrix over `n` points has a pair. Equal points get some valid place."""
    i, j = min(a, b), max(a, b)
    return uintp(max(0, (i * (2 * n - i - 3) >> 1) + j - 1))


@inline
def _look_up(source: Source, a: int, row: Floats) -> None:
    lone, condensed, n = source.lone, source.condensed, len(source.points)
    for at in range(len(lone)):
        prefetch(condensed, condensed_place(n, a, lone[uintp(min(at + _AHEAD, len(lone) - 1))]))
        row[uintp(lone[at])] = condensed[condensed_place(n, a, lone[at])]


@inline
def _release(rows: DistanceRows, slot: int) -> None:
    holders, held, places = rows.holders, rows.held, rows.places
    place, last = places[slot], rows.counts[0] - 1
    held[place], held[last] = held[last], held[place]
    holders[place] = holders[last]
    places[holders[last]] = place
    places[slot], rows.counts[0] = NO_ROW, last


@phase
def _make_row(rows: DistanceRows, a: int) -> None:
    """Give lone point `a` a row, in place of the oldest guest's."""
    keep_loops()
    _, source, sizes, pool, holders, held, places, guests, counts = rows
    leaving = guests[counts[1]]
    if leaving != NO_ROW and sizes[leaving] == 1:
        _release(rows, leaving)
    guests[counts[1]], counts[1] = a, (counts[1] + 1) % len(guests)

    count = counts[0]
    row = pool[held[count]]
    if len(source.condensed):
        _look_up(source, a, row)
    else:
        _measure(source, a, row)
    for place in range(count):
        prefetch(pool, (held[uintp(min(place + _AHEAD, count))], a))
        row[uintp(holders[place])] = pool[uintp(held[place]), uintp(a)]
    row[a] = np.inf
    holders[count], places[a], counts[0] = a, count, count + 1


@inline
def _nearest(rows: DistanceRows, a: int, limit: float) -> tuple[int, float]:
    keep_loops()
    if rows.places[a] == NO_ROW:
        _make_row(rows, a)
    row, sizes = rows.pool[rows.held[rows.places[a]]], rows.sizes
    found, lowest = 0, limit
    for j in range(0, len(sizes), SLAB):
        distances = where(load_panel(sizes, j) == 0.0, panel_like(row, np.inf), load_panel(row, j))
        if least(distances) < lowest:
            lowest = least(distances)
            found = j + first_true(distances == lowest)
    return found, lowest


@inline
def _combined(
    method: int, x: Any, y: Any, gap: float, nx: float, ny: float, sizes: Floats, j: int
) -> Any:
    """Slot `j` on: the distances to the union of two clusters, from those to each, `x` and `y`."""
    if method == AVERAGE:
        return (x * nx + y * ny) / (nx + ny)
    if method == COMPLETE:
        return maximum(x, y)
    if method == WEIGHTED:
        return (x + y) * 0.5
    if method == WARD:
        nz = load(sizes, j)
        share = vector_like(sizes, 1) / (nz + (nx + ny))
        pulls = (nz + nx) * share * x * x + (nz + ny) * share * y * y
        return square_root(pulls - nz * share * gap * gap)
    if method == CENTROID:
        return square_root((x * nx * x + y * ny * y - nx * ny * gap * gap / (nx + ny)) / (nx + ny))
    return square_root((x * x + y * y) * 0.5 - 0.25 * gap * gap)


@phase
def _merge(rows: DistanceRows, a: int, b: int, gap: float) -> None:
    keep_loops()
    method, _, sizes, pool, holders, held, places, _, counts = rows
    while places[a] == NO_ROW or places[b] == NO_ROW:
        _make_row(rows, a if places[a] == NO_ROW else b)
    gone, row, nx, ny = pool[held[places[a]]], pool[held[places[b]]], sizes[a], sizes[b]
    for j in range(0, len(sizes), DOUBLE_LANES):
        store(row, j, _combined(method, load(gone, j), load(row, j), gap, nx, ny, sizes, j))
    row[b], sizes[a], sizes[b] = np.inf, 0, nx + ny
    _release(rows, a)
    for place in range(counts[0]):
        prefetch(pool, (held[uintp(min(place + _AHEAD, counts[0]))], b))
        pool[uintp(held[place]), uintp(b)] = row[uintp(holders[place])]


follow_chain = chaining(_nearest, _merge, evenly=False)
take_offers = cheapest_first(_nearest, _merge)
