"""Chooses the neighbour search for a metric and a kind of input, as scikit-learn names them."""

from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from covey.algorithms.geometry import Geometry, geometry_of
from covey.algorithms.graph_neighbours import GraphNeighbours
from covey.algorithms.matrix_neighbours import MatrixNeighbours
from covey.algorithms.neighbours import Neighbours, TreeNeighbours
from covey.errors import CoveyError
from covey.estimators.inputs import as_matrix, blaming_the_input
from covey.estimators.parameters import FUNCTION, NONE, Rule, either, one_of, whole
from covey.runtime.gate import Floats, Points, SparseRows

# What both density estimators take. `algorithm` and `leaf_size` tune scikit-learn's search only.
SEARCH_RULES = {
    "metric": either(Rule(lambda value: isinstance(value, str), "the name of a metric"), FUNCTION),
    "metric_params": either(Rule(lambda value: isinstance(value, dict), "a dictionary"), NONE),
    "algorithm": one_of("auto", "ball_tree", "kd_tree", "brute"),
    "leaf_size": whole(1),
}

# scikit-learn hands these to SciPy as they are, after checks that take longer than a row does.
_SCIPY_METRICS = ("braycurtis", "canberra", "correlation", "hamming", "minkowski")


def fast_geometry(points: Points, metric: Any, params: dict[str, Any]) -> Geometry | None:
    """The geometry to search the points in, if they are dense and the metric has one."""
    if isinstance(points, SparseRows) or params.keys() - {"p"}:
        return None
    return geometry_of(metric, params.get("p", 2))


def neighbours_of(
    points: Points, metric: Any, params: dict[str, Any], *, fast: bool = True
) -> Neighbours:
    """The search for `points`, which are distances if `metric` is "precomputed"."""
    if metric == "precomputed":
        if isinstance(points, SparseRows):
            return GraphNeighbours(points, params.get("max_distance") or np.inf)
        return MatrixNeighbours(points)
    if fast and (geometry := fast_geometry(points, metric, params)):
        return TreeNeighbours(np.asarray(points), geometry)
    shared = isinstance(metric, str) and metric in _SCIPY_METRICS
    return MatrixNeighbours(
        as_matrix(points).copy(), partial(measure, metric, params), shared=shared
    )


def measure(metric: Any, params: dict[str, Any], rows: Any, data: Any) -> Floats:
    """Distances under any metric that scikit-learn knows."""
    from sklearn.metrics import pairwise_distances

    params = dict(params)
    metric = (
        params.pop("func")
        if metric == "pyfunc"
        else {"p": "minkowski", "infinity": "chebyshev"}.get(metric, metric)
    )
    if metric == "mahalanobis" and "V" in params:
        params["VI"] = np.linalg.inv(params.pop("V"))
    if metric == "minkowski" and not isinstance(data, np.ndarray) and params.keys() <= {"p"}:
        # Sparse rows have Minkowski's metrics only under their own names.
        metric = getattr(geometry_of(metric, params.pop("p", 2)), "name", metric)
    with blaming_the_input():
        if (
            isinstance(data, np.ndarray)
            and isinstance(rows, np.ndarray)
            and metric in _SCIPY_METRICS
        ):
            distances = cdist(rows, data, metric, **params)
        else:
            distances = pairwise_distances(rows, data, metric=metric, **params)
    if np.isnan(distances).any():
        raise CoveyError(
            f"The metric {metric!r} gives NaN for some pair of rows, as many do for a constant or "
            "all-zero row. Drop such rows, or use another metric."
        )
    return distances


def check_distances(points: Points, *, square: bool) -> None:
    """Refuse precomputed distances that cannot be distances."""
    if square and points.shape[0] != points.shape[1]:
        raise CoveyError(
            f"Precomputed distances must be a square matrix, however it has shape {points.shape}. "
            'Pass the rows themselves with a metric other than "precomputed".'
        )
    values = points.values if isinstance(points, SparseRows) else points
    if values.min(initial=0) < 0:
        raise CoveyError(
            f"Negative values in data passed as precomputed distances, down to {values.min():g}. "
            "If they are similarities, turn them into distances first."
        )
