"""How k, the algorithm and the verdict steer the search."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons

import covey
from covey.metrics import adjusted_rand_score
from covey.workflow import rows
from covey.workflow.choose.standings import Standings
from covey.workflow.search import ALGORITHMS, DENSITY
from covey.workflow.separation import clustered_silhouettes

NESTED = make_blobs(400, centers=[[0, 0], [7, 0], [30, 30], [30, 38]], random_state=0)


def test_finds_well_over_fifty_clusters():
    centres = 9.0 * np.stack(np.divmod(np.arange(72), 9), axis=1)
    X, truth = make_blobs(3000, centers=centres, random_state=0)
    assert adjusted_rand_score(covey.cluster(X).labels, truth) > 0.98


@pytest.mark.parametrize("width", [2, 6])
def test_a_small_far_off_group_is_not_lost(width):
    random, truth = np.random.default_rng(0), np.r_[np.arange(30_000) % 2, [2] * 12]
    X = random.normal(size=(len(truth), width))
    X += np.array([[0, 0], [7, 7], [-25, 30]]).repeat(width // 2, axis=1)[truth]
    result = covey.cluster(X)
    assert [cluster.size for cluster in result.clusters][2:] == [12]
    assert adjusted_rand_score(result.labels, truth) > 0.98


@pytest.mark.parametrize("algorithm", sorted(ALGORITHMS))
def test_every_algorithm_can_be_asked_for(algorithm):
    X, truth = NESTED
    result = covey.cluster(X, algorithm=algorithm, k=4, noise="assign")
    assert result.summary()["choice"]["algorithm"] == algorithm
    assert adjusted_rand_score(result.labels, truth) > 0.98
    assert result.labels.min() == 0


@pytest.mark.parametrize("algorithm", sorted({"auto", *ALGORITHMS} - {*DENSITY}))
def test_an_unnatural_k_is_met_exactly(algorithm):
    assert len(covey.cluster(NESTED[0][:120], algorithm=algorithm, k=43).clusters) == 43


def test_a_k_past_the_real_groups_cuts_one_and_sheds_no_scrap():
    assert covey.cluster(NESTED[0], k=5).clusters[-1].size >= 20
    result = covey.cluster(NESTED[0], k=8)
    assert any("lies outside what was asked for: 4 clusters" in text for text in result.warnings)


def test_a_forced_algorithm_that_cannot_follow_the_shape_gets_a_warning():
    X = make_moons(400, noise=0.06, random_state=0)[0]
    assert any(
        "Leave out the algorithm" in text
        for text in covey.cluster(X, algorithm="kmeans", k=2).warnings
    )
    assert not any("Leave out" in text for text in covey.cluster(X, k=2).warnings)


def test_runners_up_differ_and_their_settings_select_them():
    result = covey.cluster(NESTED[0], noise="assign")
    runners_up = result.summary()["choice"]["runners_up"]
    assert {one["relation"] for one in runners_up} >= {"coarser", "finer"}
    for one in runners_up:
        other = covey.cluster(NESTED[0], algorithm=one["algorithm"], k=one["k"], noise="assign")
        agreement = adjusted_rand_score(other.labels, result.labels)
        assert agreement == pytest.approx(one["agreement"], abs=0.01)
        assert agreement < 0.8


def test_a_continuums_lopsided_winner_gives_way_to_even_slices(monkeypatch):
    def most_lopsided(standings, search):
        largest = [np.bincount(offer.candidate.labels).max() for offer in standings.offers]
        return largest.index(max(largest))

    monkeypatch.setattr(Standings, "best", most_lopsided)
    result = covey.cluster(np.random.default_rng(0).normal(size=(600, 3)))
    assert result.verdict == "continuum"
    assert result.summary()["choice"]["sliced"]
    assert result.clusters[0].size < 2 * result.clusters[-1].size


def test_noise_is_left_out_of_the_silhouette():
    X, labels = np.array([[0.0], [1], [10], [11], [-50], [60]]), np.array([0, 0, 1, 1, -1, -1])
    assert clustered_silhouettes(X, labels).mean() == pytest.approx(359 / 399)


def test_batches_too_large_to_keep_give_the_same_labels(monkeypatch):
    X = np.random.default_rng(0).normal(size=(5_000, 4))
    kept = covey.cluster(X, k=3).labels
    monkeypatch.setattr(rows, "_KEPT_BYTES", 0)
    assert np.array_equal(covey.cluster(X, k=3).labels, kept)
