"""The distance from each row to its k-th nearest, for a k too large to keep a sorted list.

Distances gather unsorted, and quickselect (Hoare, 1961) drops the farther half whenever their room
is full, so each costs constant time on average.
"""

import math

from numba import uintp

from covey.kernels.masks import lowest_bit
from covey.kernels.nearest import home_bits, round_of_leaves
from covey.kernels.search import DONE, ROUNDS, Search, candidates, distance, limit_for, screen
from covey.kernels.tree import LEAF, Tree
from covey.kernels.vectors import keep_loops
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import kernel, phase


@phase
def _partition(values: Floats, low: int, high: int, pivot: float) -> int:
    """Move the values below `pivot` to the front of the range, with no branch to mispredict."""
    keep_loops()
    for at in range(low, high):
        value = values[uintp(at)]
        values[uintp(at)] = values[uintp(low)]
        values[uintp(low)] = value
        low += value < pivot
    return low


@phase
def _select(values: Floats, count: int, k: int) -> float:
    """Move the `k` smallest of the first `count` values to the front, and return their largest."""
    low, high, draw = 0, count, count
    while True:
        # A fixed place would be a poor pivot for the order that some data arrives in.
        draw = (draw * 1103515245 + 12345) & 0x7FFFFFFF
        pivot = values[low + (draw * (high - low) >> 31)]
        middle = _partition(values, low, high, pivot)
        if middle >= k:
            high = middle
        elif middle > low:
            low = middle
        else:
            low = _partition(values, low, high, math.nextafter(pivot, math.inf))
            if low >= k:
                return pivot


@kernel
def find_ranked(
    queries: Tree,
    tree: Tree,
    search: Search,
    first: int,
    stop: int,
    homes: Integers,
    k: int,
    held: Floats,
    counts: Integers,
    ranked: Floats,
) -> None:
    """Write each query's reduced distance in `ranked`.

    `held` and `counts` are work space for a leaf's rows, with room for 2k + `LEAF` distances each.
    """
    keep_loops()
    bits = home_bits(k)
    for leaf in range(first, stop):
        start = leaf * LEAF
        for r in range(LEAF):
            is_real = start + r < queries.size
            search.limits[r] = limit_for(queries, start, math.inf) if is_real else DONE
            counts[r], ranked[uintp(start + r)] = 0, math.inf
        done = DONE
        for turn in range(ROUNDS):
            count, done = round_of_leaves(
                queries, leaf, tree, search, turn, homes[leaf], bits, done
            )
            for at in range(count):
                other = search.lists[0, at]
                if turn and other >> bits == homes[leaf] >> bits:
                    continue
                for p in range(screen(queries, leaf, tree, other, search)):
                    r, hits = search.picks[p], candidates(tree, other, search, p)
                    i, size = start + r, counts[r]
                    while hits:
                        j = other * LEAF + lowest_bit(hits)
                        hits &= hits - 1
                        found = distance(tree.norm, queries.exact, i, tree.exact, j)
                        held[r, uintp(size)] = found
                        size += found < ranked[uintp(i)]
                    counts[r] = size
                    if size >= 2 * k:
                        _tighten(queries, start, int(r), search, k, held, counts, ranked)
            for row in range(LEAF):
                if counts[row] > k or (counts[row] == k and ranked[uintp(start + row)] == math.inf):
                    _tighten(queries, start, row, search, k, held, counts, ranked)


@phase
def _tighten(
    queries: Tree,
    start: int,
    r: int,
    search: Search,
    k: int,
    held: Floats,
    counts: Integers,
    ranked: Floats,
) -> None:
    reach = ranked[uintp(start + r)] = _select(held[r], counts[r], k)
    counts[r], search.limits[r] = k, limit_for(queries, start + r, reach) if reach > 0 else DONE
