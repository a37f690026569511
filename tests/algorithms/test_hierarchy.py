import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy as scipy_hierarchy
from scipy.spatial.distance import pdist

from covey.algorithms import centroid_linkage, hierarchy
from covey.algorithms.hierarchy import METHODS, cut, link_condensed, link_rows
from covey.runtime.progress import listening
from covey.runtime.threads import thread_limit
from tests.naive.hierarchy import assert_each_merge_is_a_closest_pair, clusters_left

TIED_ROWS = arrays(
    np.float64, st.tuples(st.integers(2, 70), st.integers(1, 5)), elements=st.integers(0, 3)
)

SHAPES = {
    "noise": lambda rng, n, d: rng.normal(size=(n, d)),
    "lattice": lambda rng, n, d: rng.integers(3, size=(n, d)) / 10,
    "duplicates": lambda rng, n, d: rng.normal(size=(9, d))[rng.integers(9, size=n)],
    "one point": lambda rng, n, d: np.full((n, d), 0.1),
    "chain": lambda rng, n, d: np.outer(np.arange(n)[::-1] ** 2.0, rng.random(d)),
    "hub": lambda rng, n, d: rng.normal(size=(n, d)) * rng.lognormal(sigma=2, size=(n, 1)),
    "far off": lambda rng, n, d: rng.normal(size=(n, d)) + 1e9,
    "huge": lambda rng, n, d: rng.normal(size=(n, d)) * 1e130,
    "tiny": lambda rng, n, d: rng.normal(size=(n, d)) * 1e-130,
}


@pytest.fixture
def routes_for_many_rows(monkeypatch):
    """Send a few rows the way that many go, so that they can be replayed quickly."""
    monkeypatch.setattr(hierarchy, "_FEW_ROWS", 0)
    monkeypatch.setattr(centroid_linkage, "_TOO_FEW_TO_REBUILD", 16)
    monkeypatch.setattr(centroid_linkage, "_TREE_VALUES", 0)


@pytest.mark.parametrize("method", METHODS)
@given(TIED_ROWS)
def test_a_condensed_matrix_merges_a_closest_pair_each_time(method, X):
    assert_each_merge_is_a_closest_pair(link_condensed(pdist(X), len(X), method), pdist(X), method)


@pytest.mark.usefixtures("routes_for_many_rows")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", SHAPES)
def test_rows_merge_a_closest_pair_each_time(method, shape):
    for n, d in [(2, 1), (33, 7), (200, 1), (260, 2), (200, 17)]:
        X = SHAPES[shape](np.random.default_rng([n, d]), n, d)
        assert_each_merge_is_a_closest_pair(link_rows(X, method), pdist(X), method)


@pytest.mark.usefixtures("routes_for_many_rows")
@pytest.mark.parametrize("method", ["single", "complete", "average", "weighted"])
@pytest.mark.parametrize("metric", ["sqeuclidean", "cityblock", "chebyshev", "cosine", "canberra"])
def test_every_kind_of_metric_merges_a_closest_pair_each_time(method, metric):
    X = np.random.default_rng(0).integers(1, 9, size=(150, 4)).astype(float)
    assert_each_merge_is_a_closest_pair(link_rows(X, method, metric), pdist(X, metric), method)


@pytest.mark.parametrize("method", ["ward", "centroid", "median"])
@pytest.mark.parametrize("d", [2, 6, 40])
def test_rebuilt_trees_and_rounds_give_scipys_hierarchy(method, d):
    X = np.random.default_rng(d).normal(size=(3000, d))
    ours, theirs = link_rows(X, method), scipy_hierarchy.linkage(X, method)
    assert_array_equal(np.sort(ours[:, :2]), theirs[:, :2])
    assert_allclose(ours[:, 2:], theirs[:, 2:], rtol=1e-10)


def test_the_thread_count_changes_no_bit():
    X = np.random.default_rng(0).integers(3, size=(3000, 24)).astype(float)
    with thread_limit(1):
        alone = link_rows(X, "ward")
    with thread_limit(3):
        assert_array_equal(link_rows(X, "ward"), alone)


@pytest.mark.parametrize("method", ["ward", "average"])
def test_long_work_returns_to_python_and_reports(method):
    reports = []
    with listening(reports.append):
        link_rows(np.random.default_rng(0).normal(size=(3000, 2)), method)
    done = [report.done for report in reports if report.task == "Merging clusters"]
    assert len(done) > 1
    assert done == sorted(done)


@pytest.mark.parametrize("method", ["single", "ward", "centroid"])
@given(TIED_ROWS, st.data())
def test_a_cut_leaves_exactly_k_clusters(method, X, data):
    n, k = len(X), data.draw(st.integers(1, len(X)))
    children = link_rows(X, method)[:, :2].astype(int)
    labels = cut(children, n, k)
    found = {frozenset(np.flatnonzero(labels == label).tolist()) for label in range(k)}
    assert found == clusters_left(children, n, k)
