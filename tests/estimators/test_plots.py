import numpy as np
import pandas as pd
import pytest
from sklearn import cluster, mixture
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import silhouette_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import covey

BLOBS = StandardScaler().fit_transform(
    make_blobs(360, centers=3, cluster_std=0.85, random_state=42)[0]
)
MOONS = StandardScaler().fit_transform(make_moons(400, noise=0.08, random_state=42)[0])


def on_the_map(figure):
    """Each drawn row's label and x, in the rows' order."""
    traces = [trace for trace in figure.data if trace.meta is not None]
    rows = sorted((r, t.meta, x) for t in traces for r, x in zip(t.customdata, t.x, strict=True))
    return [row[1] for row in rows], [row[2] for row in rows]


@pytest.mark.parametrize(
    "estimator",
    [
        covey.KMeans(3, random_state=0),
        covey.GaussianMixture(3, random_state=0),
        covey.AgglomerativeClustering(3, linkage="average"),
        covey.HDBSCAN(20),
        cluster.KMeans(3, random_state=0),
        cluster.DBSCAN(0.12),
        cluster.AgglomerativeClustering(None, distance_threshold=5),
        mixture.GaussianMixture(3, random_state=0),
    ],
    ids=lambda estimator: f"{type(estimator).__module__}",
)
def test_clusters_keep_the_estimators_numbers_in_every_figure(estimator):
    labels = estimator.fit_predict(BLOBS)
    plots = covey.plot(estimator, BLOBS)
    assert on_the_map(plots.map()) == (labels.tolist(), BLOBS[:, 0].tolist())
    clustered = labels >= 0
    expected = silhouette_score(BLOBS[clustered], labels[clustered])
    assert plots.silhouettes().layout.shapes[0].y0 == pytest.approx(expected, abs=1e-6)
    assert len(plots.stability().data[0].y) == labels.max() + 1
    assert all(draw().data for draw in (plots.profiles, plots.gaps, plots.dendrogram))


def test_the_curves_against_k_are_the_textbooks():
    estimator = covey.KMeans(3, random_state=42, n_init=10).fit(BLOBS)
    centres, plots = estimator.cluster_centers_.copy(), covey.plot(estimator, BLOBS)
    line, chosen = plots.elbow().data
    assert (line.x[:3], chosen.x) == ((1, 2, 3), (3,))
    assert line.y[2] * BLOBS.size == pytest.approx(16.4, abs=0.1)
    assert plots.silhouette_by_k().data[0].y[1] == pytest.approx(0.869, abs=1e-3)
    assert np.array_equal(estimator.cluster_centers_, centres)


@pytest.mark.parametrize(("eps", "metric"), [(0.25, "euclidean"), (0.001, "manhattan")])
def test_k_distances_cross_eps_at_the_share_of_core_rows(eps, metric):
    estimator = cluster.DBSCAN(eps, metric=metric).fit(MOONS)
    figure = covey.plot(estimator, MOONS).k_distances()
    core = len(estimator.core_sample_indices_) / len(MOONS)
    assert np.mean(np.array(figure.data[0].y) <= eps) == pytest.approx(core, abs=0.01)
    assert figure.layout.shapes[0].y0 == eps


def test_a_pipeline_is_told_in_the_tables_units_and_measured_as_its_last_step_sees_it():
    frame = pd.DataFrame(BLOBS * [1000, 1] + 5000, columns=["spend", "age"])
    frame["plan"] = np.where(BLOBS[:, 0] > 0, "gold", "free")
    steps = make_column_transformer((StandardScaler(), [0, 1]), (OneHotEncoder(), ["plan"]))
    pipeline = make_pipeline(steps, covey.KMeans(3, random_state=0)).fit(frame)
    plots, labels = covey.plot(pipeline, frame), pipeline[-1].labels_
    assert on_the_map(plots.map("spend", "age")) == (labels.tolist(), frame["spend"].tolist())
    expected = silhouette_score(steps.transform(frame), labels)
    assert plots.silhouettes().layout.shapes[0].y0 == pytest.approx(expected, abs=1e-6)
    assert min(plots.stability().data[0].y) > 0.7


def test_texts_are_drawn_by_their_sparse_features():
    texts = ["red apple", "green apple", "apple pie", "fast car", "old car", "car park"]
    pipeline = make_pipeline(TfidfVectorizer(), cluster.KMeans(2, random_state=0)).fit(texts)
    assert "apple" in covey.plot(pipeline, texts).profiles().layout.yaxis.ticktext


def test_columns_that_a_run_would_drop_are_kept():
    X = np.column_stack([np.arange(360), np.ones(360), BLOBS, BLOBS]).astype(np.float32)
    plots = covey.plot(covey.KMeans(2, random_state=0).fit(X), X)
    assert on_the_map(plots.map("x0", "x2"))[1] == list(range(360))
    assert plots.stability().data[0].y[0] > 0.7


def test_other_rows_are_predicted_even_if_there_are_as_many():
    estimator = covey.KMeans(3, random_state=0).fit(BLOBS)
    labels, _ = on_the_map(covey.plot(estimator, BLOBS[::-1]).map())
    assert labels == estimator.labels_[::-1].tolist()


def test_an_autocluster_shows_its_search():
    estimator = covey.AutoCluster(k=(2, 4)).fit(BLOBS)
    assert covey.plot(estimator, BLOBS).scores().data[-1].x == (3,)


def test_what_cannot_be_drawn_is_explained():
    density = cluster.DBSCAN(0.25).fit(MOONS)
    with pytest.raises(covey.CoveyError, match="rows that it was fitted on"):
        covey.plot(density, MOONS[:10])
    with pytest.raises(covey.CoveyError, match="no number of clusters"):
        covey.plot(density, MOONS).elbow()
    with pytest.raises(covey.CoveyError, match="does not cluster"):
        covey.plot(StandardScaler().fit(MOONS), MOONS)
    with pytest.raises(covey.CoveyError, match="fitted on distances"):
        covey.plot(cluster.DBSCAN(metric="precomputed").fit(1 - np.eye(4)), 1 - np.eye(4))
    with pytest.raises(NotFittedError):
        covey.plot(covey.KMeans(), MOONS)


@pytest.mark.parametrize("steps", [[], [StandardScaler()]])
def test_wide_rows_stay_columns(steps):
    X = np.random.default_rng(0).normal(size=(80, 128))
    X[:40, :30] += 1
    pipeline = make_pipeline(*steps, covey.KMeans(2, random_state=0)).fit(X)
    plots = covey.plot(pipeline if steps else pipeline[-1], X)
    assert on_the_map(plots.map("x5", "x6"))[1] == X[:, 5].tolist()
