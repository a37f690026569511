"""Steps on a block of rows that is stored column by column: scale, project, find the nearest.

Every row takes the same operations in the same order, so its place in the block changes nothing.
A block's columns are long enough for whole slabs.
"""

import math
from typing import NamedTuple

from numba import float32

from covey.kernels.slabs import SLAB, load_panel
from covey.kernels.vectors import (
    keep_loops,
    minimum,
    multiply_add,
    panel_like,
    store,
    vector_like,
    where,
)
from covey.runtime.gate import Floats
from covey.runtime.jit import kernel

# No standard score is taken to be larger, so that its products still fit a float32.
FARTHEST_SCORE = 1e6


class Scaling(NamedTuple):
    """For each column, `(value - shift) * factor`, with the value held between `low` and `high`.

    Adding and subtracting `rounder` then rounds it.
    """

    low: Floats
    high: Floats
    shift: Floats
    factor: Floats
    rounder: float


@kernel
def scale_columns(block: Floats, rows: int, scaling: Scaling, scaled: Floats) -> bool:
    """Write the scaled block, and say if it has a blank, which is NaN or was infinite."""
    blanks = 0
    for c in range(len(block)):
        low, high = scaling.low[c], scaling.high[c]
        shift, factor, rounder = scaling.shift[c], scaling.factor[c], scaling.rounder
        for i in range(rows):
            value = block[c, i] = math.nan if math.isinf(block[c, i]) else block[c, i]
            blanks += math.isnan(value)
            value = low if value < low else value
            value = high if value > high else value
            scaled[c, i] = ((value - shift) * factor + rounder) - rounder
    return blanks > 0


@kernel
def score_columns(block: Floats, rows: int, origin: Floats, unit: Floats, scores: Floats) -> None:
    """Write `(value - origin) / unit` in float32."""
    farthest = float32(FARTHEST_SCORE)
    for c in range(len(block)):
        shift, factor = origin[c], 1 / unit[c]
        for i in range(rows):
            score = float32((block[c, i] - shift) * factor)
            score = -farthest if score < -farthest else score
            scores[c, i] = farthest if score > farthest else score


@kernel
def project_columns(block: Floats, rows: int, origin: Floats, axes: Floats, view: Floats) -> None:
    """Write `axes @ (row - origin)`."""
    keep_loops()
    for i in range(0, rows, SLAB):
        for a in range(len(axes)):
            sums = panel_like(block, 0)
            for c in range(len(block)):
                offsets = load_panel(block, (c, i)) - origin[c]
                sums = multiply_add(offsets, vector_like(block, axes[a, c]), sums)
            store(view, (a, i), sums)


@kernel
def nearest_points(block: Floats, rows: int, points: Floats, found: Floats) -> None:
    """Write each row's nearest point, the first of equals, and under it the squared distance."""
    keep_loops()
    for i in range(0, rows, SLAB):
        store(found, (0, i), panel_like(block, 0))
        store(found, (1, i), panel_like(block, math.inf))
        for j in range(len(points)):
            squares = panel_like(block, 0)
            for c in range(len(block)):
                gaps = load_panel(block, (c, i)) - points[j, c]
                squares = multiply_add(gaps, gaps, squares)
            least, nearest = load_panel(found, (1, i)), load_panel(found, (0, i))
            store(found, (0, i), where(squares < least, panel_like(block, j), nearest))
            store(found, (1, i), minimum(least, squares))
