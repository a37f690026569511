"""What every algorithm is asked for, and what it offers to the choice."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from covey.algorithms.gaussians import Mixture
from covey.algorithms.latent_classes import Design
from covey.runtime.gate import Floats, Integers, Mask
from covey.workflow.views import View

# A hierarchy is also cut at this many of its widest gaps.
_NATURAL_CUTS = 3


class Candidate(NamedTuple):
    """A label for every row of the sample, from 0 and all in use.

    `noise` marks the rows that a density method itself left out, and `centres` or a `mixture` is
    the algorithm's own rule in `view`. `parameters` are its settings other than k.
    """

    algorithm: str
    view: View
    labels: Integers
    parameters: Mapping[str, float] = {}
    centres: Floats | None = None
    mixture: Mixture | None = None
    noise: Mask | None = None

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1


class Brief(NamedTuple):
    """Try each of `counts`, and any number of clusters up to `most` that the data suggests.

    `design` holds the columns as they were before scaling, where that is known. HDBSCAN keeps
    clusters that are within `eps` together.
    """

    counts: Sequence[int]
    most: int
    seed: int
    design: Design | None = None
    eps: float = 0.0

    def with_natural(self, costs: Floats) -> list[int]:
        """The counts, and those at which a hierarchy's merges next cost much more than the last."""
        last = np.maximum.accumulate(costs)[::-1][: self.most].clip(1e-300)
        counts = np.arange(2, len(last) + 1)
        # Ratios near the root are large by chance, and the counts cover those anyway.
        leaps = np.log(last[:-1] / last[1:]) * np.sqrt(counts) * (counts > max(self.counts) // 2)
        widest = np.argsort(-leaps, kind="stable")[:_NATURAL_CUTS]
        wanted = {*self.counts, *counts[widest[leaps[widest] > 0]].tolist()}
        return sorted(k for k in wanted if k <= len(costs) + 1)


Method = Callable[[View, Brief], Iterable[Candidate]]
