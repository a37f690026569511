"""HDBSCAN's input. Alone among the estimators, it sets aside rows that are not finite."""

from typing import Any

import numpy as np

from covey.errors import CoveyError
from covey.estimators.inputs import as_matrix, points_to_apply, points_to_fit
from covey.estimators.neighbourhoods import check_distances
from covey.runtime.gate import Integers, NotFiniteError, Points, SparseRows, admit, as_points

# scikit-learn's labels for such rows.
INFINITE, MISSING = -2, -3

# Distances this close are the same both ways, up to the rounding of whatever computed them.
_ASYMMETRY = 1e-6

# The symmetry of a dense matrix is checked in squares of this side, which fit the cache.
_SIDE = 256


def finite_rows(
    estimator: Any, X: Any, *, fitting: bool, distances: bool = False
) -> tuple[Points, Integers]:
    """The finite rows, and for each row 0, `INFINITE` or `MISSING`. Distances may be infinite."""
    try:
        points = (
            points_to_fit(estimator, X) if fitting else points_to_apply(estimator, X, "labels_")
        )
        return points, np.zeros(points.shape[0], np.intp)
    except NotFiniteError as error:
        points = error.points
        values = points.values if isinstance(points, SparseRows) else points
        marks = np.zeros(points.shape[0], np.intp)
        if distances and np.isnan(values).any():
            raise CoveyError(f"{error} A precomputed distance cannot be missing.") from None
        if distances:
            return points, marks
    for mark, test in [(INFINITE, np.isinf), (MISSING, np.isnan)]:
        found = np.nonzero(test(values))[0]
        marks[
            points.starts.searchsorted(found, "right") - 1
            if isinstance(points, SparseRows)
            else found
        ] = mark
    kept = as_matrix(points)[np.flatnonzero(marks == 0)]
    return admit(kept) if kept.shape[0] else as_points(kept), marks


def symmetric_distances(estimator: Any, X: Any) -> tuple[Points, Integers]:
    """`finite_rows` for a precomputed matrix to fit."""
    points, marks = finite_rows(estimator, X, fitting=True, distances=True)
    check_distances(points, square=True)
    if isinstance(points, SparseRows):
        matrix = as_matrix(points)
        symmetric = (abs(matrix - matrix.T) > _ASYMMETRY * abs(matrix)).nnz == 0
    else:
        spans = [slice(start, start + _SIDE) for start in range(0, len(points), _SIDE)]
        pairs = ((points[a, b], points[b, a].T) for at, a in enumerate(spans) for b in spans[at:])
        symmetric = all(
            np.array_equal(*pair) or np.allclose(*pair, _ASYMMETRY, 1e-9) for pair in pairs
        )
    if not symmetric:
        raise CoveyError(
            "The precomputed distance matrix is expected to be symmetric, however it differs "
            "from its transpose. Make the distance from a to b equal that from b to a."
        )
    return points, marks
