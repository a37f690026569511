"""Agglomerative clustering: the route that suits each method and metric, and cuts of the result.

A hierarchy is SciPy's linkage matrix, except in the order of a merge's two sides. Under single
linkage the side that a tree grown from row 0 reaches first comes first, and otherwise either may.
"""

import heapq
from collections.abc import Callable

import numpy as np

from covey.algorithms.centroid_linkage import merge_centroids
from covey.algorithms.condensed import Metric, ruler_for
from covey.algorithms.geometry import PLAIN, Geometry, geometry_of
from covey.algorithms.matrix_linkage import merge_condensed, merge_points, require_memory
from covey.algorithms.prim import grown_chain
from covey.algorithms.spanning_tree import linkage_of, spanning_tree
from covey.algorithms.tree import build_tree
from covey.kernels.agglomeration import (
    AVERAGE,
    CENTROID,
    COMPLETE,
    MEDIAN,
    WARD,
    WEIGHTED,
    MergeLog,
)
from covey.kernels.dendrogram import orient_edges
from covey.runtime.gate import Floats, Integers

_CODES = {
    "complete": COMPLETE,
    "average": AVERAGE,
    "weighted": WEIGHTED,
    "ward": WARD,
    "centroid": CENTROID,
    "median": MEDIAN,
}
METHODS = ("single", *_CODES)
EUCLIDEAN_METHODS = ("ward", "centroid", "median")

# Under these a merge can be lower than the one before it.
INVERTING_METHODS = ("centroid", "median")

# This few rows take about a millisecond by any route, so they take the one that rounds, and
# therefore settles ties, as SciPy does.
_FEW_ROWS = 500

# Among this few rows of more columns than this, a centroid costs more to search from than the
# distances cost to keep.
_MOST_WIDE_ROWS, _WIDE = 2000, 32

# Metrics whose distance is a multiple of the reduced one, so that the two average alike.
_PROPORTIONAL_METRICS = ("sqeuclidean", "manhattan", "chebyshev", "cosine")


def link_rows(X: Floats, method: str, metric: Metric = "euclidean") -> Floats:
    """The hierarchy of two rows or more. The `EUCLIDEAN_METHODS` need that metric."""
    n, geometry = len(X), geometry_of(metric)
    if geometry and n > _FEW_ROWS:
        points = geometry.embed(X)
        if method == "single":
            return _spanning_hierarchy(points, geometry)
        if method in EUCLIDEAN_METHODS and (n > _MOST_WIDE_ROWS or X.shape[1] <= _WIDE):
            return link_centroids(points, method)
        if method == "complete" or geometry.name in _PROPORTIONAL_METRICS:
            log = merge_points(points, geometry.norm, _CODES[method], rooted=False)
            return _hierarchy(log, method, geometry.restore)
        if geometry is PLAIN:
            log = merge_points(points, geometry.norm, _CODES[method], rooted=True)
            return _hierarchy(log, method)

    ruler = ruler_for(X, metric)
    points = ruler.embed(X)
    if method == "single" and n > _FEW_ROWS:
        chain = grown_chain(n, lambda i, others: ruler.between(points[i, None], points[others]))
        return _hierarchy(chain, method)
    require_memory(n, matrices=2)
    return link_condensed(ruler.within(points), n, method)


def link_centroids(points: Floats, method: str) -> Floats:
    """The hierarchy of two float64 points or more, by one of the `EUCLIDEAN_METHODS`."""
    return _hierarchy(merge_centroids(points, _CODES[method]), method, np.sqrt)


def link_condensed(distances: Floats, n: int, method: str) -> Floats:
    """The hierarchy of `n` points, from their condensed float64 matrix of distances."""
    if method == "single":
        return _hierarchy(grown_chain(n, distances), method)
    return _hierarchy(merge_condensed(distances, n, _CODES[method]), method)


def _hierarchy(
    log: MergeLog, method: str, heights_of: Callable[[Floats], Floats] = np.asarray
) -> Floats:
    edges, costs = np.stack([log.sources, log.targets], axis=1, dtype=np.int32), log.costs
    if method not in INVERTING_METHODS:
        order = costs.argsort(kind="stable")
        edges, costs = edges.take(order, axis=0), costs.take(order)
    return linkage_of(edges, heights_of(costs))


def _spanning_hierarchy(points: Floats, geometry: Geometry) -> Floats:
    edges, lengths, _ = spanning_tree(build_tree(points, geometry.norm))
    orient_edges(edges, *np.zeros((2, len(points)), np.int32))
    return linkage_of(edges, geometry.restore(lengths))


def cut(children: Integers, n: int, k: int) -> Integers:
    """Label `n` rows by the `k` clusters that their first `n - k` merges leave.

    `children` has all `n - 1` merges. Clusters are numbered as scikit-learn numbers them: by their
    place in a heap from which the later merges are undone, the last first.
    """
    heap = [-(2 * n - 2)]
    for left, right in children[n - k :][::-1].tolist():
        heapq.heappush(heap, -left)
        heapq.heapreplace(heap, -right)
    numbers = np.empty(2 * n - k, np.intp)
    numbers[np.negative(heap)] = np.arange(k)

    tops = np.arange(2 * n - k)
    tops[children[: n - k]] = np.arange(n, 2 * n - k)[:, None]
    while not np.array_equal(higher := tops.take(tops), tops):
        tops = higher
    return numbers.take(tops[:n])
