"""Exact nearest neighbours from a k-d tree."""

import numpy as np

from covey.algorithms.tree import SortedRows, search_leaves
from covey.kernels.nearest import find_nearest
from covey.kernels.ranked import find_ranked
from covey.kernels.search import Search, find_homes
from covey.kernels.tree import LEAF, Tree
from covey.runtime.gate import Floats, Integers

# Long lists are held for this many leaves at a time.
_LEAVES_HELD = 32

# Past this rank, a search of its own for that one distance costs less than longer sorted lists.
_MOST_SORTED = 48


def nearest_in_tree(
    queries: SortedRows, targets: SortedRows, listed: int, rank: int
) -> tuple[Floats, Integers, Floats]:
    """The `listed` nearest targets of each query, and the distance to the `rank`-th nearest.

    Returns reduced distances, neighbours and that distance, all in the order of the trees. Memory
    does not grow with `rank`.
    """
    rows = len(queries.tree.exact)
    distances, neighbours = np.empty((rows, listed)), np.zeros((rows, listed), np.int32)
    ranked, homes = np.empty(rows), np.arange(queries.leaves)
    if queries is not targets:
        find_homes(queries.tree, targets.tree, homes)

    is_apart = rank > max(_MOST_SORTED, listed)
    kept = listed if is_apart else max(rank, listed)

    def step(ours: Tree, tree: Tree, search: Search, first: int, stop: int) -> None:
        held = stop - first if kept == listed else _LEAVES_HELD
        for start in range(first, stop, held):
            end = min(start + held, stop)
            span = slice(start * LEAF, end * LEAF)
            near, who = distances[span], neighbours[span]
            if kept > listed:
                near, who = np.empty((len(near), kept)), np.zeros((len(near), kept), np.int32)
            find_nearest(ours, tree, search, start, end, homes, targets.order, near, who)
            ranked[span] = near[:, min(rank, kept) - 1]
            if kept > listed:
                distances[span], neighbours[span] = near[:, :listed], who[:, :listed]
        if is_apart:
            room = np.empty((LEAF, 2 * rank + LEAF)), np.empty(LEAF, np.int64)
            find_ranked(ours, tree, search, first, stop, homes, int(rank), *room, ranked)

    search_leaves("Finding neighbours", step, queries, targets, wanted=rank)
    return distances, neighbours, ranked
