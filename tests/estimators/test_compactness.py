import numpy as np
import pytest
import sklearn.metrics
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import pairwise_distances
from sklearn.preprocessing import scale

from covey import CoveyError, KMeans, metrics
from covey.runtime.threads import thread_limit
from tests.naive import validity as naive

RATIOS = ["calinski_harabasz_score", "davies_bouldin_score"]
LINE, HALVES = np.c_[[0.0, 1, 10, 11]], [0, 0, 1, 1]


@given(st.integers(12, 200), st.integers(1, 9), st.integers(2, 10))
def test_scores_of_means_are_scikit_learns_and_the_definitions(n, d, k):
    rng = np.random.default_rng([n, d, k])
    X, labels = rng.normal(size=(n, d)), np.r_[-1, 0, rng.integers(k, size=n - 2) * 3]
    for name in RATIOS:
        theirs = getattr(sklearn.metrics, name)(X, labels)
        assert getattr(metrics, name)(X, labels) == pytest.approx(theirs)
    inertia = sum(X[labels == c].var(axis=0).sum() * sum(labels == c) for c in set(labels))
    assert metrics.inertia_score(X, labels) == pytest.approx(inertia)


@pytest.mark.parametrize("name", RATIOS)
@pytest.mark.parametrize("X", [np.ones((4, 2)), np.c_[[0.1, 0.1, 7, 7]], np.c_[[-1, 1, -2, 2]]])
def test_degenerate_clusters_score_as_in_scikit_learn(name, X):
    assert getattr(metrics, name)(X, HALVES) == getattr(sklearn.metrics, name)(X, HALVES)


@pytest.mark.parametrize("name", [*RATIOS, "dbcv_score"])
@pytest.mark.parametrize("X", [LINE + 1e14, LINE * 1e-100, LINE * 1e100, np.float32(LINE + 1e6)])
def test_neither_the_unit_nor_the_origin_matters(name, X):
    score = getattr(metrics, name)
    assert score(X, HALVES) == pytest.approx(score(LINE, HALVES))


@pytest.mark.parametrize("name", [*RATIOS, "inertia_score"])
def test_noise_may_be_left_out(name):
    score, X, labels = getattr(metrics, name), np.r_[[[-50]], LINE, [[60]]], [-1, *HALVES, -1]
    assert score(X, labels, noise=-1) == score(LINE, HALVES) != score(X, labels)


@pytest.mark.parametrize("name", [*RATIOS, "dbcv_score"])
@pytest.mark.parametrize("labels", [[0, 0, 0, 0], [0, 1, 2, 3], [0, 0, -1, -1], [-1] * 4])
def test_too_few_clusters_are_refused(name, labels):
    with pytest.raises(CoveyError, match="two clusters"):
        getattr(metrics, name)(LINE, labels, noise=-1)


def test_dbcv_of_the_worked_example():
    X, labels = np.c_[[0, 1, 2, 3, 10, 11, 12, 13, 50, 60], [0] * 10], [0] * 4 + [1] * 4 + [-1] * 2
    assert metrics.dbcv_score(X, labels) == pytest.approx(0.8 * (1 - (4 / 3) ** 0.5 / 9))
    assert metrics.dbcv_score(X, [*labels[:8], 2, 3]) == metrics.dbcv_score(X, labels)


@given(
    st.lists(st.integers(2, 70), min_size=2, max_size=3),
    st.integers(2, 7),
    st.sampled_from(["euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine", "haversine"]),
)
def test_dbcv_equals_the_naive_one(sizes, d, metric):
    labels = np.repeat(np.arange(-1, len(sizes)), [3, *sizes])
    d = 2 if metric == "haversine" else d
    X = np.random.default_rng(sizes).random((len(labels), d)) * 0.7 + labels[:, None] * 0.4
    wanted = naive.dbcv(pairwise_distances(X, metric=metric), labels, d)
    assert metrics.dbcv_score(X, labels, metric=metric) == pytest.approx(wanted, rel=1e-4)


def test_dbcv_is_hdbscans_when_the_densest_rows_come_first():
    validity = pytest.importorskip("hdbscan.validity")
    X, labels = make_blobs(300, 3, random_state=0)
    cores = np.empty(len(X))
    for label in range(3):
        cores[labels == label] = validity.distances_between_points(X, labels, label)[1]
    order = cores.argsort()
    theirs = validity.validity_index(X[order], labels[order])
    assert metrics.dbcv_score(X, labels) == pytest.approx(theirs)


def test_dbcv_ignores_the_order_of_tied_rows_and_the_threads():
    rng = np.random.default_rng(0)
    labels, order = rng.integers(2, size=5000), rng.permutation(5000)
    X = rng.integers(60, size=(5000, 2)) + 70 * labels[:, None]
    with thread_limit(1):
        alone = metrics.dbcv_score(X, labels)
    assert metrics.dbcv_score(X[order], labels[order]) == alone


def test_dbcv_survives_equal_rows_and_many_columns():
    assert metrics.dbcv_score(np.c_[[0, 0, 0, 5, 5]], [0, 0, 0, 1, 1]) == 1
    assert metrics.dbcv_score(np.zeros((4, 2)), HALVES) == 0
    assert 0.8 < metrics.dbcv_score(*make_blobs(60, 1000, cluster_std=0.5, random_state=0)) < 1


def test_dbcv_prefers_the_two_moons_where_the_silhouette_does_not():
    X, moons = make_moons(400, noise=0.08, random_state=42)
    X = scale(X)
    cuts = [moons, *(KMeans(k, random_state=42).fit_predict(X) for k in range(2, 9))]
    assert np.argmax([metrics.dbcv_score(X, cut) for cut in cuts]) == 0
    assert np.argmax([metrics.silhouette_score(X, cut) for cut in cuts]) != 0


def elbow_of(X, most):
    ks = range(1, most + 1)
    return metrics.find_elbow(ks, [KMeans(k, n_init=5, random_state=0).fit(X).inertia_ for k in ks])


@pytest.mark.parametrize("most", range(4, 10))
def test_the_elbow_does_not_move_with_the_range(most):
    assert elbow_of(np.c_[[-1, 0, 1, 9, 10, 11, 19, 20, 21]], most) == 3


@pytest.mark.parametrize("k", [2, 4, 7, 12])
def test_the_elbow_counts_separate_blobs(k):
    assert elbow_of(make_blobs(600, 10, centers=k, random_state=k)[0], 15) == k


@pytest.mark.parametrize("d", [1, 2, 10])
@pytest.mark.parametrize("law", ["uniform", "normal"])
def test_noise_has_no_elbow(d, law):
    assert elbow_of(getattr(np.random.default_rng(d), law)(size=(2000, d)), 12) is None


def test_an_inertia_of_zero_is_an_elbow_only_after_a_fall():
    assert metrics.find_elbow([1, 2, 3, 4], [9, 0, 0, 0]) == 2
    assert metrics.find_elbow([1, 2, 3], [0, 0, 0]) is None


@pytest.mark.parametrize(
    ("ks", "inertias", "message"),
    [
        ([1, 2], [2, 1], "three or more"),
        ([1, 2, 3], [2, 1], "an inertia for each"),
        ([3, 2, 1], [1, 2, 3], "rise"),
        ([0, 1, 2], [3, 2, 1], "from 1"),
        ([1, 2, 3], [3, -2, 1], "k = 2 is -2"),
    ],
)
def test_a_bad_curve_is_named(ks, inertias, message):
    with pytest.raises(CoveyError, match=message):
        metrics.find_elbow(ks, inertias)
