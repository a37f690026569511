"""The rows on which clusters are tested, cleared of whatever could fake a valley.

Preparing caps extremes and fills blanks from a few donors, and both make piles. Here extremes stay
where they are, blanks are drawn at random, ties are spread, and categories are kept apart.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from covey.runtime.gate import Floats, Integers, Mask
from covey.runtime.threads import split
from covey.table.cells import Batch
from covey.workflow.components import principal_axes
from covey.workflow.grouping import Grouping
from covey.workflow.prepare.encodings import Encoding, LevelEncoding
from covey.workflow.prepare.preparation import Preparation, encode
from covey.workflow.sampling import first_equals
from covey.workflow.summary import NOISE
from covey.workflow.verify.columns import column_means
from covey.workflow.verify.distances import squared_distances
from covey.workflow.verify.ties import untied

# The sample is even, as counts are to be compared. It grows until the smallest cluster has enough
# rows, up to the most values.
_USUAL_ROWS = 4_000
_ROWS_PER_CLUSTER = 100
_MOST_VALUES = 1_000_000
_FEWEST_ROWS = 1_000

# A line is fitted in this many principal components at most, each with so many rows behind it.
_MOST_COMPONENTS = 30
_ROWS_PER_COMPONENT = 5
_FEWEST_COMPONENTS = 3

# From this many columns, the median component is taken for haze. Those with this many times its
# variance are not, nor are those in which a cluster's mean is this many deviations out.
_FEWEST_FOR_HAZE, _ABOVE_HAZE, _STANDING_OUT = 7, 3.0, 0.2

# Embeddings are flat in this many components, where each cluster has this many sampled rows.
_FLAT, _LARGE_PART = 4, 30

# An absurd value counts as this many times its column's weight, so that sums stay exact.
_FARTHEST = 1e3

# Rounds of drawing each column's blanks from its regression on the others.
_DRAWING_ROUNDS = 4
_RIDGE = 0.01

# Among fewer different rows than this, columns with a value for each are no sign of copied rows.
_FEWEST_DIFFERENT = 20


class Specimen(NamedTuple):
    """Rows in random order, none of which is noise.

    `levels` holds the categories' coordinates, and `starts` where each category's begin.
    """

    labels: Integers
    numbers: Floats
    levels: Floats
    starts: Integers

    def centres(self, k: int) -> Floats:
        """The median of each cluster's numbers."""
        centres = np.zeros((k, self.numbers.shape[1]))
        for label in np.unique(self.labels[self.labels != NOISE]):
            rows = np.sort(
                self.numbers[np.flatnonzero(self.labels == label)[:_FEWEST_ROWS]], axis=0
            )
            centres[label] = rows[len(rows) // 2]
        return centres


def specimen_of(grouping: Grouping, random: np.random.RandomState) -> Specimen:
    encodings = grouping.preparation.encodings
    widths = [encoding.width for encoding in encodings]
    rows = grouping.shuffled[: _size(grouping.labels, sum(widths))]
    coordinates = uncapped(grouping.preparation, grouping.table.whole.take(rows))
    values = np.array([_count_values(column) for column in coordinates.T])
    are_numbers = [one.width == 1 or bool(one.parsing.angle) for one in encodings]
    is_number = np.repeat(are_numbers, widths) & (values > 2)
    owners = np.repeat(np.arange(len(widths)), widths)[~is_number]
    kept = _fit_to_test(coordinates[:, is_number], values[is_number], grouping.labels[rows])
    numbers, levels = coordinates[kept][:, is_number], coordinates[kept][:, ~is_number]
    if grouping.preparation.scale != "none":
        numbers = numbers.clip(-_FARTHEST, _FARTHEST)
    for column in numbers.T:
        known = ~np.isnan(column)
        if _count_values(column) > 2:
            column[known] = untied(column[known], random)
    numbers, levels = (
        _reduced(_blanks_drawn(numbers, random)),
        np.nan_to_num(levels - column_means(levels)),
    )
    labels = _without_noise(grouping.labels[rows[kept]], np.hstack([numbers, levels]))
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    return Specimen(labels, _without_haze(numbers, labels), levels, starts)


def flat_specimen(grouping: Grouping) -> Specimen | None:
    """Embeddings as a few numbers, if they are a curve or a sheet that is cut into large parts."""
    rows = grouping.shuffled[:_USUAL_ROWS]
    if np.bincount(grouping.labels[rows] + 1, minlength=grouping.k + 1)[1:].min() < _LARGE_PART:
        return None
    X = grouping.matrix(rows)
    kept = X.any(axis=1) & (first_equals(X) == np.arange(len(X)))
    if kept.mean() < 1 / 2:
        return None
    X = np.ascontiguousarray(X[kept, :_MOST_COMPONENTS])
    labels = _without_noise(grouping.labels[rows[kept]], X)
    if (numbers := _without_haze(X, labels)).shape[1] > _FLAT:
        return None
    return Specimen(labels, numbers, np.empty((len(X), 0)), np.empty(0, np.intp))


def _without_haze(X: Floats, labels: Integers) -> Floats:
    """Drops the weak components in which no cluster stands out. They would hide a ridge."""
    if X.shape[1] < _FEWEST_FOR_HAZE:
        return X
    scores = (X - X.mean(axis=0)) @ principal_axes(X[:_USUAL_ROWS], X.shape[1])[0]
    variances = scores.var(axis=0)
    is_kept = variances > _ABOVE_HAZE * np.median(variances)
    if not is_kept.any():
        return X
    for label in np.unique(labels):
        own = scores[labels == label]
        chance = 3 / np.sqrt(len(own))
        is_kept |= np.abs(own.mean(axis=0)) > (_STANDING_OUT + chance) * np.sqrt(variances)
    return np.ascontiguousarray(scores[:, is_kept])


def _without_noise(labels: Integers, X: Floats) -> Integers:
    """Noise rows join the nearest cluster, since leaving them out would dig the valleys."""
    labels, clustered = labels.copy(), np.flatnonzero(labels != NOISE)[:_FEWEST_ROWS]
    noise = np.flatnonzero(labels == NOISE)
    for rows in split(len(noise), _FEWEST_ROWS) if len(clustered) else ():
        nearest = squared_distances(X[noise[rows]], X[clustered]).argmin(axis=1)
        labels[noise[rows]] = labels[clustered[nearest]]
    return labels


def _size(labels: Integers, width: int) -> int:
    smallest = int(np.bincount(labels[labels != NOISE]).min())
    wanted = max(_USUAL_ROWS, _ROWS_PER_CLUSTER * len(labels) // smallest)
    return min(wanted, max(_FEWEST_ROWS, _MOST_VALUES // width))


def uncapped(preparation: Preparation, batch: Batch) -> Floats:
    """The rows' coordinates with extremes left where they are, and NaN for blanks."""
    return encode(batch, [*map(_uncapped, preparation.encodings)], "auto")


def _uncapped(encoding: Encoding) -> Encoding:
    """The same without its caps, but for one that keeps a logarithm defined."""
    if isinstance(encoding, LevelEncoding):
        return encoding
    low = encoding.low if encoding.bend > 0 else -np.inf
    return replace(encoding, low=low, high=encoding.high if encoding.bend < 0 else np.inf)


def _count_values(column: Floats) -> int:
    return len(np.unique(column[~np.isnan(column)]))


def _fit_to_test(numbers: Floats, values: Integers, labels: Integers) -> Mask:
    """Leaves out copied rows, and rows with blanks if every cluster can spare them."""
    complete = np.isnan(numbers).sum(axis=1) == 0
    kept = np.ones(len(numbers), bool)
    if (np.bincount(labels + 1, complete) >= np.bincount(labels + 1) / 2)[1:].all():
        kept = complete
    if len(values) > 1:
        keys = (np.nan_to_num(numbers) * np.sin(1 + np.arange(len(values)))).sum(axis=1)
        firsts = np.unique(keys, return_index=True)[1]
        # Where two columns each have a value for most different rows, no two agree by chance.
        if _FEWEST_DIFFERENT <= len(firsts) <= 2 * np.sort(values)[-2]:
            kept &= np.bincount(firsts, minlength=len(kept)) > 0
    return kept


def _blanks_drawn(X: Floats, random: np.random.RandomState) -> Floats:
    """Blanks drawn as if all the rows were one Gaussian, which can only fill valleys in."""
    blank = np.isnan(X)
    if not blank.any():
        return X
    centred = np.nan_to_num(X - column_means(X))
    spreads = np.sqrt(np.square(centred).sum(axis=0) / (~blank).sum(axis=0).clip(1))
    scores = np.where(blank, random.standard_normal(X.shape), centred / spreads.clip(1e-300))
    rows, width = X.shape
    for _ in range(_DRAWING_ROUNDS if width < rows else 0):
        precision = np.linalg.inv(
            scores.T @ scores / rows + (_RIDGE + width / rows) * np.eye(width)
        )
        for column in np.flatnonzero(blank.any(axis=0)):
            gapped, own = np.flatnonzero(blank[:, column]), precision[column, column]
            scores[gapped, column] -= scores[gapped] @ precision[column] / own
            scores[gapped, column] += random.standard_normal(len(gapped)) / np.sqrt(own)
    return scores * spreads


def _reduced(X: Floats) -> Floats:
    X = np.ascontiguousarray(X - np.median(X[:_FEWEST_ROWS], axis=0))
    most = int(np.clip(len(X) // _ROWS_PER_COMPONENT, _FEWEST_COMPONENTS, _MOST_COMPONENTS))
    return X @ principal_axes(X[:_USUAL_ROWS], most)[0] if X.shape[1] > most else X
