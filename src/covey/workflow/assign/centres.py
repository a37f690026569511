"""A row belongs to the cluster whose centre is nearest."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from covey.algorithms.centres import centre_distances
from covey.runtime.gate import Floats, Integers
from covey.workflow.assign.assigner import Arrays, Assignment
from covey.workflow.assign.radii import outlier_scores, radii_of

# Distances are held for this many pairs of a row and a centre at a time.
_PAIRS = 1 << 20


class Nearest(NamedTuple):
    """Each row's nearest centre, the distance to it, and the distance to the next nearest."""

    labels: Integers
    distances: Floats
    runners_up: Floats

    @property
    def confidence(self) -> Floats:
        """From 0 midway between two centres, to 1 on one of them."""
        ratios, ahead = np.ones(len(self.labels)), self.distances < self.runners_up
        return 1 - np.divide(self.distances, self.runners_up, out=ratios, where=ahead)


def nearest_two(X: Floats, centres: Floats) -> Nearest:
    """Measure rows against centres. Of centres equally near, the first wins."""
    found = Nearest(np.empty(len(X), np.intp), np.empty(len(X)), np.empty(len(X)))
    step = _PAIRS // len(centres)
    for start in range(0, len(X), step):
        span = slice(start, start + step)
        distances = centre_distances(X[span], centres)
        cells, firsts = distances.ravel(), np.arange(0, distances.size, len(centres))
        found.labels[span] = distances.argmin(axis=1)
        own = firsts + found.labels[span]
        found.distances[span], cells[own] = cells[own], np.inf
        found.runners_up[span] = cells[firsts + distances.argmin(axis=1)]
    return found


@dataclass(frozen=True, eq=False)
class Centres:
    """Each cluster's centre, and the radius that sets the scale of its outlier scores."""

    kind: ClassVar[str] = "centres"

    centres: Floats
    radii: Floats

    @classmethod
    def around(cls, centres: Floats, sample: Floats) -> Self:
        """Take each centre's radius from the rows of `sample` that are nearest to it."""
        labels, distances, _ = nearest_two(sample, centres)
        spread = float(np.sqrt(sample.var(axis=0).sum())) or 1.0
        return cls(centres, radii_of(labels, distances, len(centres), spread))

    @property
    def k(self) -> int:
        return len(self.centres)

    def assign(self, X: Floats) -> Assignment:
        nearest = nearest_two(X, self.centres)
        scores = outlier_scores(nearest.distances, self.radii[nearest.labels])
        return Assignment(nearest.labels, nearest.confidence, scores)

    def arrays(self) -> Arrays:
        return {"centres": self.centres, "radii": self.radii}

    @classmethod
    def from_arrays(cls, arrays: Arrays, width: int) -> Self:
        centres, radii = arrays["centres"].astype(float), arrays["radii"].astype(float)
        if radii.ndim != 1 or centres.shape != (len(radii), width) or not centres.size:
            raise ValueError("the centres do not fit the columns")
        if not (np.isfinite(centres).all() and (radii > 0).all()):
            raise ValueError("a centre or a radius is out of range")
        return cls(centres, radii)
