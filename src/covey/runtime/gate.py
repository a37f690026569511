"""The input gate: what passes is finite, and in the one layout that kernels are compiled for."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.runtime.jit import kernel
from covey.runtime.threads import map_threads, split

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]

# Between these, squared distances and their sums neither overflow nor vanish in float64.
LARGEST_VALUE = 1e140
SMALLEST_SCALE = 1e-140

# About a quarter of a millisecond of scanning, which pays for waking a thread.
_VALUES_PER_PIECE = 1 << 20

_ALL_BUT_SIGN = (1 << 63) - 1
_INFINITY = 0x7FF << 52


class SparseRows(NamedTuple):
    """A compressed sparse row matrix without repeated entries, in a form that kernels take."""

    values: Floats
    columns: NDArray[np.uint32]
    starts: NDArray[np.int64]
    shape: tuple[int, int]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype


Points: TypeAlias = Floats | SparseRows


class NotFiniteError(CoveyError):
    """The gate met NaN or infinity in `points`, which a caller may yet make use of."""

    points: Points

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args  # the points stay behind when the error leaves a process


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """A read-only, C-ordered view. Writable arrays would make each kernel compile twice."""
    view = (array if array.flags.c_contiguous and array.flags.aligned else array.copy()).view()
    view.setflags(write=False)
    return view


def as_points(X: Any) -> Points:
    """Lay out an array or a SciPy sparse matrix for kernels, copying only if it must."""
    if isinstance(X, SparseRows):
        return X
    dtype = np.float32 if X.dtype == np.float32 else np.float64
    if isinstance(X, np.ndarray):
        return frozen(np.asarray(X, dtype, order="C"))
    X = X.tocsr()
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    values = frozen(X.data[: X.nnz].astype(dtype, copy=False))
    columns = frozen(X.indices.astype(np.int32, copy=False).view(np.uint32))
    return SparseRows(values, columns, frozen(X.indptr.astype(np.int64)), X.shape)


def admit(X: Any, name: str = "X", columns: Sequence[str] | None = None) -> Points:
    """Return `as_points(X)`, or raise a `CoveyError` that names the first unusable value."""
    points = as_points(X)
    if points.shape[0] == 0:
        raise CoveyError(f"{name} has no rows (0 samples). Pass at least one.")
    magnitude = largest_magnitude(points)
    if magnitude > LARGEST_VALUE:
        raise _unusable_value(points, name, columns)
    if 0 < magnitude < SMALLEST_SCALE:
        raise CoveyError(
            f"The largest value in {name} is {magnitude:.3g}, too small to square. "
            f"Multiply {name} by a constant."
        )
    return points


def largest_magnitude(points: Points) -> float:
    """The largest absolute value, which is infinite if there is a NaN."""
    values = points.values if isinstance(points, SparseRows) else points.reshape(-1)
    pieces = [frozen(values[span]) for span in split(len(values), _VALUES_PER_PIECE)]
    return max(map_threads(_largest, pieces))


@kernel
def _largest(values: Floats) -> float:
    # Without their sign, floats sort as their bits do, and integers' maxima use vectors.
    largest: Any = 0
    for at in range(len(values)):
        bits = np.float64(values[at]).view(np.int64) & _ALL_BUT_SIGN
        largest = bits if bits > largest else largest
    return np.int64(largest if largest < _INFINITY else _INFINITY).view(np.float64)


def _unusable_value(points: Points, name: str, columns: Sequence[str] | None) -> CoveyError:
    values = points.values if isinstance(points, SparseRows) else points.reshape(-1)
    unusable = ~(np.abs(values) <= np.float64(LARGEST_VALUE))
    first = int(unusable.argmax())
    if isinstance(points, SparseRows):
        row = int(np.searchsorted(points.starts, first, side="right")) - 1
        column = int(points.columns[first])
    else:
        row, column = divmod(first, points.shape[1])
    place = f"row {row}, column " + (str(column) if columns is None else f'"{columns[column]}"')
    if (others := int(unusable.sum()) - 1) > 0:
        place += f" (and {others:,} more unusable value{'s' * (others > 1)})"
    if not np.isfinite(values[first]):
        found = "NaN" if np.isnan(values[first]) else "infinity"
        error = NotFiniteError(
            f"Input {name} contains {found} at {place}. Replace it, or drop the row."
        )
        error.points = points
        return error
    return CoveyError(
        f"Input {name} contains {values[first]:.3g} at {place}, too large to square. "
        f"Divide {name} by a constant, or drop the row."
    )
