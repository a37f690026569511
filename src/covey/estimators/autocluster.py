"""`AutoCluster`: the whole workflow as a scikit-learn estimator."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from covey.api.model import Model
from covey.api.run import Names, cluster
from covey.errors import CoveyError
from covey.estimators.inputs import blaming_the_input
from covey.runtime.gate import Floats, Integers
from covey.workflow.prepare.fit import FEWEST_ROWS
from covey.workflow.search import ClusterCounts

_READING = ("sheet", "encoding", "separator", "decimal", "n_jobs")


class AutoCluster(TransformerMixin, ClusterMixin, BaseEstimator):
    """Prepare a table, choose its clusters, and turn rows into labels or memberships.

    It takes what `covey.cluster` takes: frames with text and blanks need no encoding or scaling.

    Parameters
    ----------
    k, algorithm, eps, noise, use, ignore, compare, seed, roles, weights, scale, previous, rows, \\
row_label, sheet, encoding, separator, decimal, n_jobs
        As in `covey.cluster`.

    Attributes
    ----------
    labels_ : ndarray of int
        Each fitted row's cluster, or -1 if it fits none.
    cluster_ids_ : ndarray of int
        The clusters' numbers in rising order, which is that of `predict_proba`'s columns.
    n_clusters_ : int
        How many there are.
    verdict_ : {"distinct", "overlapping", "continuum"}
        Whether they are real.
    model_ : covey.Model
        The model, to save, rename or export, or to assign rows with outlier scores and drift.
    summary_ : dict
        All that the report would show.
    n_features_in_, feature_names_in_
        The number and the names of the columns of a frame or array that was fitted.

    Examples
    --------
    >>> import covey
    >>> table = {"spend": [10, 12, 14, 11, 90, 95, 92], "plan": [*"aaaabbb"]}
    >>> groups = covey.AutoCluster(k=2).fit(table)
    >>> groups.predict({"spend": [93, 12], "plan": ["b", None]}).tolist()
    [1, 0]
    >>> groups.get_feature_names_out().tolist()
    ['cluster_0', 'cluster_1']
    """

    def __init__(
        self,
        k: ClusterCounts = None,
        *,
        algorithm: str = "auto",
        eps: float | str | None = None,
        noise: str = "auto",
        use: Names = None,
        ignore: Names = None,
        compare: Names = None,
        seed: int = 0,
        roles: Mapping[str, str | Sequence[str]] | None = None,
        weights: Mapping[str, float] | None = None,
        scale: str = "auto",
        embeddings: Any = None,
        text: str | None = None,
        text_model: str | os.PathLike[str] | None = None,
        previous: Model | str | os.PathLike[str] | None = None,
        rows: bool = True,
        row_label: str | None = None,
        sheet: str | int | None = None,
        encoding: str | None = None,
        separator: str | None = None,
        decimal: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.algorithm = algorithm
        self.eps = eps
        self.noise = noise
        self.use = use
        self.ignore = ignore
        self.compare = compare
        self.seed = seed
        self.roles = roles
        self.weights = weights
        self.scale = scale
        self.embeddings = embeddings
        self.text = text
        self.text_model = text_model
        self.previous = previous
        self.rows = rows
        self.row_label = row_label
        self.sheet = sheet
        self.encoding = encoding
        self.separator = separator
        self.decimal = decimal
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None) -> Self:
        """Find the clusters. `y` is ignored."""
        table = _as_table(X, FEWEST_ROWS)
        result = cluster(table, **self.get_params(deep=False))
        for learned in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(learned, None)
        if hasattr(table, "shape"):
            validate_data(self, table, skip_check_array=True)
        self.model_, self.summary_ = result.model, result.summary()
        self.labels_, self.verdict_ = result.labels, result.verdict
        self.cluster_ids_ = np.array(sorted(self.model_.names))
        self.n_clusters_ = len(self.cluster_ids_)
        return self

    def predict(self, X: Any) -> Integers:
        """Each row's cluster, or -1 if it fits none. A frame's columns are matched by name."""
        return self._assign(X).labels

    def predict_proba(self, X: Any) -> Floats:
        """Each row's membership of each of `cluster_ids_`. Every row adds up to 1."""
        return self._assign(X).memberships

    def transform(self, X: Any) -> Floats:
        """The memberships, as features for a later step."""
        return self.predict_proba(X)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The names of `transform`'s columns: cluster_0, cluster_1 and so on, by number."""
        check_is_fitted(self)
        if input_features is not None:
            given = np.asarray(input_features, object)
            if not np.array_equal(given, getattr(self, "feature_names_in_", given)):
                raise CoveyError("input_features is not equal to feature_names_in_.")
            if len(given) != (width := getattr(self, "n_features_in_", len(given))):
                raise CoveyError(
                    f"input_features should have length equal to the {width} fitted columns."
                )
        return np.array([f"cluster_{number}" for number in self.cluster_ids_], object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags

    def _assign(self, X: Any) -> Any:
        check_is_fitted(self)
        table = _as_table(X)
        is_bare = isinstance(table, np.ndarray) and table.dtype.names is None
        was_bare = hasattr(self, "n_features_in_") and not hasattr(self, "feature_names_in_")
        if is_bare or (was_bare and hasattr(table, "columns")):
            # Without names on both sides, columns go by their places, so there must be as many.
            with blaming_the_input():
                validate_data(self, table, reset=False, skip_check_array=True)
            table, names = np.asarray(table), [c["name"] for c in self.summary_["columns"]]
            if len(names) == table.shape[1] and names != [f"x{j}" for j in range(len(names))]:
                table = dict(zip(names, table.T, strict=True))
        return self.model_.assign(table, **{name: getattr(self, name) for name in _READING})


def _as_table(X: Any, fewest: int = 1) -> Any:
    """Hold bare arrays and lists of rows to scikit-learn's conventions, and pass the rest on."""
    if issparse(X):
        raise CoveyError("AutoCluster does not take sparse data. Convert it with X.toarray().")
    is_named = hasattr(X, "columns") or getattr(getattr(X, "dtype", None), "names", None)
    is_listed = isinstance(X, list | tuple) and not (X and isinstance(X[0], Mapping))
    if is_named or not (is_listed or hasattr(X, "__array__")):
        return X
    with blaming_the_input():
        array = check_array(X, dtype=None, ensure_all_finite=False, ensure_min_samples=fewest)
    # NumPy would spell out the numbers and blanks of rows that also hold text.
    return np.array(X, object) if is_listed and array.dtype.kind == "U" else array
