"""DBSCAN's searches on a k-d tree, in memory that does not depend on how far they reach."""

from typing import Any

import numpy as np

from covey.algorithms.tree import SortedRows, groups_of_nodes, search_leaves
from covey.kernels.dbscan import (
    count_neighbours,
    join_cores,
    join_listed,
    label_borders,
    label_listed,
    number_clusters,
)
from covey.kernels.search import NO_GROUP
from covey.kernels.union_find import flatten
from covey.runtime.gate import Floats, Integers
from covey.runtime.threads import map_threads, split

NOISE = -1

# Above every label, so that any core row within reach lowers it.
UNLABELLED = int(np.iinfo(np.int32).max)

# A row's first few neighbours join most of its cluster, and are all that most border rows have.
_FEWEST_LISTED, _MOST_LISTED = 4, 16

_ROWS_PER_PIECE = 1 << 15

# Groups of this many leaves show that the reach is far longer than a leaf. Most are then joined
# within this share of it, where there are far fewer leaves to try.
_LEAVES_PER_GROUP, _NEAR = 4, 1 / 32

# The largest group is looked for among this many rows.
_POLLED_ROWS = 256


def dense_regions(
    rows: SortedRows, reach: float, enough: float, weights: Floats | None
) -> tuple[Integers, Any]:
    """DBSCAN's labels for the reduced distance `reach`, and which rows are core."""
    size, wanted = len(rows.tree.exact), max(enough, _FEWEST_LISTED)
    totals, seen = np.empty(size), np.zeros(size, np.int32)
    listed = np.empty((size, int(min(wanted, _MOST_LISTED))), np.int32)
    arranged = np.empty(0) if weights is None else rows.arranged(weights, 0)
    # A negative weight may yet undo a count, which then has to run to the end.
    stop = float(wanted) if arranged.min(initial=0) >= 0 else np.inf
    search_leaves(
        "Counting neighbours",
        count_neighbours,
        rows,
        rows,
        reach,
        arranged,
        stop,
        totals,
        seen,
        listed,
        wanted=wanted,
    )
    is_core = totals >= enough

    clusters = _numbered(rows, _core_roots(rows, reach, is_core, seen, listed))
    borders = np.empty(size, np.int32)
    label_listed(clusters, seen, listed, UNLABELLED, borders)
    unsettled = borders == UNLABELLED
    if unsettled.any():
        found = lowered_labels(rows, rows, reach, clusters, np.where(unsettled, borders, NOISE))
        borders[unsettled] = found[unsettled]
    return rows.restored(np.maximum(borders, clusters)), rows.restored(is_core)


def lowered_labels(
    queries: SortedRows, rows: SortedRows, reach: float, clusters: Integers, labels: Integers
) -> Integers:
    """Give the `UNLABELLED` queries the least of the `clusters` within `reach`, or `NOISE`."""
    labels[queries.tree.size :] = NOISE
    state = clusters, groups_of_nodes(rows, clusters), labels
    search_leaves("Labelling rows", label_borders, queries, rows, reach, *state)
    labels[labels == UNLABELLED] = NOISE
    return labels


def _core_roots(
    rows: SortedRows, reach: float, is_core: Any, seen: Integers, listed: Integers
) -> Integers:
    """One row of its cluster for each core row, and `NO_GROUP` for the others."""
    parents = np.arange(len(is_core), dtype=np.int32)

    def roots() -> Integers:
        flatten(parents)
        return np.where(is_core, parents, np.int32(NO_GROUP))

    def join(groups: Integers, within: float, passive: int) -> Integers:
        state = passive, groups, groups_of_nodes(rows, groups), parents
        search_leaves("Joining core rows", join_cores, rows, rows, within, *state)
        return roots()

    spans = split(len(is_core), _ROWS_PER_PIECE)
    map_threads(
        lambda span: join_listed(is_core, seen, listed, parents, span.start, span.stop), spans
    )
    # Joining neighbouring leaves first puts whole subtrees in one group, which the search skips.
    groups = join(roots(), reach, NO_GROUP)
    count = np.count_nonzero(groups == np.arange(len(groups), dtype=np.int32))
    if count > 1 and count * _LEAVES_PER_GROUP < rows.leaves:
        groups = join(groups, reach * _NEAR, _commonest(groups[is_core]))
    return join(groups, reach, _commonest(groups[is_core])) if count > 1 else groups


def _commonest(groups: Integers) -> int:
    polled, votes = np.unique(groups[:: len(groups) // _POLLED_ROWS + 1], return_counts=True)
    return int(polled[votes.argmax()])


def _numbered(rows: SortedRows, roots: Integers) -> Integers:
    """Number the clusters by their first core row."""
    firsts = np.full(len(roots), rows.tree.size, np.int32)
    number_clusters(roots, rows.order, firsts)
    found = np.flatnonzero(firsts < rows.tree.size)
    numbers = np.full(len(roots) - NO_GROUP, NO_GROUP, np.int32)  # `NO_GROUP` indexes the spare end
    numbers[found[firsts[found].argsort()]] = np.arange(len(found))
    return numbers.take(roots)
