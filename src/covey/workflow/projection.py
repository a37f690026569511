"""A linear view of the prepared rows."""

from typing import NamedTuple

import numpy as np

from covey.runtime.gate import Floats


class Projection(NamedTuple):
    """`axes` has a row for each direction."""

    origin: Floats
    axes: Floats

    def apply(self, X: Floats) -> Floats:
        # A matrix product would round a row differently by its place in the batch.
        return np.einsum("ij,aj->ia", np.subtract(X, self.origin, order="C"), self.axes)


def projected(X: Floats, projection: Projection | None) -> Floats:
    """The rows in this view, or as they are if there is none."""
    return X if projection is None else projection.apply(X)
