"""From the valleys between neighbouring clusters to the verdict."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from covey.runtime.blas import serial_products
from covey.runtime.gate import Floats, Integers
from covey.runtime.progress import announce
from covey.workflow.grouping import Grouping
from covey.workflow.prepare.embedding import VectorPreparation
from covey.workflow.summary import NOISE
from covey.workflow.summary.verdict import WELL_APART, Gap, Kind, Verdict
from covey.workflow.topics.themes import themes_of
from covey.workflow.verify.crossings import HOPELESS, Crossing, courses_for, crossings
from covey.workflow.verify.neighbours import neighbouring_pairs
from covey.workflow.verify.paths import densest_paths
from covey.workflow.verify.specimen import flat_specimen, specimen_of
from covey.workflow.verify.vector_crossings import vector_crossings
from covey.workflow.verify.wording import gap_text, verdict_text

Labels = tuple[int, int]

# Given the group of each cluster, the crossings of each of some pairs of groups.
_Measure = Callable[[Integers, Sequence[Labels]], list[list[Crossing]]]

# The chance of calling any pair real where none is, at worst. Most data without groups have a peak
# where the worst case is flat, and stay far below this.
SIGNIFICANCE = 0.05

# Below this many rows, even groups five standard deviations apart are often missed.
_ROWS_TO_TELL = 100


@serial_products()
def judge(grouping: Grouping) -> Verdict:
    """Whether valleys part the clusters, from the rows and their labels alone."""
    gaps: tuple[Gap, ...] = ()
    can_test = True
    if grouping.k > 1:
        announce("Testing the clusters")
        measure, tests = _measure_of(grouping)
        gaps, can_test = _gaps(grouping, measure, tests), tests > 0
    kind: Kind = "continuum"
    if any(gap.real for gap in gaps):
        kind = "distinct" if all(gap.apart for gap in gaps) else "overlapping"
    too_few = kind == "continuum" and grouping.k > 1 and grouping.table.rows < _ROWS_TO_TELL
    text = verdict_text(kind, gaps, grouping, too_few=too_few, can_test=can_test)
    return Verdict(kind, text, too_few, gaps)


def _measure_of(grouping: Grouping) -> tuple[_Measure, int]:
    """The way to measure these rows, and how many courses it tries."""
    if not isinstance(grouping.preparation, VectorPreparation):
        specimen = specimen_of(grouping, np.random.RandomState(grouping.seed))
    elif flat := flat_specimen(grouping):
        specimen = flat
    else:
        return partial(vector_crossings, grouping), 1

    def measure(owners: Integers, pairs: Sequence[Labels]) -> list[list[Crossing]]:
        grouped = specimen._replace(labels=np.append(owners, NOISE)[specimen.labels])
        count = int(owners.max()) + 1
        centres, paths = grouped.centres(count), densest_paths(grouped, pairs, count)
        return [crossings(pair, grouped, centres, paths[pair], grouping.seed) for pair in pairs]

    return measure, len(courses_for(specimen))


def _gaps(grouping: Grouping, measure: _Measure, tests: int) -> tuple[Gap, ...]:
    k, pairs = grouping.k, neighbouring_pairs(grouping)
    found = dict(zip(pairs, measure(np.arange(k), pairs), strict=True))
    joined = _on_one_hill(found, k)
    best = {pair: _best(seen, joined=joined[pair]) for pair, seen in found.items()}
    chances = _adjusted(np.array([_chance(crossing, tests) for crossing in best.values()]))
    p_values, pooled = dict(zip(best, chances.tolist(), strict=True)), None

    # Cutting real groups into pieces leaves each pair too few rows, so the pieces are put together.
    scores = {pair: max((c.score for c in seen), default=-np.inf) for pair, seen in found.items()}
    if k > 2 and chances.min() > SIGNIFICANCE and max(scores.values()) > HOPELESS:
        owners, borders = _pools(grouping, scores)
        # A curved border could wind through whatever gaps chance left between the pieces.
        straight = (
            _best([one for one in seen if one.course != "curve"])
            for seen in measure(owners, [*borders])
        )
        crossing, pair = min(
            zip(straight, borders.values(), strict=True), key=lambda one: _chance(one[0], tests)
        )
        if (chance := 2 * len(borders) * _chance(crossing, tests)) <= SIGNIFICANCE:
            best[pair], p_values[pair], pooled = crossing, chance, pair

    gaps = [_gap(grouping, p, best[p], p_values[p], pooled=p == pooled) for p in best]
    return tuple(sorted(gaps, key=lambda gap: (gap.real, gap.apart, -gap.valley)))


def _best(seen: Sequence[Crossing], *, joined: bool = False) -> Crossing | None:
    """The strongest evidence, or else the first. `joined` clusters have a ridge between them."""
    best = max(seen, key=lambda c: (c.may_be_real, max(c.score, HOPELESS)), default=None)
    return best._replace(has_ridge=True) if best and joined else best


def _chance(crossing: Crossing | None, tests: int) -> float:
    """The p-value, with Bonferroni's correction for the number of courses."""
    if crossing is None or not tests or not crossing.may_be_real:
        return 1.0
    return min(1.0, tests * math.erfc(crossing.score / math.sqrt(2)) / 2)


