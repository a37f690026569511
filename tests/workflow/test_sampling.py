import numpy as np

from covey.workflow.sampling import distinct_rows, stratified, with_far_off_rows
from covey.workflow.search import Search

SEARCH = Search("auto", None, seed=0)


def test_zeros_of_either_sign_are_one_row():
    assert len(distinct_rows(np.array([[0.0, 1], [-0.0, 1], [1, 0]]))) == 2


def test_a_far_off_group_joins_the_sample_and_a_tail_does_not():
    X = np.random.default_rng(0).normal(size=(30_000, 3))
    X[-2:] += 30
    sample = with_far_off_rows(X[:2_000], np.array_split(X, 4), SEARCH)
    assert sorted(sample[2_000:].tolist()) == sorted(X[-2:].tolist())


def test_a_stratified_sample_has_every_cluster_and_weighs_it_truly():
    labels = np.repeat([-1, 0, 1, 2], [100, 9_000, 897, 3])
    sample = stratified(np.random.default_rng(0).permutation(10_000), labels, 500)
    assert np.array_equal(sample.labels, labels[sample.indices])
    assert np.bincount(sample.labels + 1).tolist() == [30, 450, 45, 3]
    assert np.allclose(np.bincount(sample.labels + 1, sample.weights), [100, 9_000, 897, 3])
