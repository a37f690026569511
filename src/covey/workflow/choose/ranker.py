"""The two trained networks: one judges borders, and the other ranks whole partitions."""

from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from covey.runtime.gate import Floats
from covey.workflow.choose.features import Features
from covey.workflow.choose.inputs import border_inputs, partition_inputs
from covey.workflow.choose.network import Network, network_from

WEIGHTS = files("covey.workflow.choose") / "ranker.npz"


class Ranking(NamedTuple):
    """For each partition, the log odds that it is the best, and its weakest border's reality."""

    odds: Floats
    weakest: Floats


class Ranker(NamedTuple):
    borders: Network
    partitions: Network

    def __call__(self, features: Features) -> Ranking:
        inputs = partition_inputs(features, chance_of(self.borders(border_inputs(features))))
        return Ranking(self.partitions(inputs).astype(float), inputs["weakest border"])

    def arrays(self) -> dict[str, Any]:
        return self.borders.arrays("borders") | self.partitions.arrays("partitions")


def chance_of(odds: Floats) -> Floats:
    return (1 + np.tanh(odds / 2)) / 2


@cache
def trained_ranker() -> Ranker:
    with WEIGHTS.open("rb") as file, np.load(file) as arrays:
        return Ranker(*(network_from(arrays, name) for name in Ranker._fields))
