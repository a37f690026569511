"""What a cluster's card unfolds to show: its profile against everyone else, and typical rows."""

from collections.abc import Iterator
from typing import NamedTuple

from covey.workflow.describe.phrasing import percent, shortened, value_text
from covey.workflow.summary import Summary
from covey.workflow.summary.clusters import Cluster, Profile, Share, Spread

# A card's table has up to this many columns of the data. All cards together have so many lines,
# which keeps the page small.
_MOST_LINES, _LINES_IN_ALL = 10, 1_000

_LONGEST_CELL = 40


class CardLine(NamedTuple):
    """A column: its median and quartiles or its commonest level, then each typical row's value."""

    column: str
    own: str
    spread: str
    others: str
    typical: tuple[str, ...]


class Card(NamedTuple):
    cluster: Cluster
    lines: tuple[CardLine, ...]


def cards_of(summary: Summary) -> Iterator[Card]:
    description = summary.description
    profiles = {profile.column: profile for profile in description.profiles}
    columns = description.typical_columns or tuple(profiles)
    columns = columns[: min(_MOST_LINES, _LINES_IN_ALL // len(summary.clusters))]
    for index, cluster in enumerate(summary.clusters):
        lines = (
            CardLine(
                shortened(column, _LONGEST_CELL),
                *_against_others(profiles.get(column), index),
                tuple(shortened(row.values[place], _LONGEST_CELL) for row in cluster.typical),
            )
            for place, column in enumerate(columns)
        )
        yield Card(cluster, tuple(line for line in lines if line.own or line.typical))


def _against_others(profile: Profile | None, index: int) -> tuple[str, str, str]:
    if profile is None or not (own := profile.clusters[index]):
        return "", "", ""
    if isinstance(own, Spread):
        lower, median, upper, others = (
            "" if value is None else value_text(value, profile.role, profile.unit)
            for value in (own.lower, own.median, own.upper, own.others)
        )
        return median, "" if lower == upper else f"{lower} to {upper}", others
    top: Share = max(own, key=lambda share: share.share)
    level = shortened(top.level, _LONGEST_CELL)
    return level, percent(top.share), "" if top.others is None else percent(top.others)
