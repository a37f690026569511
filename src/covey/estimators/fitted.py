"""What a fitted estimator saw and decided, and how to run it again."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from covey.errors import CoveyError
from covey.estimators.inputs import blaming_the_input, points_of
from covey.runtime.gate import Floats, Integers
from covey.workflow.summary import NOISE

# Sparse rows are spelled out up to this many values, which is 400 MB.
_MOST_DENSE_VALUES = 50_000_000

# Rows are taken for the fitted ones if `predict` gives this share of them their fitted labels.
_SAME_ROWS = 0.9

_COUNTS = ("n_clusters", "n_components")


@dataclass(frozen=True, eq=False)
class Fitted:
    """`estimator` is a Pipeline's last step, and `X`, with its `names`, is what that step sees."""

    estimator: Any
    X: Floats
    names: tuple[str, ...]
    labels: Integers

    @classmethod
    def of(cls, estimator: Any, X: Any) -> "Fitted":
        rows, names = X, getattr(X, "columns", None)
        while isinstance(estimator, Pipeline):
            if len(estimator) > 1:
                rows, names = estimator[:-1].transform(rows), _names_out(estimator[:-1])
            estimator = estimator[-1]
        name = type(estimator).__name__
        if isinstance(estimator, type) or not hasattr(estimator, "fit_predict"):
            raise CoveyError(f"A {name} does not cluster. Give a fitted estimator, such as KMeans.")
        check_is_fitted(estimator)
        settings = estimator.get_params(deep=False)
        if "precomputed" in str((settings.get("metric"), settings.get("affinity"))):
            raise CoveyError(f"This {name} was fitted on distances. The figures need the rows.")
        points = np.asarray(points_of(_dense(rows), sparse=False))
        names = [f"x{place}" for place in range(points.shape[1])] if names is None else names
        labels = np.maximum(_labels(estimator, rows, len(points)), NOISE)
        return cls(estimator, points, tuple(map(str, names)), labels)

    def setting(self, name: str) -> Any:
        return self.estimator.get_params(deep=False).get(name)

    @property
    def count_setting(self) -> str | None:
        """The parameter that sets the number of clusters, if there is one."""
        return next((name for name in _COUNTS if name in self.estimator.get_params()), None)

    def refitted(self, X: Floats, random: np.random.RandomState, k: int | None = None) -> Integers:
        """The labels that a fresh copy gives some of the rows, in `k` clusters if that is given."""
        known, share = self.estimator.get_params(deep=False), len(X) / len(self.X)
        changes: dict[str, Any] = {"random_state": random.randint(2**31)}
        if k is not None:
            changes |= {str(self.count_setting): k, "distance_threshold": None}
        # Fewer rows lie farther apart, and make smaller clusters.
        if known.get("eps"):
            changes["eps"] = known["eps"] / share ** (1 / X.shape[1])
        if known.get("min_cluster_size"):
            changes["min_cluster_size"] = max(
                min(known["min_cluster_size"], 5), round(known["min_cluster_size"] * share)
            )
        copy = clone(self.estimator).set_params(**{n: v for n, v in changes.items() if n in known})
        try:
            return np.maximum(copy.fit_predict(X), NOISE)
        except ValueError as error:
            raise CoveyError(
                f"This figure fits the {type(copy).__name__} again, which failed: {error}"
            ) from None


def _names_out(steps: Pipeline) -> Any:
    knows = all(hasattr(step, "get_feature_names_out") for _, step in steps.steps)
    return steps.get_feature_names_out() if knows else None


def _dense(rows: Any) -> Any:
    if not issparse(rows):
        return rows
    if rows.shape[0] * rows.shape[1] > _MOST_DENSE_VALUES:
        raise CoveyError(
            f"{rows.shape[0]:,} sparse rows of {rows.shape[1]:,} columns are too many to draw. "
            "Give fewer rows, or reduce the columns with TruncatedSVD before clustering."
        )
    return rows.toarray()


def _labels(estimator: Any, rows: Any, count: int) -> Integers:
    fitted = np.asarray(getattr(estimator, "labels_", ()))
    if hasattr(estimator, "predict"):
        with blaming_the_input():
            predicted = estimator.predict(rows)
        is_same = len(fitted) == count and np.mean(predicted == fitted) >= _SAME_ROWS
        return fitted if is_same else predicted
    if len(fitted) != count:
        raise CoveyError(
            f"This {type(estimator).__name__} labelled {len(fitted):,} rows and cannot label "
            f"others, but X has {count:,}. Give the rows that it was fitted on."
        )
    return fitted
