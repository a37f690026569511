"""Float64 arithmetic on one row, dense or sparse, so that the kernels above it are written once."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import float32, float64, int32, types, uintp
from numba.extending import overload

from covey.kernels.instructions import DOUBLE_LANES
from covey.kernels.reductions import total
from covey.kernels.vectors import keep_loops, load, load_doubles, multiply_add, store
from covey.runtime.gate import Floats, Integers, SparseRows
from covey.runtime.jit import INNER_OPTIONS

# Distances are summed just as written. Left to itself, the compiler may order or fuse each copy of
# a sum differently, so that equal centres stop tying and cached code differs from fresh. The sums
# behind a sketch only bound its error, and may be taken in any order.
_ROUGH = {**INNER_OPTIONS, "fastmath": {"reassoc", "contract"}}

# A packed row is this many units long, so that no value or product overflows.
PACKED_LENGTH = 32760

# Rows shorter than this many units are lost in underflow anyway.
_SMALLEST_UNIT = 2.0**-120

Step = Callable[..., Any]


def _by_layout(dense: Step, sparse: Step, packed: Step | None = None) -> Step:
    """The function that is `sparse` for sparse rows, and `packed` if given an int32 array."""

    def choose(points: Any, *others: Any) -> Step:
        if not isinstance(points, types.Array):
            return sparse
        is_packed = any(getattr(other, "dtype", None) == types.int32 for other in others)
        return packed if packed and is_packed else dense

    overload(dense, jit_options=_ROUGH if packed else INNER_OPTIONS, strict=False)(choose)
    return dense


def _dense_distance(points: Floats, i: int, centres: Floats, norms: Floats, j: int) -> float:
    keep_loops()
    square, whole = 0.0, points.shape[1] & -DOUBLE_LANES
    if whole:
        gaps = load_doubles(points, (i, 0)) - load_doubles(centres, (j, 0))
        squares = gaps * gaps
        for c in range(DOUBLE_LANES, whole, DOUBLE_LANES):
            gaps = load_doubles(points, (i, c)) - load_doubles(centres, (j, c))
            squares = multiply_add(gaps, gaps, squares)
        square = total(squares)
    for c in range(uintp(whole), uintp(points.shape[1])):
        difference = float64(points[uintp(i), c]) - centres[uintp(j), c]
        square += difference * difference
    return square


def _sparse_distance(points: SparseRows, i: int, centres: Floats, norms: Floats, j: int) -> float:
    square = covered = 0.0
    for at in range(points.starts[i], points.starts[i + 1]):
        centre = centres[uintp(j), points.columns[uintp(at)]]
        difference = points.values[uintp(at)] - centre
        square += difference * difference
        covered += centre * centre
    return square + max(norms[j] - covered, 0.0)


def _dense_add(points: Floats, i: int, weight: float, origin: Floats, sums: Floats, j: int) -> None:
    keep_loops()
    whole = points.shape[1] & -DOUBLE_LANES
    for c in range(0, whole, DOUBLE_LANES):
        shifted = load_doubles(points, (i, c)) - load(origin, c)
        store(sums, (j, c), load(sums, (j, c)) + shifted * weight)
    for c in range(uintp(whole), uintp(points.shape[1])):
        sums[uintp(j), c] += weight * (points[uintp(i), c] - origin[c])


def _sparse_add(
    points: SparseRows, i: int, weight: float, origin: Floats, sums: Floats, j: int
) -> None:
    for at in range(points.starts[i], points.starts[i + 1]):
        sums[uintp(j), points.columns[uintp(at)]] += weight * points.values[uintp(at)]


def _dense_round(
    points: Floats, i: int, origin: Floats, scale: float, rounded: Floats, sums: Floats
) -> float:
    norm = 0.0
    for c in range(points.shape[1]):
        value = (points[i, c] - origin[c]) * scale
        rounded[i, c] = float32(value)
        sums[c] += value
        norm += value * value
    return norm


def _packed_round(
    points: Floats, i: int, origin: Floats, scale: float, rounded: Integers, sums: Floats
) -> float:
    d, norm = points.shape[1], 0.0
    for c in range(d):
        value = (points[i, c] - origin[c]) * scale
        sums[c] += value
        norm += value * value
    unit = float32(max(math.sqrt(norm) / PACKED_LENGTH, _SMALLEST_UNIT))
    steps = scale / unit
    row = rounded[i]
    halves = row.view(np.int16)
    for c in range(d):
        halves[c] = int32(np.rint((points[i, c] - origin[c]) * steps))
    if d % 2:
        halves[d] = 0
    row.view(np.float32)[len(row) - 1] = unit
    return norm


def _sparse_round(
    points: SparseRows, i: int, origin: Floats, scale: float, rounded: SparseRows, sums: Floats
) -> float:
    norm = 0.0
    for at in range(points.starts[i], points.starts[i + 1]):
        value = float64(points.values[uintp(at)]) * scale
        rounded.values[uintp(at)] = float32(value)
        sums[points.columns[uintp(at)]] += value
        norm += value * value
    return norm


# The squared distance from row i to centre j. `norms` holds the centres' squared lengths.
exact_distance = _by_layout(_dense_distance, _sparse_distance)

# Adds row i, less `origin` and times `weight`, to `sums[j]`. Sparse rows have their origin at zero.
add_row = _by_layout(_dense_add, _sparse_add)

# Writes row i, less `origin` and times `scale`, to `rounded`, adds it to `sums`, and
# returns its squared length.
round_row = _by_layout(_dense_round, _sparse_round, _packed_round)
