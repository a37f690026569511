import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn import cluster
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import kneighbors_graph, radius_neighbors_graph
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from covey import DBSCAN, CoveyError
from covey.metrics import adjusted_rand_score

BLOBS = make_blobs(300, 3, centers=4, cluster_std=1.5, random_state=0)[0]


def assert_same_fit(X, weights=None, **options):
    ours, theirs = (
        kind(**options).fit(X, sample_weight=weights) for kind in (DBSCAN, cluster.DBSCAN)
    )
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_array_equal(ours.core_sample_indices_, theirs.core_sample_indices_)
    assert (ours.components_ != theirs.components_).sum() == 0
    return ours


def moons():
    X, truth = make_moons(400, noise=0.08, random_state=42)
    return StandardScaler().fit_transform(X), truth


@parametrize_with_checks([DBSCAN()])
def test_follows_scikit_learns_conventions(estimator, check):
    check(estimator)


def test_has_scikit_learns_parameters_and_defaults():
    assert DBSCAN().get_params() == cluster.DBSCAN().get_params()


def test_gives_scikit_learns_labels_on_every_public_shape(public_data):
    files = sorted(public_data.glob("shapes/*/*.data.gz"))
    assert files
    for file in files:
        X = np.loadtxt(file)
        # Halfway between two distances, since how a tie rounds depends on scikit-learn's method.
        curve = np.unique(DBSCAN("auto").fit(X).k_distances_.astype(np.float32)).astype(float)
        for place in (len(curve) // 3, len(curve) * 9 // 10):
            assert_same_fit(X, eps=curve[place - 1 : place + 1] @ [0.487, 0.513])


@pytest.mark.parametrize(
    "options",
    [
        {"metric": metric}
        for metric in [
            "euclidean",
            "sqeuclidean",
            "l1",
            "chebyshev",
            "cosine",
            "correlation",
            "canberra",
        ]
    ]
    + [
        {"metric": "minkowski", "p": 1},
        {"metric": "minkowski", "p": 3},
        {"metric": "mahalanobis", "metric_params": {"VI": np.diag([1.0, 2, 3])}},
        {"metric": lambda a, b: abs(a[0] - b[0])},
    ],
)
def test_each_metric_gives_scikit_learns_labels_and_predicts_them(options):
    eps = np.median(DBSCAN("auto", **options).fit(BLOBS[:150]).k_distances_) * 1.0001
    model = assert_same_fit(BLOBS[:150], eps=eps, **options)
    assert {"core", "border", "noise"} == set(model.roles_)
    np.testing.assert_array_equal(model.predict(BLOBS[:150]), model.labels_)


@pytest.mark.parametrize("weights", [None, np.arange(300) % 4 - 0.5])
@pytest.mark.parametrize(
    ("X", "metric"),
    [
        (BLOBS.astype(np.float32), "euclidean"),
        (csr_array(BLOBS), "euclidean"),
        (pairwise_distances(BLOBS), "precomputed"),
        (radius_neighbors_graph(BLOBS, 2, mode="distance", include_self=True), "precomputed"),
    ],
)
def test_each_kind_of_input_gives_scikit_learns_labels_and_predicts_them(X, metric, weights):
    model = assert_same_fit(X, weights, eps=1.1, metric=metric)
    assert model.labels_.max() > 1
    np.testing.assert_array_equal(model.predict(X), model.labels_)


def test_a_graph_that_is_not_symmetric_is_followed_as_scikit_learn_follows_it():
    assert_same_fit(kneighbors_graph(BLOBS, 4, mode="distance"), eps=1.5, metric="precomputed")


@pytest.mark.parametrize("eps", [0.1, 0.2, np.sqrt(0.02)])
def test_a_distance_of_exactly_eps_rounds_as_in_scikit_learn(eps):
    assert_same_fit(
        np.random.default_rng(0).integers(40, size=(1000, 2)) / 10, eps=eps, min_samples=4
    )


@pytest.mark.parametrize(
    ("eps", "clusters", "noise", "ari"),
    [(0.15, 12, 37, 0.312), (0.25, 2, 1, 0.995), (0.35, 2, 1, 0.995)],
)
def test_textbook_moons(eps, clusters, noise, ari):
    X, truth = moons()
    labels = DBSCAN(eps).fit_predict(X)
    assert (labels.max() + 1, (labels == -1).sum()) == (clusters, noise)
    assert round(adjusted_rand_score(truth, labels), 3) == ari


def test_auto_eps_finds_the_moons_even_beside_a_far_row():
    X, truth = moons()
    model = DBSCAN("auto").fit(np.vstack([X, [1e6, 1e6]]))
    assert adjusted_rand_score(truth, model.labels_[:-1]) > 0.98
    assert model.labels_[-1] == -1
    assert (model.k_distances_ <= model.eps_).sum() == len(model.core_sample_indices_)


def test_auto_eps_takes_weights_as_copies_of_rows():
    X, weights = moons()[0], np.arange(400) % 3
    expected = DBSCAN("auto").fit(X.repeat(weights, axis=0)).eps_
    assert DBSCAN("auto").fit(X, sample_weight=weights).eps_ == pytest.approx(expected, rel=0.02)


def test_auto_eps_copes_with_duplicates_and_even_spacing():
    assert DBSCAN("auto").fit_predict([[0]] * 5 + [[1]] * 5).tolist() == [0] * 5 + [1] * 5
    assert set(DBSCAN("auto").fit_predict(np.linspace(0, 1, 500)[:, None])) == {0}


def test_an_eps_that_covers_everything_takes_little_memory():
    X = np.linspace(0, 1, 10_000)[:, None]
    DBSCAN(2).fit(X[:100])
    tracemalloc.start()
    model = DBSCAN(2).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert set(model.labels_) == {0}
    assert set(model.roles_) == {"core"}
    assert peak < 3e6


def test_haversine_takes_radians():
    places = np.array([[60, 0], [60, 1], [61, 0]])
    with pytest.raises(CoveyError, match=r"latitude in row 0 is 60.*radians"):
        DBSCAN(metric="haversine").fit(places)
    for km, labels in [
        (55.596, [0, 1, 2]),
        (55.598, [0, 0, 1]),
        (111.194, [0, 0, 1]),
        (111.196, [0, 0, 0]),
        (1e6, [0, 0, 0]),
    ]:
        model = DBSCAN(km / 6371, min_samples=1, metric="haversine")
        assert model.fit_predict(np.radians(places)).tolist() == labels


def test_a_zero_row_is_at_cosine_distance_one():
    X = [[1, 0], [2, 0], [0, 0]]
    assert DBSCAN(0.999, min_samples=2, metric="cosine").fit_predict(X).tolist() == [0, 0, -1]
    assert DBSCAN(1.0, min_samples=2, metric="cosine").fit_predict(X).tolist() == [0, 0, 0]


def test_predict_is_unmoved_by_rows_far_outside_the_data():
    model = DBSCAN(1.1).fit(BLOBS)
    assert model.predict(np.vstack([BLOBS[:5], [1e100] * 3])).tolist() == [*model.labels_[:5], -1]


def test_results_do_not_outlive_a_refit():
    model = DBSCAN("auto").fit(BLOBS)
    assert len(model.roles_) == len(model.k_distances_) == 300
    model.set_params(eps=0.25).fit(moons()[0])
    np.testing.assert_array_equal(model.roles_, DBSCAN(0.25).fit(moons()[0]).roles_)
    assert (model.eps_, model.k_distances_) == (0.25, None)


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"eps": 0}, BLOBS, "'eps' parameter of DBSCAN must be a number above 0"),
        ({"eps": np.nan}, BLOBS, "'eps' parameter"),
        ({"metric": "nearby"}, BLOBS, "nearby"),
        ({"metric": "precomputed"}, BLOBS, "square matrix"),
        ({"metric": "precomputed"}, -np.eye(3), "Negative values"),
        ({"metric": "haversine"}, BLOBS, "needs 2 columns"),
        ({"metric": "correlation"}, np.ones((3, 3)), "gives NaN"),
    ],
)
def test_bad_input_is_named(options, X, message):
    with pytest.raises(CoveyError, match=message):
        DBSCAN(**options).fit(X)
