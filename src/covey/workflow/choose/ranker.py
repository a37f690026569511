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

# Close calls go to even sizes, which make better segments. Perfect balance adds these log odds.
_EVENNESS = 10.0

# A needless cut is the commoner mistake. Borders that are all real add this much.
_SURENESS = 5.0

# They also go to a partition that is near all the likely ones. Full agreement with those adds the
# first figure. Their odds are divided by the second, as real tables are less plain than generated.
_HEDGING, _DOUBT = 30.0, 1.5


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
        odds += _EVENNESS * inputs["balance"] + _SURENESS * inputs["weighed border"]
        standing = features.pool.standing
        chances = np.exp((odds[:standing] - odds[:standing].max()) / _DOUBT)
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
