"""Each row against a point of its own cluster, in float64."""

from numba import uintp

from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import kernel


@kernel
def measure_offsets(
    X: Floats, labels: Integers, anchors: Floats, sums: Floats, squares: Floats
) -> None:
    """Add each row's offset from its cluster's anchor to `sums`, and write its squared length."""
    for i in range(len(X)):
        label, square = uintp(labels[i]), 0.0
        for c in range(X.shape[1]):
            offset = X[i, c] - anchors[label, c]
            sums[label, c] += offset
            square += offset * offset
        squares[i] = square
