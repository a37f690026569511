"""Rows against weighted Gaussians: how likely each row is, and each Gaussian's share of it.

Rows are centred on a mean before they are whitened, so nothing cancels far from the origin.
"""

import math
from typing import NamedTuple

from numba import uintp

from covey.kernels.exponential import exponential
from covey.kernels.instructions import DOUBLE_LANES, HEIGHT
from covey.kernels.reductions import lane_sums
from covey.kernels.slabs import SLAB, load_panel
from covey.kernels.vectors import (
    column,
    keep_loops,
    load,
    maximum,
    minimum,
    multiply_add,
    panel_like,
    store,
    vector_like,
    where,
)
from covey.runtime.gate import Floats
from covey.runtime.jit import kernel, phase

# Rows are measured this many at a time: whole slabs, and few enough to stay in the nearest cache.
CHUNK = 64

# Squared distances stop here, so that a row too far from every Gaussian still has shares.
_FARTHEST = 1e300

# The variance that a column keeps once the earlier columns are known is at least this share of its
# whole variance. Less would be lost in the rounding of the covariances.
_LEAST_PIVOT = 1e-12


class Gaussians(NamedTuple):
    """`(row - means[j]) @ factors[j]` is standard normal, and `peaks[j]` the log density at 0.

    Factors are upper triangular, with zeros up to a whole number of panels; or, one column wide,
    they are diagonals. Gaussians may share one factor. The peaks include the weights.
    """

    means: Floats
    factors: Floats
    peaks: Floats


@kernel
def share_rows(
    rows: Floats,
    n: int,
    by_column: bool,
    gaussians: Gaussians,
    labels_only: bool,
    columns: Floats,
    posterior: Floats,
) -> None:
    """Write a column of `posterior` for each row. `columns` has room for a chunk, transposed.

    It has each Gaussian's share, a spare value, the log density and the likeliest Gaussian.
    It is long enough for whole chunks. Rows stored `by_column` are padded to whole slabs.
    """
    keep_loops()
    d, (means, factors, peaks) = uintp(len(columns)), gaussians
    for first in range(0, n, CHUNK):
        if by_column:
            for i in range(0, CHUNK, SLAB):
                for c in range(d):
                    store(columns, (c, i), load_panel(rows, (c, first + i * (first + i < n))))
        else:
            for i in range(CHUNK):
                row = uintp(min(first + i, n - 1))
                for c in range(d):
                    columns[c, uintp(i)] = rows[row, c]
        for j in range(len(means)):
            factor, squares = factors[j % len(factors)], posterior[j, first:]
            if factor.shape[1] == 1:
                _measure_diagonal(columns, means[j], factor, squares)
            else:
                _measure_triangular(columns, means[j], factor, squares)
        _normalise(peaks, posterior, first, first + CHUNK, labels_only)


@phase
def _measure_diagonal(columns: Floats, mean: Floats, factor: Floats, squares: Floats) -> None:
    """Write a chunk's squared Mahalanobis distances. A panel holds one column of many rows."""
    keep_loops()
    for i in range(0, CHUNK, SLAB):
        sums = panel_like(columns, 0)
        for c in range(len(mean)):
            whitened = (load_panel(columns, (c, i)) - mean[c]) * factor[c, 0]
            sums = multiply_add(whitened, whitened, sums)
        store(squares, i, sums)


@phase
def _measure_triangular(columns: Floats, mean: Floats, factor: Floats, squares: Floats) -> None:
    """The same for correlated columns. A panel holds `HEIGHT` whitened columns of a few rows."""
    keep_loops()
    for axis in range(0, len(mean), HEIGHT):
        for i in range(0, CHUNK, DOUBLE_LANES):
            whitened = panel_like(columns, 0)
            for c in range(min(axis + HEIGHT, len(mean))):
                offsets = load(columns, (c, i)) - mean[c]
                whitened = multiply_add(column(factor, (c, axis)), offsets, whitened)
            sums = lane_sums(whitened * whitened)
            store(squares, i, sums + load(squares, i) if axis else sums)


@phase
def _normalise(peaks: Floats, posterior: Floats, start: int, stop: int, labels_only: bool) -> None:
    """Turn squared distances into shares. Each sweep's vectors are independent, so they overlap."""
    keep_loops()
    k = len(peaks)
    totals, tops, likeliest = k, k + 1, k + 2
    for i in range(start, stop, DOUBLE_LANES):
        top, best = vector_like(peaks, -math.inf), vector_like(peaks, 0)
        for j in range(k):
            logs = minimum(load(posterior, (j, i)), _FARTHEST) * -0.5 + peaks[j]
            store(posterior, (j, i), logs)
            top, best = maximum(top, logs), where(top < logs, vector_like(peaks, j), best)
        store(posterior, (tops, i), top)
        store(posterior, (likeliest, i), best)
    if labels_only:
        return
    for i in range(start, stop, DOUBLE_LANES):
        top, total = load(posterior, (tops, i)), vector_like(peaks, 0)
        for j in range(k):
            odds = exponential(load(posterior, (j, i)) - top)
            store(posterior, (j, i), odds)
            total = total + odds
        store(posterior, (totals, i), total)
    for i in range(start, stop, DOUBLE_LANES):
        scale = vector_like(peaks, 1) / load(posterior, (totals, i))
        for j in range(k):
            store(posterior, (j, i), load(posterior, (j, i)) * scale)
    for row in range(uintp(start), uintp(stop)):
        posterior[uintp(tops), row] += math.log(posterior[uintp(totals), row])


@kernel
def factorise(covariances: Floats, work: Floats, factors: Floats, first: int, stop: int) -> None:
    """Write the upper triangles of the inverse Cholesky factors, by Gaussian elimination.

    A covariance that is singular in float64 has its diagonal raised just enough. `work` has a
    matrix's rows, zeroed and padded to whole vectors. The matrices' pivots are numbered in
    turn, and those from `first` to `stop` are taken.
    """
    keep_loops()
    d = covariances.shape[1]
    for step in range(first, stop):
        j, p = step // d, step % d
        if p == 0:
            for r in range(d):
                for c in range(d):
                    work[r, c] = covariances[j, r, c]
        # Eliminated columns are no longer needed, so the inverse grows in their place.
        pivot = max(work[p, p], _LEAST_PIVOT * covariances[j, p, p])
        covariances[j, p, p] += pivot - work[p, p]
        work[p, p] = 1
        for r in range(uintp(p + 1), uintp(d)):
            multiple = vector_like(work, -work[p, r] / pivot)
            work[r, p] = 0
            for c in range(0, d, DOUBLE_LANES):
                store(work, (r, c), multiply_add(multiple, load(work, (p, c)), load(work, (r, c))))
        scale = 1 / math.sqrt(pivot)
        for c in range(p + 1):
            factors[j, c, p] = work[p, c] * scale
