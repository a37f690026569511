"""Figures on whether the clusters are real and stable: the gaps between them, and their return."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from covey.report.key import Key
from covey.report.style import INK, MARGIN, MUTED, Figure, axis, cluster_axis, figure, label
from covey.workflow.summary.clusters import Cluster
from covey.workflow.summary.verdict import Gap, Stability

# The figure shows this many pairs, two abreast. A table has the rest.
_MOST_GAPS = 6

_HEIGHT, _HEADING = 250, 24
_MARKS = ("circle", "diamond", "square", "triangle-up", "x")


def gap_reading(gap: Gap) -> str:
    return "clear gap" if gap.real and gap.apart else "shallow gap" if gap.real else "no gap found"


def drawn_gaps(gaps: Sequence[Gap]) -> list[Gap]:
    """The weakest of the pairs whose rows spread far enough to show a shape."""
    spread = (gap for gap in gaps if sum(map(any, zip(*gap.counts, strict=True))) > 1)
    return list(islice(spread, _MOST_GAPS))


def gap_plot(key: Key, gaps: Sequence[Gap]) -> Figure:
    """The rows of the closest pairs, counted on the way from one cluster to the other."""
    shown = drawn_gaps(gaps)
    across = min(2, len(shown))
    down = -(-len(shown) // across)
    traces, headings, axes = [], [], {}
    for index, gap in enumerate(shown):
        (line, place), suffix = divmod(index, across), str(index + 1) if index else ""
        left, top = place * 0.53, 1 - line / down - _HEADING / _HEIGHT
        domains = [left, left + (0.47 if across > 1 else 1)], [(down - line - 1) / down, top]
        axes[f"xaxis{suffix}"] = axis(domain=domains[0], anchor=f"y{suffix}", visible=False)
        axes[f"yaxis{suffix}"] = axis(domain=domains[1], anchor=f"x{suffix}", visible=False)
        # Past nine clusters, two neighbours may have one colour.
        is_alike = key.looks[gap.first].colour == key.looks[gap.second].colour
        for cluster, counts in zip((gap.first, gap.second), gap.counts, strict=True):
            traces.append(
                {
                    "type": "bar",
                    "name": label(key.title(cluster)),
                    "y": counts,
                    "opacity": 0.5 if is_alike and cluster == gap.second else 1,
                    "xaxis": f"x{suffix}",
                    "yaxis": f"y{suffix}",
                    "marker": {"color": key.looks[cluster].colour, "line": {"width": 0}},
                    "hovertemplate": f"{label(key.title(cluster))}<br>%{{y}} rows<extra></extra>",
                }
            )
        heading = f"<b>{gap.first} and {gap.second}</b>: {gap_reading(gap)}"
        headings.append(_heading(heading, left, top))
    margin = {"l": 0, "r": 0, "t": 0, "b": 8}
    return figure(
        traces, _HEIGHT, barmode="stack", bargap=0.08, annotations=headings, margin=margin, **axes
    )


def _heading(text: str, x: float, y: float) -> dict[str, Any]:
    anchors = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    return {"text": text, "x": x, "y": y, "showarrow": False, "font": {"size": 11}, **anchors}


def stability_plot(key: Key, clusters: Sequence[Cluster], stability: Stability) -> Figure:
    """A bar for how well each cluster comes back, and a mark for each kind of disturbance."""
    ids = [cluster.id for cluster in clusters]
    titles = [label(key.title(cluster)) for cluster in ids]
    traces: list[dict[str, Any]] = [
        {
            "type": "bar",
            "name": "Overall",
            "showlegend": False,
            "y": [round(share, 3) for share in stability.clusters],
            "hovertext": titles,
            "hovertemplate": "%{hovertext}<br>%{y:.0%}<extra></extra>",
            "marker": {"color": [key.looks[cluster].colour for cluster in ids]},
        }
    ]
    few, kinds = len(ids) <= 20, stability.disturbances if len(stability.disturbances) > 1 else ()
    for index, disturbance in enumerate(kinds if few else ()):
        mark = {"symbol": _MARKS[index % len(_MARKS)], "size": 7, "color": "white"}
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": label(disturbance.change, 30),
                "x0": 0.15 * (index - (len(kinds) - 1) / 2),
                "y": [round(share, 3) for share in disturbance.clusters],
                "hovertemplate": f"{label(disturbance.change)}: %{{y:.0%}}<extra></extra>",
                "marker": mark | {"line": {"color": INK, "width": 1}},
                "cliponaxis": False,
            }
        )
    legend = {"orientation": "h", "y": 1.05, "yanchor": "bottom", "itemclick": False}
    legend |= {"entrywidth": 0.5, "entrywidthmode": "fraction"}
    return figure(
        traces,
        xaxis=cluster_axis(key.noun.capitalize(), ids, range(len(ids))),
        yaxis=axis("Match on a rerun", tickformat=".0%", range=[0, 1.01]),
        bargap=0.35 if few else 0.1,
        showlegend=len(traces) > 1,
        margin={**MARGIN, "t": 62} if len(traces) > 1 else MARGIN,
        legend=legend | {"itemdoubleclick": False, "font": {"size": 11, "color": MUTED}},
    )
