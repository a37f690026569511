"""A cluster's radius, which turns distances from its centre into outlier scores."""

import numpy as np

from covey.runtime.gate import Floats, Integers

# A cluster's radius holds this share of its rows, and a row at the radius scores 0.5.
_WITHIN_RADIUS = 0.95

# The least radius, against the spread of all rows, so that rounding makes no outlier of a row in
# a cluster of equal rows.
_LEAST_RADIUS = 1e-4


def radii_of(labels: Integers, distances: Floats, k: int, spread: float) -> Floats:
    """Each cluster's radius, from its rows' distances. `spread` is the scale of all the rows."""
    groups = [distances[labels == cluster] for cluster in range(k)]
    radii = [np.quantile(own if len(own) else distances, _WITHIN_RADIUS) for own in groups]
    return np.maximum(radii, _LEAST_RADIUS * spread)


def outlier_scores(distances: Floats, radii: Floats) -> Floats:
    """From 0 at the centre, through 0.5 at the radius, toward 1."""
    return 1 - 1 / (1 + distances / radii)
