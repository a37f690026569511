import itertools
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.neighbors import radius_neighbors_graph
from sklearn.utils.estimator_checks import parametrize_with_checks

from covey import HDBSCAN, CoveyError
from covey.metrics import adjusted_rand_score
from tests.awkward import awkward_rows
from tests.naive import density as naive
from tests.naive.density import same_clusters

BLOBS = make_blobs(300, 3, centers=5, cluster_std=1.5, random_state=0)[0]


def column(*values):
    return np.array(values, float)[:, None]


def both(X, **options):
    return HDBSCAN(**options).fit(X), cluster.HDBSCAN(copy=True, **options).fit(X)


@parametrize_with_checks([HDBSCAN()])
def test_follows_scikit_learns_conventions(estimator, check):
    check(estimator)


def test_has_scikit_learns_parameters_and_defaults():
    assert HDBSCAN().get_params() == cluster.HDBSCAN(copy=True).get_params()


@settings(max_examples=60)
@given(awkward_rows(fewest=8, most=70, widths=(1, 2, 13)), st.integers(2, 8), st.integers(1, 6))
def test_follows_the_definition_in_any_row_order(X, min_size, min_samples):
    model = HDBSCAN(min_size, min_samples).fit(X)
    assert same_clusters(model.labels_, naive.hdbscan(cdist(X, X), min_size, min_samples))
    np.testing.assert_array_equal(model.predict(X), model.labels_)
    reverse = HDBSCAN(min_size, min_samples).fit(X[::-1])
    assert same_clusters(model.labels_, reverse.labels_[::-1])
    for name in ("probabilities_", "outlier_scores_"):
        scores = getattr(model, name)
        np.testing.assert_array_equal(scores, getattr(reverse, name)[::-1])
        assert ((scores >= 0) & (scores <= 1)).all()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_samples": 1, "alpha": 2.0},
        {"alpha": 0.7},
        {"cluster_selection_method": "leaf"},
        {"max_cluster_size": 30},
        {"allow_single_cluster": True, "min_cluster_size": 200},
        {"metric": "manhattan"},
        {"metric": "cosine"},
        {"metric": "canberra"},
        {"metric": "minkowski", "metric_params": {"p": 3}},
    ],
)
def test_without_ties_each_option_gives_scikit_learns_fit(options):
    ours, theirs = both(BLOBS, **{"min_samples": 2, "store_centers": "both", **options})
    assert ours.labels_.max() >= 0
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_allclose(ours.probabilities_, theirs.probabilities_)
    np.testing.assert_allclose(ours.centroids_, theirs.centroids_)
    np.testing.assert_allclose(ours.medoids_, theirs.medoids_)
    np.testing.assert_array_equal(ours.predict(BLOBS), ours.labels_)


def test_agrees_with_scikit_learn_on_every_public_shape(public_data):
    files = sorted(public_data.glob("shapes/*/*.data.gz"))
    assert files
    rng, agreements = np.random.default_rng(0), []
    for file in files:
        X = np.loadtxt(file)
        X = X[rng.permutation(len(X))[:3000]]
        agreements.append(
            adjusted_rand_score(*(fit.labels_ for fit in both(X, min_cluster_size=15)))
        )
        # A jitter removes the ties that rounded coordinates make, and with them every difference.
        ours, theirs = both(X + 1e-6 * X.std() * rng.normal(size=X.shape), min_samples=2)
        assert same_clusters(ours.labels_, theirs.labels_), file.name
    assert np.median(agreements) > 0.99


@pytest.mark.parametrize(
    ("X", "metric"),
    [
        (csr_array(BLOBS), "euclidean"),
        (cdist(BLOBS, BLOBS), "precomputed"),
        (np.where(cdist(BLOBS, BLOBS) < 12, cdist(BLOBS, BLOBS), np.inf), "precomputed"),
        (radius_neighbors_graph(BLOBS, 12, mode="distance", include_self=True), "precomputed"),
    ],
)
def test_each_kind_of_input_gives_the_same_clusters_and_predicts_them(X, metric):
    model = HDBSCAN(8, 2, metric=metric).fit(X)
    np.testing.assert_array_equal(model.labels_, HDBSCAN(8, 2).fit_predict(BLOBS))
    np.testing.assert_array_equal(model.predict(X), model.labels_)


def test_dbscan_clustering_cuts_as_scikit_learn_does():
    ours, theirs = both(BLOBS)
    for height in (0.8, 1.2, 3):
        assert same_clusters(ours.dbscan_clustering(height, 4), theirs.dbscan_clustering(height, 4))


