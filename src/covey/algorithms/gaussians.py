"""A mixture of Gaussians, and what it says of rows."""

import math
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from covey.kernels.gaussians import CHUNK, Gaussians, share_rows
from covey.kernels.instructions import HEIGHT
from covey.kernels.tiles import whole_panels
from covey.kernels.vectors import aligned_empty
from covey.runtime.gate import Floats, Integers, frozen
from covey.runtime.memory import check_memory
from covey.runtime.progress import heed
from covey.runtime.threads import map_threads, split

Shape = Literal["full", "tied", "diag", "spherical"]

# A run's rows and shares are about this many values, which stay in the cache between two kernels.
_RUN_VALUES = 1 << 17

# A block takes between these many multiply-adds: about a millisecond, which pays for a thread, and
# half a second, which keeps Ctrl-C prompt. Each has its own moments, so a few blocks are enough.
_LEAST_WORK, _MOST_WORK = 1 << 22, 1 << 33
_AMPLE_BLOCKS = 16

# The exponential and the bookkeeping of a row and a component cost as much as this many products.
_PAIR_OVERHEAD = 64


def staggered(width: int) -> int:
    """`width`, padded to an odd number of cache lines, so a column's do not evict each other."""
    return whole_panels(width) | HEIGHT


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
            factors = np.zeros((len(self.factors), d, staggered(d)))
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


def mixture_spans(X: Floats, k: int, full: bool) -> list[slice]:
    """The rows of each block. They depend on the shape of the work, never on the threads."""
    n, d = X.shape
    moment_rows = d if full else 1
    row_work = k * (moment_rows * d + _PAIR_OVERHEAD)
    rows = min(max(_LEAST_WORK // row_work, -(-n // _AMPLE_BLOCKS)), _MOST_WORK // row_work)
    # A block has more rows than its moments have, so they never outweigh the data.
    return split(n, max(rows, 2 * k * moment_rows, CHUNK), CHUNK)


def runs_of(block: Floats, k: int) -> Iterator[tuple[slice, Floats]]:
    """Cut a block into runs of rows in float64, the only type that the kernels are compiled for."""
    n, d = block.shape
    for span in split(n, max(_RUN_VALUES // (k + d), CHUNK), CHUNK):
        heed()
        yield span, frozen(block[span].astype(np.float64, copy=False))


def posterior_of(
    run: Floats, gaussians: Gaussians, *, by_column: int | None = None, labels_only: bool = False
) -> Posterior:
    """The E step, on one run of rows, or on a block that holds this many `by_column`."""
    n, (k, d) = len(run) if by_column is None else by_column, gaussians.means.shape
    found = np.empty((k + 3, staggered(-(-n // CHUNK) * CHUNK)))
    columns = aligned_empty((d, staggered(CHUNK)), np.float64)
    share_rows(run, n, by_column is not None, gaussians, labels_only, columns, found)
    return Posterior(found, found[-2, :n], found[-1, :n])


def likeliest_components(X: Floats, mixture: Mixture) -> Integers:
    """Each row's likeliest component. Of those equally likely, the first wins."""
    return _fill(np.empty(len(X), np.intp), "labels", X, mixture)


def log_densities(X: Floats, mixture: Mixture) -> Floats:
    """The logarithm of the mixture's density at each row."""
    return _fill(np.empty(len(X)), "log_densities", X, mixture)


def component_shares(X: Floats, mixture: Mixture) -> Floats:
    """For each row, the probability that each component produced it."""
    job = f"Sharing {len(X):,} rows among {len(mixture.means):,} components"
    check_memory(8 * len(X) * len(mixture.means), job, "Pass fewer rows at a time.")
    return _fill(np.empty((len(X), len(mixture.means))), "shares", X, mixture)


def _fill(answers: Any, field: str, X: Floats, mixture: Mixture) -> Any:
    gaussians, k = mixture.laid_out(), len(mixture.means)

    def fill(block: slice) -> None:
        for span, run in runs_of(X[block], k):
            found = getattr(posterior_of(run, gaussians, labels_only=field == "labels"), field)
            answers[block][span] = found if found.ndim == 1 else found[:k, : len(run)].T

    map_threads(fill, mixture_spans(X, k, mixture.factors.ndim == 3))
    return answers
