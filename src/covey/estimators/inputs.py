"""Takes whatever scikit-learn's estimators take as data, and passes it through the input gate."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from covey.errors import CoveyError
from covey.runtime.gate import LARGEST_VALUE, Floats, Points, SparseRows, admit

# The gate has the better messages for bad values and for no rows.
_CONVERSION = {
    "dtype": [np.float64, np.float32],
    "ensure_all_finite": False,
    "ensure_min_samples": 0,
}


@contextmanager
def blaming_the_input() -> Iterator[None]:
    """Turn scikit-learn's complaints about input into `CoveyError`."""
    try:
        yield
    except ValueError as error:
        raise CoveyError(str(error)) from None


def _is_plain(X: Any) -> bool:
    """Whether `X` needs no conversion, which takes as long as a small fit."""
    return type(X) is np.ndarray and X.ndim == 2 and X.shape[1] > 0 and X.dtype.kind in "fiub"


def points_of(X: Any, name: str = "X", *, sparse: bool = True) -> Points:
    """Check data that no estimator has to remember."""
    if _is_plain(X):
        return admit(X, name)
    with blaming_the_input():
        array = check_array(X, accept_sparse=sparse and "csr", input_name=name, **_CONVERSION)
    return admit(array, name, getattr(X, "columns", None))


def points_to_fit(estimator: Any, X: Any, *, sparse: bool = True) -> Points:
    """Check `X`, and record its width and column names on the estimator."""
    if not _is_plain(X):
        return _converted(estimator, X, sparse=sparse, reset=True)
    estimator.n_features_in_ = X.shape[1]
    vars(estimator).pop("feature_names_in_", None)
    return admit(X)


def points_to_apply(estimator: Any, X: Any, fitted: str, *, sparse: bool = True) -> Points:
    """Check that the estimator has its `fitted` attribute, and that `X` has the same columns."""
    if not hasattr(estimator, fitted):
        name = type(estimator).__name__
        raise NotFittedError(f"This {name} instance is not fitted yet. Call 'fit' first.")
    if (values := _plain_frame(estimator, X)) is not None:
        return admit(values, columns=X.columns)
    unnamed = not hasattr(estimator, "feature_names_in_")
    if unnamed and _is_plain(X) and X.shape[1] == getattr(estimator, "n_features_in_", None):
        return admit(X)
    return _converted(estimator, X, sparse=sparse, reset=False)


def _plain_frame(estimator: Any, X: Any) -> Floats | None:
    """The values of a data frame of plain numbers that has just the fitted columns."""
    names = getattr(estimator, "feature_names_in_", None)
    if (
        names is None
        or not hasattr(X, "to_numpy")
        or list(getattr(X, "columns", ())) != list(names)
    ):
        return None
    return values if _is_plain(values := X.to_numpy()) else None


def _converted(estimator: Any, X: Any, *, sparse: bool, reset: bool) -> Points:
    with blaming_the_input():
        array = validate_data(
            estimator, X, reset=reset, accept_sparse=sparse and "csr", **_CONVERSION
        )
    return admit(array, columns=getattr(X, "columns", None))


def as_matrix(points: Points) -> Any:
    """An array, or a SciPy matrix for sparse rows."""
    if not isinstance(points, SparseRows):
        return points
    return csr_array((points.values, points.columns.view(np.int32), points.starts), points.shape)


def weights_of(sample_weight: Any, n: int, *, negative: bool = False) -> Floats:
    """One finite float64 weight for each of `n` rows, not all zero. None means 1 for each."""
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(n, 1.0 if sample_weight is None else sample_weight)
    with blaming_the_input():
        weights = np.asarray(sample_weight, np.float64, order="C")
    if weights.shape != (n,):
        raise CoveyError(
            f"sample_weight.shape == {weights.shape}, expected {(n,)}: one for each row."
        )
    unusable = ~(np.abs(weights) <= LARGEST_VALUE) | (False if negative else weights < 0)
    if unusable.any():
        row = int(unusable.argmax())
        raise CoveyError(
            f"sample_weight is {weights[row]} at row {row}. "
            f"Weights must be finite{'' if negative else ' and not negative'}."
        )
    if not weights.any():
        raise CoveyError("Every weight in sample_weight is zero. Give at least one row a weight.")
    return weights
