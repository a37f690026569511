"""Every Euclidean distance between some rows and some tiled points, in float64."""

import math

from numba import uintp

from covey.kernels.instructions import DOUBLE_LANES, HEIGHT
from covey.kernels.rows import exact_distance
from covey.kernels.tiles import squared_distances
from covey.kernels.vectors import (
    keep_loops,
    load,
    maximum,
    minimum,
    square_root,
    store,
    vector_like,
    where,
)
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import kernel, phase

# The order of a sum over a million columns moves it by less than this falls short of 1.
_SURE = 1 - 2.0**-30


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
def find_nearest_centres(
    points: Floats, tiles: Floats, centres: Floats, work: Floats, squares: Floats, labels: Integers
) -> None:
    """Write each row's nearest centre, the first of equals. `work` holds a panel.

    `squares` has a row for each lane of the tiles and one more, whose length is a number of panels.
    Close calls are settled as a fit settles them, and with no `tiles`, so is every row.
    """
    keep_loops()
    chunk, spare = squares.shape[1], len(squares) - 1
    for first in range(0, len(labels), chunk):
        size = min(chunk, len(labels) - first)
        for i in range(0, size, HEIGHT):
            for t in range(len(tiles)):
                store(work, 0, squared_distances(points, first + i, tiles, t))
                _transpose(work, squares[t * DOUBLE_LANES :], i)
        for i in range(0, size, DOUBLE_LANES):
            least, next_least = vector_like(work, math.inf), vector_like(work, math.inf)
            found = vector_like(work, 0)
            for j in range(min(len(centres), spare)):
                square = load(squares, (j, i))
                found = where(square < least, vector_like(work, j), found)
                next_least = minimum(next_least, maximum(least, square))
                least = minimum(least, square)
            is_sure = least < next_least * _SURE
            store(squares, (spare, i), where(is_sure, found, vector_like(work, -1)))
        for i in range(size):
            label = int(squares[spare, i])
            labels[uintp(first + i)] = label if label >= 0 else _settle(points, first + i, centres)


@phase
def _transpose(panel: Floats, squares: Floats, i: int) -> None:
    for lane in range(DOUBLE_LANES):
        for r in range(HEIGHT):
            squares[lane, uintp(i + r)] = panel[r * DOUBLE_LANES + lane]


@phase
def _settle(points: Floats, i: int, centres: Floats) -> int:
    least, label = math.inf, 0
    for j in range(len(centres)):
        square = exact_distance(points, i, centres, centres[0], j)
        if square < least:
            least, label = square, j
    return label
