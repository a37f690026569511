import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from covey.runtime.threads import thread_limit
from covey.scores.silhouette import silhouettes
from tests.naive import silhouette as naive


@given(st.integers(3, 90), st.integers(1, 20), st.integers(2, 12), st.booleans())
def test_equals_the_naive_silhouette(n, d, k, tied):
    rng = np.random.default_rng([n, d, k])
    X = rng.integers(3, size=(n, d)).astype(float) if tied else rng.normal(size=(n, d))
    labels = np.r_[0, 1, rng.integers(k, size=n - 2)]
    assert_allclose(silhouettes(X, labels), naive.silhouettes(cdist(X, X), labels), atol=1e-12)


@pytest.mark.parametrize("d", [2, 150])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 1e-5)])
def test_clusters_may_span_many_segments(d, dtype, tolerance):
    rng = np.random.default_rng(d)
    labels = rng.permutation(np.repeat(np.arange(5), [700, 1, 256, 257, 9]))
    X = (rng.normal(size=(len(labels), d)) + labels[:, None]).astype(dtype)
    assert_allclose(silhouettes(X, labels), naive.silhouettes(cdist(X, X), labels), atol=tolerance)


@pytest.mark.parametrize(
    ("dtype", "scale", "shift"),
    [(np.float32, 1, 1e6), (np.float32, 2.0**100, 0), (np.float32, 2.0**-100, 0), (float, 1, 1e14)],
)
def test_neither_the_unit_nor_the_origin_matters(dtype, scale, shift):
    X = (np.array([[0], [1], [10], [11]]) * scale + shift).astype(dtype)
    assert silhouettes(X, np.array([0, 0, 1, 1])).mean() == pytest.approx(359 / 399)


def test_equal_rows_score_zero():
    assert_array_equal(silhouettes(np.ones((6, 2)), np.arange(6) % 2), 0)


def test_threads_do_not_change_a_bit():
    rng = np.random.default_rng(0)
    X, labels = rng.random((6000, 3), np.float32), rng.integers(4, size=6000)
    with thread_limit(1):
        alone = silhouettes(X, labels)
    with thread_limit(3):
        assert_array_equal(silhouettes(X, labels), alone)


def test_memory_is_linear():
    X, labels = np.random.default_rng(0).random((10_000, 2)), np.arange(10_000) % 500
    silhouettes(X[:600], labels[:600])
    tracemalloc.start()
    silhouettes(X, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500 * len(X)
