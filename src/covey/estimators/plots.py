"""`covey.plot`: the report's figures, for any fitted clustering estimator."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted

from covey import __version__
from covey.api.plots import Plots
from covey.api.run import cluster
from covey.errors import CoveyError
from covey.estimators.autocluster import AutoCluster
from covey.estimators.fitted import Fitted
from covey.report.key import Key, key_of
from covey.runtime.gate import Floats
from covey.table.source import ReadOptions, Table, open_table
from covey.workflow.as_given import measured, plain_grouping
from covey.workflow.evidence.curves import QUERIES, curve_of
from covey.workflow.evidence.dendrogram import dendrogram_of
from covey.workflow.findings import summary_of
from covey.workflow.grouping import Grouping
from covey.workflow.sampling import distinct_rows, stratified
from covey.workflow.separation import clustered_silhouettes, unexplained
from covey.workflow.summary import Summary
from covey.workflow.summary.choice import Trial
from covey.workflow.summary.evidence import Dendrogram, KDistances
from covey.workflow.summary.verdict import Stability
from covey.workflow.verify import judge, stability_of

# The curves against k refit on this many rows: at each k up to the first number, and then in so
# many steps to twice the estimator's own.
_CURVE_ROWS = 2_000
_EVERY_K, _FURTHER_STEPS = 10, 6


def plot(estimator: Any, X: Any) -> Plots:
    """The figures of `Result.plot`, for a fitted estimator and its rows.

    Clusters keep the estimator's numbers, and nothing is scaled. `elbow`, `silhouette_by_k` and
    `stability` fit copies of the estimator when they are called.

    Parameters
    ----------
    estimator : fitted clusterer, or a Pipeline that ends in one
        covey's or scikit-learn's. Distances are measured on what a Pipeline's last step sees.
    X : array or frame
        The rows that it was fitted on, or any others if it can `predict`.

    Examples
    --------
    >>> import covey
    >>> X = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8], [8, 9]]
    >>> plots = covey.plot(covey.KMeans(2, random_state=0).fit(X), X)
    >>> plots.elbow().data[0].x
    (1, 2, 3, 4, 5)
    """
    if isinstance(estimator, Pipeline) and isinstance(estimator[-1], AutoCluster):
        return plot(estimator[-1], estimator[:-1].transform(X) if len(estimator) > 1 else X)
    if not isinstance(estimator, AutoCluster):
        fitted = Fitted.of(estimator, X)
        is_table = isinstance(estimator, Pipeline) and len(getattr(X, "shape", ())) == 2
        reading = ReadOptions(embeddings=False)
        source = open_table(X, reading) if is_table and not issparse(X) else None
        return _EstimatorPlots(fitted, source)
    check_is_fitted(estimator)
    result = cluster(X, **estimator.get_params(deep=False))
    if not np.array_equal(result.labels, estimator.labels_):
        raise CoveyError(
            "An AutoCluster's figures show its search. Give the rows it was fitted on."
        )
    result.model.rename(estimator.model_.names)
    return result.plot


class _EstimatorPlots(Plots):
    """Nothing is worked out until a figure needs it: all-noise labels still have k-distances."""

    def __init__(self, fitted: Fitted, source: Table | None) -> None:
        self._fitted, self._source = fitted, source

    @cached_property
    def _X(self) -> Floats:
        X = self._fitted.X
        return normalize(X) if self._fitted.setting("metric") == "cosine" else X

    @cached_property
    def _plain(self) -> Grouping:
        return plain_grouping(self._X, self._fitted.names, self._fitted.labels)

    @cached_property
    def _grouping(self) -> Grouping:
        return measured(self._plain, self._X, self._source)

    @cached_property
    def _summary(self) -> Summary:
        return summary_of(self._grouping, judge(self._plain), None, {}, __version__)

    @cached_property
    def _key(self) -> Key:
        # The user calls them clusters, whatever the verdict.
        return key_of(self._summary, "cluster")

    def scores(self) -> Any:
        raise CoveyError(
            "Only covey's own search scores candidates. Run covey.cluster on the rows."
        )

    @cached_property
    def _trials(self) -> Sequence[Trial]:
        fitted, own, name = self._fitted, self._plain.k, type(self._fitted.estimator).__name__
        if fitted.count_setting is None:
            raise CoveyError(f"{name} takes no number of clusters, so it has no curve against k.")
        rows, labels, _ = stratified(self._plain.shuffled, self._plain.labels, _CURVE_ROWS)
        X, trials = self._grouping.matrix(rows), []
        further = np.geomspace(_EVERY_K, max(_EVERY_K, 2 * own), _FURTHER_STEPS).round()
        counts = {*range(1, _EVERY_K), *map(int, further)} & {*range(len(distinct_rows(X)))}
        for k in sorted(counts | {own}):
            found = labels if k == own else fitted.refitted(X, np.random.RandomState(k), k)
            values = clustered_silhouettes(X, found)
            silhouette = None if values is None else float(values.mean())
            trials.append(Trial(name, "", k, 0, silhouette, unexplained(X, found), 0, k == own))
        return trials

    @cached_property
    def _stability(self) -> Stability | None:
        return stability_of(self._plain, self._fitted.refitted, None)

    @property
    def _dendrogram(self) -> Dendrogram | None:
        return dendrogram_of(self._grouping, self._fitted.setting("linkage") or "ward")

    @property
    def _k_distances(self) -> KDistances | None:
        X, setting = self._fitted.X, self._fitted.setting
        if not isinstance(least := setting("min_samples") or setting("min_cluster_size"), int):
            return None
        measure = {name: setting(name) for name in ("metric", "metric_params", "p")}
        search = NearestNeighbors(
            n_neighbors=min(least, len(X)), **measure | {"p": measure["p"] or 2}
        )
        distances, _ = search.fit(X).kneighbors(
            X[np.random.RandomState(0).permutation(len(X))[:QUERIES]]
        )
        return curve_of(distances[:, -1], distances.shape[1], setting("eps"), len(X))
