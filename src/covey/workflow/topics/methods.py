"""Each algorithm's way with embeddings. The graph's count of topics stands in for a missing k."""

from typing import NamedTuple

import numpy as np
import scipy

from covey.algorithms.dbscan import dbscan, eps_from, k_distances
from covey.algorithms.gaussians import likeliest_components
from covey.algorithms.geometry import PLAIN
from covey.algorithms.graph import Graph, dense
from covey.algorithms.hdbscan import Selection, hdbscan
from covey.algorithms.hierarchy import cut, link_centroids
from covey.algorithms.kmeans import kmeans
from covey.algorithms.mixture import Spread, fit_mixture, local_blocks, mixture_of_labels
from covey.algorithms.neighbours import TreeNeighbours
from covey.errors import CoveyError
from covey.runtime.gate import Floats, Integers
from covey.table.spellings import quoted
from covey.workflow.components import principal_axes
from covey.workflow.propose.density import min_samples_for
from covey.workflow.search import ALGORITHMS, DENSITY, MOST_CLUSTERS, Search
from covey.workflow.topics.search import with_count

GRAPH = "louvain"
_OFFERED = ("auto", GRAPH, "kmeans", "gmm", "ward", *DENSITY)

# Ward's method and HDBSCAN see rows that were averaged with their neighbours this many times, in
# this many principal components. Raw embeddings are all about equally far apart.
_SMOOTHINGS, _COMPONENTS = 3, 48

# HDBSCAN's clusters have at least this many rows, or this many times fewer than a usual topic.
_FEWEST_ROWS, _SMALLER = 5, 4


class Outcome(NamedTuple):
    """A label for each row, with -1 for a density method's noise."""

    labels: Integers
    parameters: dict[str, float]


def check_search(search: Search) -> None:
    if search.algorithm not in _OFFERED:
        raise CoveyError(
            f'The algorithm "{search.algorithm}" is not for embeddings or text. '
            f"Give {quoted(_OFFERED, 'or')}."
        )
    if search.eps is not None and (search.length or search.algorithm != "dbscan" or search.eps > 2):
        raise CoveyError(
            "With embeddings or text, eps is for dbscan alone, and is a cosine distance up to 2."
        )


def run_method(
    X: Floats, graph: Graph, topics: Integers, k: int, search: Search, random: np.random.RandomState
) -> Outcome:
    """`k` clusters, or as many as a density method finds."""
    if search.algorithm in ("auto", GRAPH) or k == 1:
        return Outcome(with_count(X, graph, topics, k), {})
    points, least = X.astype(np.float64), min_samples_for(len(X))
    if search.algorithm == "dbscan":
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        neighbours = TreeNeighbours(points, PLAIN)
        reach = (2 * search.eps) ** 0.5 if search.eps else eps_from(k_distances(neighbours, least))
        settings = {"eps": search.eps or reach**2 / 2, "min_samples": least}
        return Outcome(dbscan(neighbours, reach, least).labels, settings)
    if search.algorithm == "hdbscan":
        size = max(min(_FEWEST_ROWS, least), len(X) // (_SMALLER * max(k, int(len(X) ** 0.5))))
        tree = TreeNeighbours(_smoothed(points, graph), PLAIN).spanning_tree(least, 1.0)
        settings = {"min_cluster_size": size, "min_samples": least}
        return Outcome(hdbscan(tree, Selection(size)).labels, settings)
    if search.algorithm == "ward":
        merges = link_centroids(_smoothed(points, graph), "ward")[:, :2].astype(np.intp)
        return Outcome(cut(merges, len(X), k), {})
    labels = dense(kmeans(points, k, random, starts=2, max_iter=30).labels)
    return Outcome(_mixed(points, labels) if search.algorithm == "gmm" else labels, {})


def check_count(labels: Integers, search: Search) -> None:
    """Refuse what a density method found, if it is no use or is not what was asked for."""
    k, name = int(labels.max()) + 1, ALGORITHMS.get(search.algorithm)
    if search.algorithm in DENSITY and k not in (search.asked or range(1, MOST_CLUSTERS + 1)):
        advice = "Leave k out" if search.asked else "Try another eps" if search.eps else "Give eps"
        raise CoveyError(
            f"{name} finds its own number of clusters, which here is {k:,}. "
            f"{advice}, or use another algorithm."
        )


def _smoothed(X: Floats, graph: Graph) -> Floats:
    steps = graph.weights / graph.volumes[graph.sources]
    walk = scipy.sparse.csr_array((steps, graph.targets, graph.starts), (len(X), len(X)))
    for _ in range(_SMOOTHINGS):
        X = (X + 2 * (walk @ X)) / 3
    return X @ principal_axes(X, _COMPONENTS)[0]


def _mixed(X: Floats, labels: Integers) -> Integers:
    """A mixture with one shared covariance, unless it would leave a cluster empty."""
    points, k = X @ principal_axes(X, _COMPONENTS)[0], int(labels.max()) + 1
    blocks, spread = local_blocks(points, k), Spread("tied", 1e-6)
    first = mixture_of_labels(blocks, labels, np.zeros((k, points.shape[1])), spread)
    found = dense(
        likeliest_components(points, fit_mixture(blocks, first, spread, max_iter=10).mixture)
    )
    return found if found.max() == k - 1 else labels
