import numpy as np
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score, pairwise_distances
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from covey import AgglomerativeClustering, CoveyError


def _rows(n, d=3):
    return np.random.default_rng([n, d]).normal(size=(n, d))


def _assert_same_fit(X, **settings):
    ours = AgglomerativeClustering(**settings).fit(X)
    theirs = sklearn.cluster.AgglomerativeClustering(**settings).fit(X)
    names = [name for name in vars(theirs) if name.endswith("_")]
    assert {name for name in vars(ours) if name.endswith("_")} == set(names)
    for name in names:
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-10, err_msg=name)
    assert ours.labels_.dtype == theirs.labels_.dtype


@parametrize_with_checks([AgglomerativeClustering(), AgglomerativeClustering(linkage="single")])
def test_follows_scikit_learns_conventions(estimator, check):
    check(estimator)


def test_has_scikit_learns_parameters():
    theirs = sklearn.cluster.AgglomerativeClustering()
    assert AgglomerativeClustering().get_params() == theirs.get_params()


@pytest.mark.parametrize("linkage", ["ward", "complete", "average", "single"])
@pytest.mark.parametrize("n", [60, 700])
def test_gives_scikit_learns_attributes_and_numbering(linkage, n):
    for k in (1, 2, 11, n):
        _assert_same_fit(_rows(n), n_clusters=k, linkage=linkage)
    _assert_same_fit(_rows(n), n_clusters=None, distance_threshold=0.6, linkage=linkage)


@pytest.mark.parametrize("linkage", ["average", "single"])
@pytest.mark.parametrize("metric", ["l1", "cosine", "canberra", "precomputed", pairwise_distances])
def test_takes_scikit_learns_metrics(linkage, metric):
    X = pairwise_distances(_rows(600)) if metric == "precomputed" else _rows(600)
    _assert_same_fit(X, n_clusters=7, linkage=linkage, metric=metric, compute_distances=True)


@pytest.mark.parametrize("full", [True, False])
def test_merges_along_a_connectivity_graph(full):
    X = _rows(80)
    _assert_same_fit(X, n_clusters=5, connectivity=kneighbors_graph(X, 8), compute_full_tree=full)


def test_finds_the_textbook_blobs():
    X, truth = make_blobs(360, centers=3, cluster_std=0.85, random_state=42)
    assert adjusted_rand_score(truth, AgglomerativeClustering(3).fit_predict(scale(X))) == 1


def test_a_cut_gives_k_clusters_despite_inversions_and_ties():
    labels = AgglomerativeClustering(linkage="centroid").fit_predict([[0, 0], [2, 0], [1, 1.8]])
    assert labels[0] == labels[1] != labels[2]
    model = AgglomerativeClustering(linkage="single").fit([[0], [1], [2], [3]])
    assert [len(set(model.cut(k))) for k in range(1, 5)] == [1, 2, 3, 4]


@pytest.mark.parametrize("linkage", ["centroid", "median"])
def test_a_threshold_cuts_through_inversions_as_scipy_does(linkage):
    X = _rows(200, 10)
    labels = AgglomerativeClustering(None, linkage=linkage, distance_threshold=2.5).fit_predict(X)
    expected = hierarchy.fcluster(hierarchy.linkage(X, linkage), 2.5, "distance")
    assert adjusted_rand_score(labels, expected) == 1


def test_cutting_again_is_refitting():
    X = _rows(90)
    model = AgglomerativeClustering(3).fit(X)
    assert_array_equal(model.cut(8), AgglomerativeClustering(8).fit_predict(X))
    refitted = AgglomerativeClustering(None, distance_threshold=2).fit_predict(X)
    assert_array_equal(model.cut(distance_threshold=2), refitted)
    assert model.labels_.max() == 2


def test_a_tree_that_was_stopped_early_cannot_be_cut():
    X = _rows(80)
    model = AgglomerativeClustering(5, connectivity=kneighbors_graph(X, 8), compute_full_tree=False)
    with pytest.raises(CoveyError, match="compute_full_tree=True"):
        model.fit(X).cut(2)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine", "canberra"])
@pytest.mark.parametrize("count", [1, 100])
def test_a_new_row_takes_its_nearest_fitted_rows_label(metric, count):
    X, new = _rows(300), _rows(count) * 2
    model = AgglomerativeClustering(40, metric=metric, linkage="average").fit(X)
    assert_array_equal(model.predict(new), model.labels_[cdist(new, X, metric).argmin(axis=1)])
    assert_array_equal(model.predict(X), model.labels_)


def test_predicts_from_given_distances_too():
    X, new = _rows(50), _rows(9)
    expected = AgglomerativeClustering(6, linkage="average").fit(X).predict(new)
    given = AgglomerativeClustering(6, linkage="average", metric="precomputed").fit(cdist(X, X))
    assert_array_equal(given.predict(cdist(new, X)), expected)
    computed = AgglomerativeClustering(6, linkage="average", metric=pairwise_distances).fit(X)
    assert_array_equal(computed.predict(new), expected)


def test_keeps_its_own_copy_of_the_rows():
    X = _rows(50)
    model = AgglomerativeClustering(6).fit(X)
    X[:] = 0
    assert_array_equal(model.predict(_rows(50)), model.labels_)


def test_nothing_outlives_a_refit():
    model = AgglomerativeClustering(compute_distances=True).fit(_rows(20))
    assert not hasattr(model.set_params(compute_distances=False).fit(_rows(30)), "distances_")


def test_caches_the_tree_where_it_is_told(tmp_path):
    _assert_same_fit(_rows(30), memory=str(tmp_path))
    assert list(tmp_path.glob("**/covey/**/output.pkl"))


def test_must_be_fitted_before_it_is_cut():
    with pytest.raises(NotFittedError):
        AgglomerativeClustering().cut(2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_clusters": 6}, "Ask for 5 or fewer"),
        ({"n_clusters": None}, "Exactly one"),
        ({"distance_threshold": 1}, "Exactly one"),
        ({"n_clusters": None, "distance_threshold": 1, "compute_full_tree": False}, "must be True"),
        ({"metric": "manhattan"}, "Ward can only work with euclidean"),
        ({"metric": "precomputed", "linkage": "average"}, "should be square"),
        ({"linkage": "wards"}, "'linkage' parameter"),
        ({"connectivity": np.eye(2)}, "connectivity"),
    ],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(CoveyError, match=message):
        AgglomerativeClustering(**settings).fit(_rows(5))
