import json
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

import covey
from benchmarks.topic_vectors import topic_vectors
from covey.algorithms.directions import unit_rows
from covey.scores.agreement import adjusted_rand
from covey.table.source import ReadOptions, open_table
from covey.workflow.prepare import PrepareOptions
from covey.workflow.prepare.embedding import TextOptions, prepare_vectors
from covey.workflow.search import checked_search
from covey.workflow.topics import search

EVERY, EVERY_TRUTH = topic_vectors(600, 120, 4, spread=0.8)
X, TRUTH, FRESH = EVERY[:300], EVERY_TRUTH[:300], EVERY[300:]
IDS = np.arange(len(X))


@pytest.fixture(scope="module")
def result():
    return covey.cluster(X)


def prepared(data, embeddings=None, **options):
    table = open_table(data, ReadOptions(embeddings=embeddings))
    return prepare_vectors(table, PrepareOptions(**options), embeddings, TextOptions())


def test_an_array_is_recognised_and_the_summary_says_so(result):
    (column,) = result.columns
    assert (column.role, result.verdict) == ("embedding", "distinct")
    assert "cosine" in column.reason
    assert adjusted_rand(TRUTH, result.labels) == 1
    assert [view["kind"] for view in result.summary()["evidence"]["map"]["views"]] == ["neighbours"]


@pytest.mark.parametrize(
    "data",
    [
        np.asfortranarray(X, np.float64),
        pl.DataFrame({"id": IDS, "v": X}),
        pl.DataFrame({"id": IDS, "v": X.tolist()}),
        pd.DataFrame({"id": IDS, "v": list(X)}),
        pd.DataFrame(X).assign(price=IDS * 1.5, id=IDS),
        {"id": IDS, "v": [json.dumps(row) for row in X.tolist()]},
    ],
    ids=["by column", "arrays", "lists", "pandas", "columns", "bracketed"],
)
def test_every_form_gives_the_same_clusters(data, result):
    assert np.array_equal(covey.cluster(data).labels, result.labels)


@pytest.mark.parametrize(
    "data",
    [
        np.abs(X),
        X * np.geomspace(1, 100, 120),
        X * np.geomspace(1, 100, len(X))[:, None],
        X[:, :99],
        {"age": IDS % 50, "monthly": np.abs(X[:, :12]).tolist()},
        {"age": IDS % 50, "ragged": [row[: 10 + i % 5] for i, row in enumerate(X.tolist())]},
    ],
    ids=["unsigned", "spreads", "lengths", "narrow", "history", "ragged"],
)
def test_other_tables_are_not_taken_for_embeddings(data):
    assert prepared(data) is None


def test_the_keyword_overrules_either_way():
    assert prepared(X[:, :20], True).width == 20
    assert prepared({"a": X.tolist(), "b": X[:, :9].tolist()}, "b").width == 9
    assert len(prepared({"id": IDS}, X).embedder.axes) == 120
    table = covey.cluster(X[:60], embeddings=False, k=2)
    assert len(table.columns) == 120
    assignment = table.model.assign(X[:60])
    assert np.array_equal(assignment.confidence, table.confidence)


def test_order_and_threads_change_nothing():
    random = np.random.default_rng(1)
    hard = topic_vectors(400, 120, 12, spread=2)[0]
    rows, columns = random.permutation(len(hard)), random.permutation(120)
    first, second = covey.cluster(hard), covey.cluster(hard[rows][:, columns], n_jobs=1)
    assert np.array_equal(first.labels[rows], second.labels)
    assert np.array_equal(first.confidence[rows], second.confidence)


def test_a_vectors_length_does_not_count(result):
    lengths = np.geomspace(1e-3, 1e3, len(X))[:, None]
    assert adjusted_rand(covey.cluster(X * lengths, embeddings=True).labels, result.labels) == 1


@pytest.mark.parametrize(("rows", "k"), [(150, None), (1500, None), (1500, 2), (1500, 30)])
def test_random_vectors_are_a_continuum(rows, k):
    found = covey.cluster(np.random.default_rng(rows).normal(size=(rows, 128)), k=k)
    assert found.verdict == "continuum"


@pytest.mark.parametrize("algorithm", ["auto", "kmeans", "gmm", "ward"])
@pytest.mark.parametrize(("k", "count"), [(None, 4), (1, 1), (2, 2), ((6, 9), 6)])
def test_k_and_algorithm_narrow_the_search(algorithm, k, count):
    found = covey.cluster(X[:150], k=k, algorithm=algorithm)
    assert len(found.clusters) == count
    assert found.summary()["choice"]["algorithm"] == algorithm.replace("auto", "louvain")
    assert k or adjusted_rand(TRUTH[:150], found.labels) > 0.95


