"""Grows a group from a few rows: one free Gaussian, fitted by EM against the rows' own clusters."""

import numpy as np

from covey.runtime.gate import Floats, Mask
from covey.workflow.drift.ranks import moments_of, quantiles_of
from covey.workflow.drift.sample import Sample

FEWEST_MEMBERS = 10
_ROUNDS, _SETTLED = 20, 0.005
_MOST_SUSPECTS = 500

# Variances are in units of the clusters' own. They lean on a few rows' worth of that, and have a
# floor, or the group would shrink onto a column's zeros.
_PRIOR_ROWS, _LEAST_VARIANCE = 3.0, 0.03

# Levels have this fixed spread. With less, a group would gain by shrinking onto any one level.
_LEVEL_SPREAD = 0.55

# Wider tables have too few rows for the correlations within clusters to be undone.
_MOST_WHITENED = 100

# A group stands apart if its rows belong to it with this mean probability. Two normal groups reach
# that at about three standard deviations.
_APART = 0.75

# A clump with a quarter of the clusters' variance stands out even in the middle of one.
_TIGHT = 0.25

# Picking rows to suit a Gaussian gains up to about this much log-likelihood for each parameter.
_GAIN = 1.0

# Rows that spread over this many times the clusters' variance are scatter, not a group.
_LOOSEST = 6.0


def within_cluster_units(sample: Sample) -> Floats:
    """The rows with blanks filled, scaled so that clusters are about round and of unit spread."""
    points, numbers = sample.features.scaled(sample.values), sample.features.numbers
    points[:, :numbers] += _dither(points[:, :numbers])
    # Rows that fit no cluster, being -1, index the last mean.
    means = moments_of(points, sample.labels % (sample.k + 1), sample.k + 1).means[sample.labels]
    points = np.where(np.isnan(points), means, points)
    points[:, numbers:] /= _LEVEL_SPREAD
    # Rare and new levels are not one level, and have a finding of their own.
    points[:, sample.features.is_other] = 0
    offsets = (points - means)[sample.labels >= 0, :numbers]
    if len(offsets) < FEWEST_MEMBERS:
        offsets = points[:, :numbers] - points[:, :numbers].mean(axis=0)
    # The mean deviation is less swayed by tails than the standard one, to which this scales it.
    spreads = np.abs(offsets).mean(axis=0) * np.sqrt(np.pi / 2)
    spreads = np.maximum(spreads, 0.01 * points[:, :numbers].std(axis=0) + 1e-100)
    points[:, :numbers] /= spreads
    if 1 < numbers <= min(_MOST_WHITENED, len(offsets) // FEWEST_MEMBERS):
        variances, axes = np.linalg.eigh(np.cov((offsets / spreads).T))
        whitening = axes / np.sqrt(variances + _LEAST_VARIANCE) @ axes.T
        points[:, :numbers] = points[:, :numbers] @ whitening
    return points - points.mean(axis=0)


def grown(sample: Sample, points: Floats, suspects: Mask) -> Mask | None:
    """The group around the densest of the suspects, if it is compact and stands apart."""
    if suspects.sum() < FEWEST_MEMBERS:
        return None
    numbers, weights = sample.features.numbers, np.zeros(len(points))
    weights[_densest(points, np.flatnonzero(suspects))] = 1
    hosts = [rows for c in range(sample.k) if len(rows := np.flatnonzero(sample.labels == c))]
    parts = [points[rows] for rows in hosts]
    unfit = sample.labels < 0
    # Rows that fit no cluster could have been anywhere.
    anywhere = _log_weights(points, np.ones(len(points)), numbers)[0] - np.log(len(points))

    def background(weights: Floats) -> Floats:
        others = anywhere + np.log1p(weights[unfit].sum())
        for rows, part in zip(hosts, parts, strict=True):
            others[rows] = _log_weights(part, weights[rows], numbers)[0]
        return others

    for _ in range(_ROUNDS):
        (own, variances), others = _log_weights(points, weights, numbers), background(1 - weights)
        before, weights = weights, (1 + np.tanh((own - others) / 2)) / 2
        if np.abs(weights - before).sum() < _SETTLED * weights.sum():
            break
    members, variance = weights > 0.5, np.exp(np.log(variances).mean())
    gain = (np.logaddexp(own, others) - background(np.ones(len(points)))).sum()
    is_apart = weights @ weights >= (_APART if variance > _TIGHT else 0.5) * weights.sum()
    is_group = is_apart and variance <= _LOOSEST and gain > _GAIN * (len(variances) + numbers + 10)
    return members if is_group and members.sum() >= FEWEST_MEMBERS else None


def _dither(numbers: Floats) -> Floats:
    """Noise that fills the usual step between a column's values, so that ties are no clumps."""
    steps = np.diff(np.sort(numbers, axis=0), axis=0)
    usual = np.nan_to_num(quantiles_of(np.where(steps > 0, steps, np.nan), np.array([0.5])))
    return usual * np.random.default_rng(0).uniform(-0.5, 0.5, numbers.shape)


def _densest(points: Floats, rows: np.typing.NDArray[np.intp]) -> np.typing.NDArray[np.intp]:
    """The quarter of these rows that lie closest around one of them."""
    rows = rows[:: -(-len(rows) // _MOST_SUSPECTS)]
    own, count = points[rows], max(len(rows) // 4, FEWEST_MEMBERS)
    squares = np.square(own).sum(axis=1)
    distances = squares + squares[:, None] - 2 * own @ own.T
    middle = np.partition(distances, count - 1)[:, count - 1].argmin()
    return rows[np.argsort(distances[middle], kind="stable")[:count]]


def _log_weights(points: Floats, weights: Floats, numbers: int) -> tuple[Floats, Floats]:
    """The log of size times density at each point, for a Gaussian of them, and its variances."""
    size = weights.sum() + 1e-9
    squares = np.square(points - weights @ points / size)
    variances = (weights @ squares + _PRIOR_ROWS) / (size + _PRIOR_ROWS) + _LEAST_VARIANCE
    variances[numbers:] = 1
    return np.log(size) - (squares @ (1 / variances) + np.log(variances).sum()) / 2, variances
