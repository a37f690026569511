"""A mixture of Gaussians, and what it says of rows."""

import math
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from covey.kernels.gaussians import Gaussians, share_rows
from covey.kernels.instructions import DOUBLE_LANES, HEIGHT
from covey.kernels.tiles import whole_panels
from covey.runtime.gate import Floats, Integers, frozen
from covey.runtime.threads import map_threads, split

Shape = Literal["full", "tied", "diag", "spherical"]

# Rows are laid out as tiles this many at a time, few enough to stay in the nearest cache.
_TILED_ROWS = 64

# A run's rows and shares are about this many values, which stay in the cache between two kernels.
_RUN_VALUES = 1 << 17

# A block takes between these many multiply-adds: about a millisecond, which pays for a thread, and
# half a second, which keeps Ctrl-C prompt. Each has its own moments, so a few blocks are enough.
_LEAST_WORK, _MOST_WORK = 1 << 22, 1 << 33
_AMPLE_BLOCKS = 16

# The exponential and the bookkeeping of a row and a component cost as much as this many products.
_PAIR_OVERHEAD = 64


class Mixture(NamedTuple):
    """`k` weighted Gaussians. `factors` are the upper Cholesky factors of their precisions.

    `covariances` and `factors` are stacks: (k, d, d) if full, (1, d, d) if tied, (k, d) if diagonal
    and (k, 1) if spherical.
    """

    weights: Floats
    means: Floats
    covariances: Floats
    factors: Floats

    @property
    def parameter_count(self) -> int:
        """How many free numbers it has."""
        (k, d), stack = self.means.shape, self.factors
        spreads = len(stack) * d * (d + 1) // 2 if stack.ndim == 3 else stack.size
        return k - 1 + k * d + spreads

    def laid_out(self) -> Gaussians:
        """The form that kernels take."""
        d = self.means.shape[1]
        if self.factors.ndim == 3:
            # With an odd number of panels a row, a column's cache lines do not evict each other.
            factors = np.zeros((len(self.factors), d, whole_panels(d) | HEIGHT))
            factors[:, :, :d] = self.factors
            diagonals = factors.diagonal(0, 1, 2)
        else:
            factors = np.empty((len(self.factors), d, 1))
            diagonals = factors[:, :, 0]
            diagonals[:] = self.factors
        with np.errstate(divide="ignore"):
            peaks = np.log(self.weights, dtype=np.float64) + np.log(diagonals).sum(axis=1)
        peaks -= d / 2 * math.log(2 * math.pi)
        return Gaussians(np.array(self.means, np.float64, order="C"), factors, peaks)


class Posterior(NamedTuple):
    """For some rows: `shares[j, i]` of row `i` is component `j`'s, and the largest is its label.

    `shares` may have more rows and columns than that, and `labels` are whole floats.
    """

    shares: Floats
    log_densities: Floats
    labels: Floats


def mixture_spans(n: int, d: int, k: int) -> list[slice]:
    """The rows of each block. They depend on the shape of the work, never on the threads."""
    row_work = k * (d * d + _PAIR_OVERHEAD)
    rows = min(max(_LEAST_WORK // row_work, -(-n // _AMPLE_BLOCKS)), _MOST_WORK // row_work)
    return split(n, max(rows, 4 * k * d, _TILED_ROWS), _TILED_ROWS)


def runs_of(block: Floats, k: int) -> Iterator[tuple[slice, Floats]]:
    """Cut a block into runs of rows in float64, the only type that the kernels are compiled for."""
    n, d = block.shape
    for span in split(n, max(_RUN_VALUES // (k + d), _TILED_ROWS), _TILED_ROWS):
        yield span, frozen(block[span].astype(np.float64, copy=False))


def posterior_of(run: Floats, gaussians: Gaussians) -> Posterior:
    """The E step, on one run of rows."""
    (n, d), k = run.shape, len(gaussians.means)
    found = np.empty((k + 3, whole_panels(n) | HEIGHT))
    share_rows(run, gaussians, np.empty((_TILED_ROWS // DOUBLE_LANES, d, DOUBLE_LANES)), found)
    return Posterior(found, found[-2, :n], found[-1, :n])


def likeliest_components(X: Floats, mixture: Mixture) -> Integers:
    """Each row's likeliest component. Of those equally likely, the first wins."""
    return _fill(np.empty(len(X), np.intp), "labels", X, mixture)


def log_densities(X: Floats, mixture: Mixture) -> Floats:
    """The logarithm of the mixture's density at each row."""
    return _fill(np.empty(len(X)), "log_densities", X, mixture)


def component_shares(X: Floats, mixture: Mixture) -> Floats:
    """For each row, the probability that each component produced it."""
    return _fill(np.empty((len(X), len(mixture.means))), "shares", X, mixture)


def _fill(answers: Any, field: str, X: Floats, mixture: Mixture) -> Any:
    gaussians, k = mixture.laid_out(), len(mixture.means)

    def fill(block: slice) -> None:
        for span, run in runs_of(X[block], k):
            found = getattr(posterior_of(run, gaussians), field)
            answers[block][span] = found if found.ndim == 1 else found[:k, : len(run)].T

    map_threads(fill, mixture_spans(len(X), X.shape[1], k))
    return answers
