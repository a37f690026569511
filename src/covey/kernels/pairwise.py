"""Every Euclidean distance between some rows and some tiled points, in float64."""

import math

from numba import uintp

from covey.kernels.instructions import HEIGHT
from covey.kernels.rows import exact_distance
from covey.kernels.tiles import squared_distances
from covey.kernels.vectors import square_root, store
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import kernel


@kernel
def fill_distances(points: Floats, tiles: Floats, work: Floats, distances: Floats) -> None:
    """Write the distance from row `i` to point `j` at `distances[i, j]`. `work` holds a panel."""
    for i in range(0, len(distances), HEIGHT):
        for t in range(len(tiles)):
            store(work, 0, square_root(squared_distances(points, i, tiles, t)))
            j = t * tiles.shape[2]
            for r in range(min(HEIGHT, len(distances) - i)):
                for lane in range(min(tiles.shape[2], distances.shape[1] - j)):
                    distances[uintp(i + r), uintp(j + lane)] = work[r * tiles.shape[2] + lane]


@kernel
def find_nearest_centres(points: Floats, centres: Floats, labels: Integers) -> None:
    """Write each dense row's nearest centre, the first of equals, by measuring every one."""
    for i in range(len(points)):
        least = math.inf
        for j in range(len(centres)):
            square = exact_distance(points, i, centres, centres[0], j)
            if square < least:
                least, labels[i] = square, j
