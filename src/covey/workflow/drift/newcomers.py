"""Finds groups that were not there before, whether they fit no cluster or fall inside one.

A group is grown from the rows that look newest, and is kept if the other rows look more like the
old ones without it. This only explains drift that was already found, and raises no alarm itself.
"""

from collections.abc import Iterator

import numpy as np

from covey.runtime.gate import Floats, Mask
from covey.workflow.describe.phrasing import counted, listed, percent
from covey.workflow.drift.baseline import sizes_of
from covey.workflow.drift.counts import box_scores, rows_like, share_scores, unfit_score
from covey.workflow.drift.growth import FEWEST_MEMBERS, grown, within_cluster_units
from covey.workflow.drift.movement import shifts_of, standing
from covey.workflow.drift.ranks import moments_of, scores_of
from covey.workflow.drift.records import Finding, NewGroup
from covey.workflow.drift.sample import Sample

_MOST_GROUPS = 5

# The search starts among this share of the rows, a little less than the smallest group expected.
_SUSPECTS = 0.02

# Taking a group out must lower the sum of squared scores by this much, and must not push the
# clusters it was taken from this many standard errors the other way.
_LEAST_GAIN, _MOST_OVERSHOOT = 10.0, 3.0


def new_groups(sample: Sample) -> tuple[list[tuple[NewGroup, Finding]], Sample]:
    """The new groups, largest first, and the sample without them."""
    found: list[tuple[NewGroup, Finding]] = []
    rest = sample
    while len(found) < _MOST_GROUPS and len(rest.values) >= FEWEST_MEMBERS:
        points = within_cluster_units(rest)
        groups = (grown(rest, points, suspects) for suspects in _suspects(rest, points))
        members = next((g for g in groups if g is not None and _is_new(rest, g)), None)
        if members is None:
            break
        found.append(_described(rest, members, sample))
        rest = rest.without(members)
    return sorted(found, key=lambda pair: -pair[0].rows), rest


def _suspects(sample: Sample, points: Floats) -> Iterator[Mask]:
    """Rows that fit no cluster; that crowd their boxes; that lead a cluster's movement."""
    yield sample.labels < 0
    count = max(int(_SUSPECTS * len(points)), 2 * FEWEST_MEMBERS)
    crowds = box_scores(sample, sample.baseline.leaves.tally(sample.boxes))
    yield _highest(crowds.take(sample.boxes).sum(axis=0), count)
    baseline = sample.baseline
    shifts = shifts_of(sample.scores, sample.labels, baseline.within, baseline.inflation).scores
    leader = int(np.square(shifts).sum(axis=1).argmax())
    leads = points @ (shifts[leader] * np.abs(shifts[leader]))
    yield _highest(np.where(sample.labels == leader, leads, -np.inf), count)


def _highest(values: Floats, count: int) -> Mask:
    chosen = np.zeros(len(values), bool)
    chosen[np.argsort(-values, kind="stable")[:count]] = True
    return chosen & np.isfinite(values)


def _is_new(sample: Sample, members: Mask) -> bool:
    """Whether the members are extra rows, and not a part that a cluster had, or has moved."""
    baseline, rest = sample.baseline, sample.without(members)
    if 2 * np.count_nonzero(sample.labels[members] < 0) > members.sum():
        return unfit_score(sample) > 0
    hosts = sizes_of(sample.labels[members], sample.k)[:-1] > 0
    moves, moves_left = (
        shifts_of(sample.scores, labels, baseline.within, baseline.inflation).scores[hosts].ravel()
        for labels in (sample.labels, np.where(members, -1, sample.labels))
    )
    shares, shares_left = share_scores(sample)[hosts], share_scores(rest)[hosts]
    for before, after in ((moves, moves_left), (shares, shares_left)):
        explained = before - after
        if -(after @ explained) > _MOST_OVERSHOOT * np.linalg.norm(explained):
            return False
    gain = moves @ moves - moves_left @ moves_left + _crowding_explained(sample, members)
    return bool(gain > _LEAST_GAIN)


def _crowding_explained(sample: Sample, members: Mask) -> float:
    """The fall in the squared scores of the members' boxes, beyond their main cluster's growth."""
    leaves, boxes = sample.baseline.leaves, sample.boxes
    counts, own = leaves.tally(boxes), leaves.tally(boxes[:, members])
    before, after = box_scores(sample, counts), box_scores(sample, counts - own)
    host = np.bincount(sample.labels[members] + 1).argmax() - 1
    beside = before.take(boxes[:, ~members & (sample.labels == host)])
    growth = max(float(np.median(beside)), 0.0) if beside.size else 0.0
    return float(((before - growth) ** 2 - (after - growth) ** 2)[own > 0].sum() / len(own))


def _described(sample: Sample, members: Mask, whole: Sample) -> tuple[NewGroup, Finding]:
    old, own = sample.baseline.within, sample.values[members]
    centre = moments_of(own, np.zeros(len(own), np.intp), 1).means
    scaled = sample.features.scaled(np.vstack([centre, old.averages]))
    distances = np.square(scaled[1:] - scaled[0]).sum(axis=1)
    # A cluster too small to have been measured cannot be compared with.
    nearest = int(np.where(old.is_measured, distances, distances + 1e100).argmin())
    gaps = standing(scores_of(own, np.full(len(own), nearest), old.edges), old, nearest)
    marks = sample.differences(members, old, nearest, gaps, "against")
    rows, share = rows_like(whole, len(own)), len(own) / len(whole.values)
    unfit = np.mean(sample.labels[members] < 0)
    where = "most of which fit no cluster" if unfit > 0.5 else "most of which were given a cluster"
    text = (
        f"There is a new group of about {counted(rows, 'row')} ({percent(share)}), {where}. "
        f"It is most like cluster {sample.title(nearest)}, but "
        f"{listed([*marks.values()]) if marks else 'its rows are more alike'}."
    )
    number = sample.baseline.ids[nearest]
    group = NewGroup(rows, share, number, tuple(marks))
    return group, Finding("new group", number, tuple(marks), text)
