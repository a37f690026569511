import json

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons

import covey
from covey.metrics import adjusted_rand_score
from tests.naive.density import same_clusters

DENSITY = pytest.mark.parametrize("algorithm", ["dbscan", "hdbscan"])


def moons_and_strays(n=400):
    X, truth = make_moons(n, noise=0.06, random_state=42)
    return np.vstack([X, [[-1.5, -1], [2.6, 1.6]]]), truth


@DENSITY
@pytest.mark.parametrize("n", [400, 9000])
def test_finds_the_moons_and_reports_the_strays(algorithm, n):
    X, truth = moons_and_strays(n)
    result = covey.cluster(X, algorithm=algorithm)
    clustered = np.flatnonzero(result.labels[:-2] >= 0)
    assert adjusted_rand_score(truth[clustered], result.labels[clustered]) > 0.99
    assert len(clustered) > 0.95 * n
    assert result.labels[-2:].tolist() == [-1, -1]
    assert result.summary()["noise_rows"] == (result.labels == -1).sum()
    assert result.confidence[-2:].tolist() == [0, 0]
    assert result.outlier_scores[-2:].min() > np.quantile(result.outlier_scores, 0.99)


@DENSITY
def test_a_saved_model_gives_the_rows_their_labels(algorithm, tmp_path):
    X = moons_and_strays()[0]
    result = covey.cluster(X, algorithm=algorithm)
    result.save(tmp_path)
    model = covey.load(tmp_path / "model.covey")
    np.testing.assert_array_equal(model.assign(X).labels, result.labels)
    assert (
        "min_samples" in json.loads((tmp_path / "summary.json").read_text())["choice"]["parameters"]
    )


@pytest.mark.parametrize(
    "options", [{"algorithm": "dbscan"}, {"algorithm": "hdbscan"}, {"eps": 0.25}]
)
def test_row_order_changes_nothing_even_under_ties(options):
    X = make_blobs(500, centers=4, random_state=1)[0].round()
    order = np.random.default_rng(0).permutation(len(X))
    labels = covey.cluster(X, **options).labels
    np.testing.assert_array_equal(covey.cluster(X[order], **options).labels, labels[order])


def test_a_given_eps_applies_to_all_the_rows():
    X = moons_and_strays(9000)[0]
    result, model = covey.cluster(X, eps=0.02, scale="none"), covey.DBSCAN(0.02).fit(X)
    np.testing.assert_array_equal(result.labels == -1, model.labels_ == -1)
    cores = model.core_sample_indices_
    assert same_clusters(result.labels[cores], model.labels_[cores])
    assert result.summary()["choice"]["k"] == model.labels_.max() + 1


@DENSITY
def test_a_given_k_is_met(algorithm):
    X = make_blobs(600, centers=[[0, 0], [7, 0], [30, 30], [30, 38]], random_state=0)[0]
    assert [len(covey.cluster(X, algorithm=algorithm, k=k).clusters) for k in (2, 4)] == [2, 4]


@DENSITY
def test_three_rows_are_enough(algorithm):
    assert len(covey.cluster(np.array([[0.0], [1], [9]]), algorithm=algorithm).clusters) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"eps": 0}, "above 0"),
        ({"eps": 1e-9}, r"only noise.*about 0\.\d+ suits"),
        ({"eps": 1, "algorithm": "kmeans"}, "eps is for dbscan"),
        ({"eps": 1, "k": 2}, "Give eps or k"),
        ({"k": 300, "algorithm": "hdbscan"}, "no setting gives 300"),
    ],
)
def test_settings_that_cannot_work_are_named(options, message):
    with pytest.raises(covey.CoveyError, match=message):
        covey.cluster(moons_and_strays()[0], **options)
