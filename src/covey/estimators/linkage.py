"""`linkage`, with SciPy's interface."""

import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster.hierarchy import ClusterWarning, optimal_leaf_ordering

from covey.algorithms.condensed import Metric, ruler_for
from covey.algorithms.geometry import PLAIN, geometry_of
from covey.algorithms.hierarchy import EUCLIDEAN_METHODS, METHODS, link_condensed, link_rows
from covey.algorithms.matrix_linkage import require_memory
from covey.errors import CoveyError
from covey.estimators.parameters import FUNCTION, Rule, check_parameters, either, one_of
from covey.runtime.gate import LARGEST_VALUE, Floats, admit, largest_magnitude

METHOD = one_of(*METHODS)
METRIC = either(Rule(lambda value: isinstance(value, str), "the name of a metric"), FUNCTION)

# SciPy's ordering of the leaves takes the room of about this many condensed matrices.
_ORDERING_MATRICES = 8


def linkage(
    y: ArrayLike,
    method: str = "single",
    metric: Metric = "euclidean",
    optimal_ordering: bool = False,
) -> Floats:
    """Merge the closest clusters until one is left, as `scipy.cluster.hierarchy.linkage` does.

    Parameters
    ----------
    y : array of shape (n_samples, n_features) or (n_samples * (n_samples - 1) / 2,)
        The rows to cluster, or their condensed matrix of distances.
    method : {"single", "complete", "average", "weighted", "ward", "centroid", "median"}
        How the distance between two clusters is measured. Given rows, "single", "ward", "centroid"
        and "median" need memory only in proportion to them.
    metric : str or callable, default="euclidean"
        The distance between two rows: any that `scipy.spatial.distance.pdist` takes, or
        "haversine". "ward", "centroid" and "median" need "euclidean".
    optimal_ordering : bool, default=False
        Have SciPy flip branches until neighbouring leaves are as close as can be, which is slow.

    Returns
    -------
    ndarray of shape (n_samples - 1, 4)
        Row ``i`` holds the two clusters that merge into cluster ``n_samples + i``, the distance
        between them, and the number of rows in both. Clusters below ``n_samples`` are single rows.

    Raises
    ------
    CoveyError
        If the input is unusable, or its distances might not fit in the memory available.

    Examples
    --------
    >>> import covey
    >>> covey.linkage([[0], [1], [10], [13]], "average")
    array([[ 0.,  1.,  1.,  2.],
           [ 2.,  3.,  3.,  2.],
           [ 4.,  5., 11.,  4.]])
    """
    check_parameters("linkage", {"method": METHOD, "metric": METRIC}, locals())
    values = _numbers(y)
    if values.ndim == 1:
        merges = link_distances(values, method, "y")
    else:
        X: Any = admit(values, "y", getattr(y, "columns", None))
        check_linkable(X, method, metric, "y")
        _warn_if_distances(X)
        if optimal_ordering:
            ruler = ruler_for(X, metric)
            require_memory(len(X), matrices=_ORDERING_MATRICES)
            values = ruler.within(ruler.embed(X))
        merges = link_rows(X, method, metric)
    put_lower_first(merges)
    return optimal_leaf_ordering(merges, values) if optimal_ordering else merges


def link_distances(distances: Floats, method: str, name: str) -> Floats:
    """Check a condensed float64 matrix, and return its hierarchy."""
    n = (1 + math.isqrt(1 + 8 * len(distances))) // 2
    if n < 2 or n * (n - 1) // 2 != len(distances):
        raise CoveyError(
            f"{name} is flat, so it is read as a condensed distance matrix, but no number of rows "
            f"has {len(distances):,} pairs. For one column of data, pass {name}.reshape(-1, 1)."
        )
    least = 0 if method in EUCLIDEAN_METHODS else -LARGEST_VALUE
    if largest_magnitude(distances) > LARGEST_VALUE or (least == 0 and distances.min() < 0):
        place = int(((distances >= least) & (distances <= LARGEST_VALUE)).argmin())
        ends = np.cumsum(np.arange(n - 1, 0, -1))
        row = int(np.searchsorted(ends, place, side="right"))
        raise CoveyError(
            f"The distance in {name} between rows {row} and {n + place - ends[row]} is "
            f"{distances[place]:g}. For {method} linkage, give finite distances from {least:g} to "
            f"{LARGEST_VALUE:g}."
        )
    return link_condensed(distances, n, method)


def check_linkable(X: Floats, method: str, metric: object, name: str) -> None:
    """Raise a `CoveyError` unless the rows are enough, and the method works with the metric."""
    if len(X) < 2:
        raise CoveyError(f"{name} has 1 sample, and a hierarchy needs at least 2 rows.")
    if method in EUCLIDEAN_METHODS and geometry_of(metric) is not PLAIN:
        raise CoveyError(
            f"{metric} was provided as metric. {method.title()} can only work with euclidean "
            "distances. Use that metric, or average, complete or single linkage."
        )


def put_lower_first(merges: Floats) -> None:
    """Order the two sides of each merge as SciPy does, in place."""
    left, right = merges[:, 0], merges[:, 1]
    left[:], right[:] = np.minimum(left, right), np.maximum(left, right)


def _numbers(y: Any) -> Floats:
    if hasattr(y, "toarray"):
        raise CoveyError("y is a sparse matrix. Pass y.toarray().")
    try:
        values = np.asarray(y)
        if values.dtype.kind == "c":
            raise TypeError("it holds complex numbers")
        values = np.asarray(values, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise CoveyError(f"y must be an array of real numbers with no blanks: {error}") from None
    if values.ndim not in (1, 2) or values.shape[1:] == (0,):
        raise CoveyError(
            f"y has shape {values.shape}. Pass rows with at least one column, or a flat, condensed "
            "distance matrix."
        )
    return values


def _warn_if_distances(X: Floats) -> None:
    square = X.shape[0] == X.shape[1]
    if square and np.allclose(X.diagonal(), 0) and X.min() >= 0 and np.allclose(X, X.T):
        warnings.warn(
            "y looks suspiciously like an uncondensed distance matrix, but is clustered as rows of "
            "data. If it holds distances, pass scipy.spatial.distance.squareform(y).",
            ClusterWarning,
            stacklevel=3,
        )
