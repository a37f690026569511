"""Where values lie among a group's old rows, on a bounded scale that no skew or tail can upset."""

from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from covey.runtime.gate import Floats, Integers, Mask
from covey.workflow.drift.features import ROUNDING

# Counting how many of these quantiles lie below a value rounds it to half a standard deviation if
# it is normal, which loses under 3% of what it says about a shift.
_QUANTILES = np.array([NormalDist().cdf(step / 2) for step in range(-4, 5)])
EDGES = len(_QUANTILES)

# The share of the values that each quantile stands for.
EDGE_WEIGHTS = np.diff([0, *(_QUANTILES[1:] + _QUANTILES[:-1]) / 2, 1])

# Nothing is kept of fewer values than this: it would show single rows, and prove nothing.
FEWEST_VALUES = 5


class Moments(NamedTuple):
    """For each group and feature, of the values that are not blank."""

    counts: Floats
    means: Floats
    variances: Floats


def moments_of(values: Floats, labels: Integers, k: int) -> Moments:
    """Rows labelled -1 are left out."""
    found = Moments(*np.zeros((3, k, values.shape[1])))
    for group in range(k):
        own = values[labels == group]
        filled = ~np.isnan(own)
        counts = found.counts[group] = filled.sum(axis=0)
        found.means[group] = own.sum(axis=0, where=filled) / np.maximum(counts, 1)
        squares = np.square(own - found.means[group]).sum(axis=0, where=filled)
        found.variances[group] = squares / np.maximum(counts - 1, 1)
    return found


def quantiles_of(values: Floats, shares: Floats) -> Floats:
    """A row for each share. It is `np.nanquantile` without its loop over columns, or warnings."""
    ordered = np.sort(values, axis=0) if len(values) else np.full((1, values.shape[1]), np.nan)
    places = shares[:, None] * np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
    low, high = (
        np.take_along_axis(ordered, end(places).astype(np.intp), axis=0)
        for end in (np.floor, np.ceil)
    )
    return low + (high - low) * (places % 1)


class Ranks(NamedTuple):
    """For each group: its numbers' quantiles, its features' averages, and their scores' moments."""

    edges: Floats
    averages: Floats
    counts: Floats
    means: Floats
    variances: Floats

    @classmethod
    def of(cls, values: Floats, numbers: int, labels: Integers, k: int) -> Self:
        edges = np.array(
            [quantiles_of(values[labels == c, :numbers], _QUANTILES) for c in range(k)]
        )
        counts, averages, _ = moments_of(values, labels, k)
        _, means, variances = moments_of(scores_of(values, labels, edges), labels, k)
        kept = counts >= FEWEST_VALUES
        averages, means, variances = (np.where(kept, a, 0.0) for a in (averages, means, variances))
        edges = np.where(kept[:, None, :numbers], edges, 0.0)
        return cls(edges, averages, counts, means, variances)

    @property
    def medians(self) -> Floats:
        return self.edges[:, EDGES // 2]

    @property
    def is_measured(self) -> Mask:
        """Which groups had enough rows for anything to be kept."""
        return self.counts.max(axis=1, initial=0) >= FEWEST_VALUES

    def of_group(self, group: int) -> "Ranks":
        return Ranks(*(part[group : group + 1] for part in self))


def scores_of(values: Floats, labels: Integers, edges: Floats) -> Floats:
    """Each number as a count of its group's `edges` below it, where a tie counts half."""
    scores, numbers = values.copy(), edges.shape[2]
    for group, own_edges in enumerate(edges):
        rows = np.flatnonzero(labels == group)
        own = values[rows, :numbers]
        halves = np.zeros(own.shape, np.int8)
        for edge, margin in zip(own_edges, ROUNDING * np.abs(own_edges), strict=True):
            halves += own > edge + margin
            halves += own >= edge - margin
        scores[rows, :numbers] = np.where(np.isnan(own), np.nan, halves / 2)
    return scores
