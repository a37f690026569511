"""What every kind of assigner does."""

from typing import ClassVar, Protocol, Self

import numpy as np

from covey.runtime.gate import Floats, Integers, Mask
from covey.workflow.assign.arrays import Arrays
from covey.workflow.prepare.encoder import as_columns


class Assigner(Protocol):
    """Plain arrays that say which cluster a row is in, each row without regard to the others.

    It picks one of its parts, such as a centre, and `labels` has each part's cluster.
    """

    kind: ClassVar[str]

    @property
    def labels(self) -> Integers: ...

    def label(self, block: Floats, rows: int) -> tuple[Integers, Mask | None]:
        """Each row's nearest cluster, and which rows are noise if this kind can tell."""

    def relabelled(self, numbers: Integers) -> Self:
        """The same, with cluster `j` as `numbers[j]`."""

    def arrays(self) -> Arrays:
        """All that a model file must keep."""

    @classmethod
    def from_arrays(cls, arrays: Arrays, width: int, k: int) -> Self:
        """Rebuild it for rows of `width` values. Raise ValueError if the arrays do not fit."""


def labels_of(assigner: Assigner, points: Floats) -> Integers:
    """The assigner's labels for rows in the usual layout, with -1 for its noise."""
    labels, noise = assigner.label(as_columns(points), len(points))
    return labels if noise is None else np.where(noise, -1, labels)
