"""The exact minimum spanning tree, by Borůvka's algorithm on a k-d tree.

After March, Ram and Gray, "Fast Euclidean minimum spanning tree", 2010, with each row's nearest
neighbours found once and reused in every round.
"""

from typing import NamedTuple

import numpy as np

from covey.algorithms.nearest import nearest_in_tree
from covey.algorithms.tree import SortedRows, build_tree, groups_of_nodes, search_leaves
from covey.kernels.boruvka import (
    Forest,
    bound_groups,
    merge_groups,
    offer_listed,
    offer_searched,
    raise_floors,
)
from covey.kernels.dendrogram import link_edges
from covey.kernels.search import NO_GROUP, Search
from covey.kernels.tree import Tree
from covey.runtime.gate import Floats, Integers
from covey.runtime.threads import map_threads, split

# Longer lists spare searches, which cost the more the more columns there are.
_FEWEST_LISTED, _MOST_LISTED = 5, 16

# A search remembers tightened bounds in this many slots: a power of two, well above a leaf's rows.
_SLOTS = 1024

# All the edges between two sets of copies tie, so a search would measure each. Past this many
# copies it is cheaper to set them aside.
_MOST_COPIES = 1000

_ROWS_PER_PIECE = 1 << 15


class SpanningTree(NamedTuple):
    """Pairs of int32 rows with their `lengths`, shortest first, and each row's core distance."""

    edges: Integers
    lengths: Floats
    core_distances: Floats


def sorted_tree(edges: Integers, lengths: Floats, core_distances: Floats) -> SpanningTree:
    order = lengths.argsort()
    return SpanningTree(edges.take(order, axis=0), lengths.take(order), core_distances)


def spanning_tree(rows: SortedRows, min_samples: int = 1, stretch: float = 1.0) -> SpanningTree:
    """The tree of mutual reachability, in reduced distances; with `min_samples` 1, of distance.

    A row's core distance is to its `min_samples`-th nearest row, counting itself. Distances between
    rows, but not core distances, are multiplied by `stretch`.
    """
    tree, n = rows.tree, rows.tree.size
    listed = min(max(_FEWEST_LISTED + tree.exact.shape[1], min_samples), _MOST_LISTED, n)
    distances, neighbours, cores = nearest_in_tree(rows, rows, listed, min_samples)
    crowded = np.flatnonzero((distances[:n, -1] == 0) & (cores[:n] == 0))
    if len(crowded) > _MOST_COPIES:
        spares, originals = _spare_copies(tree.exact, crowded, min_samples)
        if len(spares) > _MOST_COPIES:
            return _without_copies(rows, spares, originals, min_samples, stretch)

    groups = np.arange(len(cores), dtype=np.int32)
    groups[n:] = NO_GROUP
    floors = np.maximum(cores, distances[:, -1] * stretch)
    forest = Forest(
        cores, neighbours, distances, groups, groups.copy(), cores.copy(), floors, stretch
    )

    edges, lengths = np.empty((n - 1, 2), np.int32), np.empty(n - 1)
    found = 0
    while (count := n - found) > 1:
        map_threads(
            lambda span: offer_listed(tree, forest, span.start, span.stop),
            split(n, _ROWS_PER_PIECE),
        )
        bounds, ends, sizes = (
            np.full(count, np.inf),
            np.zeros((count, 2), np.int32),
            np.zeros(count, np.int32),
        )
        bound_groups(tree, forest, bounds, ends, sizes, True)
        # The largest component costs most to search, and can wait for the others to join it.
        bounds[sizes.argmax()] = -1
        search_leaves(
            "Joining rows", _search, rows, rows, forest, groups_of_nodes(rows, groups), bounds
        )
        bound_groups(tree, forest, bounds, ends, sizes, False)
        raise_floors(forest, bounds, n)
        numbers = np.arange(count, dtype=np.int32)
        found += merge_groups(groups, bounds, ends, numbers, edges[found:], lengths[found:])
        groups[:n] = numbers.take(groups[:n])
    return sorted_tree(rows.order.astype(np.int32).take(edges), lengths, rows.restored(cores))


def _spare_copies(points: Floats, rows: Integers, kept: int) -> tuple[Integers, Integers]:
    """Those of `rows` that are past the first `kept` of their kind, and the first of that kind."""
    rows = rows[np.lexsort(points[rows].T)]
    values, places = points[rows], np.arange(len(rows))
    is_first = np.append(True, (values[1:] != values[:-1]).any(axis=1))
    firsts = np.maximum.accumulate(places * is_first)
    is_spare = places - firsts >= kept
    return rows[is_spare], rows[firsts[is_spare]]


def _without_copies(
    rows: SortedRows, spares: Integers, originals: Integers, min_samples: int, stretch: float
) -> SpanningTree:
    """Span the other rows, whose core distances do not need the spares, and hang those on."""
    others = np.delete(np.arange(rows.tree.size), spares)
    rest = spanning_tree(build_tree(rows.tree.exact[others], rows.tree.norm), min_samples, stretch)
    edges = np.concatenate([np.column_stack([originals, spares]), others[rest.edges]])
    cores = np.zeros(rows.tree.size)
    cores[others] = rest.core_distances
    lengths = np.concatenate([np.zeros(len(spares)), rest.lengths])
    return SpanningTree(rows.order[edges].astype(np.int32), lengths, rows.restored(cores))


def _search(
    queries: Tree,
    tree: Tree,
    search: Search,
    first: int,
    stop: int,
    forest: Forest,
    node_groups: Integers,
    bounds: Floats,
) -> None:
    held, tightened = np.full(_SLOTS, NO_GROUP, np.int32), np.empty(_SLOTS)
    offer_searched(queries, tree, search, first, stop, forest, node_groups, bounds, held, tightened)


def linkage_of(edges: Integers, lengths: Floats) -> Floats:
    """SciPy's linkage matrix for sorted edges, except that the lower node need not come first."""
    parents, linkage = np.arange(len(edges) + 1, dtype=np.int32), np.empty((len(edges), 4))
    link_edges(edges, lengths, parents, parents.copy(), linkage)
    return linkage
