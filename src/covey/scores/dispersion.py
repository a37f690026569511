"""Scores from clusters' means and the rows' distances to them. Labels are from 0, and all in use.

After Caliński and Harabasz, "A dendrite method for cluster analysis", 1974, and Davies and Bouldin,
"A cluster separation measure", 1979.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from covey.algorithms.centres import centre_distances
from covey.kernels.dispersion import measure_offsets
from covey.runtime.gate import Floats, Integers, frozen
from covey.runtime.threads import split

# Distances to means are held for this many pairs at a time.
_PAIRS = 1 << 20


class Dispersion(NamedTuple):
    """Each cluster's size and mean, and each row's squared distance to its cluster's mean."""

    sizes: Integers
    means: Floats
    squares: Floats


def dispersion_of(X: Floats, labels: Integers) -> Dispersion:
    """Means are found from offsets to a member, so those of equal rows are exact."""
    X, labels = frozen(X), frozen(labels.astype(np.intp, copy=False))
    sizes, squares = np.bincount(labels), np.empty(len(X))
    members = np.empty(len(sizes), np.intp)
    members[labels] = np.arange(len(X))
    means, sums = X[members].astype(np.float64), np.zeros((len(sizes), X.shape[1]))
    measure_offsets(X, labels, means, sums, squares[:0])
    means += sums / sizes[:, None]
    measure_offsets(X, labels, means, sums, squares)
    return Dispersion(sizes, means, squares)


def distances_to_means(X: Floats, means: Floats) -> Iterator[tuple[slice, Floats]]:
    """Spans of rows, each with its rows' distances to every mean."""
    for span in split(len(X), max(1, _PAIRS // len(means))):
        yield span, centre_distances(X[span], means)


def inertia(X: Floats, labels: Integers) -> float:
    """The sum of squared distances from rows to their clusters' means."""
    return float(dispersion_of(X, labels).squares.sum())


def calinski_harabasz(X: Floats, labels: Integers) -> float:
    """The variance between clusters over that within them, or 1 if there is none within."""
    sizes, means, squares = dispersion_of(X, labels)
    (n, k), within, offsets = (len(X), len(sizes)), squares.sum(), means - means[0]
    offsets -= np.average(offsets, axis=0, weights=sizes)
    between = (sizes * np.square(offsets).sum(axis=1)).sum()
    return float(between / within * (n - k) / (k - 1)) if within else 1.0


def davies_bouldin(X: Floats, labels: Integers) -> float:
    """The mean, over clusters, of the worst ratio of two radii to the distance between the means.

    Clusters with the same mean are not compared.
    """
    sizes, means, squares = dispersion_of(X, labels)
    radii, worst = np.bincount(labels, np.sqrt(squares)) / sizes, np.empty(len(sizes))
    for span, distances in distances_to_means(means, means):
        distances[distances == 0] = np.inf
        worst[span] = ((radii[span, None] + radii) / distances).max(axis=1)
    return float(worst.mean())
