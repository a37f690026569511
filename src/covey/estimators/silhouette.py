"""The silhouette, with scikit-learn's interface."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sklearn.metrics
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from covey.errors import CoveyError
from covey.estimators.inputs import blaming_the_input, points_of
from covey.estimators.labels import codes_of
from covey.estimators.parameters import (
    NONE,
    SEED,
    check_parameters,
    either,
    random_state_for,
    whole,
)
from covey.runtime.gate import Floats
from covey.runtime.threads import thread_limit
from covey.scores.silhouette import silhouettes

_RULES = {"sample_size": either(whole(1), NONE), "random_state": SEED}


def silhouette_samples(
    X: Any, labels: ArrayLike, *, metric: str | Callable[..., float] = "euclidean", **kwds: Any
) -> Floats:
    """Score how much nearer each row is to its own cluster than to the next one.

    The result is exact, and memory grows linearly with the rows.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows, or their distances if `metric` is "precomputed".
    labels : array-like of shape (n_samples,)
        Each row's cluster. As in scikit-learn, -1 is a cluster like any other.
    metric : str or callable, default="euclidean"
        Any metric that scikit-learn accepts. It computes all but dense Euclidean distances.
    **kwds
        `n_jobs`, and the metric's own arguments.

    Returns
    -------
    ndarray of shape (n_samples,)
        From -1 to 1. A row alone in its cluster scores 0.

    Examples
    --------
    >>> from covey.metrics import silhouette_samples
    >>> silhouette_samples([[0], [1], [10], [11]], [0, 0, 1, 1]).round(3).tolist()
    [0.905, 0.895, 0.895, 0.905]
    """
    if metric not in ("euclidean", "l2") or issparse(X) or kwds.keys() - {"n_jobs"}:
        with blaming_the_input():
            return sklearn.metrics.silhouette_samples(X, labels, metric=metric, **kwds)
    points = np.asarray(points_of(X))
    codes = codes_of(labels, "labels", len(points))
    if not 1 < (clusters := codes.max() + 1) < len(points):
        raise CoveyError(
            f"Number of labels is {clusters}. Valid values are 2 to n_samples - 1 (inclusive): "
            "a silhouette needs two clusters, and one of them with two rows."
        )
    with thread_limit(kwds.get("n_jobs")):
        return silhouettes(points, codes).astype(points.dtype, copy=False)


def silhouette_score(
    X: Any,
    labels: ArrayLike,
    *,
    metric: str | Callable[..., float] = "euclidean",
    sample_size: int | None = None,
    random_state: int | np.random.RandomState | None = None,
    **kwds: Any,
) -> float:
    """Return the mean of `silhouette_samples`.

    Parameters
    ----------
    X, labels, metric, **kwds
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
        X = X.tocsr() if issparse(X) else points_of(X)
        drawn = random_state_for(random_state).permutation(X.shape[0])[:sample_size]
        labels = codes_of(labels, "labels", X.shape[0])[drawn]
        X = X[drawn][:, drawn] if metric == "precomputed" else X[drawn]
    return float(silhouette_samples(X, labels, metric=metric, **kwds).mean(dtype=np.float64))
