import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.cluster import AgglomerativeClustering

import covey
from covey.scores.agreement import adjusted_rand
from covey.workflow.propose.ward import propose_ward
from covey.workflow.search import Search


def test_the_sample_keeps_wards_own_clusters():
    X = np.random.default_rng(0).normal(size=(700, 3))
    for candidate in propose_ward(X, [1, 2, 9], Search("ward", None, seed=0)):
        expected = AgglomerativeClustering(candidate.k).fit_predict(X)
        assert adjusted_rand(candidate.finish(None).assign(X).labels, expected) == 1


@pytest.mark.parametrize("n", [300, 9000])
def test_finds_blobs_and_saves_a_model_that_labels_them_again(n, tmp_path):
    truth = np.arange(n) % 3
    X = np.random.default_rng(0).normal(size=(n, 3)) + 12 * np.eye(3)[truth]
    result = covey.cluster(X, algorithm="ward")
    assert adjusted_rand(result.labels, truth) == 1
    assert result.summary()["choice"]["algorithm"] == "ward"
    result.save(tmp_path)
    assert_array_equal(covey.load(tmp_path / "model.covey").assign(X).labels, result.labels)


def test_the_order_of_rows_and_columns_and_the_threads_change_nothing():
    random = np.random.default_rng(0)
    X, order = random.integers([9, 14, 20], size=(4000, 3)), random.permutation(4000)
    labels = covey.cluster(X, k=6, algorithm="ward", n_jobs=1).labels
    shuffled = covey.cluster(X[order, ::-1], k=6, algorithm="ward").labels
    assert labels.max() == 5
    assert adjusted_rand(labels[order], shuffled) == 1
