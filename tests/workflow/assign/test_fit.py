import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons

import covey
from benchmarks.calibration import outcomes
from covey.api.model import segmentation_of
from covey.metrics import adjusted_rand_score
from covey.workflow.assign import Centres, Exemplars
from covey.workflow.assign.assigner import labels_of


def test_centres_give_the_nearest_and_the_first_of_equals():
    rng = np.random.default_rng(0)
    X, centres = rng.integers(5, size=(300, 3)).astype(float), rng.integers(5, size=(9, 3))
    assert labels_of(Centres.at(centres), X).tolist() == cdist(X, centres).argmin(axis=1).tolist()


@pytest.mark.parametrize("n", [500, 3_500], ids=["thinned", "in a tree"])
def test_exemplars_give_their_rows_back_and_others_their_nearest(n):
    X, labels = make_moons(n + 500, noise=0.15, random_state=0)
    labels[::50] = -1
    exemplars = Exemplars.of(X[:n], labels[:n])
    assert labels_of(exemplars, X[:n]).tolist() == labels[:n].tolist()
    nearest = labels[cdist(X[n:], X[:n]).argmin(axis=1)]
    assert np.mean(labels_of(exemplars, X[n:]) == nearest) > 0.98


def test_a_ragged_border_is_straightened_only_where_that_is_allowed(model_of):
    X = np.random.default_rng(0).normal(size=(1_000, 2)) + np.repeat([[-2, 0], [2, 0]], 500, axis=0)
    labels = (X[:, 0] + 0.2 * np.sin(9 * X[:, 1]) > 0).astype(int)
    exact, smooth = (model_of(X, labels, smooths=smooths) for smooths in (False, True))
    assert adjusted_rand_score(exact.assign(X).labels, labels) == 1
    assert segmentation_of(smooth).kind != segmentation_of(exact).kind == "exemplars"
    assert adjusted_rand_score(smooth.assign(X).labels, labels) > 0.95


def test_shapes_that_lie_apart_never_trade_rows(model_of):
    X, labels = make_moons(1_000, noise=0.03, random_state=0)
    X[labels == 1, 1] -= 0.42
    assert adjusted_rand_score(model_of(X, labels, smooths=True).assign(X).labels, labels) == 1


@pytest.mark.parametrize(("algorithm", "form"), [("auto", "unequal"), ("ward", "round")])
def test_rows_given_about_eight_tenths_are_right_about_as_often(algorithm, form):
    confidence, is_right = outcomes(form, 5, 0, algorithm)
    assert is_right[np.abs(confidence - 0.8) < 0.05].mean() == pytest.approx(0.8, abs=0.06)
    assert is_right.mean() == pytest.approx(confidence.mean(), abs=0.02)


@pytest.mark.parametrize("algorithm", ["auto", "gmm", "ward"])
@pytest.mark.parametrize(
    ("values", "k"),
    [([0] * 90 + [1, 2, 3, 500], 5), ([*range(60), 10_000], 7), ([0, 1, 2, 3] * 10, 4)],
)
def test_a_given_k_is_exact_even_where_clusters_are_single_or_stray_rows(algorithm, values, k):
    result = covey.cluster({"x": values}, k=k, algorithm=algorithm, roles={"x": "number"})
    assert set(result.labels) - {-1} == set(range(k))
