"""Tables of numbers with shaded cells: the profiles, and the clusters against known labels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from covey.workflow.describe.phrasing import percent, shortened, value_text
from covey.workflow.summary import NOISE, Summary
from covey.workflow.summary.clusters import Comparison, Profile, Share, Spread

# Up to this many clusters stand side by side. More get a row each, which leaves room for fewer
# lines across a page.
_MOST_ABREAST = 8
_MOST_LINES_DOWN, _MOST_LINES_ACROSS = 30, 14

# A category gets a line for each of this many levels: those that differ most between clusters.
_MOST_LEVELS = 3

# A cross-table stops at this many cells, so that hundreds of clusters still make a small page.
_MOST_CELLS = 4_000

_LONGEST_NAME = 40


class Line(NamedTuple):
    """A cell for each head, shaded from -1 to 1.

    A profile's line also has the share that the clusters explain, and the cells' `values`.
    """

    name: str
    shades: Sequence[float | None]
    texts: Sequence[str]
    explained: float | None = None
    held_out: bool = False
    values: Sequence[float | None] = ()


class Shaded(NamedTuple):
    """`heads` are cluster ids, or None for all rows. `omitted` columns or levels did not fit."""

    heads: Sequence[int | None]
    lines: Sequence[Line]
    omitted: int
    abreast: bool


def profile_table(summary: Summary) -> Shaded:
    """Each cluster's medians and shares, beside those of all rows. Compared columns come last."""
    description, abreast = summary.description, len(summary.clusters) <= _MOST_ABREAST
    room = _MOST_LINES_DOWN if abreast else _MOST_LINES_ACROSS
    held_out, held_back = _fitting([p for p in description.profiles if not p.used], room // 3)
    used, omitted = _fitting([p for p in description.profiles if p.used], room - len(held_out))
    heads = [*(cluster.id for cluster in summary.clusters), None]
    return Shaded(heads, used + held_out, omitted + held_back + description.unprofiled, abreast)


def cross_table(summary: Summary, comparison: Comparison) -> Shaded:
    """How many rows of each known label fall in each cluster, shaded by the label's share."""
    heads = [*(cluster.id for cluster in summary.clusters), NOISE][: len(comparison.counts)]
    lines = [
        Line(
            shortened(level, _LONGEST_NAME),
            [count / (sum(counts) or 1) for count in counts],
            [f"{count:,}" for count in counts],
        )
        for level, counts in zip(
            comparison.levels, zip(*comparison.counts, strict=True), strict=True
        )
    ]
    shown = lines[: _MOST_CELLS // len(heads)]
    return Shaded(heads, shown, len(lines) - len(shown), len(summary.clusters) <= _MOST_ABREAST)


def _fitting(profiles: Sequence[Profile], room: int) -> tuple[list[Line], int]:
    """The lines of as many profiles as there is room for, and how many are left."""
    each = [list(profile_lines(profile)) for profile in profiles[:room]]
    # A category gives up its lesser levels before another column loses its place.
    fitting = (n for n in range(_MOST_LEVELS, 1, -1) if sum(len(own[:n]) for own in each) <= room)
    levels = next(fitting, 1)
    return [line for own in each for line in own[:levels]], len(profiles) - len(each)


def profile_lines(profile: Profile) -> Iterator[Line]:
    """A line for a number, or one for each of a category's most telling levels."""
    groups = [*profile.clusters, profile.overall]
    if isinstance(profile.overall, Spread):
        spreads = [group if isinstance(group, Spread) else None for group in groups]
        texts = [value_text(s.median, profile.role, profile.unit) if s else "" for s in spreads]
        shades = [spread.contrast if spread else None for spread in spreads]
        medians = [spread.median if spread else None for spread in spreads]
        name = shortened(profile.column, _LONGEST_NAME)
        yield Line(name, shades, texts, profile.explained, not profile.used, medians)
    elif profile.overall:
        # Every group lists the common levels first, in the same order.
        levels: list[list[Share | None]] = [
            [group[place] if isinstance(group, tuple) else None for group in groups]
            for place in range(len(profile.overall))
        ]
        if len(levels) == 2:
            # The second of two levels only mirrors the first, and "yes" reads better than "no".
            first, second = (share.level.casefold() for share in profile.overall)
            levels = [levels[second > first]]
        levels.sort(key=lambda shares: -max(abs(share.contrast) for share in shares if share))
        for place, shares in enumerate(levels[:_MOST_LEVELS]):
            level = shortened(next(share.level for share in shares if share), _LONGEST_NAME - 14)
            yield Line(
                f"{shortened(profile.column, _LONGEST_NAME - 2 - len(level))}: {level}",
                [share.contrast if share else None for share in shares],
                [percent(share.share) if share else "" for share in shares],
                None if place else profile.explained,
                not profile.used,
                [share.share if share else None for share in shares],
            )
