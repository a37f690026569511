"""DBSCAN (Ester et al., "A density-based algorithm for discovering clusters", 1996).

A core row has `min_samples` rows within `eps`, itself included. Core rows within `eps` of each
other share a cluster. Any other row joins the first cluster with a core row in reach, or is noise.
"""

from typing import Any, NamedTuple

import numpy as np

from covey.algorithms.dense_regions import NOISE
from covey.algorithms.neighbours import Neighbours
from covey.runtime.gate import Floats, Integers

# The knee is looked for below this quantile, so that a few far rows cannot move it.
_KNEE_QUANTILE = 0.99

# Tukey's fence for values that are "far out", in interquartile ranges above the upper quartile.
_FENCE = 3.0


class DBSCANFit(NamedTuple):
    """Clusters are numbered by their first core row."""

    labels: Integers
    is_core: Any
    eps: float


def dbscan(
    neighbours: Neighbours, eps: float, min_samples: int, weights: Floats | None = None
) -> DBSCANFit:
    """Cluster the rows. A row counts for its weight, if there are `weights`."""
    labels, is_core = neighbours.dense_regions(eps, min_samples, weights)
    return DBSCANFit(labels.astype(np.intp, copy=False), is_core, eps)


def place_rows(neighbours: Neighbours, fit: DBSCANFit, queries: Any) -> Integers:
    """Label new rows as border rows are labelled, which gives fitted rows their own labels."""
    cores = np.where(fit.is_core, fit.labels, NOISE)
    return neighbours.least_label(queries, fit.eps, cores).astype(np.intp, copy=False)


def k_distances(neighbours: Neighbours, k: int, weights: Floats | None = None) -> Floats:
    """The least `eps` at which each row is a core row, in rising order.

    With `weights`, each row takes a share of the curve in proportion to its own.
    """
    if weights is None:
        return np.sort(neighbours.nearest(0, k).ranked)
    n, weights = len(weights), np.maximum(weights, 0)
    # Enough neighbours to make up k at a quarter of the mean weight. Lighter places get the last.
    listed = int(min(n, 4 * np.ceil(k / max(weights.mean(), k / n))))
    distances, rows, _ = neighbours.nearest(listed, listed)
    enough = weights[rows].cumsum(axis=1) >= k
    enough[:, -1] = True
    needed = distances[np.arange(n), enough.argmax(axis=1)]
    order = needed.argsort()
    mass = weights[order].cumsum()
    return needed[order][mass.searchsorted((np.arange(n) + 0.5) / n * mass[-1])]


def eps_from(curve: Floats) -> float:
    """Read `eps` from a k-distance curve.

    The knee, where the curve is farthest below its chord, parts the rows in clusters from the rest.
    It is itself too small, for a cluster breaks wherever it happens to be thin. So `eps` is Tukey's
    fence for the distances below the knee.
    """
    spread = curve[(curve > 0) & np.isfinite(curve)]
    if len(spread) == 0:
        return float(np.finfo(np.float32).tiny)  # every row has enough duplicates
    spread = spread[: int(np.ceil(len(spread) * _KNEE_QUANTILE))]
    sag = np.linspace(spread[0], spread[-1], len(spread)) - spread
    knee = len(spread) - 1 - int(sag[::-1].argmax())
    low, high = np.quantile(spread[: knee + 1], [0.25, 0.75])
    # The margin keeps evenly spaced rows, whose distances all tie, inside after rounding.
    return float(max(high + _FENCE * (high - low), spread[knee]) * (1 + 1e-9))
