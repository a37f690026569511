"""Where the clusters lie: their silhouettes, and a map of the rows."""

from collections.abc import Sequence

import numpy as np

from covey.runtime.gate import Floats
from covey.workflow.components import principal_axes
from covey.workflow.sampling import Stratified
from covey.workflow.separation import clustered_silhouettes
from covey.workflow.summary import NOISE
from covey.workflow.summary.evidence import Map, Silhouette

# Points on each cluster's curve in the silhouette plot.
_CURVE_POINTS = 41

# Positions are rounded to this many digits of the map's extent: finer than any screen.
_MAP_DIGITS = 4


def silhouette_of(X: Floats, sample: Stratified, k: int, table_rows: int) -> Silhouette | None:
    """The silhouette of the whole, in which clusters weigh by their true sizes, and of each."""
    values = clustered_silhouettes(X, sample.labels)
    if values is None:
        return None
    clustered = sample.labels != NOISE
    groups = [values[sample.labels[clustered] == cluster] for cluster in range(k)]
    ranks = np.linspace(1, 0, _CURVE_POINTS)
    return Silhouette(
        clusters=tuple(float(own.mean()) for own in groups),
        mean=float(np.average(values, weights=sample.weights[clustered])),
        noise_share=float(sample.weights[~clustered].sum() / table_rows),
        curves=tuple(tuple(np.quantile(own, ranks).round(3).tolist()) for own in groups),
        rows=len(values),
        sampled=len(X) < table_rows,
    )


def map_of(X: Floats, sample: Stratified, row_numbers: Sequence[int], table_rows: int) -> Map:
    """The rows of `sample` on the two directions in which they vary most."""
    axes, found = principal_axes(X, 2)
    points, shares = np.zeros((len(X), 2)), np.zeros(2)
    points[:, : len(found)], shares[: len(found)] = (X - X.mean(axis=0)) @ axes, found
    digits = _MAP_DIGITS - int(np.log10(np.abs(points).max() or 1))
    x, y = points.round(digits).T.tolist()
    return Map(
        row_numbers=tuple(row_numbers),
        labels=tuple(sample.labels.tolist()),
        x=tuple(x),
        y=tuple(y),
        shares=(float(shares[0]), float(shares[1])),
        sampled=len(X) < table_rows,
    )
