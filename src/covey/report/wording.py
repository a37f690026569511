"""The sentences that the terminal, the page and the notebook share."""

import shlex
from typing import Any

from covey.report.heat_maps import MOST_COLUMNS
from covey.workflow.describe.phrasing import counted, percent, shortened
from covey.workflow.summary import Summary
from covey.workflow.summary.clusters import Comparison
from covey.workflow.summary.evidence import Silhouette

CAVEAT = (
    "Clustering returns groups even from data that has none, and this run does not test whether "
    "these are natural ones."
)

_ALGORITHMS = {
    "kmeans": "k-means",
    "gmm": "a Gaussian mixture",
    "ward": "Ward's method",
    "dbscan": "DBSCAN",
    "hdbscan": "HDBSCAN",
}

# Kaufman and Rousseeuw's customary bounds for a reasonable and for a weak silhouette.
_APART, _TOUCHING = 0.5, 0.25


def headline(summary: Summary) -> str:
    return f"{counted(len(summary.clusters), 'cluster')} in {counted(summary.rows, 'row')}"


def algorithm_name(algorithm: str) -> str:
    return _ALGORITHMS.get(algorithm, algorithm)


def usage(used: bool) -> str:
    return "used" if used else "left out"


def overview(summary: Summary) -> str:
    """How the clusters were found, and on what they differ most."""
    used = [
        shortened(profile.column, 40) for profile in summary.description.profiles if profile.used
    ]
    how = f"Found by {algorithm_name(summary.choice.algorithm)}"
    text = f"{how} on {len(used):,} of {counted(len(summary.columns), 'column')}."
    if len(used) > 2 and len(summary.clusters) > 1:
        leading = used[: min(3, len(used) - 1)]
        text += f" They differ most in {', '.join(leading[:-1])} and {leading[-1]}."
    if summary.noise_rows:
        text += f" No cluster fits {counted(summary.noise_rows, 'row')}."
    return text


def separation(silhouette: Silhouette) -> str:
    """What the mean silhouette says, and which rows it covers."""
    if silhouette.mean > _APART:
        reading = "Most rows are much nearer their own cluster than the next"
    elif silhouette.mean > _TOUCHING:
        reading = "Rows are typically somewhat nearer their own cluster than the next"
    else:
        reading = "Many rows are nearly as close to another cluster as to their own"
    scope = f", on a sample of {silhouette.rows:,} rows" if silhouette.sampled else ""
    if silhouette.noise_share:
        scope += f", leaving out the {percent(silhouette.noise_share)} that fit no cluster"
    return f"{reading} (mean silhouette {silhouette.mean:.2f}{scope})."


def agreement(comparison: Comparison) -> str:
    return (
        f"Agreement with {shortened(comparison.column, 40)}: ARI {comparison.ari:.2f} over "
        f"{counted(comparison.rows, 'row')}, where 1 is identical and 0 is chance."
    )


def findings(summary: Summary) -> list[str]:
    """The scores of the result, a sentence each."""
    scores = [separation(summary.evidence.silhouette)] if summary.evidence.silhouette else []
    return [*scores, *map(agreement, summary.description.comparisons)]


def choice(summary: Summary) -> str:
    sample = f" Scored on a sample of {summary.choice.rows:,} rows."
    return summary.choice.reason + sample * summary.choice.sampled


def profiles(summary: Summary) -> str:
    text = (
        "Medians for numbers and shares for categories. Orange is higher "
        "than in the table as a whole, and blue is lower. The most telling columns come first."
    )
    used = sum(profile.used for profile in summary.description.profiles)
    if used > MOST_COLUMNS:
        text += f" These are the first {MOST_COLUMNS} of {used:,}; summary.json has them all."
    if used < len(summary.description.profiles):
        text += " The compared columns, which took no part in the clustering, come last."
    if summary.description.profiles_sampled:
        text += f" These figures, and those above, are from {summary.description.profiled_rows:,} sampled rows."
    return text


def rows_map(summary: Summary) -> str:
    points = summary.evidence.map
    text = f"A sample of {len(points.x):,} rows" if points.sampled else "Every row"
    if not points.shares[1]:
        return f"{text}, along the one direction in which the rows differ."
    text += ", on the two directions in which the rows differ most (principal components)."
    if sum(points.shares) < 0.99:
        text += (
            f" They show {percent(sum(points.shares))} of the variation, so clusters that overlap "
            "here may be apart in other directions."
        )
    return text


def command(summary: Summary) -> str:
    """The command that repeats the run."""
    words = [
        "covey",
        "run",
        "-" if summary.source == "standard input" else summary.source or "FILE",
    ]
    for name, value in summary.settings.items():
        flag = {"roles": "--role", "weights": "--weight"}.get(name, f"--{name}")
        words += [word for text in _flag_values(name, value) for word in (flag, text)]
    return shlex.join(words)


def _flag_values(name: str, value: Any) -> list[str]:
    if name == "k" and isinstance(value, list):
        return ["-".join(map(str, value))]
    if isinstance(value, dict):
        return [f"{column}={setting}" for column, setting in value.items()]
    return list(map(str, value)) if isinstance(value, list) else [str(value)]
