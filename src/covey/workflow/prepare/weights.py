"""Weighs each column by the evidence that it carries groups, which silences noise.

Groups make columns depend on each other, or give one column several peaks.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from covey.runtime.gate import Floats
from covey.workflow.prepare.valleys import has_valley

# What a column with no evidence keeps: a hundredth of a full say in squared distances.
LIGHTEST = 0.1

# A column has a full say from this fraction of the upper quartile of the real dependences.
_FULL_SAY = 0.6

# Fewer rows show no dependence either way.
_FEWEST_ROWS = 30

# Two numbers whose ranks correlate more than this are one measurement taken twice.
_NEAR_COPY = 0.997

# Each column is compared with at most this many, and this many are compared at once.
_PARTNERS = 128
_MOST_BINS = 12


def weigh(columns: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Each column's weight by evidence, and how many columns share its measurement.

    A column is an array of coordinates by rows, with NaN for blanks.
    """
    count, rows = len(columns), columns[0].shape[1]
    if rows < _FEWEST_ROWS or count == 1:
        return np.ones(count), np.ones(count)
    ranks = np.array([_ranks(column) for column in columns])
    quantiles = 6 if rows >= 300 else 4
    bins = np.array([_bins(c, r, quantiles) for c, r in zip(columns, ranks, strict=True)])
    partners = np.linspace(0, count - 1, min(count, _PARTNERS)).round().astype(int)
    numeric = np.array([len(c) == 1 and len(np.unique(c)) > _MOST_BINS for c in columns])
    dependence, real, sharing = np.zeros(count), np.zeros(count, bool), np.ones(count)
    for start in range(0, count, _PARTNERS):
        own = np.arange(start, min(start + _PARTNERS, count))
        itself = own[:, None] == partners
        twins = np.abs(_correlations(ranks[own], ranks[partners])) > _NEAR_COPY
        twins &= numeric[own, None] & numeric[partners] & ~itself
        statistic, freedom, pairs = _chi_squared(bins[own], bins[partners])
        statistic[itself | twins] = 0
        excess = (statistic - freedom - 2 * np.sqrt(2 * freedom)) / np.maximum(pairs, 1)
        dependence[own] = np.sqrt(np.maximum(excess, 0).max(axis=1))
        # Chance passes this bound in under one table in ten (Laurent and Massart, 2000).
        level = np.log(5 * count * len(partners))
        bound = freedom + 2 * np.sqrt(freedom * level) + 2 * level
        real[own] = (statistic > bound).any(axis=1)
        sharing[own] += twins.sum(axis=1)
    peaked = np.array([len(c) == 1 and has_valley(np.sort(c[~np.isnan(c)])) for c in columns])
    if not (real | peaked).any():
        return np.ones(count), sharing
    reference = np.quantile(dependence[real], 0.75) if real.any() else 1.0
    weights = np.clip(dependence / (_FULL_SAY * reference), LIGHTEST, 1).round(2)
    return np.where(peaked, 1.0, weights), sharing


def _ranks(column: Floats) -> Floats:
    """Mid-ranks from 0 to 1, or for indicators the place of the level."""
    blank = np.isnan(column[0])
    if len(column) > 1:
        return np.where(blank, np.nan, column.argmax(axis=0))
    _, places, counts = np.unique(column[0], return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2) / max(1, (~blank).sum())
    return np.where(blank, np.nan, ranks[places])


def _bins(column: Floats, ranks: Floats, quantiles: int) -> NDArray[np.intp]:
    """Quantile bins or levels, numbered from the commonest, with -1 for blanks."""
    filled = ~np.isnan(ranks)
    values = ranks[filled]
    if len(column) == 1 and len(np.unique(values)) > quantiles:
        values = np.floor(values * quantiles)
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    bins = np.full(len(ranks), -1)
    bins[filled] = np.argsort(np.argsort(-counts, kind="stable"))[places]
    return np.minimum(bins, _MOST_BINS - 1)


def _correlations(left: Floats, right: Floats) -> Floats:
    left, right = np.nan_to_num(left - 0.5), np.nan_to_num(right - 0.5)
    lengths = np.sqrt(np.outer((left**2).sum(axis=1), (right**2).sum(axis=1)))
    return left @ right.T / np.maximum(lengths, 1e-12)


def _chi_squared(left: NDArray[np.intp], right: NDArray[np.intp]) -> tuple[Floats, Floats, Floats]:
    """Pearson's statistic, its degrees of freedom and its rows, for every pair of columns."""
    size = max(left.max(), right.max(), 0) + 1
    first, second = (
        (side[:, None] == np.arange(size)[:, None]).reshape(-1, side.shape[1]).astype(np.float32)
        for side in (left, right)
    )
    tables = (first @ second.T).astype(np.float64).reshape(len(left), size, len(right), size)
    across, down = tables.sum(axis=3, keepdims=True), tables.sum(axis=1, keepdims=True)
    pairs = tables.sum(axis=(1, 3))
    statistic = pairs * ((tables**2 / np.maximum(across * down, 1)).sum(axis=(1, 3)) - 1)
    freedom = ((across > 0).sum(axis=(1, 3)) - 1) * ((down > 0).sum(axis=(1, 3)) - 1)
    return statistic, np.maximum(freedom, 1).astype(np.float64), pairs
