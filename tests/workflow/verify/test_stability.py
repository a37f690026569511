import numpy as np
import pytest

from covey.algorithms.kmeans import kmeans
from covey.runtime.threads import thread_limit
from covey.workflow.verify import stability_of
from covey.workflow.verify.stability import _text, best_matches


def by_kmeans(k):
    return lambda X, random: kmeans(X, k, random, starts=3).labels


def two_groups(rows=300):
    rng, labels = np.random.default_rng(0), np.arange(rows) % 2
    return {"a": rng.normal(size=rows) + 12 * labels, "b": rng.normal(size=rows)}, labels


def test_matches_are_those_of_sets():
    labels, found = np.random.default_rng(0).integers(-1, 4, (2, 200))
    ours = [set(np.flatnonzero(labels == i)) for i in range(4)]
    theirs = [set(np.flatnonzero((found == i) & (labels >= 0))) for i in range(4)]
    expected = [max(len(a & b) / len(a | b) for b in theirs) for a in ours]
    assert best_matches(labels, found, 4) == pytest.approx(expected)


def test_clear_groups_survive_all_but_the_loss_of_their_column(grouped):
    table, labels = two_groups()
    rescaled = grouped(table, labels, scale="range").preparation
    found = stability_of(grouped(table, labels), by_kmeans(2), rescaled)
    resampling, seeds, columns, scaling = found.disturbances
    assert resampling.overall == seeds.overall == scaling.overall == 1
    assert resampling.returns == (10, 10)
    assert columns.returns == (1, 1)
    assert columns.text.startswith('Without "a"')
    assert "not the same as real" in found.text


def test_slices_of_a_ball_do_not_come_back(grouped):
    X = np.random.default_rng(0).normal(size=(600, 8))
    labels = by_kmeans(5)(X, np.random.RandomState(0))
    found = stability_of(grouped(X, labels), by_kmeans(5), None)
    assert found.overall < 0.6
    assert "shift with the sample" in found.text


def test_a_rare_cluster_is_in_every_rerun(grouped):
    X, labels = np.random.default_rng(0).normal(size=(20_000, 4)), np.arange(20_000) < 12
    X[labels] += 100
    found = stability_of(grouped(X, labels, scale="none"), by_kmeans(2), None)
    assert found.clusters == (1, 1)


def test_threads_change_nothing(grouped):
    found = []
    for threads in 1, 2:
        with thread_limit(threads):
            found.append(stability_of(grouped(*two_groups()), by_kmeans(3), None))
    assert found[0] == found[1]


def test_a_cluster_with_a_low_stability_is_never_called_repeatable():
    steady, mixed, overall = np.ones((10, 2)), np.tile([0.5, 1], (10, 1)), np.array([0.9, 0.7])
    for resampled in steady, mixed:
        text = _text(resampled, overall, (0, 1))
        assert text.endswith("Number 1 changes with the columns, the scaling or the seed.")
        assert "repeatable" not in text
