"""A measure of each row, sorted into a curve: silhouettes, and distances to neighbours."""

from dataclasses import replace

import numpy as np

from covey.algorithms.geometry import PLAIN
from covey.algorithms.neighbours import TreeNeighbours
from covey.runtime.gate import Floats
from covey.workflow.grouping import Grouping
from covey.workflow.lengths import ground_distances
from covey.workflow.sampling import Stratified
from covey.workflow.separation import clustered_silhouettes
from covey.workflow.summary import NOISE
from covey.workflow.summary.evidence import KDistances, Silhouette

# Points on each cluster's curve in the silhouette plot, and on the k-distance curve.
_SILHOUETTE_POINTS = 40
_DISTANCE_POINTS = 200

# Neighbours are sought among all the rows that were clustered, but for only this many of them.
QUERIES = 2_000


def silhouette_of(X: Floats, sample: Stratified, k: int, table_rows: int) -> Silhouette | None:
    """The silhouette of the whole, in which clusters weigh by their true sizes, and of each."""
    values = clustered_silhouettes(X, sample.labels)
    if values is None:
        return None
    clustered = sample.labels != NOISE
    labels, weights = sample.labels[clustered], sample.weights[clustered]
    groups = [values[labels == cluster] for cluster in range(k)]
    curves = [_curve(own, _SILHOUETTE_POINTS)[::-1].round(3) for own in groups]
    return Silhouette(
        mean=float(np.average(values, weights=weights)),
        clusters=tuple(float(own.mean()) for own in groups),
        misplaced=float(np.average(values < 0, weights=weights)),
        noise_share=float(sample.weights[~clustered].sum() / table_rows),
        curves=tuple(tuple(curve.tolist()) for curve in curves),
        rows=len(values),
        sampled=len(X) < table_rows,
    )


def k_distances_of(
    grouping: Grouping, min_samples: int, eps: float | None, rows: int
) -> KDistances:
    """The curve among as many `rows` as were clustered, since more rows lie closer together."""
    X = grouping.points(grouping.shuffled[:rows])
    min_samples = min(min_samples, len(X))
    distances = TreeNeighbours(X, PLAIN).nearest(0, min_samples, X[:QUERIES]).ranked
    lengths = ground_distances(grouping.preparation, np.append(distances, eps or 0))
    if lengths is not None:
        distances, eps = lengths[:-1], eps and float(lengths[-1])
    return replace(curve_of(distances, min_samples, eps, len(X)), on_ground=lengths is not None)


def curve_of(distances: Floats, min_samples: int, eps: float | None, rows: int) -> KDistances:
    """`distances` are the radii in which some of the `rows` have `min_samples` rows."""
    return KDistances(
        min_samples,
        tuple(float(f"{distance:.4g}") for distance in _curve(distances, _DISTANCE_POINTS)),
        eps,
        None if eps is None else float(np.mean(distances <= eps)),
        rows,
    )


def _curve(values: Floats, points: int) -> Floats:
    """Rising quantiles, each from the middle of an equal share of the rows."""
    ranks = (np.arange(points) + 0.5) / points * (len(values) - 1)
    return np.interp(ranks, np.arange(len(values)), np.sort(values))
