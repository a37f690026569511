"""`HDBSCAN`, with scikit-learn's interface."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin

from covey.algorithms.hdbscan import Selection, cut_at, hdbscan, place_rows
from covey.algorithms.spanning_tree import SpanningTree
from covey.errors import CoveyError
from covey.estimators.hdbscan_input import finite_rows, symmetric_distances
from covey.estimators.inputs import as_matrix
from covey.estimators.neighbourhoods import (
    SEARCH_RULES,
    check_distances,
    measure,
    neighbours_of,
)
from covey.estimators.parameters import (
    FLAG,
    NONE,
    POSITIVE,
    check_parameters,
    either,
    number,
    one_of,
    whole,
)
from covey.runtime.gate import Floats, Integers, Points, SparseRows
from covey.runtime.threads import split, thread_limit

_RULES = {
    "min_cluster_size": whole(2),
    "min_samples": either(whole(1), NONE),
    "cluster_selection_epsilon": number(0),
    "max_cluster_size": either(whole(1), NONE),
    "alpha": POSITIVE,
    "cluster_selection_method": one_of("eom", "leaf"),
    "allow_single_cluster": FLAG,
    "store_centers": either(one_of("centroid", "medoid", "both"), NONE),
    "copy": either(FLAG, one_of("warn")),
    **SEARCH_RULES,
}

# scikit-learn has no tree for these, and without one it divides core distances by `alpha` too.
_TREELESS = ("precomputed", "cosine", "correlation", "sqeuclidean", "nan_euclidean", "yule")

# Medoids are found from this many distances at a time.
_SLAB_VALUES = 1 << 22


class HDBSCAN(ClusterMixin, BaseEstimator):
    """Clusters of any shape and density, with no `eps` to choose. A drop-in for scikit-learn's.

    The result does not depend on the order of the rows, even where distances tie.

    Parameters
    ----------
    min_cluster_size : int, default=5
        The fewest rows that make a cluster.
    min_samples : int, optional
        Density is measured by the distance to this many rows, a row counting itself. By default,
        `min_cluster_size`.
    cluster_selection_epsilon : float, default=0.0
        Clusters closer than this stay together.
    max_cluster_size : int, optional
        "eom" keeps no cluster larger than this.
    metric : str or callable, default="euclidean"
        Any metric that scikit-learn accepts, or "precomputed" if `X` holds the distances.
    metric_params : dict, optional
        The metric's own arguments.
    alpha : float, default=1.0
        Distances between rows are divided by this.
    algorithm : {"auto", "brute", "kd_tree", "ball_tree"}, default="auto"
        One search serves all. As in scikit-learn, "brute" divides core distances by `alpha` too.
    leaf_size : int, default=40
        Has no effect.
    n_jobs : int, optional
        How many threads to use. By default, every allowed core.
    cluster_selection_method : {"eom", "leaf"}, default="eom"
        Keep the most stable clusters ("excess of mass"), or the finest.
    allow_single_cluster : bool, default=False
        Whether all the rows together may count as a cluster.
    store_centers : {"centroid", "medoid", "both"}, optional
        Which centres to compute, with rows weighted by their strength.
    copy : bool, default=True
        Has no effect: `X` is never changed.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster; -1 for noise, -2 for a row with an infinity and -3 for one with NaN.
    probabilities_ : ndarray of shape (n_samples,)
        How strongly each row belongs to its cluster, from 0 to 1.
    outlier_scores_ : ndarray of shape (n_samples,)
        GLOSH: from 0 for a row as dense as any near it, to 1.
    condensed_tree_ : ndarray with fields parent, child, lambda_val and child_size
        The density at which each row or cluster leaves its parent. Clusters are numbered from
        n_samples, the root first.
    centroids_, medoids_ : ndarray of shape (n_clusters, n_features)
        Present if `store_centers` asks for them.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Present if `X` had column names.

    Examples
    --------
    >>> import covey
    >>> model = covey.HDBSCAN(3, min_samples=2).fit([[0], [1], [2], [5], [8], [9], [10]])
    >>> (model.labels_ == -1).tolist()
    [False, False, False, True, False, False, False]
    >>> model.predict([[0.5], [100]]).tolist() == [model.labels_[0], -1]
    True
    """

    def __init__(
        self,
        min_cluster_size: int = 5,
        min_samples: int | None = None,
        cluster_selection_epsilon: float = 0.0,
        max_cluster_size: int | None = None,
        metric: str | Callable[..., float] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 40,
        n_jobs: int | None = None,
        cluster_selection_method: str = "eom",
        allow_single_cluster: bool = False,
        store_centers: str | None = None,
        copy: bool = True,
    ) -> None:
        self.min_cluster_size = min_cluster_size
        self.min_samples = min_samples
        self.cluster_selection_epsilon = cluster_selection_epsilon
        self.max_cluster_size = max_cluster_size
        self.metric = metric
        self.metric_params = metric_params
        self.alpha = alpha
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.n_jobs = n_jobs
        self.cluster_selection_method = cluster_selection_method
        self.allow_single_cluster = allow_single_cluster
        self.store_centers = store_centers
        self.copy = copy

    def fit(self, X: Any, y: object = None) -> Self:
        """Cluster `X`, an array, a data frame or a sparse matrix. `y` is ignored."""
        check_parameters("HDBSCAN", _RULES, vars(self))
        precomputed, params = self.metric == "precomputed", self.metric_params or {}
        if precomputed and self.store_centers:
            raise CoveyError(
                "Cannot store centers when using a precomputed distance matrix. "
                "Pass the rows themselves, or leave store_centers out."
            )
        with thread_limit(self.n_jobs):
            points, marks = (
                symmetric_distances(self, X) if precomputed else finite_rows(self, X, fitting=True)
            )
            n, min_samples = points.shape[0], self.min_samples or self.min_cluster_size
            if n < 2:
                raise CoveyError(f"n_samples={n} while HDBSCAN requires more than one sample.")
            if min_samples > n:
                raise CoveyError(
                    f"min_samples ({min_samples}) must be at most the number of samples in X "
                    f"({n}). Lower it, or min_cluster_size, which is its default."
                )
            treeless = (
                self.algorithm == "brute"
                or self.metric in _TREELESS
                or isinstance(points, SparseRows)
            )
            alpha, unit = (1.0, self.alpha) if treeless else (self.alpha, 1.0)
            # An arc is not in proportion to its chord, so the tree cannot stretch it.
            fast = alpha == 1 or self.metric != "haversine"
            neighbours = neighbours_of(points, self.metric, params, fast=fast)
            edges, lengths, cores = neighbours.spanning_tree(min_samples, alpha)

        selection = Selection(
            int(self.min_cluster_size),
            self.max_cluster_size,
            self.cluster_selection_method == "leaf",
            self.cluster_selection_epsilon,
            self.allow_single_cluster,
        )
        self._fit = fit = hdbscan(SpanningTree(edges, lengths / unit, cores / unit), selection)
        self._neighbours = None if precomputed else neighbours
        self._reach, self._marks = (min_samples, alpha, unit), marks
        self.labels_ = _spread(fit.labels, marks, marks)
        self.probabilities_ = _spread(fit.strengths, marks, 0.0)
        self.outlier_scores_ = _spread(fit.outlier_scores, marks, 1.0)
        self._store_centres(points, params)
        return self

    def predict(self, X: Any) -> Integers:
        """Return the cluster that each row would join, or -1 if it would be noise.

        With "precomputed", `X` holds the distances from the new rows to the fitted ones.
        """
        with thread_limit(self.n_jobs):
            precomputed = getattr(self, "_neighbours", True) is None
            points, marks = finite_rows(self, X, fitting=False, distances=precomputed)
            if points.shape[0] == 0:
                return marks
            neighbours, queries = self._neighbours, as_matrix(points)
            if neighbours is None:
                check_distances(points, square=False)
                neighbours, queries = (
                    neighbours_of(points, "precomputed", self.metric_params or {}),
                    points,
                )
            return _spread(place_rows(neighbours, self._fit, queries, *self._reach), marks, marks)

    def dbscan_clustering(self, cut_distance: float, min_cluster_size: int = 5) -> Integers:
        """Return DBSCAN's clusters, without their border rows, just below `cut_distance`."""
        return _spread(
            cut_at(self._fit.spanning, cut_distance, min_cluster_size), self._marks, self._marks
        )

    @property
    def condensed_tree_(self) -> NDArray[np.void]:
        tree, n = self._fit.condensed, len(self._marks)
        with np.errstate(divide="ignore"):
            fields = {
                "parent": n + np.concatenate([tree.parents[1:], tree.homes]).astype(np.intp),
                "child": np.concatenate(
                    [n + np.arange(1, len(tree.parents)), np.flatnonzero(self._marks == 0)]
                ),
                "lambda_val": 1 / np.concatenate([tree.births[1:], tree.exits]),
                "child_size": np.concatenate([tree.sizes[1:], np.ones(len(tree.homes), np.intp)]),
            }
        records = np.empty(len(fields["child"]), [(name, v.dtype) for name, v in fields.items()])
        for name, values in fields.items():
            records[name] = values
        return records[np.lexsort((fields["lambda_val"], fields["parent"]))]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "labels_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.allow_nan = self.metric != "precomputed"
        return tags

    def _store_centres(self, points: Points, params: dict[str, Any]) -> None:
        kinds: dict[str, Callable[..., Floats]] = {"centroid": _centroid, "medoid": _medoid}
        for name, centre in kinds.items():
            self.__dict__.pop(f"{name}s_", None)
            if self.store_centers in (name, "both"):
                X, fit = as_matrix(points), self._fit
                order = fit.labels.argsort(kind="stable")
                _, *clusters = np.split(
                    order, fit.labels[order].searchsorted(range(len(fit.limits)))
                )
                found = [
                    centre(X[rows], fit.strengths[rows], self.metric, params) for rows in clusters
                ]
                setattr(self, f"{name}s_", np.reshape(found, (-1, X.shape[1])))


def _centroid(rows: Any, strengths: Floats, *_: object) -> Floats:
    return rows.T @ strengths / strengths.sum()


def _medoid(rows: Any, strengths: Floats, metric: Any, params: dict[str, Any]) -> Floats:
    slabs = split(len(strengths), max(1, _SLAB_VALUES // len(strengths)))
    costs = np.concatenate(
        [measure(metric, params, rows[slab], rows) @ strengths for slab in slabs]
    )
    return rows.T @ (np.arange(len(costs)) == costs.argmin()).astype(np.float64)


def _spread(values: Any, marks: Integers, others: Any) -> Any:
    """Give the finite rows, whose mark is 0, their `values`, and the rest `others`."""
    if len(values) == len(marks):
        return values.copy()
    spread = np.array(np.broadcast_to(others, marks.shape))
    spread[marks == 0] = values
    return spread
