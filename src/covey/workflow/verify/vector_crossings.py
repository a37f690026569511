"""What lies between neighbouring clusters of embeddings.

The course is the line of `courses.along_line`, but straight through the means, since hundreds of
columns leave no covariance to trust. It needs only the rows' products with the means, so two matrix
products serve all the pairs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey.algorithms.directions import first_copies
from covey.algorithms.topics import means_of, ranks_within
from covey.runtime.gate import Floats, Integers, Mask
from covey.workflow.grouping import Grouping
from covey.workflow.prepare.embedding import VectorPreparation
from covey.workflow.summary import NOISE
from covey.workflow.verify.courses import NARROWEST
from covey.workflow.verify.crossings import FALLING, SPREAD_OF_MEAN, Crossing, histograms
from covey.workflow.verify.valley import choose_windows, count_windows

# The sample is even, as counts are to be compared. A pair uses as much of it as gives the smaller
# cluster enough rows, within these bounds on the rows and on their products with the means.
_ENOUGH_ROWS, _FEWEST_ROWS = 100, 4
_USUAL_ROWS, _MOST_ROWS, _MOST_PRODUCTS = 4_000, 100_000, 15_000_000


class _Fit(NamedTuple):
    """The `means` of the `fitting` rows of `X`, and their products with each other and with `X`.

    `own` has each row's product with its own mean.
    """

    X: Floats
    fitting: Mask
    means: Floats
    between: Floats
    products: Floats
    own: Floats


def vector_crossings(
    grouping: Grouping, owners: Integers, pairs: Sequence[tuple[int, int]]
) -> list[list[Crossing]]:
    """Each pair of groups' crossing, if it has rows enough. `owners` has each cluster's group."""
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
    is_first = first_copies(X) == np.arange(len(X))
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
    between = (means @ means.T).astype(np.float64)
    return _Fit(X, fitting, means, between, products, products[labels, np.arange(len(X))])


def _crossing(pair: tuple[int, int], labels: Integers, fits: Sequence[_Fit]) -> Crossing:
    scores, densities = np.zeros(2), np.zeros(3)
    for fit in fits:
        rows, places = _in_prism(pair, labels, fit)
        first, second, fitting = labels[rows] == pair[0], labels[rows] == pair[1], fit.fitting[rows]
        groups = first, second, ~(first | second)
        if (edges := choose_windows(*(places[fitting & own] for own in groups))) is not None:
            found, seen = count_windows(places[~fitting], edges)
            scores, densities = scores + found / len(fits) / SPREAD_OF_MEAN, densities + seen
    lower = densities[::2].min()
    valley = float(densities[1] / lower) if densities[1] < lower else 1.0
    falls = bool(scores[0] > FALLING), bool(scores[1] > FALLING)
    counts = histograms(first, second, places) if (first | second).any() else ((), ())
    return Crossing("line", float(scores.min()), valley, False, falls, counts)


def _in_prism(pair: tuple[int, int], labels: Integers, fit: _Fit) -> tuple[Integers, Floats]:
    """The rows around the line, and their places on it: 0 at the first mean, 1 at the second."""
    (a, b), between, size = pair, fit.between, len(labels)
    # Products of the means' offsets from the first: with that mean, the step and themselves.
    origins = between[a] - between[a, a]
    along = between[b] - between[a, b] - origins
    squares = between.diagonal() - between[a] - origins
    step, to_first = max(along[b], 1e-12), fit.products[a, :size]
    places = (fit.products[b, :size] - to_first - origins[b]) / step
    reach, squares = along / step, (squares - np.square(along) / step).clip(0)
    spread = np.sqrt(step * np.mean([places[labels == side].var() for side in pair]))
    limits = origins + np.maximum(squares / 2, NARROWEST * spread * np.sqrt(squares))
    limits[(reach <= -1) | (reach >= 2)] = limits[[a, b]] = np.inf
    # A row's own mean rules out nearly all that are ruled out, at a fraction of the cost.
    rows = np.flatnonzero(fit.own[:size] - to_first - places * along[labels] <= limits[labels])
    aside = fit.X[rows] @ fit.means.T - to_first[rows, None] - np.outer(places[rows], along)
    rows = rows[(aside <= limits).all(axis=1)]
    return rows, places[rows]
