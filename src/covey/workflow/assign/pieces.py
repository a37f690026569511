"""Cuts a cluster into pieces that are each about Gaussian: one for a blob, many for a ring.

Rows are halved across their longest axis until few are left, and the cuts that do not pay for
their parameters are then undone from the bottom up.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from covey.runtime.gate import Floats, Integers, Mask

# A piece has at least this many rows, and this many for each coordinate.
_FEWEST_ROWS, _ROWS_PER_COORDINATE = 12, 5

# All the clusters together have at most about this many pieces.
_MOST_PIECES = 128

# A cut must also gain this much log-likelihood for each row, so that mild skew makes none.
_LEAST_GAIN = 0.05

# Up to this share of a cluster is set aside as far from the rest.
_MOST_ASIDE = 0.1

# Rows that were set aside are a piece if they are at most this many times as wide as the rest.
_COMPACT = 1.5


class Piece(NamedTuple):
    """Some `rows` of cluster `label`, which may lie `apart` from the rest of it."""

    label: int
    rows: Integers
    apart: bool


def chi_quantile(d: Any, sigmas: float) -> Any:
    """The distance in `d` dimensions that is as rare as `sigmas` in one (Wilson and Hilferty)."""
    ninth = 2 / (9 * d)
    return np.sqrt(d * (1 - ninth + sigmas * np.sqrt(ninth)) ** 3)


def cut_into_pieces(points: Floats, labels: Integers, ridge: Floats) -> list[Piece]:
    """The pieces of each cluster in turn. Stray rows are in none. `ridge` is added to variances."""
    n, d = points.shape
    fewest = max(_FEWEST_ROWS, _ROWS_PER_COORDINATE * d, n // _MOST_PIECES)
    pieces = []
    for label in range(labels.max() + 1):
        rows = np.flatnonzero(labels == label)
        is_near = _bulk(points[rows], ridge)
        bulk, aside = rows[is_near], rows[~is_near]
        pieces += [Piece(label, own, False) for own in _cut(points, bulk, ridge, fewest)[1]]
        if len(aside) >= _FEWEST_ROWS:
            widest = _COMPACT**2 * (points[bulk].var(axis=0) + ridge).sum()
            for own in _cut(points, aside, ridge, _FEWEST_ROWS + d)[1]:
                if points[own].var(axis=0).sum() <= widest:
                    pieces.append(Piece(label, own, True))
    return pieces


def covariance_of(points: Floats) -> Floats:
    offsets = points - points.mean(axis=0)
    return offsets.T @ offsets / len(points)


def _bulk(points: Floats, ridge: Floats) -> Mask:
    """Which rows are not far from the rest, by concentration steps (Rousseeuw and Van Driessen)."""
    n, d = points.shape
    if not (aside := int(_MOST_ASIDE * n)):
        return np.ones(n, bool)
    squares = np.square(points - np.median(points, axis=0))
    squares = (squares / (np.minimum(squares, _kth(squares, -aside - 1)).mean(0) + ridge)).sum(1)
    for _ in range(2):
        near = points[squares <= _kth(squares, -aside - 1)]
        covariance, doubt = covariance_of(near), d / (d + len(near))
        covariance = (1 - doubt) * covariance + np.diag(doubt * covariance.diagonal() + ridge)
        offsets = points - near.mean(axis=0)
        squares = ((offsets @ np.linalg.inv(covariance)) * offsets).sum(axis=1)
    # Rows outside the fit look farther than they are, most of all when it had few.
    far = (1 + 2 * doubt) * chi_quantile(d, 4.0)
    inflation = max(1.0, np.median(squares) / chi_quantile(d, 0.0) ** 2)
    return squares <= max(far**2 * inflation, _kth(squares, -aside - 1))


def _kth(values: Floats, place: int) -> Floats:
    return np.partition(values, place, axis=0)[place]


def _cut(
    points: Floats, rows: Integers, ridge: Floats, fewest: int
) -> tuple[float, list[Integers]]:
    """The best pieces of these rows, after their penalised log-likelihood."""
    n, d = len(rows), points.shape[1]
    own = points[rows]
    variances, axes = np.linalg.eigh(covariance_of(own) + np.diag(ridge))
    volume = np.log(np.maximum(variances, ridge.min())).sum() / 2
    whole = n * (math.log(n) - volume) - (d + 1) * (d + 2) / 4 * math.log(len(points)), [rows]
    if n < 2 * fewest:
        return whole
    along = own @ axes[:, -1]
    order = np.argsort(along, kind="stable")
    counts = np.arange(fewest, n - fewest + 1)
    sums = np.cumsum(along[order] - along.mean())[counts - 1]
    at = counts[np.argmax(sums * sums / (counts * (n - counts)))]
    low, high = (_cut(points, rows[side], ridge, fewest) for side in (order[:at], order[at:]))
    parted = low[0] + high[0] - _LEAST_GAIN * n
    return (parted, low[1] + high[1]) if parted > whole[0] else whole
