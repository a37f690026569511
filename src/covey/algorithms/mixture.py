"""Gaussian mixtures by the EM algorithm (Dempster, Laird and Rubin, 1977).

One pass over the rows serves both the E and the M step: moments are taken about the old means, and
then moved to the new ones. The rules for stopping and for empty components are scikit-learn's.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from covey.algorithms.gaussians import Mixture, Shape, mixture_spans
from covey.algorithms.mixture_block import MixtureBlock, added, indicators
from covey.kernels.gaussians import factorise
from covey.kernels.moments import Moments
from covey.kernels.tiles import whole_panels
from covey.runtime.blocks import Blocks, LocalBlocks
from covey.runtime.gate import Floats, Integers
from covey.runtime.memory import check_memory
from covey.runtime.progress import announce
from covey.runtime.threads import split

# Added to the count of a component that has less than half a row, so that none divides by zero.
_LEAST_COUNT = 10 * np.finfo(np.float64).eps

# A mean's squared move cancels against its variance. Past this ratio more than four digits would
# go, so the pass is repeated about the new means. Each repeat brings an anchor 15 digits nearer.
_MOST_CANCELLATION = 1e4
_MOST_PASSES = 4

# The variance of equal values when there is no ridge. Its inverse is still a float32.
_SPIKE_VARIANCE = 1e-30

# Beside each block's moments, an iteration holds about this many stacks of covariances.
_COVARIANCE_COPIES = 7

# A call to the kernel that factorises does about this many multiply-adds, for a prompt Ctrl-C.
_FACTORISING_WORK = 1 << 27


class Spread(NamedTuple):
    """How covariances are estimated. `ridge` is added to each variance.

    A full covariance is drawn toward the tied one as if by `pooled_rows` more rows.
    """

    shape: Shape
    ridge: float
    pooled_rows: float = 0

    @property
    def full(self) -> bool:
        """Whether columns may be correlated."""
        return self.shape in ("full", "tied")


class MixtureFit(NamedTuple):
    """`bounds` has the rows' mean log-likelihood before each iteration."""

    mixture: Mixture
    bounds: list[float]
    converged: bool


def local_blocks(X: Floats, k: int, full: bool = True) -> Blocks[MixtureBlock]:
    """The rows of `X`, uncopied, in blocks that suit `k` components and their covariances."""
    spans, d = mixture_spans(X, k, full), X.shape[1]
    check_memory(
        8 * k * d * (d if full else 1) * (len(spans) + _COVARIANCE_COPIES),
        f"A mixture of {k:,} Gaussians in {d:,} columns",
        'Use fewer components or columns. covariance_type="diag" needs least.',
    )
    return LocalBlocks([MixtureBlock(X[span], span.start) for span in spans])


def fit_mixture(
    blocks: Blocks[MixtureBlock],
    mixture: Mixture,
    spread: Spread,
    *,
    max_iter: int = 100,
    tol: float = 1e-3,
    bound: float = -np.inf,
    watch: Callable[[int, float], None] | None = None,
) -> MixtureFit:
    """Improve `mixture` until its mean log-likelihood, last seen at `bound`, moves less than `tol`.

    `watch` is told the number of each iteration and that move.
    """
    bounds: list[float] = []
    for iteration in range(max_iter):
        announce("Fitting a mixture", iteration)
        step = MixtureBlock.expect, mixture.laid_out()
        mixture, likelihood = _maximise(blocks, step, mixture.means, spread)
        change, bound = likelihood - bound, likelihood
        bounds.append(bound)
        if watch:
            watch(iteration + 1, change)
        if abs(change) < tol:
            return MixtureFit(mixture, bounds, True)
    return MixtureFit(mixture, bounds, False)


def mixture_of_shares(
    blocks: Blocks[MixtureBlock], shares: Callable[[slice], Floats], near: Floats, spread: Spread
) -> Mixture:
    """The mixture whose component `j` has `shares(rows)[j]`. `near` is a guess at the means."""
    return _maximise(blocks, (MixtureBlock.tally, shares), near, spread)[0]


