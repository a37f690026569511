import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import make_blobs, make_moons

import covey
from covey.scores.agreement import adjusted_rand

THREE_TRIPLES = np.array([-1, 0, 1, 9, 10, 11, 19, 20, 21.0])[:, None]


def overlapping(rows):
    random = np.random.default_rng(0)
    groups = random.integers(3, size=rows)
    numbers = random.normal(size=(rows, 3)) + 2.5 * np.eye(3)[groups]
    kinds = np.where(random.random(rows) < 0.7, groups, random.integers(3, size=rows))
    columns = dict(zip("abc", numbers.round(1).T, strict=True))
    return pl.DataFrame(columns | {"kind": np.array(["x", "y", "z"])[kinds]})


def test_finds_the_textbook_blobs():
    X, truth = make_blobs(360, centers=3, cluster_std=0.85, random_state=42)
    assert adjusted_rand(covey.cluster(X).labels, truth) == 1


def test_finds_groups_whose_columns_have_very_different_ranges():
    random, truth = np.random.default_rng(0), np.arange(300) % 3
    small = np.array([0.1, 0.9, 0.5])[truth] + random.normal(0, 0.03, 300)
    large = np.array([-7000, -7000, 7000])[truth] + random.normal(0, 900, 300)
    assert adjusted_rand(covey.cluster({"small": small, "large": large}).labels, truth) == 1


def test_finds_the_three_species_of_penguin(public_data):
    measurements = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
    path = public_data / "labelled" / "penguins.csv"
    whole = pd.read_csv(path).dropna()
    result = covey.cluster(whole, use=measurements)
    assert len(result.clusters) == 3
    assert adjusted_rand(result.labels + 1, pd.factorize(whole["species"])[0]) > 0.9


def test_finds_the_textbook_moons():
    X, truth = make_moons(400, noise=0.08, random_state=42)
    assert adjusted_rand(covey.cluster(X).labels + 1, truth) > 0.98


def test_finds_two_halves_in_one_of_fifty_columns_with_almost_no_noise():
    X, truth = np.random.default_rng(0).normal(size=(200, 50)), np.arange(200) % 2
    X[:, 0] += 6 * truth
    assert adjusted_rand(covey.cluster(X).labels + 1, truth) > 0.94


def test_finds_a_near_pair_that_the_silhouette_would_merge():
    truth = np.arange(600) % 3
    X = np.random.default_rng(0).normal(size=(600, 2)) + np.outer([0, 7, 60], [1, 1])[truth]
    result = covey.cluster(X)
    assert adjusted_rand(result.labels, truth) == 1
    assert "would pick 2" in result.summary()["choice"]["reason"]


def test_clusters_are_numbered_by_size():
    result = covey.cluster({"x": [50.5, 0, 1, 2, 20, 21]}, k=3)
    assert result.labels.tolist() == [2, 0, 0, 0, 1, 1]
    assert [(c.id, c.size) for c in result.clusters] == [(0, 3), (1, 2), (2, 1)]


def test_three_rows_are_enough():
    assert covey.cluster({"x": [0, 1.5, 10]}).labels.tolist() == [0, 0, 1]


@pytest.mark.parametrize("k", range(1, 10))
def test_a_given_k_yields_exactly_k_clusters(k):
    assert set(covey.cluster(np.repeat(THREE_TRIPLES, 5, axis=0), k=k).labels) == set(range(k))


def test_a_given_k_is_met_by_rows_too_rare_to_be_sampled():
    x = np.concatenate([np.arange(60_000) % 20, [0.5, 7.5]])
    assert len(set(covey.cluster(x[:, None], k=22).labels)) == 22


def test_a_sampled_silhouette_covers_a_rare_cluster():
    result = covey.cluster(np.r_[np.zeros(99_998), 10, 10][:, None], k=2)
    assert [(c.size, c.silhouette) for c in result.clusters] == [(99_998, 1), (2, 1)]
    assert result.summary()["evidence"]["silhouette"]["mean"] == pytest.approx(1)


def test_a_large_run_samples_its_silhouette_and_says_so():
    summary = covey.cluster(np.tile([0, 1, 10, 11.0], 250_000)[:, None], k=2).summary()
    assert summary["evidence"]["silhouette"]["mean"] == pytest.approx(0.950, abs=0.002)
    assert summary["evidence"]["silhouette"]["sampled"]
    assert summary["choice"]["sampled"]
    assert [one["size"] for one in summary["description"]["clusters"]] == [500_000, 500_000]