def _adjusted(chances: Floats) -> Floats:
    """Benjamini and Hochberg's correction, which also bounds the chance of any false alarm."""
    order = np.argsort(-chances, kind="stable")
    scaled = chances[order] * len(chances) / np.arange(len(chances), 0, -1)
    return np.minimum.accumulate(scaled)[np.argsort(order)]


def _on_one_hill(found: Mapping[Labels, Sequence[Crossing]], k: int) -> dict[Labels, bool]:
    """Whether both clusters of a pair lead to one place, by way of others, without going down.

    The two ends of a horseshoe do, and so do the arms of a star.
    """
    leads = np.eye(k, dtype=np.float32)
    for (first, second), seen in found.items():
        if seen:
            leads[first, second] = not any(crossing.falls[0] for crossing in seen)
            leads[second, first] = not any(crossing.falls[1] for crossing in seen)
    for _ in range(k.bit_length()):
        leads = np.sign(leads @ leads)
    return {pair: k > 2 and bool(leads[pair[0]] @ leads[pair[1]]) for pair in found}


def _pools(
    grouping: Grouping, scores: Mapping[Labels, float]
) -> tuple[Integers, dict[Labels, Labels]]:
    """Each cluster's pool, and the most parted pair across each border between pools."""
    themes = themes_of(grouping) if isinstance(grouping.preparation, VectorPreparation) else None
    if themes is None:
        sides, pair = _two_sides(scores, grouping.k)
        return sides, {(0, 1): pair}
    ends = {
        pair: sorted(themes[[*pair]].tolist()) for pair in sorted(scores, key=scores.__getitem__)
    }
    return themes, {(low, high): pair for pair, (low, high) in ends.items() if low != high}


def _two_sides(scores: Mapping[Labels, float], k: int) -> tuple[Integers, Labels]:
    """Each cluster's side once the least parted are merged, and the most parted pair across."""
    ordered, sides = sorted(scores, key=scores.__getitem__), np.arange(k)
    for first, second in ordered:
        if len(np.unique(sides)) > 2:
            sides[sides == sides[second]] = sides[first]
    pair = next(pair for pair in reversed(ordered) if sides[pair[0]] != sides[pair[1]])
    return (sides != sides[pair[0]]).astype(np.int32), pair


def _gap(
    grouping: Grouping, pair: Labels, crossing: Crossing | None, p_value: float, *, pooled: bool
) -> Gap:
    first, second = (grouping.ids[label] for label in pair)
    if crossing is None:
        return Gap(first, second, 1.0, 1.0, False, False, ((), ()), "line", gap_text(None))
    real = p_value <= SIGNIFICANCE
    apart = real and not pooled and crossing.valley < WELL_APART
    text = gap_text(crossing, real=real, pooled=pooled)
    return Gap(
        first, second, p_value, crossing.valley, real, apart, crossing.counts, crossing.course, text
    )
