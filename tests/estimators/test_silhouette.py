import numpy as np
import pandas as pd
import pytest
import sklearn.metrics
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.preprocessing import scale

from covey import CoveyError, KMeans
from covey.metrics import noise_share, silhouette_samples, silhouette_score

X, LABELS = make_blobs(200, 3, centers=4, cluster_std=3, random_state=0)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (X, {}),
        (X, {"n_jobs": 1}),
        (X.round().astype(int), {}),
        (X.tolist(), {}),
        (np.asfortranarray(X), {}),
        (pd.DataFrame(X), {}),
        (csr_array(X), {}),
        (cdist(X, X), {"metric": "precomputed"}),
        (X, {"metric": "minkowski", "p": 3}),
        (X, {"metric": "minkowski", "p": 1}),
        (X, {"metric": "manhattan"}),
        (X, {"metric": "chebyshev"}),
        (X, {"metric": "sqeuclidean"}),
        (X, {"metric": "cosine"}),
        (X * (np.arange(200) % 9)[:, None], {"metric": "cosine"}),
        (X[:, :2] / np.abs(X).max() * [1.5, 6], {"metric": "haversine"}),
        (X[:, :2] * 1e-4 + 1, {"metric": "haversine"}),
        (X > 0, {"metric": "jaccard"}),
    ],
)
def test_gives_scikit_learns_scores(data, options):
    theirs = sklearn.metrics.silhouette_samples(data, LABELS, **options)
    assert_allclose(silhouette_samples(data, LABELS, **options), theirs, atol=1e-9)
    options = {"sample_size": 50, "random_state": 3, **options}
    theirs = sklearn.metrics.silhouette_score(data, LABELS, **options)
    assert silhouette_score(data, LABELS, **options) == pytest.approx(theirs)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_keeps_float32(metric):
    assert silhouette_samples(X.astype(np.float32), LABELS, metric=metric).dtype == np.float32


def test_labels_may_be_text():
    assert silhouette_score(X, np.array(list("wxyz"))[LABELS]) == silhouette_score(X, LABELS)


@pytest.mark.parametrize(("k", "expected"), [(2, 0.527), (3, 0.869), (4, 0.690), (5, 0.532)])
def test_textbook_blobs(k, expected):
    blobs = scale(make_blobs(360, centers=3, cluster_std=0.85, random_state=42)[0])
    labels = KMeans(k, random_state=42).fit_predict(blobs)
    assert silhouette_score(blobs, labels) == pytest.approx(expected, abs=5e-4)


def test_minus_one_is_a_cluster_by_default():
    score = silhouette_score(np.c_[[0, 1, 10, 11, -50, 60]], [0, 0, 1, 1, -1, -1])
    assert score == pytest.approx(0.41801, abs=5e-6)


@pytest.mark.parametrize(
    ("data", "labels", "options", "message"),
    [
        (X, np.zeros(200), {}, "Number of labels is 1"),
        (X, np.arange(200), {}, "Number of labels is 200"),
        (X, LABELS[1:], {}, "199 labels for 200 rows"),
        ([[0], [np.nan], [2]], [0, 0, 1], {}, "NaN at row 1, column 0"),
        (X, LABELS, {"sample_size": 0}, "sample_size"),
        (X, LABELS, {"metric": "nearness"}, "nearness"),
        (X, LABELS, {"metric": "precomputed"}, "square"),
        (X, np.full(200, -1), {"noise": -1}, "Number of labels is 0"),
        ([[60, 0], [60, 1], [61, 0]], [0, 0, 1], {"metric": "haversine"}, "radians"),
    ],
)
def test_bad_input_is_named(data, labels, options, message):
    with pytest.raises(CoveyError, match=message):
        silhouette_score(data, labels, **options)


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_noise_may_be_left_out(metric):
    line, labels = np.c_[[-50, 0, 1, 10, 11, 60]], [-1, 0, 0, 1, 1, -1]
    data, options = (
        cdist(line, line) if metric == "precomputed" else line,
        {"metric": metric, "noise": -1},
    )
    assert silhouette_score(data, labels, **options) == pytest.approx(359 / 399)
    assert silhouette_score(data, labels, sample_size=4, **options) == pytest.approx(359 / 399)
    assert np.flatnonzero(np.isnan(silhouette_samples(data, labels, **options))).tolist() == [0, 5]
    assert noise_share(labels) == 1 / 3