def test_a_best_k_outside_the_range_is_marked_as_its_edge():
    result = covey.cluster(THREE_TRIPLES, k=(4, 7))
    assert len(result.clusters) == 4
    assert result.summary()["choice"]["at_edge"]
    assert any("smallest in the range" in warning for warning in result.warnings)


@pytest.mark.parametrize("most", range(4, 9))
def test_the_choice_does_not_move_with_the_range(most):
    choice = covey.cluster(THREE_TRIPLES, k=range(2, most + 1)).summary()["choice"]
    assert (choice["k"], choice["at_edge"]) == (3, False)


def test_uniform_noise_is_a_continuum_in_usable_slices():
    result = covey.cluster(np.random.default_rng(0).random((500, 2)))
    assert result.verdict == "continuum"
    assert result.clusters[0].size < 400


def test_a_blank_category_is_filled_and_counted():
    result = covey.cluster({"x": [0, 1, 2, 10, 11, 12], "c": ["a", "a", None, "b", "b", "b"]}, k=2)
    assert adjusted_rand(result.labels, np.array([0, 0, 0, 1, 1, 1])) == 1
    assert [column["blanks"] for column in result.summary()["columns"]] == [0, 1]


def test_integers_and_floats_give_the_same_partition():
    X = np.random.default_rng(0).integers(40, size=(300, 3))
    assert np.array_equal(covey.cluster(X).labels, covey.cluster(X.astype(float)).labels)


def test_the_summary_says_what_was_tried_and_why_the_winner_won():
    summary = covey.cluster(overlapping(400), k=(2, 6)).summary()
    choice = summary["choice"]
    (chosen,) = (trial for trial in choice["tried"] if trial["chosen"])
    assert {trial["k"] for trial in choice["tried"]} >= {2, 3, 4, 5, 6}
    assert len({trial["algorithm"] for trial in choice["tried"]}) >= 7
    assert chosen["score"] == max(trial["score"] for trial in choice["tried"])
    assert "with 2 to 6 clusters, this one ranked first" in choice["reason"]
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary


def test_asking_for_the_chosen_k_gives_the_same_clusters():
    chosen = covey.cluster(overlapping(5_000))
    asked = covey.cluster(overlapping(5_000), k=len(chosen.clusters))
    assert np.array_equal(chosen.labels, asked.labels)


@pytest.mark.parametrize("rows", [200, 70_000])
def test_the_order_of_rows_and_columns_and_the_threads_change_nothing(rows):
    frame, order = overlapping(rows), np.random.default_rng(1).permutation(rows)
    first = covey.cluster(frame, k=(4, 6), n_jobs=1)
    second = covey.cluster(frame[order].select(reversed(frame.columns)), k=(4, 6), n_jobs=2)
    assert np.array_equal(first.labels[order], second.labels)
    assert np.array_equal(first.confidence[order], second.confidence)
    assert first.model.names == second.model.names


def test_a_frames_totals_row_gets_no_cluster():
    frame = pd.DataFrame({"shop": [*"ABCD", "Total"], "sales": [5, 7, 90, 95, 197]})
    result = covey.cluster(frame, k=2)
    assert result.labels[-1] == result.to_frame()["cluster"].iloc[-1] == -1
    assert np.array_equal(result.model.assign(frame).labels, result.labels)
    assert result.summary()["skipped_rows"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": 0}, "k cannot be 0"),
        ({"k": range(2, 10**12)}, "from 1 to 500"),
        ({"k": 2.5}, "Give a whole number"),
        ({"k": True}, "Give a whole number"),
        ({"k": (5, 2)}, "smaller number first"),
        ({"k": range(2, 9, 2)}, "has a step"),
        ({"k": 10}, "have only 9. Give a k of at most 9"),
        ({"seed": -1}, "seed is -1"),
        ({"algorithm": "magic"}, '"auto", "kmeans"'),
        ({"n_jobs": 0}, "n_jobs is 0"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(covey.CoveyError, match=message):
        covey.cluster(THREE_TRIPLES, **arguments)
