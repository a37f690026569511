"""What every algorithm offers to the choice."""

from collections.abc import Mapping
from typing import NamedTuple

from covey.algorithms.gaussians import Mixture
from covey.runtime.gate import Floats, Integers
from covey.workflow.projection import Projection


class Candidate(NamedTuple):
    """A partition of the sample, with labels from 0 that are all in use, and -1 for noise.

    `finish` is called on the winner alone. It may read all the rows, and returns the assigner
    that labels them. `parameters` are the settings other than k that the algorithm was run with.
    """

    algorithm: str
    labels: Integers
    projection: Projection | None = None
    centres: Floats | None = None
    mixture: Mixture | None = None
    parameters: Mapping[str, float] = {}

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1
