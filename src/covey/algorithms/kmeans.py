"""k-means by Lloyd's iteration (Lloyd, "Least squares quantization in PCM", 1982).

Each step gives exactly the labels that measuring every distance in float64 would. The rules for
stopping, for empty clusters and for choosing among starts are scikit-learn's.
"""

import math
from collections.abc import Callable
from operator import methodcaller
from typing import Any, Literal, NamedTuple

import numpy as np

from covey.algorithms.assignment import sweeps
from covey.algorithms.kmeans_block import Block
from covey.algorithms.seeding import seed_centres
from covey.algorithms.sketching import (
    block_spans,
    centres_at,
    frame_for,
    padded,
    row_width,
    rows_in,
)
from covey.kernels.membership import find_means
from covey.kernels.sketch import Centres, Frame, move_centres
from covey.runtime.blocks import Blocks, LocalBlocks
from covey.runtime.gate import Floats, Integers, Points, as_points, frozen
from covey.runtime.memory import check_memory
from covey.runtime.progress import announce
from covey.runtime.threads import map_threads

Log = Callable[[str], object]

# A fit holds labels, bounds and a sketch for the rows, and beside each block's sums for the
# centres, about this many copies of them.
_ROW_BYTES, _VALUE_BYTES, _CENTRE_COPIES = 40, 4, 5


class KMeansFit(NamedTuple):
    """`labels` are the rows' nearest `centres`, and `inertia` their weighted squared distances."""

    centres: Floats
    labels: Integers
    inertia: float
    iterations: int


class Settled(NamedTuple):
    """A fit whose labels are still in the blocks."""

    centres: Floats
    inertia: float
    iterations: int


class Problem(NamedTuple):
    """`n` rows that are `like` these few, for `k` clusters. `heaviest` is the largest weight."""

    n: int
    k: int
    frame: Frame
    heaviest: float
    like: Points


def kmeans(
    X: Points,
    k: int,
    random_state: np.random.RandomState,
    *,
    starts: int = 1,
    init: Literal["k-means++"] | Floats = "k-means++",
    weights: Floats | None = None,
    max_iter: int = 300,
    tol: float = 1e-4,
    log: Log | None = None,
) -> KMeansFit:
    """Return the best fit from `starts` seedings, or from the centres in `init`.

    `init` may stack several sets of centres. A fit stops when no label changes, or when the
    centres' squared moves add up to `tol` times the columns' mean variance or less.
    """
    points = as_points(X)
    n, d = points.shape
    given = None if isinstance(init, str) else np.reshape(init, (-1, k, d))
    frame = frame_for(points, given)
    heaviest = 1.0 if weights is None else float(weights.max())
    blocks = _local_blocks(points, k, weights, heaviest, frame)
    problem = Problem(n, k, frame, heaviest, points)
    fit = best_start(blocks, problem, random_state, starts, given, max_iter, tol, log)
    labels = np.concatenate(blocks.map(Block.kept_labels))
    return KMeansFit(fit.centres, labels, fit.inertia, fit.iterations)


def best_start(
    blocks: Blocks[Block],
    problem: Problem,
    random_state: np.random.RandomState,
    starts: int,
    given: Floats | None,
    max_iter: int,
    tol: float,
    log: Log | None,
) -> Settled:
    """The best fit from the `given` centres, or else from seedings. The blocks keep its labels."""
    n, k, frame, heaviest, points = problem
    d = points.shape[1]
    moments = _added(blocks.map(Block.moments))
    squares = float(moments[d])
    variance = (
        max(squares - math.hypot(*moments[:d].tolist()) ** 2 / n, 0) / (n * d) / frame.scale**2
    )

    def fit(start: int) -> Settled:
        if given is None:
            positions = seed_centres(blocks, frame, k, random_state, squares, heaviest)
        else:
            positions = given[start]
        if log:
            log("Initialization complete")
        centres = centres_at(positions, frame, 0 if sweeps(points, k, frame) else row_width(points))
        return lloyd(blocks, centres, frame, points.dtype, max_iter, tol * variance, log)

    best = fit(0)
    blocks.map(Block.keep_labels)
    for start in range(1, starts if given is None else len(given)):
        other = fit(start)
        if other.inertia < best.inertia and not _same_partition(blocks, k):
            best = other
            blocks.map(Block.keep_labels)
    return best


