"""Scores that need no known labels, other than the silhouette, and the elbow of the inertia."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from covey.algorithms.geometry import geometry_of
from covey.errors import CoveyError
from covey.estimators.inputs import blaming_the_input, points_of
from covey.estimators.labels import check_cluster_count, clustered
from covey.runtime.gate import Floats, Integers
from covey.scores.dispersion import calinski_harabasz, davies_bouldin, inertia
from covey.scores.elbow import first_elbow
from covey.scores.validity import cluster_validities


def inertia_score(X: Any, labels: ArrayLike, *, noise: Hashable = None) -> float:
    """Return the sum of squared distances from rows to their clusters' means. Lower is tighter.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
    labels : array-like of shape (n_samples,)
        Each row's cluster, as numbers or text.
    noise : label, optional
        Leave out the rows with this label, usually -1. Otherwise, as in scikit-learn, -1 is a
        cluster like any other.

    Examples
    --------
    >>> from covey.metrics import inertia_score
    >>> inertia_score([[0], [1], [10], [11], [60]], [0, 0, 1, 1, -1], noise=-1)
    1.0
    """
    return inertia(*_clusters(X, labels, noise))


def calinski_harabasz_score(X: Any, labels: ArrayLike, *, noise: Hashable = None) -> float:
    """Return the variance between clusters over that within them. Higher is better.

    The parameters are those of `inertia_score`.

    Examples
    --------
    >>> from covey.metrics import calinski_harabasz_score
    >>> calinski_harabasz_score([[0], [1], [10], [11]], [0, 0, 1, 1])
    200.0
    """
    points, codes = _clusters(X, labels, noise)
    check_cluster_count(codes)
    return calinski_harabasz(points, codes)


def davies_bouldin_score(X: Any, labels: ArrayLike, *, noise: Hashable = None) -> float:
    """Return how wide clusters are for the distance to their closest rivals. Lower is better.

    The parameters are those of `inertia_score`.

    Examples
    --------
    >>> from covey.metrics import davies_bouldin_score
    >>> davies_bouldin_score([[0], [1], [10], [11]], [0, 0, 1, 1])
    0.1
    """
    points, codes = _clusters(X, labels, noise)
    check_cluster_count(codes)
    return davies_bouldin(points, codes)


def dbcv_score(
    X: Any, labels: ArrayLike, *, metric: str = "euclidean", noise: Hashable = -1
) -> float:
    """Score clusters of any shape by how much denser they are than the gaps between them.

    Time grows with the square of the rows, and memory linearly.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
    labels : array-like of shape (n_samples,)
    metric : {"euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine", "haversine"}
    noise : label or None, default=-1
        Rows with this label, and rows alone in their cluster, count as 0 in the mean.

    Returns
    -------
    float
        From -1 to 1. Higher is better.

    Examples
    --------
    >>> from covey.metrics import dbcv_score
    >>> round(dbcv_score([[0], [1], [2], [10], [11], [12]], [0, 0, 0, 1, 1, 1]), 3)
    0.867
    """
    if (geometry := geometry_of(metric)) is None:
        raise CoveyError(
            f"dbcv_score has no metric {metric!r}. Choose euclidean, sqeuclidean, manhattan, "
            "chebyshev, cosine or haversine."
        )
    rows = _dense(X)
    kept, codes = clustered(labels, len(rows), noise)
    sizes = np.bincount(codes)
    if (count := np.count_nonzero(large := sizes > 1)) < 2:
        raise CoveyError(
            f"DBCV needs two clusters of two rows or more, noise aside, and labels has {count}."
        )
    points, codes = geometry.embed(rows)[kept][large[codes]], codes[large[codes]]
    validities = cluster_validities(points, (large.cumsum() - 1)[codes], rows.shape[1], geometry)
    return float((sizes[large] * validities).sum() / len(rows))


def find_elbow(ks: ArrayLike, inertias: ArrayLike) -> int | None:
    """Find the first k at which the inertia stops falling steeply.

    Each k is judged by its neighbours alone, so trying more values never moves an elbow that was
    found. The first and last cannot be judged: start from k = 1.

    Parameters
    ----------
    ks : array-like of int
        Three or more numbers of clusters, rising.
    inertias : array-like of float
        The inertia at each, in any unit. Take the best of several starts: a poor fit makes a bend.

    Returns
    -------
    int or None
        None if the curve has no elbow.

    Examples
    --------
    >>> from covey.metrics import find_elbow
    >>> find_elbow(range(1, 6), [606, 156, 6, 4.5, 3])
    3
    >>> print(find_elbow(range(1, 6), [600, 300, 200, 150, 120]))
    None
    """
    with blaming_the_input():
        counts, heights = np.asarray(ks, np.float64), np.asarray(inertias, np.float64)
    if counts.ndim != 1 or counts.shape != heights.shape or len(counts) < 3:
        raise CoveyError(
            f"An elbow needs three or more ks and an inertia for each. Their shapes are "
            f"{counts.shape} and {heights.shape}."
        )
    if not (
        np.isfinite(counts).all()
        and (counts % 1 == 0).all()
        and (np.diff(counts, prepend=0) > 0).all()
    ):
        raise CoveyError(f"ks must be whole numbers that rise from 1 or more. Got {ks!r}.")
    if not (usable := np.isfinite(heights) & (heights >= 0)).all():
        at = usable.argmin()
        raise CoveyError(
            f"The inertia at k = {counts[at]:.0f} is {heights[at]}. It must be finite and not "
            "negative: pass KMeans.inertia_, not KMeans.score."
        )
    return first_elbow(counts.astype(np.int64), heights)


def _dense(X: Any) -> Floats:
    return np.asarray(points_of(X, sparse=False))


def _clusters(X: Any, labels: ArrayLike, noise: Hashable) -> tuple[Floats, Integers]:
    points = _dense(X)
    kept, codes = clustered(labels, len(points), noise)
    return points[kept], codes
