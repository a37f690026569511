import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from covey.workflow.evidence.directions import principal_places, separating_places


def likeness(first, second):
    return abs(np.corrcoef(first, second)[0, 1])


@pytest.mark.parametrize("columns", [5, 400])
def test_principal_places_are_scikit_learns(columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 2)) * [3, 2] @ rng.normal(size=(2, columns))
    X += rng.normal(size=X.shape)
    peer = PCA(2, svd_solver="full").fit(X)
    places, shares = principal_places(X)
    assert np.abs(places) == pytest.approx(np.abs(peer.transform(X)), abs=1e-6)
    assert shares == pytest.approx(peer.explained_variance_ratio_)


@pytest.mark.parametrize("k", [2, 4])
def test_the_separating_view_finds_what_the_widest_directions_hide(k):
    rng = np.random.default_rng(1)
    labels = np.arange(800) % k
    X = rng.normal(size=(800, 5)) * [8, 8, 8, 1, 1]
    X[:, 3:] += np.array([[0, 0], [9, 0], [0, 5], [9, 5]])[labels]
    places = separating_places(X, labels)
    peer = LinearDiscriminantAnalysis().fit_transform(X, labels)
    assert likeness(principal_places(X)[0][:, 0], peer[:, 0]) < 0.3
    for direction in range(min(2, k - 1)):
        assert likeness(places[:, direction], peer[:, direction]) > 0.99


def test_random_labels_do_not_look_apart_on_wide_rows():
    labels = np.arange(60) % 2
    along = separating_places(np.random.default_rng(2).normal(size=(60, 500)), labels)[:, 0]
    assert likeness(along, labels) < 0.6