def lloyd(
    blocks: Blocks[Block],
    centres: Centres,
    frame: Frame,
    dtype: np.dtype[Any],
    max_iter: int,
    tolerance: float,
    log: Log | None,
) -> Settled:
    """Move `centres` to their rows' means until they settle. They are kept rounded to `dtype`."""
    means, rounded = np.empty_like(centres.exact), np.empty(len(frame.origin), dtype)
    changed, totals = _assign(blocks, centres, fresh=True)
    iteration = -1
    for iteration in range(max_iter):
        announce("Fitting k-means", iteration)
        if log:
            log(f"Iteration {iteration}, inertia {sum(blocks.map(Block.inertia, centres))}.")

        if not find_means(totals, frame.origin, rounded, means):
            _, totals = _assign(blocks, centres, fresh=True)
            find_means(_refilled(blocks, centres, frame, totals), frame.origin, rounded, means)
        shift = move_centres(centres, means, frame)

        settled = changed == 0
        if shift > 0:
            changed, totals = _assign(blocks, centres, fresh=False)
        if settled or shift <= tolerance:
            if log:
                close = f"center shift {shift} within tolerance {tolerance}"
                reason = "strict convergence" if settled else close
                log(f"Converged at iteration {iteration}: {reason}.")
            break
    inertia = sum(blocks.map(Block.inertia, centres))
    return Settled(centres.exact.astype(dtype, copy=False), inertia, iteration + 1)


def _local_blocks(
    points: Points, k: int, weights: Floats | None, heaviest: float, frame: Frame
) -> Blocks[Block]:
    spans, (n, d) = block_spans(points, k), points.shape
    check_memory(
        n * (_ROW_BYTES + _VALUE_BYTES * row_width(points))
        + 8 * k * d * (_CENTRE_COPIES + len(spans)),
        f"k-means on {n:,} rows of {d:,} columns, with {k:,} clusters,",
        "Fit fewer clusters or a sample of the rows, or pass a Dask array.",
    )
    # Without weights, the blocks share one array of ones, which stays in the cache.
    whole, shares = block_weights(
        spans[0].stop if weights is None else len(weights), weights, heaviest
    )

    def block(span: slice) -> Block:
        start = 0 if weights is None else span.start
        return Block(rows_in(points, span), frozen(whole[start:]), shares[start:], frame)

    return LocalBlocks(map_threads(block, spans))


def block_weights(n: int, weights: Floats | None, heaviest: float) -> tuple[Floats, Floats]:
    """The `weights` and `shares` of a `Block` of `n` rows."""
    whole = np.empty(padded(n))
    whole.fill(1)
    if weights is not None:
        whole[:n] = weights
    return whole, (whole if weights is None else whole / heaviest).astype(np.float32)


def _added(arrays: list[Floats]) -> Floats:
    """The sum, in order. A lone array comes back as it is."""
    if len(arrays) == 1:
        return arrays[0]
    total = arrays[0] + arrays[1]
    for array in arrays[2:]:
        total += array
    return total


def _assign(blocks: Blocks[Block], centres: Centres, *, fresh: bool) -> tuple[int, Floats]:
    outcomes = blocks.map(Block.assign, centres, fresh)
    if len(outcomes) == 1:
        return outcomes[0]
    changes, totals = zip(*outcomes, strict=True)
    return sum(changes), _added(list(totals))


def _refilled(blocks: Blocks[Block], centres: Centres, frame: Frame, totals: Floats) -> Floats:
    """The totals, once each empty cluster has taken one of the rows farthest from a centre."""
    d = len(frame.origin)
    totals = totals.copy()
    sums, weights = totals[:, :d], totals[:, d]
    empty = np.flatnonzero(weights == 0)
    if len(empty):
        rows, by_block = zip(
            *blocks.map(methodcaller("farthest", centres, len(empty))), strict=True
        )
        distances, starts = np.concatenate(by_block), np.cumsum([0, *map(len, by_block)])
        farthest = np.argpartition(distances, -len(empty))[::-1][: len(empty)]
        for cluster, i in zip(empty, farthest[distances[farthest] > 0], strict=False):
            index = int(np.searchsorted(starts, i, side="right")) - 1
            row, weight, label = blocks.call(index, Block.member, rows[index][i - starts[index]])
            sums[cluster], weights[cluster] = weight * (row - frame.origin), weight
            sums[label] -= sums[cluster]
            weights[label] -= weight
    # With fewer distinct rows than clusters, the spare centres sit on the heaviest one.
    source = np.where(weights > 0, np.arange(len(weights)), weights.argmax())
    totals[:, d + 2 :] = -np.inf  # they are freshly counted, so nothing is worn out
    return totals[source]


def _same_partition(blocks: Blocks[Block], k: int) -> bool:
    """Whether each cluster of the last fit lies within one of the kept fit."""
    renamings = blocks.map(Block.renaming, k)
    if any(renaming is None for renaming in renamings):
        return False
    names = np.array(renamings)
    return bool(((names == names.max(axis=0)) | (names < 0)).all())
