"""`DBSCAN`, with scikit-learn's interface."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin

from covey.algorithms.dbscan import dbscan, eps_from, k_distances, place_rows
from covey.estimators.inputs import as_matrix, points_to_apply, points_to_fit, weights_of
from covey.estimators.neighbourhoods import (
    SEARCH_RULES,
    check_distances,
    neighbours_of,
)
from covey.estimators.parameters import (
    NONE,
    POSITIVE,
    Rule,
    check_parameters,
    either,
    one_of,
    whole,
)
from covey.runtime.gate import Integers
from covey.runtime.threads import thread_limit

_RULES = {
    "eps": either(POSITIVE, one_of("auto")),
    "min_samples": whole(1),
    "p": either(POSITIVE, Rule(lambda value: value == np.inf, "infinity"), NONE),
    **SEARCH_RULES,
}


class DBSCAN(ClusterMixin, BaseEstimator):
    """Clusters of any shape, as regions where rows are dense. A drop-in for scikit-learn's.

    Memory is linear in the rows for any `eps`.

    Parameters
    ----------
    eps : float or "auto", default=0.5
        How close two rows must be to be neighbours. "auto" reads it from the k-distance curve.
    min_samples : int, default=5
        How many neighbours, or how much weight, make a row a core row. It counts itself.
    metric : str or callable, default="euclidean"
        Any metric that scikit-learn accepts, or "precomputed" if `X` holds the distances.
    metric_params : dict, optional
        The metric's own arguments.
    algorithm : {"auto", "ball_tree", "kd_tree", "brute"}, default="auto"
        Has no effect: one search adapts to the data.
    leaf_size : int, default=30
        Has no effect.
    p : float, optional
        The power of the "minkowski" metric, 2 if not given.
    n_jobs : int, optional
        How many threads to use. By default, every allowed core.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster, or -1 for noise.
    roles_ : ndarray of shape (n_samples,)
        "core", "border" or "noise".
    core_sample_indices_ : ndarray of shape (n_core_samples,)
    components_ : ndarray of shape (n_core_samples, n_features)
        A copy of the core rows.
    eps_ : float
        The `eps` that was used.
    k_distances_ : ndarray of shape (n_samples,) or None
        With ``eps="auto"``, the least `eps` that makes each row a core row, in rising order.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Present if `X` had column names.

    Examples
    --------
    >>> import covey
    >>> model = covey.DBSCAN(eps=1, min_samples=3).fit([[0], [1], [2], [10], [11], [12], [50]])
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1, 1, -1]
    >>> model.roles_[:3].tolist()
    ['border', 'core', 'border']
    >>> model.predict([[10.5], [30]]).tolist()
    [1, -1]
    """

    def __init__(
        self,
        eps: float | str = 0.5,
        *,
        min_samples: int = 5,
        metric: str | Callable[..., float] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric
        self.metric_params = metric_params
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster `X`, an array, a data frame or a sparse matrix. `y` is ignored."""
        check_parameters("DBSCAN", _RULES, vars(self))
        params = dict(self.metric_params or {})
        if self.metric in ("minkowski", "p") and self.p is not None:
            if "p" in params:
                message = (
                    "Parameter p is found in metric_params. The corresponding parameter from "
                    "__init__ is ignored."
                )
                warnings.warn(message, SyntaxWarning, stacklevel=2)
            params.setdefault("p", self.p)
        with thread_limit(self.n_jobs):
            points = points_to_fit(self, X)
            n, precomputed = points.shape[0], self.metric == "precomputed"
            if precomputed:
                check_distances(points, square=True)
            weights = None if sample_weight is None else weights_of(sample_weight, n, negative=True)
            neighbours = neighbours_of(points, self.metric, params)
            curve = None
            if self.eps == "auto":
                curve = k_distances(neighbours, min(self.min_samples, n), weights)
            eps = float(self.eps) if curve is None else eps_from(curve)
            self._fit = dbscan(neighbours, eps, self.min_samples, weights)

        self._neighbours = None if precomputed else neighbours
        self.labels_, self.eps_, self.k_distances_ = self._fit.labels.copy(), eps, curve
        self.core_sample_indices_ = cores = np.flatnonzero(self._fit.is_core)
        X = as_matrix(points)
        self.components_ = X.take(cores, axis=0) if isinstance(X, np.ndarray) else X[cores]
        return self

    def fit_predict(
        self, X: Any, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Integers:
        """Fit, and return `labels_`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def predict(self, X: Any) -> Integers:
        """Return the first cluster with a core row within `eps_` of each row, or else -1.

        With "precomputed", `X` holds the distances from the new rows to the fitted ones.
        """
        with thread_limit(self.n_jobs):
            points = points_to_apply(self, X, "labels_")
            if self._neighbours is None:
                check_distances(points, square=False)
                return place_rows(neighbours_of(points, "precomputed", {}), self._fit, points)
            return place_rows(self._neighbours, self._fit, as_matrix(points))

    @property
    def roles_(self) -> NDArray[np.str_]:
        roles = np.array(["noise", "border", "core"])
        return roles[(self._fit.labels >= 0).astype(np.intp) + self._fit.is_core]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "labels_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags
