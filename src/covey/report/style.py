"""What all figures share: colours, axes, and the escaping of the user's text."""

import html
from typing import Any

from covey.workflow.describe.phrasing import shortened
from covey.workflow.summary import NOISE

# A figure in Plotly's JSON schema. Plain data spares a run the import of Plotly.
Figure = dict[str, Any]

INK, MUTED, GRID, ACCENT = "#1c2430", "#5b6675", "#e8ebef", "#0072b2"

# Okabe and Ito's colours for colour-blind readers, less yellow and black, then three of Tol's.
_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#332288", "#999933", "#882255"),
)
_NOISE_COLOUR = "#a6adb7"

# Shapes repeat with another period than colours, so that 63 clusters all look different.
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "pentagon")

# Blue for low and orange for high, both pale enough to carry dark text.
DIVERGING = [[0, "#4f9fd4"], [0.5, "#f9fafb"], [1, "#ee9b3a"]]
SEQUENTIAL = [[0, "#f9fafb"], [1, "#5aa7d9"]]


def colour_of(cluster: int) -> str:
    return _NOISE_COLOUR if cluster == NOISE else _COLOURS[cluster % len(_COLOURS)]


def symbol_of(cluster: int) -> str:
    return "x" if cluster == NOISE else _SYMBOLS[cluster % len(_SYMBOLS)]


def label(text: str, most: int = 80) -> str:
    """The user's text, such that Plotly reads none of it as markup, a template or TeX."""
    escaped = html.escape(shortened(text, most), quote=False)
    return escaped.replace("$", "&#36;").replace("%{", "%&#123;")


def axis(title: str = "", **settings: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "font": {"color": MUTED}},
        "gridcolor": GRID,
        "zeroline": False,
        "ticks": "",
        "fixedrange": True,
        **settings,
    }


def named_axis(names: list[str], title: str = "", **settings: Any) -> dict[str, Any]:
    """An axis with `names` at 0, 1, 2 and so on. Plotly's categories would merge equal names."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": names, "ticklabelstandoff": 6}
    return axis(title, showgrid=False, **ticks, **settings)


def figure(traces: list[dict[str, Any]], height: int, **layout: Any) -> Figure:
    family = "system-ui, -apple-system, Segoe UI, Roboto, sans-serif"
    shared = {
        "height": height,
        "font": {"family": family, "size": 12, "color": INK},
        # Plotly's automatic margins can redraw without end.
        "margin": {"l": 60, "r": 8, "t": 8, "b": 44},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "font": {"color": INK}, "align": "left"},
        "showlegend": False,
    }
    return {"data": traces, "layout": shared | layout}
