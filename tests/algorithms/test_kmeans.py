import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from covey.algorithms.centres import centre_distances, nearest_centre
from covey.algorithms.kmeans import kmeans
from covey.runtime.threads import thread_limit
from tests.awkward import awkward_rows
from tests.naive import kmeans as naive


def fit(X, k, **options):
    return kmeans(X, k, np.random.RandomState(0), **options)


@settings(max_examples=150)
@given(
    awkward_rows(fewest=80, widths=(1, 2, 7, 33, 70)),
    st.sampled_from([1, 3, 9, 33, 70]),
    st.integers(1, 12),
)
def test_every_step_gives_each_row_its_nearest_centre(X, k, steps):
    found = fit(X, k, max_iter=steps, tol=0)
    distances = naive.squared_distances(X, found.centres)
    own = distances[np.arange(len(X)), found.labels]
    np.testing.assert_allclose(own, distances.min(axis=1), rtol=1e-13)
    assert found.inertia == pytest.approx(own.sum(), rel=1e-12, abs=0)
    np.testing.assert_array_equal(nearest_centre(X, found.centres), found.labels)


@pytest.mark.parametrize("layout", [np.asarray, csr_array])
@pytest.mark.parametrize(("d", "k"), [(2, 5), (3, 50), (40, 6), (65, 90)])
def test_follows_the_naive_iteration(layout, d, k):
    rng = np.random.default_rng(d)
    X, weights = rng.normal(size=(2000, d)), rng.random(2000)
    centres, labels = naive.lloyd(X, X[:k], weights, 15)
    found = fit(layout(X), k, init=X[:k], weights=weights, max_iter=15, tol=0)
    np.testing.assert_array_equal(found.labels, labels)
    np.testing.assert_allclose(found.centres, centres, atol=1e-12)


@pytest.mark.parametrize("k", [9, 100])
def test_the_first_of_equally_near_centres_wins(k):
    centres = np.arange(k, dtype=float)[::-1, None] * 2
    labels = nearest_centre(centres[1:] + 1, centres)
    np.testing.assert_array_equal(labels, np.arange(k - 1))


def test_a_huge_row_that_leaves_a_cluster_leaves_no_error_behind():
    X = np.array([[0.1], [0.2], [0.3], [0.4], [1e25]])
    found = fit(X, 2, init=np.array([[0.0], [-5.0]]), tol=0)
    np.testing.assert_allclose(found.centres.ravel(), [0.25, 1e25], rtol=1e-14)


def test_a_heavy_row_that_leaves_a_cluster_leaves_no_error_behind():
    X, weights = np.array([[0.0], [1.0], [7.0], [7.5], [9.0]]), np.array([1, 1, 1e20, 1e40, 1])
    found = fit(X, 2, init=np.array([[5.1], [9.0]]), weights=weights, tol=0)
    for j, centre in enumerate(found.centres):
        rows = found.labels == j
        assert centre == pytest.approx(np.average(X[rows, 0], weights=weights[rows]), rel=1e-12)


@pytest.mark.parametrize(("n", "d", "k"), [(300_000, 2, 8), (40_000, 3, 100), (30_000, 40, 50)])
def test_the_thread_count_changes_no_bit(n, d, k):
    X = np.random.default_rng(0).random((n, d), np.float32)
    fits = []
    for threads in (1, 3):
        with thread_limit(threads):
            fits.append(fit(X, k, max_iter=10))
    for ours, theirs in zip(*fits, strict=True):
        np.testing.assert_array_equal(ours, theirs)


@given(awkward_rows(), st.integers(1, 20))
def test_distances_to_centres_are_exact(X, k):
    expected = np.sqrt(naive.squared_distances(X, X[:k]))
    np.testing.assert_allclose(centre_distances(X, X[:k]), expected, rtol=1e-13)
