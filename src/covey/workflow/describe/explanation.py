"""Why one row is in its cluster, and not in the next best."""

from dataclasses import dataclass, replace

import numpy as np

from covey.runtime.gate import Floats
from covey.table.cells import Batch, Labels
from covey.workflow.describe.conditions import passing, typed_values
from covey.workflow.describe.phrasing import cell_texts, percent, shortened, told_apart
from covey.workflow.describe.profiles import Group
from covey.workflow.prepare import Preparation
from covey.workflow.summary import NOISE
from covey.workflow.summary.clusters import Cluster, Description, Profile, Spread

_MOST_REASONS = 3

# A column is a reason, or a doubt, if it leans this far one way, on a scale from -1 to 1.
_LEANING = 0.1


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why a row is where it is. Printing it gives `text`.

    Attributes
    ----------
    row
        Its number, as the report gives it.
    cluster, confidence, outlier_score
        As in the labelled file.
    runner_up
        The next likeliest cluster, or the nearest if the row fits none. None if there is no other.
    oddities
        The values that make it odd, if it is.
    reasons, doubts
        The values that speak for the cluster, and those that speak for the runner-up.
    meets_rule
        Whether the cluster's rule selects it. None if there is no rule that fits.
    """

    row: int
    cluster: int
    confidence: float
    outlier_score: float
    runner_up: int | None
    oddities: tuple[str, ...]
    reasons: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    meets_rule: bool | None = None
    text: str = ""

    def __repr__(self) -> str:
        return self.text


def with_grounds(
    facts: Explanation, batch: Batch, preparation: Preparation, description: Description
) -> Explanation:
    """`facts` of the one row in `batch`, with its reasons, its doubts and the text."""
    clusters = description.clusters
    places = {cluster.id: place for place, cluster in enumerate(clusters)}
    parsings = {encoding.parsing.name: encoding.parsing for encoding in preparation.encodings}
    if facts.cluster != NOISE and (rule := clusters[places[facts.cluster]].rule).fits:
        tests = (
            passing(c, typed_values(batch, parsings[c.column], c.kind)) for c in rule.conditions
        )
        facts = replace(facts, meets_rule=all(passed[0] for passed in tests))
    if facts.cluster != NOISE and facts.runner_up is not None:
        pair = places[facts.cluster], places[facts.runner_up]
        leanings = [
            _leaning(parsings[p.column].read(batch), p, p.clusters[pair[0]], p.clusters[pair[1]])
            for p in description.profiles
            if p.used
        ]
        leanings.sort(key=lambda one: -abs(one[0]))
        reasons = [text for leaning, text in leanings if leaning >= _LEANING]
        doubts = [text for leaning, text in leanings if leaning <= -_LEANING]
        facts = replace(
            facts, reasons=tuple(reasons[:_MOST_REASONS]), doubts=tuple(doubts[:_MOST_REASONS])
        )
    return replace(facts, text=_text(facts, {cluster.id: cluster for cluster in clusters}))


def _leaning(
    value: Floats | Labels, profile: Profile, ours: Group, theirs: Group
) -> tuple[float, str]:
    """How far a value is more like our rows than theirs, and the grounds in words."""
    (shown,) = cell_texts(value, profile.role, profile.unit)
    if not (shown and ours and theirs):
        return 0.0, ""
    opening = f"{shortened(profile.column, 60)} is {shown}"
    if isinstance(ours, Spread) and isinstance(theirs, Spread):
        assert not isinstance(value, Labels)
        width = (ours.upper - ours.lower + theirs.upper - theirs.lower) / 2
        nearer = abs(value[0] - theirs.median) - abs(value[0] - ours.median)
        leaning = np.tanh(nearer / width / 2) if width else np.sign(nearer)
        medians = told_apart([ours.median, theirs.median], profile.role, profile.unit)
        return float(leaning), "{} (median {} here, {} there)".format(opening, *medians)
    assert isinstance(value, Labels)
    assert isinstance(ours, tuple)
    assert isinstance(theirs, tuple)
    level = value.levels[value.codes[0]]
    here, there = ({one.level: one.share for one in group}.get(level) for group in (ours, theirs))
    if here is None:
        return 0.0, ""
    # A level that is not in their profile is not their commonest, and its share is not known.
    if there is None:
        return here / 2, f"{opening} (as in {percent(here)} of rows here)"
    return here - there, f"{opening} (as in {percent(here)} of rows here, {percent(there)} there)"


def _text(facts: Explanation, clusters: dict[int, Cluster]) -> str:
    def named(id: int) -> str:
        return f'cluster {id}, "{clusters[id].name}"'

    if facts.cluster == NOISE:
        lines = [f"Row {facts.row} fits no cluster."]
    else:
        lines = [
            f"Row {facts.row} is in {named(facts.cluster)}, with confidence {facts.confidence:.2f}."
        ]
    if facts.meets_rule is not None:
        verb = "meets" if facts.meets_rule else "does not meet"
        lines.append(f"It {verb} that cluster's rule: {clusters[facts.cluster].rule.text}.")
    if facts.runner_up is not None:
        role = "nearest" if facts.cluster == NOISE else "runner-up"
        lines.append(f"The {role} is {named(facts.runner_up)}.")
    for heading, grounds in (
        ("Why it is here and not there:", facts.reasons),
        ("What is more like the runner-up:", facts.doubts),
        (f"What makes it odd (outlier score {facts.outlier_score:.2f}):", facts.oddities),
    ):
        lines += [heading, *(f"  {ground}" for ground in grounds)] if grounds else []
    return "\n".join(lines)
