"""Float32 sketches of rows and centres, whose products bound the exact distances between them.

A sketch is shifted to near the data's middle, scaled by a power of two and rounded. Computed as
|x|² + |c|² - 2 x·c in float32, a squared distance is off by at most `rounding` * (|x|² + |c|²)
(Higham, "Accuracy and Stability of Numerical Algorithms", section 3.1). The stored squared lengths
are shrunk by that share, so the computed value is a lower bound, and adding `error` times the
stored lengths gives an upper bound. Whatever those bounds leave open is settled in float64.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import uintp

from covey.kernels.instructions import LANES
from covey.kernels.rows import exact_distance, round_row
from covey.runtime.gate import Floats, Integers, Points
from covey.runtime.jit import kernel

# Stands for infinity, which would turn to NaN when it is tagged. Sketched values stay below 2**41.
FAR: Any = np.float32(1e37)

# Added to upper bounds on squared distances, to cover products that underflow.
TINY = np.float32(1e-30)

# Factors that outweigh a few roundings of float32.
GROW = np.float32(1 + 2**-21)
SHRINK = np.float32(1 - 2**-21)


class Frame(NamedTuple):
    """How values are sketched: as `(x - origin) * scale`."""

    origin: Floats
    scale: float
    rounding: float
    error: float
    packed: bool


class Rows(NamedTuple):
    """A block of rows. `weights` may run on past the last row, and `lengths` does, with `FAR`."""

    exact: Points
    sketch: Points
    lengths: Floats
    weights: Floats


class Centres(NamedTuple):
    """Centres, and how far each went at its last move, in the sketch's units.

    `tiles` is the sketch again, and `sums` is work space. `drifts` ends with a 0, for rows with no
    centre yet. Consecutive centres form groups of `2**group_bits`,
    and tagging a distance with a place in a group changes it by a share of at most `blur`.
    """

    exact: Floats
    exact_lengths: Floats
    sketch: Floats
    sums: Floats
    tiles: Floats
    lengths: Floats
    drifts: Floats
    group_drifts: Floats
    longest: Floats
    group_bits: int
    blur: float


@kernel
def sketch_rows(rows: Rows, frame: Frame, sums: Floats) -> float:
    """Fill in the sketch and add it up in `sums`. Return the sum of its squares."""
    squares = 0.0
    for i in range(rows.exact.shape[0]):
        length = round_row(rows.exact, i, frame.origin, frame.scale, rows.sketch, sums)
        rows.lengths[i] = length * (1 - frame.rounding)
        squares += length
    return squares


@kernel
def move_centres(centres: Centres, positions: Floats, frame: Frame) -> float:
    """Put the centres at `positions`. Return the sum of the squared distances that they moved."""
    moved = longest = 0.0
    for j in range(len(positions)):
        shift = exact_distance(positions, j, centres.exact, centres.exact_lengths, j)
        moved += shift
        drift, group = math.sqrt(shift) * frame.scale * GROW, uintp(j >> centres.group_bits)
        centres.drifts[j] = drift
        if j == group << centres.group_bits or drift > centres.group_drifts[group]:
            centres.group_drifts[group] = drift

        length = round_row(positions, j, frame.origin, frame.scale, centres.sketch, centres.sums)
        centres.lengths[j] = length * (1 - frame.rounding)
        longest = length if length > longest else longest
        for c in range(centres.sketch.shape[1]):
            centres.tiles[uintp(j // LANES), c, uintp(j % LANES)] = centres.sketch[j, c]
        length = 0.0
        for c in range(positions.shape[1]):
            centres.exact[j, c] = positions[j, c]
            length += positions[j, c] * positions[j, c]
        centres.exact_lengths[j] = length
    centres.longest[0] = longest
    return moved


@kernel
def own_distances(rows: Rows, centres: Centres, labels: Integers, distances: Floats) -> float:
    """Return the inertia. Write each row's squared distance to its centre, if there is room."""
    inertia = 0.0
    for i in range(rows.exact.shape[0]):
        distance = exact_distance(rows.exact, i, centres.exact, centres.exact_lengths, labels[i])
        inertia += rows.weights[i] * distance
        if i < len(distances):
            distances[i] = distance
    return inertia
