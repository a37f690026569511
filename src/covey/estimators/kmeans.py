"""`KMeans`, with scikit-learn's interface."""

import copy
import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning

from covey.algorithms.centres import centre_distances, inertia_around, nearest_centre
from covey.algorithms.kmeans import kmeans
from covey.algorithms.sketching import dense_row
from covey.algorithms.spread_out import spread_kmeans
from covey.errors import CoveyError
from covey.estimators.dask_arrays import blockwise, is_dask, on_cluster, weighted_sum
from covey.estimators.inputs import as_matrix, points_of, points_to_apply, points_to_fit, weights_of
from covey.estimators.parameters import (
    ARRAY,
    FLAG,
    FUNCTION,
    SEED,
    check_parameters,
    either,
    number,
    one_of,
    random_state_for,
    whole,
)
from covey.runtime.gate import Floats, Integers, Points

_RULES = {
    "n_clusters": whole(1),
    "init": either(one_of("k-means++", "random"), FUNCTION, ARRAY),
    "n_init": either(one_of("auto"), whole(1)),
    "max_iter": whole(1),
    "tol": number(0),
    "verbose": either(whole(0), FLAG),
    "random_state": SEED,
    "copy_x": FLAG,
    "algorithm": one_of("lloyd", "elkan"),
}

