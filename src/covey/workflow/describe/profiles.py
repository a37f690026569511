"""Each column in each cluster and in everyone else, in the table's own units."""

from collections.abc import Sequence

import numpy as np

from covey.runtime.gate import Floats, Integers
from covey.table.cells import Labels
from covey.workflow.describe.variables import Sample, Variable
from covey.workflow.summary.clusters import Share, Spread

# A category is profiled by its commonest levels, and by each cluster's commonest.
_COMMON_LEVELS = 8

_QUARTILES = np.array([0.25, 0.5, 0.75])

# Less than any row's weight, and more than the rounding error of their sum.
_SLIVER = 1e-3

Group = Spread | tuple[Share, ...] | None


def explained(values: Floats | Labels, sample: Sample) -> float:
    """The share of a column's variance that lies between the groups.

    For a category it is that of the one-hot columns, which is Goodman and Kruskal's tau.
    """
    if isinstance(values, Labels):
        present, codes = np.unique(values.codes, return_inverse=True)
        counts = sample.table(codes, len(present))[:, present >= 0]
        if counts.shape[1] < 2:
            return 0.0
        totals, overall = counts.sum(axis=1), counts.sum(axis=0) / counts.sum()
        apart = np.square(counts / totals.clip(1)[:, None] - overall).sum(axis=1)
        return min(1.0, float(totals @ apart / totals.sum() / (1 - overall @ overall)))
    known = ~np.isnan(values)
    values, groups, weights = values[known], sample.groups[known], sample.weights[known]
    if not len(values) or not (span := np.ptp(values)):
        return 0.0
    offsets = (values - np.average(values, weights=weights)) / span
    sums, totals = np.bincount(groups, weights * offsets), np.bincount(groups, weights)
    between = (np.square(sums) / totals.clip(1)).sum()
    return min(1.0, float(between / (np.square(offsets) * weights).sum()))


def profile(variable: Variable, ranks: Sequence[int]) -> list[Group]:
    """All rows, then each cluster. `ranks` has one for each level of an ordered category."""
    sample, known = variable.sample, variable.codes < variable.blank
    groups, fewest = sample.groups[known], sample.fewest
    rows = np.bincount(groups, minlength=sample.k + 1)[:-1].tolist()
    if len(groups) < fewest:
        return [None] * (sample.k + 1)
    has_others = [len(groups) - own >= fewest for own in rows]
    overall, *clusters = (
        _shares(variable, has_others, ranks)
        if variable.levels
        else _spreads(variable, variable.codes[known], groups, sample.weights[known], has_others)
    )
    return [overall, *(c if own >= fewest else None for c, own in zip(clusters, rows, strict=True))]


def _spreads(
    variable: Variable, codes: Integers, groups: Integers, weights: Floats, has_others: list[bool]
) -> list[Group]:
    # A sample has under 2^16 rows, and sixteen bits let NumPy sort by radix.
    rising = np.argsort(codes.astype(np.uint16), kind="stable")
    codes, groups, weights = codes[rising], groups[rising], weights[rising]
    values, k = variable.numbers[codes], variable.sample.k
    totals = np.bincount(groups, weights, k + 1)
    rest = totals.sum() - totals
    means = np.bincount(groups, weights * values, k + 1) / totals.clip(1)

    ties = np.bincount(codes, weights)
    lead = (2 * np.cumsum(ties) - ties - totals.sum())[codes]
    contrasts = np.bincount(groups, weights * lead, k + 1) / (totals * rest).clip(1)

    rows = np.bincount(groups, minlength=k + 1)
    grouped, starts = np.argsort(groups.astype(np.uint16), kind="stable"), np.cumsum(rows) - rows
    places = starts[:, None] + _QUARTILES * (rows[:, None] - 1)
    quartiles = np.interp(places, np.arange(len(values)), values[grouped]).tolist()

    # The others' median lies as far past their halfway weight as the group's rows before it weigh.
    upto, own = np.cumsum(weights), groups[grouped]
    others_before = upto[grouped] - np.cumsum(weights[grouped]) + (np.cumsum(totals) - totals)[own]
    others = np.zeros(k + 1)
    for half in (rest / 2 - _SLIVER, rest / 2 + _SLIVER):
        passed = np.bincount(own, weights[grouped] * (others_before < half[own]), k + 1)
        others += values.take(upto.searchsorted(half + passed), mode="clip") / 2

    # With equal weights, these are NumPy's default quantiles.
    middles = upto - (weights + weights[0]) / 2
    lower, median, upper = np.interp(_QUARTILES * middles[-1], middles, values).tolist()
    spreads: list[Group] = [
        Spread(lower, median, upper, float(np.average(means, weights=totals)), None, 0.0)
    ]
    for group, is_told in enumerate(has_others):
        (lower, median, upper), mean = quartiles[group], float(means[group])
        theirs = float(others[group]) if is_told else None
        spreads.append(Spread(lower, median, upper, mean, theirs, float(contrasts[group])))
    return spreads


def _shares(variable: Variable, has_others: list[bool], ranks: Sequence[int]) -> list[Group]:
    present, codes = np.unique(variable.codes, return_inverse=True)
    counts = variable.sample.table(codes, len(present))[:, present < variable.blank]
    overall = counts.sum(axis=0)
    named = np.flatnonzero(variable.is_told[present[: len(overall)]])
    if not len(named):
        return [None] * (len(has_others) + 1)
    common = named[np.argsort(-overall[named], kind="stable")[:_COMMON_LEVELS]].tolist()
    if ranks:
        common.sort(key=lambda place: ranks[int(present[place])])

    def listed(own: Floats, is_told: bool) -> tuple[Share, ...]:
        shown = list(dict.fromkeys([*common, int(named[own[named].argmax()])]))
        rest = overall - own
        ours, theirs = ((side[shown] / max(1, side.sum())).tolist() for side in (own, rest))
        levels = (variable.levels[code] for code in present[shown])
        return tuple(
            Share(level, share, other, share - other) if is_told else Share(level, share, None, 0.0)
            for level, share, other in zip(levels, ours, theirs, strict=True)
        )

    return [listed(overall, False), *map(listed, counts, has_others)]
