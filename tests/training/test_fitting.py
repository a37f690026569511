import numpy as np
import pytest

from covey.workflow.choose.network import network_from
from covey.workflow.choose.ranker import trained_ranker
from training.descent import averaged, fit_network
from training.examples import example_of, generated
from training.fitting import fit_ranker


@pytest.fixture(scope="module")
def examples():
    """Small problems from seeds that training never reaches."""
    problems = (generated(seed) for seed in range(10**6, 10**6 + 150))
    small = [(data, truth) for data, truth in problems if 70 <= len(truth) < 300][:30]
    return [example_of(data, [truth]) for data, truth in small]


def regret(ranker, examples):
    picks = [one.aris[ranker(one.features, one.agreement).odds.argmax()] for one in examples]
    return np.mean([one.aris.max() for one in examples]) - np.mean(picks)


def blind_regret(examples):
    return np.mean([one.aris.max() - one.aris.mean() for one in examples])


def test_the_shipped_ranker_beats_a_blind_pick_on_new_problems(examples):
    assert regret(trained_ranker(), examples) < blind_regret(examples) / 2


def test_training_beats_a_blind_pick_on_the_problems_that_it_saw(examples):
    assert regret(fit_ranker(examples * 3), examples) < blind_regret(examples) / 2


def test_networks_learn_a_curve_and_their_mean_survives_saving():
    inputs = list(np.random.default_rng(0).normal(size=(64, 50, 2)))
    targets = [np.abs(rows[:, 0]) for rows in inputs]
    networks = [
        fit_network(
            "xy",
            inputs,
            targets,
            lambda ours, wanted, _: ours - wanted,
            widths=(16, 8),
            epochs=60,
            seed=seed,
            noise=0,
            rate=0.02,
        )
        for seed in range(2)
    ]
    measures = dict(zip("xy", inputs[0].T, strict=True))
    mean = np.mean([network(measures) for network in networks], axis=0)
    assert np.abs(mean - targets[0]).mean() < 0.05
    saved = network_from(averaged(networks)._replace(names=["x", "y"]).arrays("a"), "a")
    np.testing.assert_allclose(saved(measures), mean, atol=0.01)
