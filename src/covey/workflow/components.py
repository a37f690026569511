"""Principal components, for mixtures, for scoring candidates and for the map."""

import math

import numpy as np

from covey.runtime.gate import Floats

# A direction with less than this share of the variance is rounding error.
_NEGLIGIBLE = 1e-12

# Covariances are estimated on this many principal components at most, given rows enough for each.
_MOST_COMPONENTS = 10
_ROWS_PER_COMPONENT = 12

# Every column is blurred by this share of its variance, which keeps covariances invertible.
_LEAST_BLUR = 1e-4


def principal_axes(X: Floats, most: int) -> tuple[Floats, Floats]:
    """Up to `most` directions of greatest variance, as columns, and their shares of it."""
    centred = X - X.mean(axis=0)
    if len(X) < X.shape[1]:
        _, lengths, directions = np.linalg.svd(centred, full_matrices=False)
        variances, axes = np.square(lengths), directions.T
    else:
        variances, axes = np.linalg.eigh(centred.T @ centred)
        variances, axes = variances[::-1], axes[:, ::-1]
    shares = variances / (variances.sum() or 1)
    kept = max(1, min(most, int((shares > _NEGLIGIBLE).sum())))
    axes = axes[:, :kept]
    # The solver's choice of sign is arbitrary, and would mirror the map.
    return axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(kept)]), shares[:kept]


def blurred_axes(sample: Floats) -> tuple[Floats, Floats]:
    """The axes on which to estimate clusters' covariances, and a covariance to add to each."""
    most = min(_MOST_COMPONENTS, max(2, len(sample) // _ROWS_PER_COMPONENT))
    axes, _ = principal_axes(sample, most)
    # A cluster that holds one value of a category, or a column's many zeros, would have no
    # variance and an unbounded likelihood. So columns are blurred as far as their values tie.
    blur = (sample.var(axis=0) * (_LEAST_BLUR + _tie_chances(sample))).clip(1e-300)
    return axes, axes.T * blur @ axes


def _tie_chances(X: Floats) -> Floats:
    """For each column, the chance that two different rows have the same value."""
    ordered, places = np.sort(X.T), np.arange(len(X))
    is_first = np.diff(ordered, prepend=-np.inf) > 0
    earlier_equals = places - np.maximum.accumulate(places * is_first, axis=1)
    return earlier_equals.sum(axis=1) / max(1, math.comb(len(X), 2))
