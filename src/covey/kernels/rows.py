"""Float64 arithmetic on one row, dense or sparse, so that the kernels above it are written once."""

from collections.abc import Callable
from typing import Any

from numba import float32, float64, types, uintp
from numba.extending import overload

from covey.runtime.gate import Floats, SparseRows
from covey.runtime.jit import INNER_OPTIONS

# A sum over columns may be taken in any order, which lets it use vectors.
_OPTIONS = {**INNER_OPTIONS, "fastmath": {"reassoc", "contract"}}


def _by_layout(dense: Callable[..., Any], sparse: Callable[..., Any]) -> Callable[..., Any]:
    """The function that is `dense` when its first argument is an array, and otherwise `sparse`."""

    def choose(points: Any, *_: Any) -> Callable[..., Any]:
        return dense if isinstance(points, types.Array) else sparse

    overload(dense, jit_options=_OPTIONS, strict=False)(choose)
    return dense


def _dense_distance(points: Floats, i: int, centres: Floats, norms: Floats, j: int) -> float:
    total = 0.0
    for c in range(points.shape[1]):
        difference = points[uintp(i), c] - centres[uintp(j), c]
        total += difference * difference
    return total


def _sparse_distance(points: SparseRows, i: int, centres: Floats, norms: Floats, j: int) -> float:
    total = covered = 0.0
    for at in range(points.starts[i], points.starts[i + 1]):
        centre = centres[uintp(j), points.columns[uintp(at)]]
        difference = points.values[uintp(at)] - centre
        total += difference * difference
        covered += centre * centre
    return total + max(norms[j] - covered, 0.0)


def _dense_add(points: Floats, i: int, weight: float, origin: Floats, sums: Floats, j: int) -> None:
    for c in range(points.shape[1]):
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

# Writes row i, less `origin` and times `scale`, to `rounded` in float32, adds it to `sums`, and
# returns its squared length.
round_row = _by_layout(_dense_round, _sparse_round)
