"""Each row against a point of its own cluster, in float64."""

from numba import uintp

from covey.kernels.rows import add_row, exact_distance
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import kernel


@kernel
def measure_offsets(
    X: Floats, labels: Integers, anchors: Floats, sums: Floats, squares: Floats
) -> None:
    """Add each row's offset from its cluster's anchor to `sums`, or if there is room in `squares`,
    write its squared length there.
    """
    for i in range(len(X)):
        label = uintp(labels[i])
        if len(squares):
            squares[i] = exact_distance(X, i, anchors, squares, label)
        else:
            add_row(X, i, 1.0, anchors[label], sums, label)
