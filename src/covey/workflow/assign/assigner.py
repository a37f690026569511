"""What every kind of assigner does."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

from numpy.typing import NDArray

from covey.runtime.gate import Floats, Integers

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Assignment:
    """Where each row belongs, in input order.

    Attributes
    ----------
    labels : ndarray of int
        The row's cluster, or -1 if it fits none.
    confidence : ndarray of float
        From 0, on the border with another cluster, to 1. It is not a probability.
    outlier_scores : ndarray of float
        From 0 to 1. Above 0.5, the row lies farther out than 95% of its cluster did.
    """

    labels: Integers
    confidence: Floats
    outlier_scores: Floats


class Assigner(Protocol):
    """Plain arrays that label prepared rows, each row without regard to the others."""

    kind: ClassVar[str]

    @property
    def k(self) -> int:
        """The number of clusters."""

    def assign(self, X: Floats) -> Assignment:
        """Label the rows from 0 to k - 1, or as noise."""

    def arrays(self) -> Arrays:
        """All that a model file must keep."""

    @classmethod
    def from_arrays(cls, arrays: Arrays, width: int) -> Self:
        """Rebuild it for rows of `width` values. Raise ValueError if the arrays do not fit."""
