import numpy as np
import pytest

from covey.workflow.choose.likelihood import Likelihood
from covey.workflow.separation import unexplained

HALVES = np.arange(600) % 2


def two_groups():
    return np.random.default_rng(0).normal(size=(600, 2)) + np.outer(HALVES, [8, 0])


def test_one_cluster_gains_nothing():
    assert Likelihood(two_groups()).icl(np.zeros(600, int)) == pytest.approx(0, abs=1e-12)


def test_the_true_groups_beat_a_split_of_them_and_calling_rows_noise():
    X = two_groups()
    icl = Likelihood(X).icl
    assert icl(HALVES) == pytest.approx(np.log(17) / 2 - np.log(2), abs=0.05)
    assert icl(HALVES) > icl(2 * HALVES + (X[:, 1] > 0))
    assert icl(HALVES) > icl(np.where(np.abs(X[:, 1]) > 1, -1, HALVES))


def test_a_cut_through_one_gaussian_loses():
    X = np.random.default_rng(0).normal(size=(600, 2))
    assert Likelihood(X).icl((X[:, 0] > 0).astype(int)) < 0


def test_splitting_on_a_coin_flip_gains_nothing():
    coin = np.random.default_rng(1).integers(2, size=600)
    icl = Likelihood(np.column_stack([two_groups(), coin])).icl
    assert icl(HALVES) > icl(2 * HALVES + coin)


def test_the_elbow_curve_is_the_share_of_variance_within_clusters():
    X = np.array([[0.0], [1], [10], [11], [500]])
    assert unexplained(X, np.array([0, 0, 1, 1, -1])) == pytest.approx(1 / 101)
