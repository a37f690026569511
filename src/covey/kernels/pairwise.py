"""Every Euclidean distance between some rows and some tiled points, in float64."""

from numba import uintp

from covey.kernels.instructions import HEIGHT
from covey.kernels.tiles import squared_distances
from covey.kernels.vectors import square_root, store
from covey.runtime.gate import Floats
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
