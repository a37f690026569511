"""What a cluster's card adds: its outcomes, its profile against everyone else, and typical rows."""

from collections.abc import Iterator
from typing import NamedTuple

from covey.report.shaded import profile_lines
from covey.workflow.describe.phrasing import percent, shortened, value_text
from covey.workflow.summary import Summary
from covey.workflow.summary.clusters import Cluster, Profile, Share, Spread

# A card's table has up to this many columns of the data. All cards together have so many lines,
# which keeps the page small.
_MOST_LINES, _LINES_IN_ALL = 10, 1_000

_LONGEST_CELL = 40

# The face of a card has room for this many held-out columns. The heat map has the rest.
_MOST_OUTCOMES = 2


class CardLine(NamedTuple):
    """A column: its median and quartiles or its commonest level, then each typical row's value."""

    column: str
    own: str
    spread: str
    others: str
    typical: tuple[str, ...]


class Card(NamedTuple):
    """`outcomes` are held-out columns: a name, its median or share here, and that of all rows."""

    cluster: Cluster
    outcomes: tuple[tuple[str, str, str], ...]
    lines: tuple[CardLine, ...]


def cards_of(summary: Summary) -> Iterator[Card]:
    description = summary.description
    profiles = {profile.column: profile for profile in description.profiles}
    columns = description.typical_columns or tuple(profiles)
    columns = columns[: min(_MOST_LINES, _LINES_IN_ALL // len(summary.clusters))]
    held_out = [list(profile_lines(one)) for one in description.profiles if not one.used]
    for index, cluster in enumerate(summary.clusters):
        lines = (
            CardLine(
                shortened(column, _LONGEST_CELL),
                *_against_others(profiles.get(column), index),
                tuple(shortened(row.values[place], _LONGEST_CELL) for row in cluster.typical),
            )
            for place, column in enumerate(columns)
        )
        telling = (
            max(own, key=lambda line: line.shades[index] or 0)
            for own in held_out[:_MOST_OUTCOMES]
            if own
        )
        outcomes = tuple((o.name, o.texts[index], o.texts[-1]) for o in telling if o.texts[index])
        yield Card(cluster, outcomes, tuple(line for line in lines if line.own or line.typical))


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
