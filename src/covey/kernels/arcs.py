"""Distances along the unit sphere, from distances through it."""

import math
from typing import Any

from covey.kernels.vectors import minimum, multiply_add, square_root, where
from covey.runtime.jit import inline

# Taylor's series of asin(x) / x in powers of x², highest first. It is exact in float64 up to 1/2.
_SERIES = tuple(math.comb(2 * n, n) / 4**n / (2 * n + 1) for n in reversed(range(23)))


@inline
def arcs(squared_chords: Any) -> Any:
    """Twice the arcsine of half of each chord, for a vector or a panel."""
    squares = minimum(squared_chords * 0.25, 1.0)
    # Past 60 degrees, the series is applied to a quarter of the way left to the antipode.
    near = squares <= 0.25
    squares = where(near, squares, square_root(squares) * -0.5 + 0.5)
    series = squares * 0.0
    for coefficient in _SERIES:
        series = multiply_add(series, squares, coefficient)
    angles = series * square_root(squares)
    return where(near, angles * 2.0, angles * -4.0 + math.pi)
