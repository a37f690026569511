"""The trained networks: one judges borders, and the others rank whole partitions."""

from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from covey.runtime.gate import Floats
from covey.workflow.choose.features import Features
from covey.workflow.choose.inputs import border_inputs, partition_inputs
from covey.workflow.choose.network import Network, network_from
from covey.workflow.sample import DRAWN_WIDTH

WEIGHTS = files("covey.workflow.choose") / "ranker.npz"

# Full agreement with the likely partitions adds these log odds, so that in a close call the winner
# is near all of them.
_HEDGING = 15.0


class Ranking(NamedTuple):
    """For each partition, the log odds that it is the best, and its weakest border's reality."""

    odds: Floats
    weakest: Floats


class Ranker(NamedTuple):
    borders: Network
    pictures: Network
    tables: Network

    def __call__(self, features: Features, agreement: Floats) -> Ranking:
        """`agreement` is the adjusted Rand index of each two partitions."""
        inputs = partition_inputs(features, chance_of(self.borders(border_inputs(features))))
        odds = (self.pictures if is_picture(features) else self.tables)(inputs).astype(float)
        standing = features.pool.standing
        chances = np.exp(odds[:standing] - odds[:standing].max())
        expected = agreement[:, :standing] @ chances / chances.sum()
        return Ranking(odds + _HEDGING * expected, inputs["weakest border"])

    def arrays(self) -> dict[str, Any]:
        parts = (network.arrays(name) for name, network in zip(self._fields, self, strict=True))
        return {key: array for part in parts for key, array in part.items()}


def is_picture(features: Features) -> bool:
    """Narrow rows are cut where the eye would cut them. That makes too many parts of a table."""
    return bool(features.of_table["width"] <= np.log(DRAWN_WIDTH))


def chance_of(odds: Floats) -> Floats:
    return (1 + np.tanh(odds / 2)) / 2


@cache
def trained_ranker() -> Ranker:
    with WEIGHTS.open("rb") as file, np.load(file) as arrays:
        return Ranker(*(network_from(arrays, name) for name in Ranker._fields))
