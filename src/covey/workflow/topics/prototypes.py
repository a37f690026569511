"""A row belongs to the cluster of its nearest prototype, unless it is far from that too.

A row's fit to a prototype is 1 less their squared distance: near 1 on top of it, and near 0 or
below for a row that has nothing to do with it.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from covey.algorithms.directions import AXIS_STEPS, on_grid
from covey.algorithms.graph import dense
from covey.algorithms.topics import means_of
from covey.runtime.gate import Floats, Integers, Mask
from covey.runtime.threads import map_threads, split
from covey.workflow.assign.arrays import Arrays, checked, checked_labels

BLOCK_ROWS = 1_024

# A cluster has a prototype for every this many of the square root of its rows.
_ROOTS_PER_PROTOTYPE, _LLOYD_ROUNDS = 2.0, 4

# Rounds in which rows that are given to the wrong cluster pull harder on their own prototype.
_CORRECTIONS = 3

# A Gaussian's median is this many times farther from its 5th percentile than from its quartile.
_EDGE = 2.44

# A row fits no cluster past this many times the distance to that edge, or this far below the usual
# fit in any case. Next to no row of a cluster is so far out.
_BEYOND, _UNRELATED = 4.0, 0.5

# A small cluster's spread is joined by this many rows' worth of the usual one.
_PRIOR_ROWS = 20

_TEMPERATURES, _CALIBRATED_ROWS = np.geomspace(0.004, 0.5, 15), 3_000


class Placed(NamedTuple):
    """Each row's `nearest` cluster, and its `fits` to every cluster, as a column."""

    nearest: Integers
    fits: Floats
    is_noise: Mask
    outlier_scores: Floats


@dataclass(frozen=True, eq=False)
class Prototypes:
    """The `points`, on the grid and in the order of their clusters' `labels`.

    `marks` has three fits for each cluster: the usual one, that at its edge, and the least.
    """

    points: Floats
    labels: Integers
    marks: Floats
    temperature: float

    def place(self, X: Floats) -> Placed:
        fits = _best_of_each(_fits(X, self.points), self._starts)
        nearest, best = fits.argmax(axis=0), fits.max(axis=0)
        usual, edge, least = self.marks[nearest].T
        is_blank = ~X.any(axis=1)
        # This is a half at the edge, and about a quarter for a usual row.
        scores = 1 / (1 + 3 ** np.clip((best - edge) / (usual - edge), -30, 30))
        scores = scores.astype(np.float32)
        return Placed(nearest, fits, is_blank | (best < least), np.where(is_blank, 1, scores))

    def confidence(self, placed: Placed) -> Floats:
        """The probability of each row's nearest cluster."""
        return 1 / _odds(placed.fits, self.temperature).sum(axis=0, dtype=np.float64)

    def memberships(self, placed: Placed) -> Floats:
        """The probability of each cluster, laid out as the fits are."""
        odds = _odds(placed.fits, self.temperature)
        return odds / odds.sum(axis=0, dtype=np.float64)

    def relabelled(self, order: Integers) -> Self:
        """Only these clusters, numbered in this order."""
        kept = np.concatenate([np.flatnonzero(self.labels == label) for label in order])
        labels = np.repeat(np.arange(len(order)), np.bincount(self.labels)[order])
        return replace(self, points=self.points[kept], labels=labels, marks=self.marks[order])

    def arrays(self) -> Arrays:
        own = {"points": self.points, "labels": self.labels, "marks": self.marks}
        return {**own, "temperature": np.array([self.temperature])}

    @classmethod
    def from_arrays(cls, arrays: Arrays, width: int, k: int) -> Self:
        points = checked(arrays, "points", None, width).astype(np.float32)
        labels, marks = checked_labels(arrays, len(points), k), checked(arrays, "marks", k, 3)
        if (np.diff(labels) < 0).any() or (marks[:, 0] <= marks[:, 1]).any():
            raise ValueError("the prototypes do not fit together")
        return cls(points, labels, marks, float(checked(arrays, "temperature", 1, above=0)[0]))

    @cached_property
    def _starts(self) -> Integers:
        return _starts_of(self.labels)


