import inspect
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.sparse import eye_array
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_iris
from sklearn.metrics.pairwise import haversine_distances

from covey import CoveyError, linkage
from covey.algorithms.hierarchy import METHODS

MONOTONE = ["single", "complete", "average", "weighted", "ward"]


def _rows(n, d=3):
    return np.random.default_rng([n, d]).normal(size=(n, d))


def test_has_scipys_arguments():
    ours, theirs = (inspect.signature(f).parameters.values() for f in (linkage, hierarchy.linkage))
    assert [(p.name, p.default) for p in ours] == [(p.name, p.default) for p in theirs]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [2, 3, 90, 1100])
def test_gives_scipys_matrix_from_rows_or_distances(method, n):
    X, distances = _rows(n), pdist(_rows(n))
    expected = hierarchy.linkage(X, method)
    assert_allclose(linkage(X, method), expected, rtol=1e-10)
    assert_allclose(linkage(distances, method), expected, rtol=1e-10)
    assert_array_equal(X, _rows(n))
    assert_array_equal(distances, pdist(X))


@pytest.mark.parametrize("method", MONOTONE)
def test_settles_ties_as_scipy_does(method):
    lattice = np.random.default_rng(0).integers(6, size=(700, 3))
    for y in (load_iris().data, lattice[:400], pdist(lattice)):
        assert_allclose(linkage(y, method), hierarchy.linkage(y, method), rtol=1e-12)


@pytest.mark.parametrize("method", ["single", "average"])
@pytest.mark.parametrize(
    "metric", ["braycurtis", "correlation", "cosine", "mahalanobis", "minkowski", "seuclidean"]
)
def test_takes_scipys_metrics(method, metric):
    X = _rows(1100, 5) + 1
    assert_allclose(linkage(X, method, metric), hierarchy.linkage(X, method, metric), atol=1e-12)


@pytest.mark.parametrize("method", ["single", "complete"])
@pytest.mark.parametrize("metric", ["jaccard", "hamming", "dice"])
def test_takes_boolean_rows(method, metric):
    X = _rows(600, 40) > 0
    assert_array_equal(linkage(X, method, metric), hierarchy.linkage(X, method, metric))


def test_takes_a_function_of_two_rows():
    X = _rows(30)
    found = linkage(X, "average", lambda a, b: abs(a - b).sum())
    assert_allclose(found, hierarchy.linkage(X, "average", "cityblock"))


@pytest.mark.parametrize("method", ["single", "complete", "average"])
def test_haversine_is_the_great_circle_distance(method):
    X = np.random.default_rng(0).uniform(-1.5, 1.5, size=(600, 2))
    expected = hierarchy.linkage(squareform(haversine_distances(X), checks=False), method)
    assert_allclose(linkage(X, method, "haversine"), expected, rtol=1e-9)


def test_any_container_or_number_type_gives_the_same_matrix():
    X = np.random.default_rng(0).integers(1000, size=(600, 3))
    expected = linkage(X.astype(float), "ward")
    for y in (X, X.tolist(), X.astype(np.float32), np.asfortranarray(X), pd.DataFrame(X)):
        assert_array_equal(linkage(y, "ward"), expected)


@pytest.mark.parametrize("y", [_rows(40), pdist(_rows(40))])
def test_orders_the_leaves_as_scipy_does(y):
    expected = hierarchy.linkage(y, "average", optimal_ordering=True)
    assert_allclose(linkage(y, "average", optimal_ordering=True), expected)


def test_scipy_can_draw_and_cut_the_matrix():
    merges = linkage(_rows(600), "ward")
    assert hierarchy.is_valid_linkage(merges)
    assert sorted(hierarchy.dendrogram(merges, no_plot=True)["leaves"]) == list(range(600))
    assert hierarchy.fcluster(merges, 4, "maxclust").max() == 4


def test_a_long_chain_needs_no_matrix():
    X = np.cumsum(np.arange(100_000.0))[:, None]
    for method in ("single", "ward"):
        linkage(X[:2000], method)
    tracemalloc.start()
    single, ward = linkage(X, "single"), linkage(X, "ward")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert_array_equal(single[:, 2], np.arange(1, 100_000))
    assert np.square(ward[:, 2]).sum() / 2 == pytest.approx(X.var() * len(X), rel=1e-12)
    assert peak < 1000 * len(X)


@pytest.mark.parametrize(("metric", "most"), [("euclidean", "5,000"), ("canberra", "3,535")])
def test_refuses_a_matrix_that_will_not_fit(monkeypatch, metric, most):
    monkeypatch.setattr("covey.runtime.memory.available_memory", lambda: 1e8)
    with pytest.raises(CoveyError, match=f"0.10 GB .* at most {most} rows, .* ward, single"):
        linkage(_rows(6000), "average", metric)
    assert len(linkage(_rows(6000), "ward")) == 5999


def test_warns_of_a_square_matrix_of_distances():
    with pytest.warns(hierarchy.ClusterWarning, match="squareform"):
        linkage(squareform(pdist(_rows(5))))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0, 1], [2, np.nan]],), "NaN at row 1, column 1"),
        (([1, 2, 3, 4, np.inf, 6],), "between rows 1 and 3 is inf"),
        (([1, -2, 3], "ward"), "between rows 0 and 2 is -2"),
        (([1, 2, 3, 4],), r"has 4 pairs.*reshape\(-1, 1\)"),
        (([],), "has 0 pairs"),
        (([[1, 2]],), "at least 2 rows"),
        ((np.ones((2, 2, 2)),), r"shape \(2, 2, 2\)"),
        (([["a"], ["b"]],), "real numbers"),
        (([[1j], [2]],), "complex"),
        ((eye_array(3),), "toarray"),
        (([[0], [1]], "wards"), "'method' parameter"),
        (([[0], [1]], "median", "cosine"), "only work with euclidean"),
        (([[0], [1]], "average", "cosinus"), "'cosinus' cannot be used"),
        (([[1, 1], [1, 2], [3, 1]], "single", "correlation"), "not finite"),
        (([[1, 1], [1, 2], [1, 4]], "single", "mahalanobis"), "constant"),
    ],
)
def test_bad_input_is_explained(arguments, message):
    with pytest.raises(CoveyError, match=message):
        linkage(*arguments)
