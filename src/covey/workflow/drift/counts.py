"""Changes in how many rows there are: in a cluster, in none, with a gap, or in one small box."""

import numpy as np

from covey.runtime.gate import Floats, Mask
from covey.workflow.describe.phrasing import counted, listed, percent
from covey.workflow.drift import chance
from covey.workflow.drift.movement import standing
from covey.workflow.drift.records import Finding
from covey.workflow.drift.sample import Sample, words

# Enough rows make any change certain. A share must also change by a tenth of itself, as from 30% to
# 27%, and by one row in 200.
_LEAST_RELATIVE, _LEAST_ABSOLUTE = 0.1, 0.005

# A model fits its own rows best. Fresh ones fit no cluster more often: as a rule by a third of a
# point, at most by one, and by some rows' worth for each cluster when it was fitted on few.
_FRESH_UNFIT, _MOST_FRESH_UNFIT, _UNFIT_ROWS_PER_CLUSTER = 0.003, 0.01, 2.0

# A level with a smaller share may have been kept for having had a lucky count.
_MARGINAL_LEVEL = 0.05

# A box is crowded when its share of the rows has grown by half.
_CROWDED = 1.5

# Along directions that were fitted to fewer rows than this, fresh rows always spread less.
_ROWS_PER_FREEDOM = 10


def share_scores(sample: Sample) -> Floats:
    """How surely each cluster's share of the rows that fit one has risen."""
    old, new, inflation = sample.baseline.sizes[:-1], sample.sizes[:-1], sample.baseline.inflation
    return chance.rise(old / inflation, old.sum() / inflation, new, new.sum())


def share_changes(sample: Sample) -> list[Finding]:
    old, new, scores = sample.baseline.sizes, sample.sizes, share_scores(sample)
    before, now = (sizes[:-1] / max(sizes[:-1].sum(), 1) for sizes in (old, new))
    # The shares of two clusters are one test.
    limit = chance.limit(chance.SHARES, 2 * sample.k if sample.k > 2 else 2)
    changed = np.flatnonzero((np.abs(scores) > limit) & _matters(before, now))
    all_fit = max(old[-1] / old.sum(), new[-1] / max(new.sum(), 1)) < _LEAST_ABSOLUTE
    return [
        Finding(
            "share",
            sample.baseline.ids[c],
            (),
            f"Cluster {sample.title(c)} {'grew' if scores[c] > 0 else 'shrank'} "
            f"{from_to(before[c], now[c])} of the rows{'' if all_fit else ' that fit a cluster'}.",
        )
        for c in sorted(changed.tolist(), key=lambda c: -abs(scores[c]))
    ]


def unfit_score(sample: Sample) -> float:
    """How surely more rows fit no cluster than fresh rows of the old kind would."""
    old, new = sample.baseline.sizes, sample.sizes
    allowed = old[-1] + _FRESH_UNFIT * old.sum() + _UNFIT_ROWS_PER_CLUSTER * sample.k
    return float(chance.rise(min(allowed, old.sum()), old.sum(), new[-1], new.sum()))


def unfit_rows(sample: Sample) -> list[Finding]:
    if unfit_score(sample) <= chance.limit(chance.UNFIT, 1):
        return []
    before, now = (sizes[-1] / sizes.sum() for sizes in (sample.baseline.sizes, sample.sizes))
    if now < before + _MOST_FRESH_UNFIT or not _matters(before, now):
        return []
    rows = sample.labels < 0
    gaps = standing(sample.overall_scores[rows], sample.baseline.overall, 0)
    marks = sample.differences(rows, sample.baseline.overall, 0, gaps, "against")
    text = f"The share of rows that fit no cluster rose {from_to(before, now)}."
    text += f" Among them, {listed([*marks.values()])}." if marks else ""
    return [Finding("unfit", None, tuple(marks), text)]


def gaps(sample: Sample) -> list[Finding]:
    """Columns with more or fewer blanks, or more strange levels. The model fills in for both."""
    features, old, rows = sample.features, sample.baseline.overall, len(sample.values)
    old_rows, found = sample.baseline.sampled, []
    places: dict[str, list[int]] = {}
    for at, feature in enumerate(features.all):
        places.setdefault(feature.column, []).append(at)
    limit = chance.limit(chance.GAPS, 2 * len(places) + int(features.is_other.sum()))
    blanks, old_blanks = np.isnan(sample.values).sum(axis=0), old_rows - old.counts[0]
    scores = chance.rise(old_blanks, old_rows, blanks, rows)
    for column, (*levels, at) in places.items():
        before, now = old_blanks[at] / old_rows, blanks[at] / max(rows, 1)
        if abs(scores[at]) > limit and _matters(before, now):
            way = "rose" if now > before else "fell"
            text = f"Blanks in {words(column)} {way} {from_to(before, now)} of the rows."
            found.append(Finding("blanks", None, (column,), text))
        if not features.is_other[at] or blanks[at] == rows:
            continue
        filled, shares, before = old.counts[0, at], old.averages[0, levels], old.averages[0, at]
        luck = np.sqrt(2 * filled * shares[shares < _MARGINAL_LEVEL]).sum()
        strange, new_filled = np.nansum(sample.values[:, at]), rows - blanks[at]
        score = chance.rise(min(before * filled + luck, filled), filled, strange, new_filled)
        if score > limit and _matters(before, now := strange / new_filled):
            examples = listed([f'"{words(level)}"' for level in features.strange_levels[column]])
            text = f"Rare or new values of {words(column)}, such as {examples}, rose"
            found.append(Finding("levels", None, (column,), f"{text} {from_to(before, now)}."))
    return found


def box_scores(sample: Sample, counts: Floats) -> Floats:
    """How surely each box holds more of the rows than it did."""
    baseline = sample.baseline
    return chance.rise(baseline.leaves.counts, baseline.sampled, counts, counts[0].sum())


def crowding(sample: Sample) -> list[Finding]:
    """The most crowded box, if any. It shows changes in spread, and in how columns pair."""
    if sample.baseline.sampled < _ROWS_PER_FREEDOM * sample.features.freedom:
        return []
    baseline, counts = sample.baseline, sample.baseline.leaves.tally(sample.boxes)
    before, now = baseline.leaves.counts / baseline.sampled, counts / max(len(sample.values), 1)
    scores = box_scores(sample, counts) * ((now > _CROWDED * before) & _matters(before, now))
    if scores.max() <= chance.limit(chance.CROWDING, scores.size):
        return []
    box = int(scores.argmax())
    rows = (sample.boxes == box).any(axis=0)
    gaps = standing(sample.overall_scores[rows], baseline.overall, 0)
    marks = sample.differences(rows, baseline.overall, 0, gaps, "all old rows")
    change = from_to(float(before.flat[box]), float(now.flat[box]))
    text = f"Rows of one kind rose {change} ({counted(rows_like(sample, rows.sum()), 'row')})."
    text += f" Among them, {listed([*marks.values()])}." if marks else ""
    return [Finding("crowded", None, tuple(marks), text)]


def rows_like(sample: Sample, sampled: float) -> int:
    """The number of new rows that so many in the sample stand for."""
    return round(float(sampled * sample.sizes.sum()) / len(sample.values))


def _matters(before: Floats, now: Floats) -> Mask:
    least = np.maximum(_LEAST_RELATIVE * np.minimum(before, 1 - before), _LEAST_ABSOLUTE)
    return np.abs(now - before) >= least


def from_to(before: float, now: float) -> str:
    texts = [f"{s:.1%}" if 0.0005 <= s < 0.0995 else percent(s) for s in (before, now)]
    return "from {} to {}".format(*texts)
