"""Pairs old clusters with new ones. Both go by their places here, and not by their ids."""

from typing import NamedTuple

import numpy as np

from covey.runtime.gate import Floats, Integers
from covey.workflow.drift.movement import shifts_of
from covey.workflow.drift.ranks import Ranks, moments_of, scores_of
from covey.workflow.drift.sample import Sample

# A cluster counts as a source or a destination of another if it has this share of that one's rows.
NOTABLE_PART = 0.25

# A part is a newcomer if the rest of the old cluster's rows are this many times nearer to what it
# was without them, in squared standard deviations, and the sum of squared scores falls this far.
_NEARER_WITHOUT, _LEAST_GAIN = 2.0, 12.0

# A cluster that has left its old ground is still known if it is this many times nearer to that
# than to any other old cluster's.
_NEARER_HOME = 3.0


class Lineage(NamedTuple):
    """`flows` counts the rows from each old cluster to each new one, and last to none.

    A new cluster that the old model does not know has no rows there. `forebears` gives the old
    cluster that lives on in each new one that has one.
    """

    flows: Floats
    forebears: dict[int, int]


def lineage_of(before: Integers, after: Integers, sample: Sample, sampled: Integers) -> Lineage:
    """Match two labellings of the rows. `sampled` is the new labels of the sample."""
    k = int(after.max()) + 1
    cells = before % (sample.k + 1) * (k + 1) + after % (k + 1)
    table = np.bincount(cells, minlength=(sample.k + 1) * (k + 1)).reshape(-1, k + 1)
    flows = table[:-1].astype(float)
    is_unknown = flows.sum(axis=0) < NOTABLE_PART * table.sum(axis=0)
    flows[:, np.flatnonzero(is_unknown[:k])] = 0
    flows[:, _newcomers(flows[:, :k], sample, sampled)] = 0
    forebears = _largest_overlaps(flows)
    return Lineage(flows, forebears | _wanderers(flows, forebears, sample, sampled))


def _largest_overlaps(flows: Floats) -> dict[int, int]:
    """Pair clusters from the most rows in common down, where one is the other's main partner."""
    common = flows[:, :-1]
    is_source = common == common.max(axis=0)
    is_destination = common == flows.max(axis=1, keepdims=True)
    is_notable = common >= NOTABLE_PART * common.sum(axis=0)
    olds, news = np.nonzero((common > 0) & (is_source | (is_destination & is_notable)))
    forebears: dict[int, int] = {}
    for pair in np.argsort(-common[olds, news], kind="stable"):
        if news[pair] not in forebears and olds[pair] not in forebears.values():
            forebears[int(news[pair])] = int(olds[pair])
    return forebears


def _newcomers(common: Floats, sample: Sample, sampled: Integers) -> list[int]:
    """New clusters that lie on an old one's ground, but were no part of it.

    The parts of a cluster that has split add up to what it was. A newcomer spoils that sum.
    """
    found: list[int] = []
    sources = np.where(common.any(axis=0), common.argmax(axis=0), -1)
    for old in range(sample.k):
        parts = np.flatnonzero(sources == old).tolist()
        rows = (sample.labels == old) | ((sample.labels < 0) & np.isin(sampled, parts))
        ranks, labels = sample.baseline.within.of_group(old), sampled[rows]
        scores = scores_of(sample.values[rows], np.zeros_like(labels), ranks.edges)
        while len(parts) > 1:
            size, score = _misfit(scores, ranks)
            without = [_misfit(scores[labels != part], ranks) for part in parts]
            least_size, least_score = least = min(without)
            if not (least_size * _NEARER_WITHOUT < size and least_score + _LEAST_GAIN < score):
                break
            found.append(parts.pop(without.index(least)))
            scores, labels = scores[labels != found[-1]], labels[labels != found[-1]]
    return found


def _misfit(scores: Floats, old: Ranks) -> tuple[float, float]:
    """How far rows lie from an old cluster: in squared deviations beyond chance, and in scores."""
    shifts = shifts_of(scores, np.zeros(len(scores), np.intp), old, np.ones(1))
    if not shifts.tested.any():
        return np.inf, np.inf
    return max(shifts.beyond_chance, 0), float(np.square(shifts.scores).sum())


def _wanderers(
    flows: Floats, forebears: dict[int, int], sample: Sample, sampled: Integers
) -> dict[int, int]:
    """Pair clusters that seem to have appeared with those, plainly nearest, that seem gone."""
    baseline, scaled = sample.baseline, sample.features.scaled
    measured = np.flatnonzero(baseline.within.is_measured)
    if len(measured) < 2:
        return {}
    homes = scaled(baseline.within.averages[measured])
    centres = moments_of(sample.values, sampled, flows.shape[1] - 1)
    found: dict[int, int] = {}
    for new in np.flatnonzero(~flows[:, :-1].any(axis=0) & centres.counts.any(axis=1)).tolist():
        distances = np.linalg.norm(homes - scaled(centres.means[new : new + 1]), axis=1)
        first, second = np.argsort(distances, kind="stable")[:2]
        is_free = measured[first] not in (*forebears.values(), *found.values())
        if is_free and _NEARER_HOME * distances[first] < distances[second]:
            found[new] = int(measured[first])
    return found
