"""Shaded tables as figures, and the colours that they share with the page's own tables."""

from typing import Any
from unicodedata import east_asian_width

from covey.report.key import Key
from covey.report.shaded import Shaded
from covey.report.style import INK, Figure, axis, figure, label
from covey.workflow.summary import NOISE

# Blue for low and amber for high, both pale enough to carry dark text.
_LOW, _NEITHER, _HIGH = (122, 176, 219), (247, 248, 250), (240, 173, 92)

_HEAD_HEIGHT, _LINE_HEIGHT = 52, 28


def shade_colour(shade: float | None) -> str:
    """The colour of a cell whose shade runs from -1 to 1."""
    end, depth = _HIGH if (shade or 0) > 0 else _LOW, min(1, abs(shade or 0))
    return "#" + bytes(round(a + (b - a) * depth) for a, b in zip(_NEITHER, end, strict=True)).hex()


def heat_map(key: Key, table: Shaded) -> Figure:
    titles = ["All rows" if head is None else label(key.title(head)) for head in table.heads]
    trace = {
        "type": "heatmap",
        "z": [[shade and round(shade, 3) for shade in line.shades] for line in table.lines],
        "text": [[label(text) for text in line.texts] for line in table.lines],
        "texttemplate": "%{text}",
        "textfont": {"color": INK, "size": 12},
        "customdata": [titles] * len(table.lines),
        "hovertemplate": "%{customdata}<br>%{y}: %{text}<extra></extra>",
        "colorscale": [[(shade + 1) / 2, shade_colour(shade)] for shade in (-1, 0, 1)],
        "zmin": -1,
        "zmax": 1,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    heads = [{None: "All", NOISE: "None"}.get(head, f"<b>{head}</b>") for head in table.heads]
    names = [line.name for line in table.lines]
    left = 16 + max(map(_text_width, names), default=0)
    return figure(
        [trace],
        _HEAD_HEIGHT + _LINE_HEIGHT * len(names),
        margin={"l": left, "r": 0, "t": _HEAD_HEIGHT, "b": 0},
        xaxis=_named_axis(heads, key.noun.capitalize(), side="top"),
        yaxis=_named_axis(list(map(label, names)), autorange="reversed"),
    )


def _named_axis(names: list[str], title: str = "", **settings: Any) -> dict[str, Any]:
    """An axis with `names` at 0, 1, 2 and so on. Plotly's categories would merge equal names."""
    return axis(title, showgrid=False, tickvals=list(range(len(names))), ticktext=names, **settings)


def _text_width(text: str) -> int:
    """Pixels enough for `text` in any of the usual fonts."""
    return sum(12 if east_asian_width(c) in "WF" else 8 if c.isupper() else 7 for c in text)
