"""Work that is cut into short calls, or sent by another route for speed, gives the same answers."""

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn import cluster

import covey
from covey.algorithms.centres import centre_distances, nearest_centre


def rows(n, d, dtype=np.float64):
    return np.random.default_rng(0).normal(size=(n, d)).astype(dtype)


@pytest.mark.parametrize(
    ("limit", "model", "fitted"),
    [
        ("assignment._CALL_WORK", covey.KMeans(20, random_state=0), "cluster_centers_"),
        ("mixture._FACTORISING_WORK", covey.GaussianMixture(3, random_state=0), "precisions_"),
    ],
)
def test_the_length_of_a_call_changes_nothing(monkeypatch, limit, model, fitted):
    expected = getattr(model.fit(rows(3000, 11)), fitted)
    monkeypatch.setattr(f"covey.algorithms.{limit}", 500)
    assert np.array_equal(getattr(model.fit(rows(3000, 11)), fitted), expected)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("n", "d", "k"), [(1, 3, 40), (1003, 3, 9), (1003, 301, 5), (1003, 301, 30)]
)
def test_rows_are_measured_against_centres_by_every_route(n, d, k, dtype):
    X, centres = rows(n, d, dtype), np.tile(rows(k, d) + 1, (2, 1))
    np.testing.assert_allclose(centre_distances(X, centres), cdist(X, centres), rtol=1e-6)
    assert np.array_equal(nearest_centre(X, centres), cdist(X, centres).argmin(axis=1))


@pytest.mark.parametrize("method", ["ward", "centroid", "median"])
def test_a_few_wide_rows_link_as_in_scipy(method):
    X = rows(600, 40)
    np.testing.assert_allclose(covey.linkage(X, method), hierarchy.linkage(X, method), rtol=1e-12)


@pytest.mark.parametrize("held", [0, 1000])
def test_hdbscan_in_a_metric_with_no_tree_holds_its_distances_or_not(monkeypatch, held):
    monkeypatch.setattr("covey.algorithms.matrix_neighbours._MOST_HELD", held)
    options = {"min_cluster_size": 8, "min_samples": 2, "metric": "canberra", "copy": True}
    ours, theirs = (side.HDBSCAN(**options).fit(rows(300, 3)) for side in (covey, cluster))
    assert ours.labels_.max() > 1
    assert covey.metrics.adjusted_rand_score(ours.labels_, theirs.labels_) == 1
