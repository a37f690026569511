"""The answer, in the sentences that the terminal, the page and the notebook share."""

from covey.report.key import noun_of
from covey.report.shaded import profile_lines
from covey.workflow.describe.phrasing import counted, listed, percent, shortened
from covey.workflow.propose.names import ALGORITHMS
from covey.workflow.summary import Summary
from covey.workflow.summary.choice import RunnerUp
from covey.workflow.summary.clusters import Comparison, Profile, Rule, Spread
from covey.workflow.summary.evidence import Departure
from covey.workflow.summary.verdict import CAME_BACK

# A cluster that matches itself by less than this on a rerun has dissolved (Hennig, 2007).
_DISSOLVED = 0.5

# An adjusted Rand index above each of these reads so.
_AGREEMENTS = ((0.9, "very closely"), (0.7, "closely"), (0.3, "in part"), (0.05, "only loosely"))

# A column that matches less well than this is an outcome, such as churn, that varies by cluster.
_KNOWN_LABELS = 0.3

# A longer list of clusters is only counted.
_MOST_NAMED = 6


def headline(summary: Summary) -> str:
    """The verdict in a line."""
    k, rows, verdict = len(summary.clusters), counted(summary.rows, "row"), summary.verdict
    if verdict.kind != "continuum":
        return f"{counted(k, f'{verdict.kind} cluster')} in {rows}"
    if k == 1:
        return f"One slice of {rows}"
    finding = "Too few rows to tell" if verdict.too_few_rows else "No natural groups found"
    return f"{finding}: {counted(k, 'slice')} of {rows}"


def origin(summary: Summary) -> str:
    """Where the labels came from, and which columns they were judged on."""
    used, all_ = sum(c.used for c in summary.columns), counted(len(summary.columns), "column")
    columns = all_ if used == len(summary.columns) else f"{used:,} of {all_}"
    if len(summary.columns) == 1:
        columns = f'"{shortened(summary.columns[0].name, 40)}"'
    if summary.choice is None:
        return f"The labels were given, and are judged on {columns}."
    verb = "Cut" if noun_of(summary) == "slice" else "Found"
    return f"{verb} by {ALGORITHMS[summary.choice.algorithm]} on {columns}."


def sizes(summary: Summary) -> str:
    shares, noun = [cluster.share for cluster in summary.clusters], noun_of(summary)
    most, least = percent(max(shares)), percent(min(shares))
    if most == least:
        return f"{'Each' if len(shares) > 1 else 'The'} {noun} holds {most} of the rows."
    name = shortened(max(summary.clusters, key=lambda cluster: cluster.size).name, 80)
    return f'The largest {noun}, "{name}", holds {most} of the rows, and the smallest {least}.'


def noise(summary: Summary) -> str:
    if not (rows := summary.noise_rows):
        return ""
    fit, share = "fits" if rows == 1 else "fit", percent(rows / summary.rows)
    return f"{counted(rows, 'row')} ({share}) {fit} no {noun_of(summary)}."


def extremes(summary: Summary, profile: Profile) -> str:
    """The clusters in which a column is lowest and highest, if it has such."""
    if (line := next(profile_lines(profile), None)) is None:
        return ""
    cells = zip(line.values, line.texts, (c.id for c in summary.clusters), strict=False)
    ranked = sorted((value, text, cluster) for value, text, cluster in cells if value is not None)
    if len(ranked) < 2:
        return ""
    (_, low, first), (_, high, second), noun = ranked[0], ranked[-1], noun_of(summary)
    measure = "median" if isinstance(profile.overall, Spread) else "share"
    subject = f'The {measure} of "{line.name}"'
    if low == high:
        return f"{subject} is {low} in every {noun}."
    return f"{subject} runs from {low} in {noun} {first} to {high} in {noun} {second}."


def outcomes(summary: Summary) -> str:
    """How the first held-out columns go with the clusters: as known labels, or as outcomes."""
    description = summary.description
    matched = {one.column: one for one in description.comparisons if one.ari > _KNOWN_LABELS}
    return " ".join(
        agreement(summary, matched[p.column]) if p.column in matched else extremes(summary, p)
        for p in [profile for profile in description.profiles if not profile.used][:2]
    )


def steadiness(stability: float | None) -> str:
    """A word for how well a cluster comes back."""
    if stability is None:
        return ""
    return (
        "stable" if stability >= CAME_BACK else "shaky" if stability >= _DISSOLVED else "unstable"
    )


def rule_fit(rule: Rule) -> str:
    if not rule.conditions:
        return ""
    if rule.precision == rule.recall == 1:
        return "Picks out exactly these rows."
    recall, precision = percent(rule.recall), percent(rule.precision)
    return f"Covers {recall} of these rows, and {precision} of the rows it picks belong here."


def departure(runner_up: RunnerUp, found: Departure, noun: str) -> str:
    """What a runner-up does to the chosen clusters."""
    splits, joins = list(map(str, found.splits)), [" + ".join(map(str, ids)) for ids in found.joins]
    parts, parting = [], "shares out" if runner_up.relation == "coarser" and not joins else "splits"
    for verb, items, count in (
        (parting, splits, len(splits)),
        ("joins", joins, sum(map(len, found.joins))),
    ):
        if count > _MOST_NAMED:
            parts.append(f"{verb} {counted(count, noun)}")
        elif count:
            parts.append(f"{verb} {noun}{'s' * (count > 1)} {listed(items)}")
    slight = "sets a few rows apart" if runner_up.relation == "finer" else "moves the borders"
    return ("; ".join(parts) or slight).capitalize() + "."


def closeness(ari: float) -> str:
    """How well two partitions match, to follow the verb."""
    if ari == 1:
        return "exactly"
    return next((words for least, words in _AGREEMENTS if ari > least), "hardly better than chance")


def agreement(summary: Summary, comparison: Comparison) -> str:
    return (
        f'The {noun_of(summary)}s match "{shortened(comparison.column, 40)}" '
        f"{closeness(comparison.ari)} (ARI {comparison.ari:z.2f}, NMI {comparison.nmi:.2f})."
    )
