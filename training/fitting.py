"""Fits the networks to marked examples."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from covey.workflow.choose.inputs import border_inputs, partition_inputs
from covey.workflow.choose.network import Network
from covey.workflow.choose.ranker import Ranker, chance_of, is_picture
from training.descent import averaged, fit_network
from training.examples import Example

# Each problem lends this many of its borders, or those with many clusters would drown the rest.
_BORDERS = 300

# The reward for spreading the odds. At the optimum, a unit of log odds is worth this much ARI.
_ENTROPY_BONUS = 0.03

# The ranker is the mean of this many networks.
_MEMBERS = 6


def fit_ranker(examples: Sequence[Example]) -> Ranker:
    borders = fit_borders(examples)
    names = list(partitions_of(examples[0], borders))

    def fitted(chosen: Sequence[Example]) -> Network:
        inputs = [_stacked(partitions_of(example, borders)) for example in chosen]
        return fit_partitions(names, inputs, [example.aris for example in chosen])

    pictures = [example for example in examples if is_picture(example.features)]
    tables = [example for example in examples if not is_picture(example.features)]
    return Ranker(borders, fitted(pictures), fitted(tables))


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
    names: Sequence[str], inputs: Sequence[np.ndarray], aris: Sequence[np.ndarray]
) -> Network:
    """For the highest expected ARI of a partition that is drawn by the softmax of its odds.

    Unlike the chance of naming the very best, that counts how bad a miss is.
    """

    def gradient(odds: np.ndarray, rewards: np.ndarray, starts: np.ndarray) -> np.ndarray:
        def each_problem(reduction: np.ufunc, values: np.ndarray) -> np.ndarray:
            return reduction.reduceat(values, starts).repeat(np.diff(starts, append=len(odds)))

        chances = np.exp(odds - each_problem(np.maximum, odds))
        chances /= each_problem(np.add, chances)
        gains = chances * (rewards - _ENTROPY_BONUS * np.log(chances + 1e-12))
        return (chances * each_problem(np.add, gains) - gains) / len(starts)

    fit = partial(fit_network, names, inputs, aris, gradient, widths=(48, 24), epochs=12, noise=0.4)
    return averaged([fit(seed=seed) for seed in range(_MEMBERS)])
