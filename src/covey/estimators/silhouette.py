"""The silhouette, with scikit-learn's interface."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from covey.algorithms.geometry import geometry_of
from covey.errors import CoveyError
from covey.estimators.inputs import blaming_the_input, points_of
from covey.estimators.labels import check_cluster_count, clustered
from covey.estimators.parameters import (
    NONE,
    SEED,
    check_parameters,
    either,
    random_state_for,
    whole,
)
from covey.runtime.gate import Floats, as_points
from covey.runtime.threads import thread_limit
from covey.scores.silhouette import silhouettes

_RULES = {"sample_size": either(whole(1), NONE), "random_state": SEED}


def silhouette_samples(
    X: Any,
    labels: ArrayLike,
    *,
    metric: str | Callable[..., float] = "euclidean",
    noise: Hashable = None,
    **kwds: Any,
) -> Floats:
    """Score how much nearer each row is to its own cluster than to the next one.

    The result is exact, and memory grows linearly with the rows.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows, or their distances if `metric` is "precomputed".
    labels : array-like of shape (n_samples,)
        Each row's cluster.
    metric : str or callable, default="euclidean"
        Any metric that scikit-learn accepts. It computes all but the Euclidean, squared Euclidean,
        Manhattan, Chebyshev, cosine and haversine distances of dense rows.
    noise : label, optional
        Leave out the rows with this label, usually -1. Otherwise, as in scikit-learn, -1 is a
        cluster like any other.
    **kwds
        `n_jobs`, and the metric's own arguments.

    Returns
    -------
    ndarray of shape (n_samples,)
        From -1 to 1. A row alone in its cluster scores 0, and noise NaN.

    Examples
    --------
    >>> from covey.metrics import silhouette_samples
    >>> silhouette_samples([[0], [1], [10], [11]], [0, 0, 1, 1]).round(3).tolist()
    [0.905, 0.895, 0.895, 0.905]
    """
    X = _checked(X)
    kept, codes = clustered(labels, X.shape[0], noise)
    check_cluster_count(codes)
    geometry = geometry_of(metric, kwds.get("p", 2))
    understood = {"n_jobs", "p"} if metric == "minkowski" else {"n_jobs"}
    if geometry is None or issparse(X) or kwds.keys() - understood:
        from sklearn.metrics import silhouette_samples as by_scikit_learn

        with blaming_the_input():
            found = by_scikit_learn(_among(X, kept, metric), codes, metric=metric, **kwds)
    else:
        X = as_points(X)
        if noise is not None:
            geometry.embed(X)  # so that a complaint numbers the rows as the caller does
        with thread_limit(kwds.get("n_jobs")):
            found = silhouettes(X[kept], codes, geometry).astype(X.dtype, copy=False)
    scores = np.full(X.shape[0], np.nan, found.dtype)
    scores[kept] = found
    return scores


def silhouette_score(
    X: Any,
    labels: ArrayLike,
    *,
    metric: str | Callable[..., float] = "euclidean",
    sample_size: int | None = None,
    random_state: int | np.random.RandomState | None = None,
    noise: Hashable = None,
    **kwds: Any,
) -> float:
    """Return the mean of `silhouette_samples`, over the rows that are not noise.

    Parameters
    ----------
    X, labels, metric, noise, **kwds
        As for `silhouette_samples`.
    sample_size : int, optional
        Score this many random rows against each other, and ignore the rest.
    random_state : int, RandomState or None, default=None
        The source of that sample. A seed draws the rows that scikit-learn draws.

    Examples
    --------
    >>> from covey.metrics import silhouette_score
    >>> round(silhouette_score([[0], [1], [10], [11]], [0, 0, 1, 1]), 3)
    0.9
    """
    sampling = {"sample_size": sample_size, "random_state": random_state}
    check_parameters("silhouette_score", _RULES, sampling)
    if sample_size is not None:
        X = _checked(X)
        kept, codes = clustered(labels, X.shape[0], noise)
        drawn = random_state_for(random_state).permutation(len(codes))[:sample_size]
        X, labels, noise = _among(X, np.arange(X.shape[0])[kept][drawn], metric), codes[drawn], None
    scores = silhouette_samples(X, labels, metric=metric, noise=noise, **kwds)
    return float(np.nanmean(scores, dtype=np.float64))


def _checked(X: Any) -> Any:
    if issparse(X):
        return X.tocsr()
    # Booleans are always usable, and the metrics for them warn of anything else.
    plain = isinstance(X, np.ndarray) and X.dtype == bool and X.ndim == 2 and X.size
    return X if plain else points_of(X)


def _among(X: Any, rows: Any, metric: object) -> Any:
    """Some of the rows, or the distances between them."""
    if metric != "precomputed":
        return X[rows]
    if X.shape[0] != X.shape[1]:
        raise CoveyError(f"Precomputed distances must be square, and X has the shape {X.shape}.")
    return X[rows][:, rows]