# What `n_init="auto"` means for starts that are cruder than k-means++.
_CRUDE_STARTS = 10


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """k-means clustering, a drop-in for `sklearn.cluster.KMeans`.

    Parameters
    ----------
    n_clusters : int, default=8
        How many clusters to find.
    init : {"k-means++", "random"}, callable or array, default="k-means++"
        The first centres: spread out by greedy k-means++, drawn from the rows, returned by
        ``init(X, n_clusters, random_state)``, or given with shape (n_clusters, n_features).
    n_init : "auto" or int, default="auto"
        How many starts to try; the lowest inertia wins. "auto" is 10 for "random" or a callable,
        and otherwise 1.
    max_iter : int, default=300
        The most iterations of one start.
    tol : float, default=1e-4
        A start stops when its centres' squared moves add up to no more than this share of the
        columns' mean variance.
    verbose : int, default=0
        If not 0, print the inertia at each iteration.
    random_state : int, RandomState or None, default=None
        The source of the starts. In float64, a seed gives scikit-learn's result for that seed.
    copy_x : bool, default=True
        Has no effect: `X` is never changed.
    algorithm : {"lloyd", "elkan"}, default="lloyd"
        Has no effect: both name the same result, and one method serves both.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    labels_ : ndarray of shape (n_samples,)
        Each row's nearest centre, so the same as ``predict(X)``. Lazy after a fit on a cluster.
    inertia_ : float
        The weighted sum of squared distances from the rows to their centres.
    n_iter_ : int
        The iterations that the winning start took.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Present if `X` had column names.

    Examples
    --------
    >>> import covey
    >>> model = covey.KMeans(2, random_state=0).fit([[0.0], [1.0], [10.0], [11.0]])
    >>> model.cluster_centers_.ravel().tolist(), model.inertia_
    ([10.5, 0.5], 1.0)
    >>> model.predict([[2.0], [9.0]]).tolist()
    [1, 0]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: str | Callable[..., ArrayLike] | ArrayLike = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm

    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the centres of `X`: an array, Dask array, frame or sparse matrix. `y` is ignored."""
        check_parameters("KMeans", _RULES, vars(self))
        k = int(self.n_clusters)
        spread = on_cluster(X, k, sample_weight)
        points = points_to_fit(self, spread.sample if spread else X)
        n = spread.n if spread else points.shape[0]
        if n < k:
            raise CoveyError(
                f"n_samples={n} should be >= n_clusters={k}: X has fewer rows than the clusters "
                f"asked for. Set n_clusters to {n} or less."
            )
        if spread:
            weights = spread.weights
        else:
            weights = None if sample_weight is None else weights_of(sample_weight, n)
        random_state = random_state_for(self.random_state)
        seeded = isinstance(self.init, str) and self.init == "k-means++"
        options: dict[str, Any] = {
            "starts": 1 if self.n_init == "auto" else int(self.n_init),
            "init": "k-means++" if seeded else self._first_centres(points, weights, random_state),
            "max_iter": self.max_iter,
            "tol": self.tol,
            "log": print if self.verbose else None,
        }
        if spread:
            settled, sizes = spread_kmeans(spread, k, random_state, **options)
            self.cluster_centers_, self.inertia_, self.n_iter_ = settled
            self.labels_ = self.predict(X)
        else:
            fit = kmeans(points, k, random_state, weights=weights, **options)
            self.cluster_centers_, self.labels_, self.inertia_, self.n_iter_ = fit
            sizes = np.bincount(fit.labels)
        if (filled := np.count_nonzero(sizes)) < k:
            warnings.warn(
                f"Number of distinct clusters ({filled}) found smaller than n_clusters ({k}). "
                "Possibly due to duplicate points in X.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def fit_predict(
        self, X: Any, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Integers:
        """Fit, and return `labels_`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def fit_transform(
        self, X: Any, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Floats:
        """Fit, and return the distance from each row to each centre."""
        return self.fit(X, sample_weight=sample_weight).transform(X)

    @blockwise
    def predict(self, X: Any) -> Integers:
        """Return the number of each row's nearest centre."""
        return nearest_centre(points_to_apply(self, X, "cluster_centers_"), self.cluster_centers_)

    @blockwise
    def transform(self, X: Any) -> Floats:
        """Return the distance from each row to each centre."""
        return centre_distances(points_to_apply(self, X, "cluster_centers_"), self.cluster_centers_)

    def score(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Return minus the inertia of `X` around the centres, so that higher is better."""
        if is_dask(X):
            return weighted_sum(self, "score", X, sample_weight)
        points = points_to_apply(self, X, "cluster_centers_")
        weights = weights_of(sample_weight, points.shape[0])
        return -inertia_around(points, self.cluster_centers_, weights)

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "cluster_centers_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _first_centres(
        self, points: Points, weights: Floats | None, random_state: np.random.RandomState
    ) -> Floats:
        """A stack of centres, one set for each start."""
        starts = _CRUDE_STARTS if self.n_init == "auto" else int(self.n_init)
        sets: list[Any]
        if isinstance(self.init, str):
            sets = [self._random_rows(points, weights, random_state) for _ in range(starts)]
        elif callable(self.init):
            X = as_matrix(points)
            if not isinstance(self.random_state, np.random.RandomState | None):
                # The function may itself fit a model, which would reseed the thread's generator.
                random_state = copy.deepcopy(random_state)
            sets = [
                self.init(X.copy(), self.n_clusters, random_state=random_state)
                for _ in range(starts)
            ]
        else:
            if self.n_init not in ("auto", 1):
                warnings.warn(
                    "Explicit initial center position passed: performing only one init in KMeans "
                    f"instead of n_init={self.n_init}.",
                    RuntimeWarning,
                    stacklevel=3,
                )
            sets = [self.init]
        return np.array([self._checked_centres(centres, points) for centres in sets])

    def _random_rows(
        self, points: Points, weights: Floats | None, random_state: np.random.RandomState
    ) -> list[Floats]:
        n = points.shape[0]
        chances = np.full(n, 1 / n) if weights is None else weights / weights.sum()
        if (weighted := np.count_nonzero(chances)) < self.n_clusters:
            raise CoveyError(
                f'init="random" needs {self.n_clusters} rows with a weight above zero, and there '
                f'are {weighted}. Ask for fewer clusters, or use init="k-means++".'
            )
        drawn = random_state.choice(n, self.n_clusters, replace=False, p=chances)
        return [dense_row(points, i) for i in drawn]

    def _checked_centres(self, centres: Any, points: Points) -> Floats:
        dense = centres.toarray() if hasattr(centres, "toarray") else centres
        checked = np.asarray(points_of(dense, "init"), points.dtype)
        wanted = {"clusters": self.n_clusters, "features of the data": points.shape[1]}
        for size, (name, count) in zip(checked.shape, wanted.items(), strict=True):
            if size != count:
                raise CoveyError(
                    f"The shape of the initial centers {checked.shape} does not match the number "
                    f"of {name} {count}."
                )
        return checked
