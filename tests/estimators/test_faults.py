"""What every estimator must survive: interruptions, threads, forks, extremes and want of memory."""

import multiprocessing
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from sklearn.base import clone

import covey
from covey import metrics
from covey.runtime import memory
from covey.runtime.progress import listening

ESTIMATORS = [
    covey.KMeans(2, random_state=0),
    covey.GaussianMixture(2, random_state=0),
    covey.GaussianMixture(2, covariance_type="diag", random_state=0),
    covey.AgglomerativeClustering(),
    covey.AgglomerativeClustering(linkage="average"),
    covey.AgglomerativeClustering(linkage="single"),
    covey.DBSCAN(eps="auto"),
    covey.HDBSCAN(10),
]
every_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)


def two_groups(rows, columns=3):
    groups = np.arange(rows) % 2
    return np.random.default_rng(0).normal(size=(rows, columns)) + 30 * groups[:, None], groups


def labels_of(estimator, X):
    return clone(estimator).fit_predict(X)


def crowded(estimator):
    """Rows enough for the fit to use the pool."""
    rows = 3000 if isinstance(estimator, covey.AgglomerativeClustering) else 12_000
    return two_groups(rows, 2 if hasattr(estimator, "metric") else 200)[0]


@every_estimator
def test_fits_in_several_threads_at_once_give_the_usual_answer(estimator):
    tables = [crowded(estimator)[start:] for start in range(4)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(partial(labels_of, estimator), tables))
    for X, labels in zip(tables, together, strict=True):
        assert np.array_equal(labels, labels_of(estimator, X))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
@every_estimator
def test_a_forked_process_gives_the_usual_answer(estimator):
    X = crowded(estimator)
    expected = labels_of(estimator, X)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(labels_of, (estimator, X)).get(120), expected)


@every_estimator
def test_an_interrupted_fit_harms_no_later_one(estimator):
    def interrupt(_):
        raise KeyboardInterrupt

    X = crowded(estimator)
    expected, model = labels_of(estimator, X), clone(estimator)
    with listening(interrupt), pytest.raises(KeyboardInterrupt):
        model.fit(X)
    assert np.array_equal(model.fit_predict(X), expected)


@every_estimator
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda X: X * 1e138, id="huge"),
        pytest.param(lambda X: X * 1e-138, id="tiny"),
        pytest.param(lambda X: X + 1e13, id="far from zero"),
        pytest.param(lambda X: (X * 1e37 / 2).astype(np.float32), id="huge float32"),
        pytest.param(lambda X: (X * 1e-41).astype(np.float32), id="subnormal float32"),
        pytest.param(lambda X: X[:, :1], id="one column"),
        pytest.param(lambda X: np.tile(X[:60], 30), id="more columns than rows"),
    ],
)
def test_extreme_values_and_shapes_give_the_right_groups(estimator, change):
    X, groups = two_groups(600)
    X = change(X)
    if isinstance(estimator, covey.GaussianMixture) and X.max() < 1e-6:
        # The default ridge is in the data's units, as in scikit-learn, and would be all there is.
        estimator = clone(estimator).set_params(reg_covar=0)
    with warnings.catch_warnings(action="error"):
        labels, groups = labels_of(estimator, X), groups[: len(X)]
        assert metrics.silhouette_score(X, groups) > 0.9
        assert metrics.davies_bouldin_score(X, groups) < 0.1
    clustered = labels >= 0
    assert clustered.mean() > 0.8
    assert metrics.homogeneity_score(groups[clustered], labels[clustered]) == 1


@every_estimator
@pytest.mark.parametrize(("size", "message"), [(1e306, "too large"), (1e-310, "too small")])
def test_values_that_cannot_be_squared_are_refused(estimator, size, message):
    with pytest.raises(covey.CoveyError, match=message):
        labels_of(estimator, two_groups(40)[0] * size)


@every_estimator
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_identical_rows_are_split_only_where_a_tree_must_be_cut(estimator):
    labels = labels_of(estimator, np.full((2000, 3), 7.0))
    assert len(set(labels)) == (2 if isinstance(estimator, covey.AgglomerativeClustering) else 1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("job", "rows", "columns"),
    [
        (covey.KMeans(4, max_iter=2).fit, 200_000, 10),
        (covey.KMeans(100, max_iter=2, init="random", n_init=1).fit, 200, 5000),
        (covey.GaussianMixture(2, max_iter=2).fit, 100, 500),
        (covey.DBSCAN(eps=1e-9).fit, 1000, 300),
        (covey.HDBSCAN().fit, 30_000, 2),
        (covey.AgglomerativeClustering(linkage="average").fit, 2000, 2),
        (lambda X: metrics.silhouette_score(X, np.arange(len(X)) % 2), 3000, 50),
    ],
)
def test_a_job_is_refused_if_and_only_if_memory_is_short(monkeypatch, job, rows, columns):
    X = two_groups(rows, columns)[0]
    job(X)
    tracemalloc.start()
    job(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    monkeypatch.setattr(memory, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(memory, "available_memory", lambda: 2 * peak)
    job(X)
    monkeypatch.setattr(memory, "available_memory", lambda: peak / 2)
    with pytest.raises(covey.CoveyError, match=r"needs about [\d.]+ GB of memory, .* is free\. \w"):
        job(X)
