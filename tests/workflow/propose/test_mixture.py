import numpy as np
import pytest
from numpy.testing import assert_array_equal

import covey
from covey.scores.agreement import adjusted_rand

TRUTH = np.arange(900) % 3
# Three long, slanted clusters, side by side.
LONG = (np.random.default_rng(0).normal(size=(900, 2)) * [8, 0.5] + np.outer(TRUTH, [0, 5])) @ [
    [1, 1],
    [-0.5, 0.5],
]


def test_a_mixture_finds_long_clusters_that_kmeans_cuts_across():
    assert adjusted_rand(covey.cluster(LONG, k=3, algorithm="kmeans").labels, TRUTH) < 0.5
    result = covey.cluster(LONG, algorithm="gmm")
    assert adjusted_rand(result.labels, TRUTH) > 0.95
    assert result.summary()["choice"]["algorithm"] == "gmm"


def test_the_order_of_rows_and_columns_and_the_threads_change_nothing():
    order = np.random.default_rng(1).permutation(len(LONG))
    labels = covey.cluster(LONG, k=4, algorithm="gmm", n_jobs=1).labels
    shuffled = covey.cluster(LONG[order, ::-1], k=4, algorithm="gmm").labels
    assert adjusted_rand(labels[order], shuffled) == 1


@pytest.mark.parametrize("k", [1, 2, 3, 6, 9])
@pytest.mark.parametrize("copies", [1, 20])
def test_a_given_k_yields_exactly_k_clusters(k, copies):
    rows = np.tile(np.c_[[0, 1, 2, 3, 10, 11, 12, 30, 31], np.arange(9) % 2], (copies, 1))
    assert_array_equal(np.unique(covey.cluster(rows, k=k, algorithm="gmm").labels), np.arange(k))


def test_the_saved_model_labels_rows_as_the_run_did(tmp_path):
    result = covey.cluster(LONG, k=3, algorithm="gmm")
    result.save(tmp_path)
    again = covey.load(tmp_path / "model.covey").assign(LONG[5:60])
    assert_array_equal(again.labels, result.labels[5:60])
    assert_array_equal(again.confidence, result.confidence[5:60])
    assert_array_equal(again.outlier_scores, result.outlier_scores[5:60])
