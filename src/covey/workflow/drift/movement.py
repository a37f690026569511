"""Whether a cluster's rows lie where they did: rank tests, by column and of all together."""

from typing import NamedTuple

import numpy as np

from covey.runtime.gate import Floats, Integers, Mask
from covey.workflow.describe.phrasing import listed
from covey.workflow.drift import chance
from covey.workflow.drift.ranks import FEWEST_VALUES, Ranks, moments_of
from covey.workflow.drift.records import Finding
from covey.workflow.drift.sample import Sample

# Enough rows make any movement certain. It must also be this many standard deviations.
_LEAST_MOVEMENT = 0.15

# Rarer levels are left out, since the model kept those of them that happened to be commonest.
_COMMON_LEVEL = 0.025

# A column is named as having moved with others if its score alone passes this.
_SUGGESTIVE = 2.0

# Rows are described by the columns in which they differ by this many standard deviations, and this
# many standard errors. The floor is for columns that vary on neither side.
_NOTABLE, _NOTABLE_ERRORS, _LEAST_VARIANCE = 0.4, 3.0, 0.01

_CORRELATED_ROWS = 500


class Shifts(NamedTuple):
    """How far each group's features have risen, and the standard error, in standard deviations."""

    sizes: Floats
    errors: Floats

    @property
    def scores(self) -> Floats:
        return self.sizes / self.errors

    @property
    def tested(self) -> Mask:
        return np.isfinite(self.errors)

    @property
    def beyond_chance(self) -> float:
        """The sum of the squared sizes, less what sampling would add to it."""
        return float((self.sizes**2 - self.errors**2).sum(where=self.tested))


def shifts_of(scores: Floats, labels: Integers, old: Ranks, inflation: Floats) -> Shifts:
    new = moments_of(scores, labels, len(inflation))
    gaps, enough = new.means - old.means, np.minimum(old.counts, new.counts) >= FEWEST_VALUES
    m, n = np.maximum(old.counts, 1), np.maximum(new.counts, 1)
    within = (m * old.variances + n * new.variances) / (m + n)
    pooled = within + gaps**2 * m * n / (m + n) ** 2
    # Welch's error is too small when one side happens not to vary, and the pooled one is when a
    # rare value turns up twice among few rows. The larger is safe in both cases.
    old_weight = inflation[:, None] / m
    variances = np.maximum(
        pooled * (old_weight + 1 / n), old.variances * old_weight + new.variances / n
    )
    tested = enough & (pooled > 0)
    unit = np.sqrt(np.where(tested, pooled, 1))
    return Shifts(gaps * tested / unit, np.where(tested, np.sqrt(variances) / unit, np.inf))


def standing(scores: Floats, old: Ranks, group: int) -> Floats:
    """How many standard deviations above an old group these rows lie, where that is notable."""
    new = moments_of(scores, np.zeros(len(scores), np.intp), 1)
    variances = (old.variances[group] + new.variances[0]) / 2 + _LEAST_VARIANCE
    gaps = (new.means[0] - old.means[group]) / np.sqrt(variances)
    errors = np.sqrt(1 / np.maximum(old.counts[group], 1) + 1 / np.maximum(new.counts[0], 1))
    known = (old.counts[group] >= FEWEST_VALUES) & (new.counts[0] > 0)
    return gaps * (known & (np.abs(gaps) >= np.maximum(_NOTABLE, _NOTABLE_ERRORS * errors)))


def cluster_movement(sample: Sample) -> list[Finding]:
    old, inflation = sample.baseline.within, sample.baseline.inflation
    shifts = _of_common_levels(sample, shifts_of(sample.scores, sample.labels, old, inflation))
    limit = chance.limit(chance.ONE_COLUMN_MOVED, 2 * int(shifts.tested.sum()))
    joint_limit = chance.limit(chance.MANY_COLUMNS_MOVED, int(shifts.tested.any(axis=1).sum()))
    found = []
    for cluster in np.argsort(-np.abs(shifts.scores).max(axis=1), kind="stable").tolist():
        own, rows = Shifts(*(part[cluster] for part in shifts)), sample.labels == cluster
        together = _moved_together(own, sample.scores[rows], joint_limit)
        moved = np.abs(own.scores) > _SUGGESTIVE if together else _moved(own, limit)
        if together or moved.any():
            marks = sample.differences(rows, old, cluster, own.scores * moved, "was")
            how = listed([*marks.values()]) if marks else "a little in each of many columns"
            text = f"Cluster {sample.title(cluster)} has moved: {how}."
            found.append(Finding("moved", sample.baseline.ids[cluster], tuple(marks), text))
    return found


def overall_movement(sample: Sample) -> list[Finding]:
    """Movement of all rows at once, which shows even where each cluster is small."""
    old, labels = sample.baseline.overall, np.zeros_like(sample.labels)
    shifts = _of_common_levels(sample, shifts_of(sample.overall_scores, labels, old, np.ones(1)))
    moved = _moved(shifts, chance.limit(chance.ALL_ROWS_MOVED, 2 * int(shifts.tested.sum())))
    if not moved.any():
        return []
    marks = sample.differences(labels == 0, old, 0, (shifts.scores * moved)[0], "was")
    return [Finding("moved", None, tuple(marks), f"Over all rows, {listed([*marks.values()])}.")]


def _of_common_levels(sample: Sample, shifts: Shifts) -> Shifts:
    old = sample.baseline.overall
    totals = old.counts[0] * old.averages[0] + np.nansum(sample.values, axis=0)
    kept = totals >= _COMMON_LEVEL * (sample.baseline.sampled + len(sample.values))
    kept &= ~sample.features.is_other
    kept[: sample.features.numbers] = True
    return Shifts(shifts.sizes * kept, np.where(kept, shifts.errors, np.inf))


def _moved(shifts: Shifts, limit: float) -> Mask:
    return (np.abs(shifts.scores) > limit) & (np.abs(shifts.sizes) >= _LEAST_MOVEMENT)


def _moved_together(shifts: Shifts, scores: Floats, limit: float) -> bool:
    """Whether one cluster's shifts are more than chance in sum. Its rows give the correlations."""
    tested = shifts.tested
    if shifts.beyond_chance < _LEAST_MOVEMENT**2:
        return False
    rows = scores[:: -(-len(scores) // _CORRELATED_ROWS), tested]
    rows = np.nan_to_num(rows - moments_of(rows, np.zeros(len(rows), np.intp), 1).means)
    lengths = np.linalg.norm(rows, axis=0)
    if not (varies := lengths > 1e-9).any():
        return False
    rows = rows[:, varies] / lengths[varies]
    correlations = rows.T @ rows if len(rows) > rows.shape[1] else rows @ rows.T
    return chance.jointly(shifts.scores[tested][varies], correlations) > limit
