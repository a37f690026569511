import numpy as np

from covey.table.source import open_table
from covey.workflow.prepare import PrepareOptions, prepare
from covey.workflow.sampling import distinct_rows, sampled_rows, stratified
from covey.workflow.search import Search

SEARCH = Search("auto", None, seed=0)


def test_zeros_of_either_sign_are_one_row():
    assert len(distinct_rows(np.array([[0.0, 1], [-0.0, 1], [1, 0]]))) == 2


def test_a_far_off_group_joins_the_sample_and_a_tail_does_not():
    X = np.random.default_rng(0).normal(size=(30_000, 3))
    X[-2:] += 30
    table = open_table(X)
    preparation = prepare(table, PrepareOptions(scale="none"))
    rows = sampled_rows(table, preparation, np.arange(len(X)), 2_000, SEARCH)
    assert rows.tolist() == [*range(2_000), 29_998, 29_999]


def test_a_stratified_sample_has_every_cluster_and_weighs_it_truly():
    labels = np.repeat([-1, 0, 1, 2], [100, 9_000, 897, 3])
    sample = stratified(np.random.default_rng(0).permutation(10_000), labels, 500)
    assert np.array_equal(sample.labels, labels[sample.indices])
    assert np.bincount(sample.labels + 1).tolist() == [30, 450, 45, 3]
    assert np.allclose(np.bincount(sample.labels + 1, sample.weights), [100, 9_000, 897, 3])