@pytest.mark.parametrize("options", [{"algorithm": "hdbscan"}, {"eps": 0.35}])
def test_density_methods_find_the_topics(options):
    assert adjusted_rand(TRUTH, covey.cluster(X, **options).labels) > 0.9


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (X, {"algorithm": "genie"}, "not for embeddings"),
        (X, {"algorithm": "hdbscan", "k": 9}, "finds its own number"),
        (X, {"eps": 5}, "cosine distance"),
        (X, {"scale": "standard"}, "not scaled"),
        (X[:5], {"k": 6}, "6 different rows"),
        (X[:2], {}, "at least 3 rows"),
        (X[[0] * 9], {"embeddings": True}, "point the same way"),
        ({"a": X.tolist(), "b": X.tolist()}, {}, "each hold vectors"),
        ({"v": [[1.0, 2.0], [1.0], [3.0, 4.0]]}, {}, "from 1 to 2 numbers"),
        ({"id": IDS}, {"embeddings": X[:7]}, "7 embeddings for 300 rows"),
        ({"id": IDS}, {"embeddings": "id"}, "does not hold vectors"),
        ({"id": IDS}, {"embeddings": "absent.npy"}, "cannot be read"),
        ({"id": IDS}, {"embeddings": True}, "has no embeddings"),
        ({"id": IDS, "v": X.tolist()}, {"use": ["id", "v"]}, "on their own"),
    ],
)
def test_bad_input_is_refused_with_its_cause(data, options, message):
    with pytest.raises(covey.CoveyError, match=message):
        covey.cluster(data, **options)


def test_missing_vectors_fit_no_cluster():
    vectors = X.tolist()
    vectors[:4] = [None, [], [0.0] * 120, [float("nan")] + [1.0] * 119]
    found = covey.cluster({"id": IDS, "v": vectors})
    assert found.labels[:4].tolist() == [-1] * 4
    assert adjusted_rand(TRUTH[4:], found.labels[4:]) == 1
    assert "4 rows have a vector that is missing" in found.warnings[0]
    assert found.model.assign({"id": [1], "v": [None]}).labels.tolist() == [-1]


def test_copies_of_a_few_vectors_are_a_cluster_each():
    assert adjusted_rand(IDS % 5, covey.cluster(X[IDS % 5]).labels) == 1


def test_a_saved_model_labels_old_and_new_vectors(result, tmp_path):
    result.save(tmp_path)
    model = covey.load(tmp_path / "model.covey")
    again, fresh = model.assign(X), model.assign(FRESH)
    assert np.array_equal(again.labels, result.labels)
    assert np.array_equal(again.confidence, result.confidence)
    assert np.array_equal(model.assign(X[7:8]).outlier_scores, result.outlier_scores[7:8])
    assert adjusted_rand(EVERY_TRUTH[300:], fresh.labels) > 0.99
    assert 0.01 < np.mean(fresh.outlier_scores > 0.5) < 0.15
    assert np.allclose(fresh.memberships.sum(axis=1), 1)
    assert not fresh.drift.detected
    assert fresh.notes == ()
    with pytest.raises(covey.CoveyError, match="have 100 numbers, and the model's had 120"):
        model.assign(X[:, :100])
    with pytest.raises(covey.CoveyError, match="no form in SQL"):
        model.to_sql("duckdb")


def test_a_new_topic_fits_no_cluster_and_is_drift(result):
    assignment = result.model.assign(np.vstack([FRESH, topic_vectors(60, 120, 1, seed=5)[0]]))
    assert (assignment.labels[300:] == -1).all()
    assert assignment.drift.detected
    assert assignment.reasons(300) == ("its vector is unlike those of any group",)


def test_a_previous_model_hands_down_its_names():
    old = covey.cluster(X).model.rename({2: "Mine"})
    new = covey.cluster(FRESH, previous=old)
    assert new.cluster(2).name == "Mine"
    assert np.mean(new.labels == old.assign(FRESH).labels) > 0.99


def test_given_labels_are_judged_on_the_embeddings():
    assert covey.check({"v": X.tolist(), "topic": TRUTH}, "topic").verdict == "distinct"
    assert covey.check(X, IDS % 3).verdict == "continuum"


def test_themes_gather_many_clusters_into_their_families(result):
    vectors, truth = topic_vectors(800, 120, 16, spread=0.6, skew=0)
    found = covey.cluster(vectors)
    assert adjusted_rand(truth % 4, found.theme_labels) > 0.99
    assert sorted(id for theme in found.themes for id in theme.clusters) == list(range(16))
    assert result.themes == ()


def test_a_topic_that_the_sample_misses_is_found(monkeypatch):
    monkeypatch.setattr(search, "_MOST_ROWS", 600)
    monkeypatch.setattr(search, "_FIRST_ROWS", 300)
    monkeypatch.setattr(search, "_MISFITS", 200)
    vectors, truth = topic_vectors(20_000, 64, 3)
    vectors[-20:], truth[-20:] = topic_vectors(20, 64, 1, spread=0.3, seed=5)[0], 3
    found = search.find_topics(
        unit_rows(vectors), np.arange(20_000), checked_search("auto", None, 0)
    )
    assert np.count_nonzero(truth[found.rows] == 3) == 20
    assert adjusted_rand(truth[found.rows], found.topics) > 0.99
    assert found.k == 4


def test_the_vectors_are_never_copied_whole():
    vectors = np.random.default_rng(0).standard_normal((4000, 768), np.float32)
    embedder = prepared(vectors[:300]).embedder
    vectors = np.tile(vectors, (8, 1))
    tracemalloc.start()
    cells = open_table(vectors).whole.cells
    embedder.coordinates(cells)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.shares_memory(cells.columns["embedding"].to_numpy(), vectors)
    assert peak < 0.75 * vectors.nbytes


def test_real_sentence_embeddings_have_real_groups(public_data):
    found = covey.cluster(public_data / "messy" / "wikipedia_embeddings.npy")
    assert found.verdict == "overlapping"
    assert 10 < len(found.clusters) < 100
