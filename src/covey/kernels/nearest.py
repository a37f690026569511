"""Each row's nearest rows, exactly."""

import math

import numpy as np
from numba import uintp

from covey.kernels.masks import lowest_bit
from covey.kernels.search import (
    DONE,
    NO_GROUP,
    ROUNDS,
    Search,
    candidates,
    distance,
    limit_for,
    near_leaves,
    round_limit,
    screen,
)
from covey.kernels.tree import LEAF, Tree
from covey.kernels.vectors import keep_loops
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import inline, kernel


@inline
def home_bits(wanted: float) -> int:
    """A leaf's home is its subtree of 2**bits leaves, the smallest with twice `wanted` rows."""
    bits = 0
    while bits < 32 and LEAF << bits < 2 * wanted:
        bits += 1
    return bits


@inline
def round_of_leaves(
    queries: Tree,
    leaf: int,
    tree: Tree,
    search: Search,
    turn: int,
    home: int,
    bits: int,
    done: float,
) -> tuple[int, float]:
    """List the leaves for one of the `ROUNDS`: the home, or those beyond the gap `done`.

    Return how many there are, and how far they reach. Later rounds list the home again.
    """
    count = 0
    if turn == 0:
        for step in range(1 << bits):
            if (home ^ step) * LEAF < tree.size:
                search.lists[0, uintp(count)] = home ^ step
                count += 1
        return count, DONE
    limit = round_limit(search, turn)
    if limit < 0:
        return 0, DONE
    no_groups = search.picks[:0].view(np.int32)
    return near_leaves(queries, leaf, tree, search.lists, done, limit, no_groups, NO_GROUP), limit


@kernel
def find_nearest(
    queries: Tree,
    tree: Tree,
    search: Search,
    first: int,
    stop: int,
    homes: Integers,
    order: Integers,
    distances: Floats,
    neighbours: Integers,
) -> None:
    """Write each query's nearest rows and their reduced distances, nearest first.

    Row `i` goes to row `i - first * LEAF` of the outputs. `homes` has a nearby leaf for each leaf.
    Of rows equally near, the lower in `order` comes first, unless they are copies of the query.
    """
    keep_loops()
    k = distances.shape[1]
    bits = home_bits(k)
    for leaf in range(first, stop):
        start, base = leaf * LEAF, (leaf - first) * LEAF
        for r in range(LEAF):
            search.limits[r] = (
                limit_for(queries, start, math.inf) if start + r < queries.size else DONE
            )
            for place in range(k):
                distances[uintp(base + r), place] = math.inf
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
                    if not hits:
                        continue
                    i, out = start + r, uintp(base + r)
                    while hits:
                        j = other * LEAF + lowest_bit(hits)
                        hits &= hits - 1
                        found = distance(tree.norm, queries.exact, i, tree.exact, j)
                        place = k
                        while place:
                            known = distances[out, uintp(place - 1)]
                            if found > known:
                                break
                            rival = neighbours[out, uintp(place - 1)]
                            if found == known and order[uintp(j)] > order[uintp(rival)]:
                                break
                            if place < k:
                                distances[out, uintp(place)] = known
                                neighbours[out, uintp(place)] = rival
                            place -= 1
                        if place < k:
                            distances[out, uintp(place)], neighbours[out, uintp(place)] = found, j
                    reach = distances[out, uintp(k - 1)]
                    search.limits[r] = limit_for(queries, i, reach) if reach > 0 else DONE
