"""Each column in each cluster, in the table's own units."""

import numpy as np

from covey.runtime.gate import Floats, Integers
from covey.table.cells import Labels
from covey.workflow.prepare import Column
from covey.workflow.sampling import Stratified
from covey.workflow.summary import NOISE
from covey.workflow.summary.clusters import Profile, Share, Spread

# A category is profiled by its commonest levels, and by each cluster's commonest.
_COMMON_LEVELS = 8

_QUARTILES = np.array([0.25, 0.5, 0.75])


def profile(column: Column, values: Floats | Labels, sample: Stratified, k: int) -> Profile:
    """Profile the `values` that `column` has in the rows of `sample`."""
    known = values.codes >= 0 if isinstance(values, Labels) else np.isfinite(values)
    # Noise is group k: it counts among all rows, and has no profile of its own.
    groups = np.where(sample.labels == NOISE, k, sample.labels)[known].astype(np.intp)
    weights = sample.weights[known]
    if not known.any():
        return Profile(column.name, column.role, column.used, "", 0.0, None, (None,) * k)
    if isinstance(values, Labels):
        return _category(column, values.codes[known], values.levels, groups, weights, k)
    return _number(column, values[known], groups, weights, k)


def _number(column: Column, values: Floats, groups: Integers, weights: Floats, k: int) -> Profile:
    order = np.argsort(values)
    values, groups, weights = values[order], groups[order], weights[order]
    below = np.concatenate([[0], np.cumsum(weights)]) / weights.sum()
    ranks = below[values.searchsorted(values)] + below[values.searchsorted(values, "right")] - 1

    totals = np.bincount(groups, weights, k + 1)
    offsets = (values - np.average(values, weights=weights)) / (np.ptp(values) or 1)
    sums = np.bincount(groups, weights * offsets, k + 1)
    between = (np.square(sums) / totals.clip(1)).sum()
    explained = between / (np.square(offsets) @ weights) if np.ptp(values) else 0.0

    def spread(group: int) -> Spread | None:
        if not totals[group]:
            return None
        own = groups == group
        lower, median, upper = _quartiles(values[own], weights[own])
        return Spread(lower, median, upper, median, median, float(ranks[own].mean()))

    lower, median, upper = _quartiles(values, weights)
    overall, clusters = (
        Spread(lower, median, upper, median, None, 0.0),
        tuple(map(spread, range(k))),
    )
    return Profile(column.name, column.role, column.used, "", float(explained), overall, clusters)


def _quartiles(ordered: Floats, weights: Floats) -> list[float]:
    """With equal weights, these are NumPy's default quantiles."""
    places = np.cumsum(weights) - (weights + weights[0]) / 2
    return np.interp(_QUARTILES * places[-1], places, ordered).tolist()


def _category(
    column: Column,
    codes: Integers,
    levels: tuple[str, ...],
    groups: Integers,
    weights: Floats,
    k: int,
) -> Profile:
    present, codes = np.unique(codes, return_inverse=True)
    counts = np.bincount(groups * len(present) + codes, weights, (k + 1) * len(present))
    counts = counts.reshape(k + 1, -1)
    totals = counts.sum(axis=1)
    shares, overall = counts / totals.clip(1)[:, None], counts.sum(axis=0) / totals.sum()
    # Goodman and Kruskal's tau, which is the share of the variance of the one-hot columns.
    between = totals @ np.square(shares - overall).sum(axis=1) / totals.sum()
    explained = between / (1 - np.square(overall).sum()) if len(present) > 1 else 0.0

    common = np.argsort(-overall, kind="stable")[:_COMMON_LEVELS].tolist()

    def listed(own: Floats) -> tuple[Share, ...]:
        shown = dict.fromkeys([*common, int(own.argmax())])
        return tuple(
            Share(levels[present[i]], float(own[i]), float(overall[i]), float(own[i] - overall[i]))
            for i in shown
        )

    clusters = tuple(listed(shares[group]) if totals[group] else None for group in range(k))
    return Profile(
        column.name, column.role, column.used, "", float(explained), listed(overall), clusters
    )
