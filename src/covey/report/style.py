"""What all figures share: type, axes, and the escaping of the user's text."""

import html
from collections.abc import Sequence
from typing import Any

from covey.workflow.describe.phrasing import shortened

# A figure in Plotly's JSON schema. Plain data spares a run the import of Plotly.
Figure = dict[str, Any]

INK, MUTED, FAINT, GRID = "#18202b", "#5b6675", "#b9c0ca", "#eceef2"

# Plotly's automatic margins can redraw without end.
MARGIN = {"l": 56, "r": 8, "t": 12, "b": 42}

_FONT = 'Inter, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif'

# More numbers than this along an axis would run into each other on a phone.
_MOST_TICKS = 14


def label(text: str, most: int = 80) -> str:
    """The user's text, such that Plotly reads none of it as markup, a template or TeX."""
    escaped = html.escape(shortened(text, most), quote=False)
    return escaped.replace("$", "&#36;").replace("%{", "%&#123;")


def axis(title: str = "", **settings: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "font": {"color": MUTED, "size": 12}},
        "tickfont": {"color": MUTED, "size": 11},
        "gridcolor": GRID,
        "zeroline": False,
        "ticks": "",
        "ticklabelstandoff": 4,
        "fixedrange": True,
        **settings,
    }


def cluster_axis(title: str, ids: Sequence[int], places: Sequence[float]) -> dict[str, Any]:
    """An axis with clusters' numbers at their rising places, as far as there is room."""
    room, ticks = (places[-1] - places[0]) / _MOST_TICKS, {places[0]: str(ids[0])}
    for cluster, place in zip(ids, places, strict=True):
        if place - max(ticks) >= room * 0.999:
            ticks[place] = str(cluster)
    named = {"tickvals": list(ticks), "ticktext": list(ticks.values())}
    return axis(title, showgrid=False, tickangle=0, **named)


def level_line(y: float, text: str = "") -> dict[str, Any]:
    """A dotted line across the figure, with a few words above its left end."""
    return {
        "type": "line",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "y0": y,
        "y1": y,
        "line": {"color": INK, "width": 1, "dash": "dot"},
        "label": {"text": text, "textposition": "start", "font": {"size": 11, "color": INK}},
    }


def figure(traces: list[dict[str, Any]], height: int = 250, **layout: Any) -> Figure:
    shared = {
        "height": height,
        "font": {"family": _FONT, "size": 12, "color": INK},
        "margin": MARGIN,
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "hovermode": "closest",
        "hoverlabel": {
            "bgcolor": "white",
            "bordercolor": FAINT,
            "font": {"color": INK, "family": _FONT},
            "align": "left",
        },
        "showlegend": False,
    }
    return {"data": traces, "layout": shared | layout}
