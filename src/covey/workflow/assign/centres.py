"""A row belongs to the cluster whose centre is nearest."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from covey.kernels.columns import nearest_points
from covey.runtime.gate import Floats, Integers
from covey.workflow.assign.arrays import Arrays, checked, checked_labels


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

    def only(self, parts: Integers) -> Self:
        """A cluster for each of these centres."""
        return self.at(self.centres[parts])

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
