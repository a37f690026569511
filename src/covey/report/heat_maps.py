"""Tables of numbers with shaded cells: the profiles, and the clusters against known labels."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from unicodedata import east_asian_width

from covey.report.style import DIVERGING, INK, SEQUENTIAL, Figure, figure, label, named_axis
from covey.workflow.describe.phrasing import percent, shortened, value_text
from covey.workflow.summary import Summary
from covey.workflow.summary.clusters import Comparison, Profile, Spread

# The heat map shows this many of the columns in use, and as many of those compared.
MOST_COLUMNS = 20

# A category gets a line for each of this many levels: those that differ most between clusters.
_MOST_LEVELS = 4

# Lines stop here too, so that hundreds of clusters still make a small page.
_MOST_CELLS = 20_000

_HEAD_HEIGHT, _LINE_HEIGHT, _CELL_WIDTH = 52, 28, 52
_LONGEST_LABEL = 34


class _Line(NamedTuple):
    name: str
    shades: Sequence[float | None]
    texts: Sequence[str]


def profile_heat_map(summary: Summary) -> Figure:
    """Each cluster's medians and shares, beside those of all rows."""
    used = [profile for profile in summary.description.profiles if profile.used][:MOST_COLUMNS]
    compared = [profile for profile in summary.description.profiles if not profile.used][
        :MOST_COLUMNS
    ]
    lines = [line for profile in [*used, *compared] for line in _lines(profile)]
    heads = [*(f"<b>{cluster.id}</b>" for cluster in summary.clusters), "All"]
    return _heat_map(lines[: _MOST_CELLS // len(heads)], heads, DIVERGING, lowest=-1)


def cross_table(summary: Summary, comparison: Comparison) -> Figure:
    """How many rows of each known label fall in each cluster, shaded by the label's share."""
    lines = []
    for level, counts in zip(comparison.levels, zip(*comparison.counts, strict=True), strict=True):
        shades = [count / sum(counts) for count in counts]
        lines.append(_Line(level, shades, [f"{count:,}" for count in counts]))
    heads = [*(f"<b>{cluster.id}</b>" for cluster in summary.clusters), "None"]
    return _heat_map(lines, heads[: len(comparison.counts)], SEQUENTIAL, lowest=0)


def least_width(heat_map: Figure) -> int:
    """The width in pixels below which the cells' numbers would collide."""
    layout = heat_map["layout"]
    return layout["margin"]["l"] + _CELL_WIDTH * len(layout["xaxis"]["tickvals"])


def _lines(profile: Profile) -> Iterator[_Line]:
    groups = [*profile.clusters, profile.overall]
    if isinstance(profile.overall, Spread):
        spreads = [group if isinstance(group, Spread) else None for group in groups]
        texts = [value_text(spread.median, profile.role) if spread else "" for spread in spreads]
        yield _Line(
            profile.column, [spread.contrast if spread else None for spread in spreads], texts
        )
    elif profile.overall:
        # Every group lists the common levels first, in the same order.
        levels = [
            [group[place] if isinstance(group, tuple) else None for group in groups]
            for place in range(len(profile.overall))
        ]
        if len(levels) == 2:
            # The second of two levels only mirrors the first, and "yes" reads better than "no".
            levels = [
                levels[profile.overall[1].level.casefold() > profile.overall[0].level.casefold()]
            ]
        levels.sort(key=lambda shares: -max(abs(share.contrast) for share in shares if share))
        for shares in levels[:_MOST_LEVELS]:
            level = next(share.level for share in shares if share)
            name = f"{shortened(profile.column, max(12, _LONGEST_LABEL - 2 - len(level)))}: {level}"
            texts = [percent(share.share) if share else "" for share in shares]
            yield _Line(name, [share.contrast if share else None for share in shares], texts)


def _heat_map(lines: list[_Line], heads: list[str], colours: list[Any], lowest: int) -> Figure:
    trace = {
        "type": "heatmap",
        "z": [[shade and round(shade, 3) for shade in line.shades] for line in lines],
        "text": [[label(text) for text in line.texts] for line in lines],
        "texttemplate": "%{text}",
        "textfont": {"color": INK, "size": 12},
        "hoverinfo": "skip",
        "colorscale": colours,
        "zmin": lowest,
        "zmax": 1,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    names = [shortened(line.name, _LONGEST_LABEL) for line in lines]
    return figure(
        [trace],
        _HEAD_HEIGHT + _LINE_HEIGHT * len(lines),
        margin={"l": 16 + max(map(_text_width, names)), "r": 0, "t": _HEAD_HEIGHT, "b": 0},
        xaxis=named_axis(heads, "Cluster", side="top", tickangle=0),
        yaxis=named_axis(list(map(label, names)), autorange="reversed"),
    )


def _text_width(text: str) -> int:
    """Pixels enough for `text` in any of the usual fonts."""
    return sum(12 if east_asian_width(c) in "WF" else 8 if c.isupper() else 7 for c in text)
