"""A k-d tree whose leaves are tiles, and the steps that build it.

Rows are sorted so that every aligned run of `LEAF` times a power of two is one side of a split.
The boxes of `LANES` leaves share a tile, as do the boxes around `LANES` such tiles, and so on up.
"""

from typing import NamedTuple

import numpy as np
from numba import uint32, uint64, uintp

from covey.kernels.instructions import LANES
from covey.kernels.reductions import lane_of
from covey.kernels.vectors import load, maximum, minimum
from covey.runtime.gate import Floats, Integers
from covey.runtime.jit import kernel

# A leaf's rows fit the bits of one mask, and fill whole tiles and panels.
LEAF = 32

# Rounded coordinates stop here, so that their squares add up within float32. Clipping can only
# bring rows closer, so lower bounds on distances hold.
_LARGEST_COORDINATE = 2.0**52

# A node splits on the column in which this many of its rows spread most.
_SPLIT_SAMPLE = 16


class Tree(NamedTuple):
    """Rows in tree order. Copies of the last fill the last leaf; `size` counts the real ones.

    `exact` is float64. `tiles` has the same rows shifted, scaled and rounded to float32, and `lows`
    and `highs` the boxes around them, with level `l` from tile `levels[l]` on and the leaves first.
    `sketch` and `sketch_tiles` are what pairs are screened on: the rounded rows again, or those
    packed, with their squared `lengths`. If row `i` is within a distance `r` of another, their
    rounded rows are within `r * factor + slack[i]`.
    """

    exact: Floats
    tiles: Floats
    sketch: Floats
    sketch_tiles: Floats
    lengths: Floats
    slack: Floats
    lows: Floats
    highs: Floats
    levels: Integers
    size: int
    norm: int
    factor: float


@kernel
def round_rows(points: Floats, origin: Floats, scale: float, rounded: Floats) -> None:
    """Write `(points - origin) * scale`, clipped."""
    for i in range(len(points)):
        for c in range(len(origin)):
            value = (points[i, c] - origin[c]) * scale
            value = value if value < _LARGEST_COORDINATE else _LARGEST_COORDINATE
            rounded[i, c] = value if value > -_LARGEST_COORDINATE else -_LARGEST_COORDINATE


@kernel
def key_splits(rounded: Floats, keys: Integers, node_rows: int) -> None:
    """Make each node's keys sort by its widest column. The low half of a key is its row."""
    for start in range(0, len(keys), node_rows):
        size = node_rows if start + node_rows < len(keys) else len(keys) - start
        widest, most = 0, -1.0
        for c in range(rounded.shape[1]):
            first = rounded[uint32(keys[start]), c]
            total = squares = 0.0
            for s in range(_SPLIT_SAMPLE):
                value = rounded[uint32(keys[uintp(start + s * size // _SPLIT_SAMPLE)]), c] - first
                total += value
                squares += value * value
            spread = squares * _SPLIT_SAMPLE - total * total
            if spread > most:
                widest, most = c, spread
        for at in range(uintp(start), uintp(start + size)):
            row = uint32(keys[at])
            bits = np.float32(rounded[row, uintp(widest)]).view(np.int32)
            # Flipping a negative float's other bits makes floats sort as signed integers do.
            keys[at] = (np.int64(bits ^ ((bits >> 31) & 0x7FFFFFFF)) << 32) | np.int64(uint64(row))


@kernel
def sort_rows(
    points: Floats, rounded: Floats, order: Integers, exact: Floats, sketch: Floats, tiles: Floats
) -> None:
    """Copy the rows in `order`, and then the last of them until the arrays are full."""
    for i in range(len(exact)):
        row = uintp(order[i if i < len(order) else len(order) - 1])
        for c in range(points.shape[1]):
            exact[i, c] = points[row, c]
            sketch[i, c] = rounded[row, c]
            tiles[uintp(i // LANES), c, uintp(i % LANES)] = rounded[row, c]


@kernel
def bound_tiles(lows: Floats, highs: Floats, run: int, new_lows: Floats, new_highs: Floats) -> None:
    """Give each `run` of tiles one box, in a lane of the new tiles."""
    for box in range(len(lows) // run):
        for c in range(lows.shape[1]):
            low, high = load(lows, (box * run, c, 0)), load(highs, (box * run, c, 0))
            for t in range(box * run + 1, box * run + run):
                low, high = (
                    minimum(low, load(lows, (t, c, 0))),
                    maximum(high, load(highs, (t, c, 0))),
                )
            least, most = lane_of(low, 0), lane_of(high, 0)
            for lane in range(1, LANES):
                least = lane_of(low, lane) if lane_of(low, lane) < least else least
                most = lane_of(high, lane) if lane_of(high, lane) > most else most
            new_lows[uintp(box // LANES), c, uintp(box % LANES)] = least
            new_highs[uintp(box // LANES), c, uintp(box % LANES)] = most
