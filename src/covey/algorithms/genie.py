"""Single linkage that keeps the clusters' sizes from growing too unequal.

Gagolewski, Bartoszuk and Cena, "Genie: a new, fast, and outlier-resistant hierarchical clustering
algorithm", 2016.
"""

import numpy as np

from covey.algorithms.graph import dense
from covey.algorithms.spanning_tree import SpanningTree
from covey.kernels.forest import order_by_genie, spread_labels
from covey.kernels.union_find import flatten, join_edges
from covey.runtime.gate import Integers


def genie_edges(spanning: SpanningTree, limit: float) -> Integers:
    """The tree's edges in the order of joining, for a Gini index of at most `limit`."""
    order = np.empty(len(spanning.edges), np.intp)
    order_by_genie(spanning.edges, limit, np.zeros((4, len(order) + 2), np.int32), order)
    return spanning.edges[order]


def cut_edges(edges: Integers, k: int) -> Integers:
    """Label the rows by the `k` trees that are left without the last edges."""
    parents = np.arange(len(edges) + 1, dtype=np.int32)
    join_edges(parents, edges[: len(parents) - k].copy())
    flatten(parents)
    return dense(parents)


def spread_along(spanning: SpanningTree, labels: Integers) -> Integers:
    """The labels, with each -1 replaced by that of the cluster nearest along the tree."""
    spread = labels.astype(np.int32)
    spread_labels(spanning.edges, np.arange(len(labels), dtype=np.int32), spread)
    return spread
