"""Vectors as directions, on a grid that makes their products exact.

One factor is in steps of 2^-11 and the other in steps of 2^-12, and neither is much longer than 1.
Every partial sum then fits a float32, so a matrix product gives a row the same answer in any batch,
on any machine.
"""

from typing import Any

import numpy as np

from covey.runtime.gate import Floats, Integers

ROW_STEPS, AXIS_STEPS = 2.0**11, 2.0**12

# Up to this width the axes are solved for. Past it, they are approached by subspace iteration
# (Halko, Martinsson and Tropp, 2011), with some spare ones.
_SOLVED_WIDTH, _ITERATIONS, _SPARE = 1100, 5, 32

# An axis with less than this share of the first one's squares is rounding error.
_NEGLIGIBLE = 1e-7


def on_grid(values: Floats, steps: float) -> Floats:
    """The nearest multiples of 1 / `steps`, in float32."""
    scaled = np.multiply(values, steps, dtype=np.float32, order="C")
    return np.multiply(np.rint(scaled, out=scaled), 1 / steps, out=scaled)


def unit_rows(X: Floats) -> Floats:
    """Rows of length 1, on the grid. One that has no length, or no finite one, becomes zeros."""
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        lengths = np.sqrt(np.einsum("ij,ij->i", X, X, dtype=np.float64)).astype(X.dtype)
        scaled = X / lengths[:, None]
    scaled[~((lengths > 0) & np.isfinite(lengths))] = 0
    return on_grid(scaled, ROW_STEPS)


def first_copies(X: Floats) -> Integers:
    """For each row on the grid, the first that equals it. The keys are exact in float64."""
    weights = np.random.default_rng(0).integers(2**36, size=X.shape[1]).astype(np.float64)
    _, firsts, kinds = np.unique(
        np.einsum("ij,j->i", X, weights), return_index=True, return_inverse=True
    )
    return firsts[kinds]


def leading_axes(X: Any, most: int) -> Floats:
    """Up to `most` columns, on the grid, that span as much as they can of dense or sparse rows."""
    if X.shape[1] <= _SOLVED_WIDTH and isinstance(X, np.ndarray):
        squares, axes = np.linalg.eigh((X.T @ X).astype(np.float64))
    else:
        shape = X.shape[1], min(most + _SPARE, *X.shape)
        basis = np.random.default_rng(0).standard_normal(shape, np.float32)
        for _ in range(_ITERATIONS):
            basis = np.linalg.qr(X.T @ (X @ basis))[0]
        seen = (X @ basis).astype(np.float64)
        squares, turn = np.linalg.eigh(seen.T @ seen)
        axes = basis @ turn
    count = np.clip(np.count_nonzero(squares > _NEGLIGIBLE * squares[-1]), 1, most)
    return on_grid(axes[:, ::-1][:, :count], AXIS_STEPS)