def test_row_order_does_not_settle_a_tie():
    for order in itertools.islice(itertools.permutations([0, 1, 2, 5, 8, 9, 10]), 0, None, 97):
        expected = [-1 if value == 5 else value // 5 for value in np.minimum(order, 9)]
        assert same_clusters(HDBSCAN(3, 2).fit_predict(column(*order)), expected)


def test_duplicates_give_no_nan():
    model = HDBSCAN(3, 3).fit(column(0, 0, 0, 0, 1, 10, 10, 10, 10, 11))
    assert same_clusters(model.labels_, [0] * 5 + [1] * 5)
    assert model.probabilities_.tolist() == [1, 1, 1, 1, 0] * 2
    assert model.outlier_scores_.tolist() == [0, 0, 0, 0, 1] * 2


def test_identical_rows_are_not_split():
    X = np.ones((500, 2))
    assert set(HDBSCAN().fit_predict(X)) == {-1}
    model = HDBSCAN(allow_single_cluster=True).fit(X)
    assert set(model.labels_) == set(model.predict(X)) == {0}


def test_the_outlier_score_sees_a_denser_child():
    scores = HDBSCAN(3, 2).fit(column(0, 1, 2, 10, 14, 18, 40)).outlier_scores_
    np.testing.assert_allclose(scores, [0] * 6 + [21 / 22])


@pytest.mark.parametrize("method", ["eom", "leaf"])
def test_a_deep_tree_needs_no_deep_stack(method):
    X = column(*(i * (i + 5) + side for i in range(2000) for side in (0, 1)))
    model = HDBSCAN(2, 2, cluster_selection_method=method)
    model.fit(X[:10])
    usual = threading.stack_size(256 * 1024)
    thread = threading.Thread(target=model.fit, args=(X,))
    thread.start()
    thread.join()
    threading.stack_size(usual)
    assert same_clusters(model.labels_, np.arange(4000) // 2)


def test_a_zero_row_does_not_spoil_cosine():
    X = [(1, 0), (2, 0), (3, 0), (0, 1), (0, 2), (0, 3), (0, 0)]
    assert same_clusters(HDBSCAN(3, 2, metric="cosine").fit_predict(X), [0, 0, 0, 1, 1, 1, -1])


@pytest.mark.parametrize("method", ["eom", "leaf"])
def test_epsilon_merges_close_clusters_in_fit_and_predict(method):
    X = column(0, 1, 2, 6, 7, 8, 90, 91, 92, 96, 97, 98)
    model = HDBSCAN(3, 2, cluster_selection_epsilon=10, cluster_selection_method=method).fit(X)
    assert same_clusters(model.labels_, [0] * 6 + [1] * 6)
    expected = [*model.labels_, model.labels_[0], -1]
    assert model.predict(np.vstack([X, [[4], [500]]])).tolist() == expected


def test_the_condensed_tree_lists_every_row_and_cluster():
    tree = HDBSCAN(3, 2).fit(column(0, 1, 2, 10, 14, 18, 40)).condensed_tree_
    clusters, rows = (
        tree[tree["child_size"] > 1],
        np.sort(tree[tree["child_size"] == 1], order="child"),
    )
    assert clusters.tolist() == [(7, 8, 1 / 8, 3), (7, 9, 1 / 8, 3)]
    assert rows["parent"].tolist() == [8, 8, 8, 9, 9, 9, 7]
    assert rows["lambda_val"].tolist() == [1, 1, 1, 1 / 4, 1 / 4, 1 / 4, 1 / 22]


def test_rows_that_are_not_finite_are_set_aside():
    X = np.vstack([[np.nan, 0, 0], BLOBS, [0, np.inf, 0]])
    model, clean = (
        HDBSCAN(store_centers="centroid").fit(X),
        HDBSCAN(store_centers="centroid").fit(BLOBS),
    )
    assert model.labels_.tolist() == model.predict(X).tolist() == [-3, *clean.labels_, -2]
    assert model.probabilities_.tolist() == [0, *clean.probabilities_, 0]
    assert model.dbscan_clustering(1)[[0, -1]].tolist() == [-3, -2]
    np.testing.assert_array_equal(model.centroids_, clean.centroids_)


def test_results_do_not_outlive_a_refit():
    model = HDBSCAN(store_centers="both").fit(BLOBS)
    assert len(model.condensed_tree_) > 300
    model.set_params(min_cluster_size=9, store_centers=None).fit(BLOBS[:99])
    fresh = HDBSCAN(9).fit(BLOBS[:99])
    assert vars(model).keys() == vars(fresh).keys()
    for name in ("labels_", "probabilities_", "outlier_scores_", "condensed_tree_"):
        np.testing.assert_array_equal(getattr(model, name), getattr(fresh, name))


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({}, BLOBS[:1], "more than one sample"),
        ({}, BLOBS[:4], r"min_samples \(5\) must be at most"),
        ({"metric": "precomputed"}, np.triu(np.ones((9, 9))), "symmetric"),
        ({"metric": "precomputed"}, np.full((9, 9), np.nan), "cannot be missing"),
        ({"metric": "precomputed"}, csr_array(np.eye(9)), "fewer than 5 neighbors"),
        ({"metric": "precomputed"}, csr_array(np.kron(np.eye(2), np.ones((6, 6)))), "2 connected"),
        ({"metric": "haversine"}, BLOBS[:, :2], "radians"),
    ],
)
def test_bad_input_is_named(options, X, message):
    with pytest.raises(CoveyError, match=message):
        HDBSCAN(**options).fit(X)