def fit_prototypes(X: Floats, labels: Integers, *, is_tight: bool = False) -> Prototypes:
    """Prototypes that give these rows, which are in random order, these labels.

    If it `is_tight`, a row is noise unless it fits as well as the worst of its cluster here.
    """
    pieces = _pieces(X, labels)
    owners = np.zeros(pieces.max() + 1, np.intp)
    owners[pieces] = labels
    weights = np.ones(len(X))
    for _ in range(_CORRECTIONS):
        points = on_grid(means_of(X, pieces, weights), AXIS_STEPS)
        weights += owners[nearest_points(X, points)[0]] != labels
    points, starts = on_grid(means_of(X, pieces, weights), AXIS_STEPS), _starts_of(owners)

    shares = weights / np.bincount(pieces, weights)[pieces]

    def as_if_new(span: slice) -> tuple[Floats, Floats]:
        """The rows' fits had they no part in their own prototypes, and their best fits as it is."""
        fits, own = _fits(X[span], points), (pieces[span], np.arange(len(X[span])))
        best, is_alone = fits.max(axis=0), shares[span] == 1
        squares = np.square(X[span] - points[pieces[span]]).sum(axis=1)
        fits[own] -= squares * (np.where(is_alone, 1, 1 - shares[span]) ** -2 - 1)
        return _best_of_each(fits, starts), best

    fits, best = map(
        np.hstack, zip(*map_threads(as_if_new, split(len(X), BLOCK_ROWS)), strict=True)
    )
    marks = _marks(fits[labels, np.arange(len(X))], labels)
    if is_tight:
        marks[:, 2] = np.inf
        np.minimum.at(marks[:, 2], labels, best)
    some = slice(_CALIBRATED_ROWS)
    return Prototypes(points, owners, marks, _temperature(fits[:, some], labels[some]))


def nearest_points(X: Floats, points: Floats) -> tuple[Integers, Floats]:
    """Each row's nearest point, and its fit to it."""

    def search(span: slice) -> tuple[Integers, Floats]:
        fits = X[span] @ points.T - np.square(points).sum(axis=1) / 2
        return fits.argmax(axis=1), 2 * fits.max(axis=1)

    nearest, fits = zip(*map_threads(search, split(len(X), BLOCK_ROWS)), strict=True)
    return np.concatenate(nearest), np.concatenate(fits)


def _fits(X: Floats, points: Floats) -> Floats:
    fits = (2 * points) @ X.T
    fits -= np.square(points).sum(axis=1, keepdims=True)
    return fits


def _starts_of(labels: Integers) -> Integers:
    return np.searchsorted(labels, np.arange(labels[-1] + 2))


def _best_of_each(fits: Floats, starts: Integers) -> Floats:
    best = np.empty((len(starts) - 1, fits.shape[1]), np.float32)
    for row, (start, stop) in zip(best, pairwise(starts.tolist()), strict=True):
        np.maximum.reduce(fits[start:stop], out=row)
    return best


def _odds(fits: Floats, temperature: float) -> Floats:
    # Smaller odds would be slow to compute, and are as good as none.
    return np.exp(((fits - fits.max(axis=0)) / np.float32(temperature)).clip(-60))


def _pieces(X: Floats, labels: Integers) -> Integers:
    """Each cluster cut up by a few rounds of k-means. Pieces are in the order of the clusters."""
    pieces, count = np.empty(len(X), np.intp), 0
    for rows in np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1]):
        own = X[rows]
        # Pieces that start as even shares stay about even.
        found = np.arange(len(own)) % max(1, round(len(own) ** 0.5 / _ROOTS_PER_PROTOTYPE))
        for _ in range(_LLOYD_ROUNDS if found.any() else 0):
            found = dense(nearest_points(own, means_of(own, found))[0])
        pieces[rows] = count + found
        count += int(found.max()) + 1
    return pieces


def _marks(fits: Floats, labels: Integers) -> Floats:
    """From medians and quartiles, which stray rows in a cluster cannot drag out to themselves."""
    sizes = np.bincount(labels)
    lower, usual = np.array(
        [np.quantile(fits[labels == label], [0.25, 0.5]) for label in range(len(sizes))], float
    ).T
    typical = max(float(np.median((usual - lower)[labels])), 0.005)
    reach = _EDGE * (sizes * (usual - lower) + _PRIOR_ROWS * typical) / (sizes + _PRIOR_ROWS)
    drop = np.minimum(_BEYOND * np.maximum(reach, _EDGE * typical), _UNRELATED)
    # A tight cluster's rows are not strays while they fit as well as most rows do.
    least = np.minimum(usual, np.median(fits)) - drop
    return np.column_stack([usual, usual - reach, least])


def _temperature(fits: Floats, labels: Integers) -> float:
    """That under which the rows' own labels are likeliest."""
    losses = []
    for temperature in _TEMPERATURES:
        odds = _odds(fits, temperature)
        chances = odds[labels, np.arange(len(labels))] / odds.sum(axis=0)
        # Where no row is ever mistaken, one imagined mistake keeps the odds finite.
        losses.append(0.1 / temperature - np.log(chances + 1e-6).sum())
    return float(_TEMPERATURES[np.argmin(losses)])
