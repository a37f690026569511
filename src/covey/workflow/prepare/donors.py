"""Fills a blank from the nearest of a few typical rows.

A mean or a regression would put the filled rows between the groups, where they form one of their
own. The donors are the centres of k-means with missing values (k-POD; Chi, Chi and Baraniuk, 2016).
"""

import numpy as np
from numpy.typing import NDArray

from covey.runtime.gate import Floats, Mask

# Enough to put one or more in each group of an ordinary table, each the mean of several rows.
_MOST_DONORS = 48
_ROWS_PER_DONOR = 8
_ROUNDS = 6

# Among equally near donors the first wins, however the sums were rounded.
TIE_BREAK = 1e-9


def fit_donors(sample: Floats) -> Floats:
    """Donors for rows like these, from the one that stands for the most rows down."""
    present = ~np.isnan(sample)
    known = np.nan_to_num(sample)
    means = known.sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    complete = present.all(axis=1)
    seeds = (
        sample[complete] if 4 * complete.sum() > len(sample) else np.where(present, sample, means)
    )
    donors = _spread_out(seeds, int(np.clip(len(sample) // _ROWS_PER_DONOR, 2, _MOST_DONORS)))
    for _ in range(_ROUNDS):
        members = np.eye(len(donors))[_nearest(known, present, donors)].T
        counts = members @ present
        donors = np.where(counts > 0, members @ known / np.maximum(counts, 1), donors)
    sizes = members.sum(axis=1)
    return donors[np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]]


def _spread_out(rows: Floats, count: int) -> Floats:
    """k-means++ seeding, with fixed draws."""
    chosen = [rows[len(rows) // 2]]
    gaps = np.full(len(rows), np.inf)
    for draw in np.random.default_rng(0).random(count - 1):
        offsets = rows - chosen[-1]
        gaps = np.minimum(gaps, np.einsum("ij,ij->i", offsets, offsets))
        totals = np.cumsum(gaps)
        chosen.append(rows[np.searchsorted(totals, draw * totals[-1])])
    return np.array(chosen)


def _nearest(known: Floats, present: Mask, donors: Floats) -> NDArray[np.intp]:
    centre = donors.mean(axis=0)
    known, donors = (known - centre) * present, donors - centre
    squares = donors**2
    distances = present @ squares.T - 2 * known @ donors.T
    distances += TIE_BREAK * squares.max() * np.arange(len(donors))
    return distances.argmin(axis=1)


def fill_blanks(matrix: Floats, donors: Floats) -> None:
    """Replace each NaN by the value of the donor that is nearest in the row's other columns."""
    rows = np.flatnonzero(np.isnan(matrix.sum(axis=1)))
    if len(rows):
        gapped = matrix[rows]
        present = ~np.isnan(gapped)
        nearest = _nearest(np.where(present, gapped, 0), present, donors)
        matrix[rows] = np.where(present, gapped, donors[nearest])
