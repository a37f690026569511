"""Fits the two networks to marked examples."""

from collections.abc import Sequence

import numpy as np

from covey.workflow.choose.inputs import border_inputs, partition_inputs
from covey.workflow.choose.network import Network
from covey.workflow.choose.ranker import Ranker, chance_of
from training.descent import averaged, fit_network
from training.examples import Example

# Each problem lends this many of its borders, so that those with many clusters do not drown the rest.
_BORDERS = 300

# A partition this much worse in ARI than the best is wanted 1/e times as often.
_TEMPERATURE = 0.04

# The ranker is the mean of this many networks.
_MEMBERS = 4


def fit_ranker(examples: Sequence[Example]) -> Ranker:
    borders = fit_borders(examples)
    measures = (partitions_of(example, borders) for example in examples)
    inputs = [_stacked(one) for one in measures]
    names = list(partitions_of(examples[0], borders))
    return Ranker(borders, fit_partitions(names, inputs, [example.aris for example in examples]))


def partitions_of(example: Example, borders: Network) -> dict[str, np.ndarray]:
    features = example.features
    return partition_inputs(features, chance_of(borders(border_inputs(features))))


def _stacked(measures: dict[str, np.ndarray]) -> np.ndarray:
    return np.array(list(measures.values()), np.float32).T.copy()


def fit_borders(examples: Sequence[Example], epochs: int = 12) -> Network:
    """By cross-entropy. Every partition of a problem is as likely to lend a border."""
    rng, inputs, targets = np.random.default_rng(0), [], []
    for features, reality, *_ in examples:
        weights = 1 / np.diff(features.borders.firsts)[features.borders.owners] ** 0.5
        drawn = rng.choice(len(reality), _BORDERS, p=weights / weights.sum())
        inputs.append(_stacked(border_inputs(features))[drawn])
        targets.append(reality[drawn])

    def gradient(odds: np.ndarray, wanted: np.ndarray, _: np.ndarray) -> np.ndarray:
        return (chance_of(odds) - wanted) / len(odds)

    names = list(border_inputs(examples[0].features))
    return fit_network(
        names, inputs, targets, gradient, widths=(96, 48), epochs=epochs, seed=0, noise=0.1
    )


def fit_partitions(
    names: Sequence[str],
    inputs: Sequence[np.ndarray],
    aris: Sequence[np.ndarray],
    members: int = _MEMBERS,
    temperature=_TEMPERATURE,
    **settings,
) -> Network:
    """By the cross-entropy of a softmax over each problem's partitions (Cao and others, 2007)."""
    targets = [np.exp((one - one.max()) / temperature) for one in aris]
    targets = [one / one.sum() for one in targets]

    def gradient(odds: np.ndarray, wanted: np.ndarray, starts: np.ndarray) -> np.ndarray:
        counts = np.diff(starts, append=len(odds))
        chances = np.exp(odds - np.maximum.reduceat(odds, starts).repeat(counts))
        return (chances / np.add.reduceat(chances, starts).repeat(counts) - wanted) / len(starts)

    settings = {"widths": (48, 24), "epochs": 12} | settings
    return averaged(
        [
            fit_network(names, inputs, targets, gradient, seed=seed, **settings)
            for seed in range(members)
        ]
    )
