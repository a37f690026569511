"""Hierarchies from distances alone, by any method (Lance and Williams, 1967)."""

import math

import numpy as np

from covey.kernels import distance_rows
from covey.kernels.agglomeration import CENTROID, MEDIAN, Chain, MergeLog, Offers
from covey.kernels.distance_rows import NO_ROW, DistanceRows, Source
from covey.kernels.instructions import DOUBLE_LANES
from covey.kernels.slabs import slabs_of, whole_slabs
from covey.runtime.gate import Floats, frozen
from covey.runtime.memory import check_memory
from covey.runtime.progress import announce

# Lone points keep their rows for this many turns, which is longer than most chains.
_GUESTS = 32

# A call to a kernel reads about this many values, a few milliseconds' worth. A search's reading of
# kept rows counts as this many columns.
_VALUES_PER_CALL, _SEARCH_COLUMNS = 1 << 25, 16

# The lone points are listed and laid out afresh when this share of the list is still alone.
_RELIST_SHARE = 0.9

_NO_DISTANCES = frozen(np.empty(0))


def require_memory(n: int, *, matrices: int) -> None:
    """Refuse at once if this many condensed matrices over `n` points would not fit."""

    def advice(available: float) -> str:
        return (
            f"Use a sample of at most {math.isqrt(int(available) // (4 * matrices)):,} rows, or "
            "link the rows themselves by ward, single, centroid or median linkage, which store no "
            "distances."
        )

    check_memory(matrices * 4 * n * n, f"Linking {n:,} rows this way", advice)


def merge_condensed(distances: Floats, n: int, method: int) -> MergeLog:
    """Merge `n` points whose distances are given as a condensed float64 matrix."""
    return _merge(frozen(distances), np.empty((n, 0)), 0, False, method)


def merge_points(points: Floats, norm: int, method: int, *, rooted: bool) -> MergeLog:
    """Merge float64 points by their reduced distance in a norm, or if `rooted`, by its root."""
    return _merge(_NO_DISTANCES, points, norm, rooted, method)


def _merge(condensed: Floats, points: Floats, norm: int, rooted: bool, method: int) -> MergeLog:
    n, d = points.shape
    require_memory(n, matrices=1)
    width, capacity = whole_slabs(n), n // 2 + _GUESTS + 1
    sizes = (np.arange(width) < n).astype(np.float64)
    # Rows a power of two apart would share a few cache lines. Rows never used take no memory.
    pool = np.zeros((capacity, width + 2 * DOUBLE_LANES))
    holders, held = np.empty(capacity, np.int64), np.arange(capacity)
    places, guests = np.full(n, NO_ROW), np.full(_GUESTS, NO_ROW)
    counts, work, log = np.zeros(2, np.int64), np.empty(width), MergeLog.with_room(n - 1)
    advance, state = (
        (distance_rows.take_offers, Offers.over(n))
        if method in (CENTROID, MEDIAN)
        else (distance_rows.follow_chain, Chain.over(n))
    )
    searches, listed = 1 + _VALUES_PER_CALL // (n * (d + _SEARCH_COLUMNS)), math.inf
    while log.made[0] < n - 1:
        announce("Merging clusters", int(log.made[0]), n - 1)
        lone = np.flatnonzero(sizes == 1)
        if len(lone) < listed * _RELIST_SHARE:
            slabs, listed = slabs_of(points[lone]), len(lone)
            source = Source(condensed, frozen(points), norm, rooted, lone, slabs, work)
            rows = DistanceRows(method, source, sizes, pool, holders, held, places, guests, counts)
        advance(rows, state, log, searches)
    return log
