"""The clusters' sizes, rules and profiles as the cells of a worksheet, a column for each."""

from collections.abc import Iterator
from typing import Any

from covey.workflow.describe.phrasing import value_text
from covey.workflow.summary import Summary
from covey.workflow.summary.clusters import Profile, Spread

_MEASURES = {
    "median": "median",
    "lower": "lower quartile",
    "upper": "upper quartile",
    "mean": "mean",
}


class Percent(float):
    """A share, to be shown as a percentage."""


def profile_rows(summary: Summary) -> list[list[Any]]:
    """The headings, and then a row for each measure. None is an empty cell."""
    clusters, rules = summary.clusters, [cluster.rule for cluster in summary.clusters]
    return [
        ["Column", "Measure", "All rows", *(cluster.name for cluster in clusters)],
        [None, "cluster", None, *(cluster.id for cluster in clusters)],
        [None, "rows", summary.rows, *(cluster.size for cluster in clusters)],
        [None, "share of rows", Percent(1), *(Percent(cluster.share) for cluster in clusters)],
        [None, "rule", None, *(rule.text for rule in rules)],
        [None, "rule's precision", None, *(Percent(rule.precision) for rule in rules)],
        [None, "rule's recall", None, *(Percent(rule.recall) for rule in rules)],
        *(row for profile in summary.description.profiles for row in _rows(profile)),
    ]


def _rows(profile: Profile) -> Iterator[list[Any]]:
    groups = (profile.overall, *profile.clusters)
    if isinstance(profile.overall, Spread):
        for field, measure in _MEASURES.items():
            values = (_cell(getattr(group, field), profile) if group else None for group in groups)
            yield [profile.column, measure, *values]
        return
    shares = [
        {one.level: Percent(one.share) for one in group} if isinstance(group, tuple) else {}
        for group in groups
    ]
    for level in dict.fromkeys(level for group in shares for level in group):
        yield [profile.column, level, *(group.get(level) for group in shares)]


def _cell(value: float, profile: Profile) -> float | str:
    if profile.role == "date":
        return value_text(value, profile.role)
    return (
        Percent(value)
        if profile.unit == "%"
        else float(f"{value:.6g}")
        if abs(value) < 1e6
        else value
    )
