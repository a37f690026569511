"""What lies between neighbouring clusters of embeddings.

The course is the line of `courses.along_line`, but straight through the means, since hundreds of
columns leave no covariance to trust. It needs only the rows' products with the means, so two matrix
products serve all the pairs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey.algorithms.topics import means_of, ranks_within
from covey.runtime.gate import Floats, Integers
from covey.workflow.grouping import Grouping
from covey.workflow.prepare.embedding import VectorPreparation
from covey.workflow.sampling import first_equals
from covey.workflow.summary import NOISE
from covey.workflow.verify.courses import NARROWEST
from covey.workflow.verify.crossings import FALLING, SPREAD_OF_MEAN, Crossing, histograms
from covey.workflow.verify.valley import Mask, choose_windows, count_windows

# The sample is even, as counts are to be compared. A pair uses as much of it as gives the smaller
# cluster enough rows, within these bounds on the rows and on their products with the means.
_ENOUGH_ROWS, _FEWEST_ROWS = 150, 4
_USUAL_ROWS, _MOST_ROWS, _MOST_PRODUCTS = 4_000, 100_000, 15_000_000


class _Fit(NamedTuple):
    """The means of the `fitting` rows: their products with each other, and with every row."""

    fitting: Mask
    between: Floats
    products: Floats


def vector_crossings(
    grouping: Grouping, owners: Integers, pairs: Sequence[tuple[int, int]]
) -> list[list[Crossing]]:
    """The crossing of each pair of groups, if it has rows enough. `owners` are the clusters' groups."""
    X, labels = _sample(grouping, owners)
    sizes = np.bincount(labels, minlength=owners.max() + 1)
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(sizes)[:-1])
    half = ranks_within(labels) % 2 == 0
    fits = [_fit(X, labels, fitting, len(sizes)) for fitting in (half, ~half)]
    ends = [rows[_ENOUGH_ROWS] if len(rows) > _ENOUGH_ROWS else len(X) for rows in members]
    return [
        [_crossing(pair, labels[: max(_USUAL_ROWS, *(ends[side] for side in pair))], fits)]
        if sizes[[*pair]].min() >= _FEWEST_ROWS
        else []
        for pair in pairs
    ]


def _sample(grouping: Grouping, owners: Integers) -> tuple[Floats, Integers]:
    """Without blanks, or copies if there are rows to spare. Noise would dig valleys if left out."""
    assert isinstance(grouping.preparation, VectorPreparation)
    sizes = np.bincount(grouping.labels + 1)[1:]
    wanted = max(_USUAL_ROWS, _ENOUGH_ROWS * len(grouping.labels) // int(sizes.min()))
    rows = grouping.shuffled[: min(wanted, _MOST_ROWS, _MOST_PRODUCTS // len(sizes))]
    X, labels = (
        grouping.preparation.coordinates(grouping.table.whole.take(rows)),
        grouping.labels[rows],
    )
    kept = X.any(axis=1)
    is_first = first_equals(X) == np.arange(len(X))
    if np.median(np.bincount(labels + 1, is_first, len(sizes) + 1)[1:]) >= _FEWEST_ROWS:
        kept &= is_first
    X, labels = X[kept], np.append(owners, NOISE)[labels[kept]]
    if (noise := labels == NOISE).any():
        present, places = np.unique(labels[~noise], return_inverse=True)
        means = means_of(X[~noise], places)
        labels[noise] = present[(2 * X[noise] @ means.T - np.square(means).sum(axis=1)).argmax(1)]
    return X - X.mean(axis=0), labels


def _fit(X: Floats, labels: Integers, fitting: Mask, count: int) -> _Fit:
    rows = np.flatnonzero(fitting)
    own, sizes = labels[rows], np.bincount(labels[rows], minlength=count)
    means = np.zeros((count, X.shape[1]), np.float32)
    means[: own.max() + 1] = means_of(X[rows], own)
    products = means @ X.T
    # Each fitting row is taken out of its own mean, so that it lies where a fresh one would.
    squares = np.einsum("ij,ij->i", X, X)[rows]
    products[own, rows] = (products[own, rows] * sizes[own] - squares) / (sizes[own] - 1).clip(1)
    return _Fit(fitting, (means @ means.T).astype(np.float64), products)


def _crossing(pair: tuple[int, int], labels: Integers, fits: Sequence[_Fit]) -> Crossing:
    first, second = labels == pair[0], labels == pair[1]
    scores, densities = np.zeros(2), np.zeros(3)
    for fit in fits:
        places, fitting = _places(pair, labels, fit), fit.fitting[: len(labels)]
        known = ~np.isnan(places)
        used = fitting & known
        edges = choose_windows(*(places[used & own] for own in (first, second, ~(first | second))))
        if edges is not None:
            found, seen = count_windows(places[known & ~fitting], edges)
            scores, densities = scores + found / len(fits) / SPREAD_OF_MEAN, densities + seen
    lower = densities[::2].min()
    valley = float(densities[1] / lower) if densities[1] < lower else 1.0
    falls = bool(scores[0] > FALLING), bool(scores[1] > FALLING)
    counts = histograms(first, second, places) if known[first | second].any() else ((), ())
    return Crossing("line", float(scores.min()), valley, False, falls, counts)


def _places(pair: tuple[int, int], labels: Integers, fit: _Fit) -> Floats:
    """From 0 at the first mean to 1 at the second, or NaN outside the prism around that line."""
    (a, b), between, products = pair, fit.between, fit.products[:, : len(labels)]
    # Products of the other means' offsets from the first: with the step, and with themselves.
    along = between[b] - between[a] - between[a, b] + between[a, a]
    squares = between.diagonal() - 2 * between[a] + between[a, a]
    step = max(along[b], 1e-12)
    places = (products[b] - products[a] - between[a, b] + between[a, a]) / step
    reach, squares = along / step, (squares - np.square(along) / step).clip(0)
    spread = np.sqrt(step * np.mean([places[labels == side].var() for side in pair]))
    limits = np.maximum(squares / 2, NARROWEST * spread * np.sqrt(squares))
    limits[(reach <= -1) | (reach >= 2)] = limits[[a, b]] = np.inf

    def is_aside(groups: Integers, rows: Integers) -> Mask:
        toward = products[groups, rows] - products[a, rows] - between[a, groups] + between[a, a]
        return toward - places[rows] * along[groups] > limits[groups]

    # A row's own cluster rules out nearly all that are ruled out, at a fraction of the cost.
    rows = np.flatnonzero(~is_aside(labels, np.arange(len(labels))))
    rows = rows[~is_aside(np.flatnonzero(limits < np.inf)[:, None], rows).any(axis=0)]
    inside = np.full(len(labels), np.nan)
    inside[rows] = places[rows]
    return inside