def mixture_of_labels(
    blocks: Blocks[MixtureBlock], labels: Integers, near: Floats, spread: Spread
) -> Mixture:
    """The mixture with a component for each cluster. `near` is a guess at the means."""
    return mixture_of_shares(blocks, partial(indicators, labels, len(near)), near, spread)


def mixture_around(blocks: Blocks[MixtureBlock], centres: Floats, spread: Spread) -> Mixture:
    """The mixture with a component for the rows that are nearest to each centre."""
    return _maximise(blocks, (MixtureBlock.tally_nearest, centres), centres, spread)[0]


def mixture_with(weights: Floats, means: Floats, scatters: Floats, spread: Spread) -> Mixture:
    """The mixture whose covariances are a stack of `scatters` and the ridge. It overwrites them."""
    variances = np.einsum("kii->ki", scatters) if spread.full else scatters
    variances += spread.ridge
    variances[variances <= 0] = _SPIKE_VARIANCE
    if not spread.full:
        return Mixture(weights, means, scatters, 1 / np.sqrt(scatters))
    factors, d = np.zeros(scatters.shape), means.shape[1]
    work = np.zeros((d, whole_panels(d)))
    for pivots in split(len(scatters) * d, 1 + _FACTORISING_WORK // d**2):
        factorise(scatters, work, factors, pivots.start, pivots.stop)
    return Mixture(weights, means, scatters, factors)


def _maximise(
    blocks: Blocks[MixtureBlock], step: tuple[Any, Any], anchors: Floats, spread: Spread
) -> tuple[Mixture, float]:
    """The M step on the moments that `step` returns, and the mean of its log-likelihood."""
    for _ in range(_MOST_PASSES):
        moments, likelihood = added(blocks.map(*step, anchors, spread.full))
        anchors, scatters, precise = _centred(moments, anchors, spread)
        if precise:
            break
    counts = moments.counts + _LEAST_COUNT
    rows = counts.sum()
    weights = counts / rows
    if spread.shape == "tied":
        scatters = _pooled(scatters, weights)
    elif spread.shape == "full" and spread.pooled_rows:
        doubts = spread.pooled_rows / (counts + spread.pooled_rows)
        scatters += doubts[:, None, None] * (_pooled(scatters, weights) - scatters)
    elif spread.shape == "spherical":
        scatters = scatters.mean(axis=1, keepdims=True)
    return mixture_with(weights, anchors, scatters, spread), float(likelihood / rows)


def _pooled(scatters: Floats, weights: Floats) -> Floats:
    return (weights[:, None, None] * scatters).sum(axis=0, keepdims=True)


def _centred(moments: Moments, anchors: Floats, spread: Spread) -> tuple[Floats, Floats, bool]:
    """Each component's mean and its scatter about it, and whether they kept their precision."""
    d, counts = anchors.shape[1], moments.counts[:, None]
    sizes = np.where(counts < 0.5, counts + _LEAST_COUNT, counts)
    # The count that was added has no rows, so it draws an empty component to the origin.
    held, sums = counts / sizes, moments.sums[:, :d] / sizes
    moves = sums - (1 - held) * anchors
    lags = sums - held / 2 * moves
    squares = moments.squares[:, :d] / sizes
    scatters = squares - 2 * moves * lags
    precise = (squares <= _MOST_CANCELLATION * (scatters + spread.ridge)).all()
    if spread.full:
        shifts = moves[:, :, None] * lags[:, None, :]
        lower = moments.products[:, :d, :d] / sizes[:, None] - (shifts + shifts.mT)
        scatters = np.where(np.tri(d, dtype=bool), lower, lower.mT)
    return anchors + moves, np.ascontiguousarray(scatters), bool(precise)
