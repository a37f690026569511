"""What the search hands on: the winning labels of a sample, and how to find them again."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from covey.algorithms.gaussians import Mixture
from covey.runtime.gate import Floats, Integers
from covey.workflow.prepare import Preparation
from covey.workflow.prepare.order import Places
from covey.workflow.projection import Projection

# Runs the winner's method afresh, view included, on rows as a preparation gives them.
Rerun = Callable[[Floats, np.random.RandomState], Integers]


class Partition(NamedTuple):
    """Labels for the data rows at `rows`: from 0 and all in use, or -1 for noise.

    They were found on the prepared rows, seen through `projection`. Where the algorithm has a rule
    of its own for other rows, that is given: `centres`, a `mixture`, or DBSCAN's `eps`.
    """

    preparation: Preparation
    projection: Projection | None
    rows: Places
    labels: Integers
    centres: Floats | None = None
    mixture: Mixture | None = None
    eps: float | None = None

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1
