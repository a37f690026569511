"""What each figure shows for this data, and then how to read it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey.report.curves import best_of_each_k
from covey.report.shaded import Shaded
from covey.report.soundness import drawn_gaps
from covey.report.wording import agreement, closeness, extremes
from covey.scores.elbow import first_elbow
from covey.workflow.describe.phrasing import counted, percent
from covey.workflow.evidence.maps import FEWEST_HIDDEN_ROWS, OUTLINED_SHARE
from covey.workflow.lengths import length_text
from covey.workflow.summary import Summary
from covey.workflow.summary.choice import Trial
from covey.workflow.summary.clusters import Cluster, Comparison
from covey.workflow.summary.evidence import Dendrogram, KDistances, Silhouette, View
from covey.workflow.summary.verdict import Gap, Stability

# Kaufman and Rousseeuw's customary bounds for a reasonable and for a weak silhouette.
_APART, _TOUCHING = 0.5, 0.25

# A flat view that holds this share of the variance hides nothing that matters.
_WHOLE_VIEW = 0.95

# Clusters that explain less than this of any column differ, if at all, in spread or shape.
_SAME_ON_AVERAGE = 0.02


class Caption(NamedTuple):
    finding: str
    guide: str = ""


def profiles(summary: Summary, table: Shaded) -> Caption:
    description = summary.description
    guide = (
        "Medians of numbers, and shares of categories. Amber is higher than in the other rows, "
        "and blue is lower. Explained is how much of a column's variation the grouping accounts "
        "for."
    )
    if any(line.held_out for line in table.lines):
        guide += " Columns in italics were held out, and took no part in the grouping."
    if table.omitted:
        guide += f" It leaves out {counted(table.omitted, 'weaker column')}."
    if description.profiles_sampled:
        guide += f" The figures are from {description.profiled_rows:,} sampled rows."
    leading = next((profile for profile in description.profiles if profile.used), None)
    if leading and len(summary.clusters) > 1 and leading.explained < _SAME_ON_AVERAGE:
        return Caption("On average, they are much the same in every column.", guide)
    return Caption(extremes(summary, leading) if leading else "", guide)


def rows_map(summary: Summary, noun: str, view: View) -> Caption:
    rows = summary.evidence.map
    if view.kind == "separating":
        finding = (
            f"This view flatters: of all angles, it is the one at which the {noun}s lie farthest "
            "apart. It shows what parts them, and is no proof that they are real."
        )
    elif view.y.column is None and view.y.scale == "levels":
        finding = f"The rows differ in one way only, so each {noun} has a lane of its own."
    elif view.kind == "places":
        finding = (
            "Where the rows are, with north at the top. The scale holds at the middle latitude."
        )
    elif view.kind == "neighbours":
        finding = (
            "Rows lie beside those most like them, whatever their labels. Gaps and sizes are not "
            "to scale, and such a map can show clumps in any data."
        )
    elif view.kind == "columns":
        finding = "The rows on the two columns that were used, so nothing is hidden."
    else:
        share = (view.x.share or 0) + (view.y.share or 0)
        finding = (
            "The two directions in which the rows differ most (principal components) show "
            f"{percent(share)} of the variation"
        )
        hidden = f", so {noun}s that overlap here may be apart in others."
        finding += "." if share >= _WHOLE_VIEW or len(summary.clusters) == 1 else hidden
    if not summary.holds_rows:
        guide = (
            f"Single rows are withheld. Each outline holds {percent(OUTLINED_SHARE)} of a {noun}."
        )
        if len(view.patches[0]) < len(summary.clusters):
            guide += f" Those with under {FEWEST_HIDDEN_ROWS} rows are left out."
        return Caption(finding, guide)
    guide = (
        f"Each dot is one of {rows.rows:,} sampled rows." if rows.sampled else "Each dot is a row."
    )
    if blanks := sum(None in pair for pair in zip(view.x.values, view.y.values, strict=True)):
        guide += f" A blank keeps {blanks:,} of them off the map."
    if any(side.column and side.levels for side in (view.x, view.y)):
        guide += " Rows of one category are spread out a little."
    return Caption(finding, f"{guide} Numbers mark the heart of each {noun}.")


def gaps(noun: str, pairs: Sequence[Gap]) -> Caption:
    kinds = Counter(gap.real + (gap.real and gap.apart) for gap in pairs)
    words = {2: "a clear gap", 1: "a shallow gap", 0: "no gap beyond chance"}
    if len(kinds) == 1:
        every = "The one" if len(pairs) == 1 else f"Each of the {len(pairs):,}"
        finding = f"{every} neighbouring pair{'s' * (len(pairs) > 1)} has {words[max(kinds)]}."
    else:
        parts = [
            f"{count:,} {'has' if count == 1 else 'have'} {words[kind]}"
            for kind, count in sorted(kinds.items(), reverse=True)
        ]
        finding = f"Of {len(pairs):,} neighbouring pairs, {', '.join(parts[:-1])} and {parts[-1]}."
    guide = f"Rows, counted on the way from one {noun} to the other. Real groups leave a valley."
    shown = len(drawn_gaps(pairs))
    return Caption(finding, guide + " The weakest pairs are shown." * (shown < len(pairs)))


def stability(noun: str, clusters: Sequence[Cluster], found: Stability) -> Caption:
    least, most = min(found.clusters), max(found.clusters)
    weakest = clusters[found.clusters.index(least)].id
    finding = f"On average, each {noun} comes back with a {percent(least)} match."
    if percent(least) != percent(most):
        finding = (
            f"On average, the {noun}s come back with a {percent(least)} to {percent(most)} match. "
            f"The least steady is {noun} {weakest}."
        )
    runs = counted(sum(disturbance.runs for disturbance in found.disturbances), "rerun")
    guide = f"The share of rows that a {noun} and its best match have in common, over {runs}."
    return Caption(finding, guide)


def silhouettes(noun: str, silhouette: Silhouette) -> Caption:
    if silhouette.mean > _APART:
        reading = f"Most rows are much nearer their own {noun} than the next"
    elif silhouette.mean > _TOUCHING:
        reading = f"Rows are typically somewhat nearer their own {noun} than the next"
    else:
        reading = f"Many rows are nearly as close to another {noun} as to their own"
    share = percent(silhouette.misplaced) if silhouette.misplaced else "none"
    guide = (
        f"The dotted line is the mean, {silhouette.mean:.2f}. A perfect fit is 1, and a border is "
        "0. Long or curved shapes score low unfairly."
    )
    if silhouette.sampled:
        guide += f" From {silhouette.rows:,} sampled rows."
    if silhouette.noise_share:
        guide += f" It leaves out the {percent(silhouette.noise_share)} that fit no {noun}."
    return Caption(f"{reading}, and {share} are nearer another.", guide)


def dendrogram(noun: str, k: int, tree: Dendrogram) -> Caption:
    finding = "The tree shows which bunches of rows are most alike."
    if k > 1:
        finding = (
            f"Cut in {k:,}, a tree grown without the labels matches the {noun}s "
            f"{closeness(tree.agreement)} (ARI {tree.agreement:z.2f})."
        )
    guide = (
        f"Ward's method on {tree.rows:,} rows, which favours round shapes. Long stems mark firm "
        f"splits, and ends take the colour of their commonest {noun}."
    )
    return Caption(finding, guide)


def k_distances(curve: KDistances) -> Caption:
    written = length_text if curve.on_ground else "{:.2g}".format
    middle, high = map(written, np.quantile(curve.distances, [0.5, 0.95]))
    finding = (
        f"Half of the rows have {curve.min_samples} rows within {middle}, and the loneliest "
        f"5% need over {high}."
    )
    if curve.dense_share is not None:
        finding = (
            f"{percent(curve.dense_share)} of the rows have {curve.min_samples} rows within eps, "
            "which puts them in a dense region."
        )
    guide = f"The bend parts crowded rows from stray ones. Measured among {curve.rows:,} rows."
    return Caption(finding, guide)


def scores(trials: Sequence[Trial]) -> Caption:
    first, second, *_ = sorted(best_of_each_k(trials, "score"), key=lambda trial: -trial.score)
    guide = "A dot is one algorithm's best, and the choice is ringed. The score only ranks them."
    return Caption(f"The score is highest at {first.k}, and next at {second.k}.", guide)


def elbow(noun: str, trials: Sequence[Trial]) -> Caption:
    best = best_of_each_k(trials, "unexplained")
    # Past a k that is missing, a bend could lie anywhere in the stretch.
    best = [trial for place, trial in enumerate(best) if trial.k == best[0].k + place]
    bend = first_elbow(np.array([t.k for t in best]), np.array([t.unexplained for t in best]))
    finding = f"The curve bends sharply at {bend}." if bend else "The curve has no sharp bend."
    for trial in trials:
        if trial.chosen and trial.unexplained is not None:
            left = percent(trial.unexplained)
            finding += f" The chosen {trial.k} leave {left} of the variation within {noun}s."
    return Caption(
        finding, "The tightest grouping of each size. Past a bend, a split gains little."
    )


def silhouette_by_k(trials: Sequence[Trial]) -> Caption:
    best = best_of_each_k(trials, "silhouette")
    peak = max(best, key=lambda trial: (round(trial.silhouette or 0, 2), trial.chosen))
    finding = f"It peaks at {peak.k} ({peak.silhouette:.2f})" + ", as chosen" * peak.chosen
    for trial in (trial for trial in best if trial.chosen and trial is not peak):
        finding += f", and is {trial.silhouette:.2f} at the chosen {trial.k}"
    return Caption(f"{finding}.", "It favours round shapes, so it does not decide alone.")


def comparison(summary: Summary, compared: Comparison, table: Shaded) -> Caption:
    guide = (
        f"Counts of {counted(compared.rows, 'row')}, shaded by where each label's rows went. Both "
        "scores are 1 for a perfect match, and ARI is 0 for chance."
    )
    if compared.clustered_ari is not None:
        guide += (
            f" Without the {counted(compared.noise_rows, 'row')} left unassigned, ARI is "
            f"{compared.clustered_ari:.2f} and NMI {compared.clustered_nmi:.2f}."
        )
    if table.omitted:
        guide += f" summary.json has {counted(table.omitted, 'more label')}."
    profiles = (one for one in summary.description.profiles if one.column == compared.column)
    shares = [extremes(summary, one) for one in profiles if len(compared.levels) == 2]
    return Caption(" ".join([*shares, agreement(summary, compared)]), guide)
