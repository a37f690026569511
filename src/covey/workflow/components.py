"""Principal components, for mixtures, for scoring candidates and for the map."""

import numpy as np

from covey.runtime.gate import Floats

# A direction with less than this share of the variance is rounding error.
_NEGLIGIBLE = 1e-12

# Covariances are estimated on this many principal components at most, given rows enough for each.
_MOST_COMPONENTS = 10
_ROWS_PER_COMPONENT = 12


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


def leading_count(rows: int) -> int:
    """How many components' covariances can be estimated from so many rows."""
    return min(_MOST_COMPONENTS, max(2, rows // _ROWS_PER_COMPONENT))
