"""A row belongs to the cluster whose centre is nearest."""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from covey.algorithms.centres import centre_distances
from covey.kernels.columns import nearest_points
from covey.runtime.gate import Floats, Integers
from covey.workflow.assign.arrays import Arrays, checked, checked_labels

# Distances are held for this many pairs of a row and a centre at a time.
_PAIRS = 1 << 20


class Nearest(NamedTuple):
    """Each row's nearest centre, the distance to it, and the distance to the next nearest."""

    labels: Integers
    distances: Floats
    runners_up: Floats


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


def nearest_in_block(block: Floats, rows: int, points: Floats) -> tuple[Integers, Floats]:
    """Each row's nearest point, the first of equals, and the squared distance to it."""
    found = np.empty((2, block.shape[1]))
    nearest_points(block, rows, points, found)
    return found[0, :rows].astype(np.intp), found[1, :rows]


@dataclass(frozen=True, eq=False)
class Centres:
    """The `centres`, and the cluster of each."""

    kind: ClassVar[str] = "centres"

    centres: Floats
    labels: Integers

    @classmethod
    def at(cls, centres: Floats) -> Self:
        """A cluster for each centre."""
        return cls(np.array(centres, np.float64, order="C"), np.arange(len(centres)))

    def label(self, block: Floats, rows: int) -> tuple[Integers, None]:
        return self.labels[nearest_in_block(block, rows, self.centres)[0]], None

    def relabelled(self, numbers: Integers) -> Self:
        return replace(self, labels=numbers[self.labels])

    def arrays(self) -> Arrays:
        return {"centres": self.centres, "labels": self.labels}

    @classmethod
    def from_arrays(cls, arrays: Arrays, width: int, k: int) -> Self:
        centres = checked(arrays, "centres", None, width)
        return cls(centres, checked_labels(arrays, len(centres), k))
