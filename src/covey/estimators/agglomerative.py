"""`AgglomerativeClustering`, with scikit-learn's interface."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, check_memory

from covey.algorithms.hierarchy import cut, link_rows
from covey.algorithms.matrix_linkage import require_memory
from covey.algorithms.nearest_row import nearest_rows
from covey.errors import CoveyError
from covey.estimators.inputs import blaming_the_input, points_of, points_to_apply, points_to_fit
from covey.estimators.linkage import (
    METHOD,
    METRIC,
    check_linkable,
    link_distances,
    put_lower_first,
)
from covey.estimators.parameters import (
    ARRAY,
    FLAG,
    FUNCTION,
    NONE,
    Rule,
    check_parameters,
    either,
    number,
    one_of,
    whole,
)
from covey.runtime.gate import Floats, Integers

_CUT_RULES = {"n_clusters": either(whole(1), NONE), "distance_threshold": either(number(0), NONE)}
_RULES = {
    **_CUT_RULES,
    "metric": METRIC,
    "memory": either(
        Rule(lambda value: isinstance(value, str) or hasattr(value, "cache"), "a path, a cache"),
        NONE,
    ),
    "connectivity": either(ARRAY, Rule(issparse, "a sparse matrix"), FUNCTION, NONE),
    "compute_full_tree": either(one_of("auto"), FLAG),
    "linkage": METHOD,
    "compute_distances": FLAG,
}

# With these, scikit-learn's single linkage is SciPy's, and so puts the lower side of a merge first.
_SORTED_METRICS = ("precomputed", "cosine", "correlation", "sqeuclidean", "yule")


class AgglomerativeClustering(ClusterMixin, BaseEstimator):
    """Hierarchical clustering, a drop-in for `sklearn.cluster.AgglomerativeClustering`.

    Parameters
    ----------
    n_clusters : int or None, default=2
        How many clusters to cut the tree into. None if `distance_threshold` is given.
    metric : str or callable, default="euclidean"
        The distance between rows: a name that `covey.linkage` takes, "precomputed" if `X` is a
        square matrix of distances, or a function from `X` to such a matrix.
    memory : str, joblib.Memory or None, default=None
        Where to cache the tree. `cut` makes this unnecessary for trying other numbers of clusters.
    connectivity : array, sparse matrix, callable or None, default=None
        Which rows may be merged directly. With this, scikit-learn builds the tree.
    compute_full_tree : "auto" or bool, default="auto"
        Whether to merge on past `n_clusters`. Without `connectivity`, the tree is always full.
    linkage : {"ward", "complete", "average", "single", "weighted", "centroid", "median"}
        How the distance between two clusters is measured; "ward" by default.
    distance_threshold : float or None, default=None
        Stop merging at this distance, instead of at `n_clusters`.
    compute_distances : bool, default=False
        Whether to set `distances_` even without a `distance_threshold`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
    n_clusters_ : int
    children_ : ndarray of shape (n_samples - 1, 2)
        Row ``i`` holds the two nodes that merge into node ``n_samples + i``.
    distances_ : ndarray of shape (n_samples - 1,)
        The height of each merge. Present with `distance_threshold` or `compute_distances`.
    n_leaves_ : int
    n_connected_components_ : int
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Present if `X` had column names.

    Examples
    --------
    >>> import covey
    >>> model = covey.AgglomerativeClustering(2).fit([[0], [1], [10], [13]])
    >>> model.labels_.tolist()
    [1, 1, 0, 0]
    >>> model.predict([[2], [20]]).tolist()
    [1, 0]
    >>> model.cut(3).tolist()
    [0, 0, 2, 1]
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: str | Callable[[Floats], Floats] = "euclidean",
        memory: Any = None,
        connectivity: Any = None,
        compute_full_tree: bool | str = "auto",
        linkage: str = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.memory = memory
        self.connectivity = connectivity
        self.compute_full_tree = compute_full_tree
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances

    def fit(self, X: Any, y: object = None) -> Self:
        """Build the tree of `X`, an array or a data frame, and cut it. `y` is ignored."""
        check_parameters("AgglomerativeClustering", _RULES, vars(self))
        if self.distance_threshold is not None and not self.compute_full_tree:
            raise CoveyError("compute_full_tree must be True if distance_threshold is set.")
        points: Any = points_to_fit(self, X, sparse=False)
        check_linkable(points, self.linkage, self.metric, "X")
        _check_cut(self.n_clusters, self.distance_threshold, len(points))
        self.n_leaves_ = len(points)
        heights = self._fit_freely(points) if self.connectivity is None else self._fit_along(points)
        if self.compute_distances or self.distance_threshold is not None:
            self.distances_ = heights
        elif hasattr(self, "distances_"):
            del self.distances_
        self.n_clusters_ = int(self.labels_.max()) + 1
        self._rows = None if self.metric == "precomputed" else points.copy()
        self._metric = self.metric
        return self

    def cut(
        self, n_clusters: int | None = None, *, distance_threshold: float | None = None
    ) -> Integers:
        """Return the labels that a fit with one of these would give. The model is not changed."""
        check_is_fitted(self)
        check_parameters("cut", _CUT_RULES, locals())
        _check_cut(n_clusters, distance_threshold, self.n_leaves_)
        if len(self.children_) < self.n_leaves_ - 1:
            raise CoveyError(
                "The tree was stopped early. Fit with compute_full_tree=True to cut it."
            )
        return self._labels(n_clusters, distance_threshold)

    def predict(self, X: Any) -> Integers:
        """Return the label of the fitted row that is nearest to each row of `X`.

        With ``metric="precomputed"``, `X` holds the distances from new rows to the fitted ones.
        """
        points: Any = points_to_apply(self, X, "labels_", sparse=False)
        if self._rows is None:
            return self.labels_[points.argmin(axis=1)]
        if callable(self._metric):
            distances = self._metric(np.concatenate([self._rows, points]))
            return self.labels_[distances[self.n_leaves_ :, : self.n_leaves_].argmin(axis=1)]
        return self.labels_[nearest_rows(points, self._rows, self._metric)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        return tags

    def _labels(self, n_clusters: int | None, distance_threshold: float | None) -> Integers:
        k = n_clusters or 1 + np.count_nonzero(self._levels >= distance_threshold)
        return cut(self.children_, self.n_leaves_, int(k))

    def _fit_freely(self, points: Floats) -> Floats:
        link = _link if self.memory is None else check_memory(self.memory).cache(_link)
        merges = link(points, self.linkage, self.metric)
        self.children_, self.n_connected_components_ = merges[:, :2].astype(np.intp), 1
        # A merge that is lower than an earlier one cannot be made without it.
        self._levels = np.maximum.accumulate(merges[:, 2])
        self.labels_ = self._labels(self.n_clusters, self.distance_threshold)
        return merges[:, 2].copy()

    def _fit_along(self, points: Floats) -> Floats:
        """Have scikit-learn merge along `connectivity`."""
        from sklearn import cluster

        settings = {name: getattr(self, name) for name in _RULES} | {"compute_distances": True}
        with blaming_the_input():
            theirs = cluster.AgglomerativeClustering(**settings).fit(points.copy())
        self.children_, self.labels_ = theirs.children_, theirs.labels_
        self.n_connected_components_ = theirs.n_connected_components_
        self._levels = theirs.distances_
        return theirs.distances_.copy()


def _check_cut(n_clusters: int | None, distance_threshold: float | None, n: int) -> None:
    if (n_clusters is None) == (distance_threshold is None):
        raise CoveyError(
            "Exactly one of n_clusters and distance_threshold has to be set, and the other needs "
            "to be None."
        )
    if n_clusters is not None and n_clusters > n:
        raise CoveyError(
            f"Cannot extract more clusters than samples: X has {n:,} rows, and n_clusters is "
            f"{n_clusters:,}. Ask for {n:,} or fewer."
        )


def _link(X: Floats, method: str, metric: Any) -> Floats:
    """The linkage matrix, with the sides of each merge in scikit-learn's order."""
    if callable(metric) or metric == "precomputed":
        square: Any = points_of(metric(X), "metric(X)", sparse=False) if callable(metric) else X
        if square.shape != (len(X), len(X)):
            raise CoveyError(
                f"Distance matrix should be square, got matrix of shape {square.shape}. "
                f"Give a distance from each of the {len(X):,} rows to each."
            )
        require_memory(len(X), matrices=1 if method == "single" else 2)
        upper = np.concatenate([row[i + 1 :] for i, row in enumerate(square)], dtype=np.float64)
        merges = link_distances(upper, method, "X")
    else:
        merges = link_rows(X, method, metric)
    if method != "single" or callable(metric) or metric in _SORTED_METRICS:
        put_lower_first(merges)
    return merges
