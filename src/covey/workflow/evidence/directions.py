"""Flat views of many columns: the fairest, and the one that best parts the clusters."""

import numpy as np

from covey.runtime.gate import Floats, Integers
from covey.workflow.components import principal_axes
from covey.workflow.summary import NOISE

# With more directions to choose from, or fewer rows to each, any labels can be made to look apart.
_MOST_DIRECTIONS = 30
_ROWS_PER_DIRECTION = 10

# This share of the mean variance blurs every cluster, so that none collapses on a category.
_BLUR = 0.02

# Two clusters part along one line only. So little of the overall spread then settles the second.
_TIE_BREAK = 1e-4

# Past this many columns, the leading directions are found by iteration, in time linear in them.
_MOST_EXACT_COLUMNS = 200
_SPARE_DIRECTIONS, _ITERATIONS = 10, 3


def principal_places(X: Floats, most: int = 2) -> tuple[Floats, Floats]:
    """The rows on up to `most` principal components, and the share of the variance on each."""
    centred = X - X.mean(axis=0)
    total = np.einsum("ij,ij->", centred, centred)
    if min(X.shape) > _MOST_EXACT_COLUMNS:
        # Subspace iteration (Halko, Martinsson and Tropp, 2011). The rows come shuffled.
        basis = centred[: most + _SPARE_DIRECTIONS].T
        for _ in range(_ITERATIONS):
            basis = np.linalg.qr(centred.T @ (centred @ basis)).Q
        centred = centred @ basis
    places = centred @ principal_axes(centred, most)[0]
    return places, np.square(places).sum(axis=0) / (total or 1)


def separating_places(X: Floats, labels: Integers) -> Floats | None:
    """The rows on Fisher's first two discriminants, or None where there is no choice of view."""
    most = min(_MOST_DIRECTIONS, len(X) // _ROWS_PER_DIRECTION)
    if labels.max() < 1 or min(most, X.shape[1]) < 2:
        return None
    places, _ = principal_places(X, most)
    if places.shape[1] < 2:
        return None
    rows, codes = places[labels != NOISE], labels[labels != NOISE]
    rows = rows - rows.mean(axis=0)
    sums = np.array([np.bincount(codes, column) for column in rows.T])
    between, total = sums / np.bincount(codes) @ sums.T, rows.T @ rows
    blur = _BLUR * (np.trace(total) or 1) / len(total) * np.eye(len(total))
    whitening = np.linalg.inv(np.linalg.cholesky(total - between + blur))
    _, axes = np.linalg.eigh(whitening @ (between + _TIE_BREAK * total) @ whitening.T)
    found = places @ (whitening.T @ axes[:, :-3:-1]) * np.sqrt(len(rows))
    # The solver's choice of sign is arbitrary. This one keeps the clusters on their usual sides.
    return found * np.where(np.einsum("ij,ij->j", found, places[:, :2]) < 0, -1, 1)
