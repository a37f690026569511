"""The evidence for the choice: each score against k, and the silhouette plot."""

from typing import Any, Literal

import numpy as np

from covey.report.style import ACCENT, INK, MUTED, Figure, axis, colour_of, figure, label
from covey.workflow.summary import Summary
from covey.workflow.summary.evidence import Silhouette

Score = Literal["score", "unexplained", "silhouette"]

_TITLES = {
    "score": "ICL",
    "unexplained": "Variation left",
    "silhouette": "Mean silhouette",
}

# Past this many clusters, a number on each would overlap its neighbours'.
_MOST_TICKS = 24


def score_by_k(summary: Summary, score: Score) -> Figure:
    """A line for each algorithm, with the winner ringed."""
    tried = [trial for trial in summary.choice.tried if getattr(trial, score) is not None]
    shape = ".0%" if score == "unexplained" else ".2f"

    def points(trials: list[Any], **look: Any) -> dict[str, Any]:
        x, y = [trial.k for trial in trials], [getattr(trial, score) for trial in trials]
        return {"type": "scatter", "x": x, "y": y, **look}

    traces = [
        points(
            [trial for trial in tried if trial.algorithm == algorithm],
            mode="lines+markers",
            name=algorithm,
            line={"color": MUTED, "width": 1.5},
            hovertemplate=f"{algorithm}, k = %{{x}}: %{{y:{shape}}}<extra></extra>",
        )
        for algorithm in dict.fromkeys(trial.algorithm for trial in tried)
    ]
    ring = {"symbol": "circle-open", "size": 15, "color": ACCENT, "line": {"width": 2.5}}
    chosen = [trial for trial in tried if trial.chosen]
    traces.append(points(chosen, mode="markers", name="chosen", marker=ring, hoverinfo="skip"))
    counts = [trial.k for trial in summary.choice.tried]
    xaxis = axis("Clusters", dtick=1 + (max(counts) - min(counts)) // 12, showgrid=False)
    return figure(traces, 230, xaxis=xaxis, yaxis=axis(_TITLES[score], tickformat=shape))


def silhouette_plot(summary: Summary, silhouette: Silhouette) -> Figure:
    """Each cluster's silhouettes from best to worst, as wide as the cluster is large."""
    # Every cluster gets some room beyond its share, so that a tiny one still shows.
    room, start = 0.2 / len(summary.clusters), 0.0
    traces, middles = [], []
    for cluster, curve in zip(summary.clusters, silhouette.curves, strict=True):
        width = cluster.share + room
        traces.append(
            {
                "type": "scatter",
                "mode": "none",
                "name": label(cluster.name),
                "x": np.linspace(start, start + width, len(curve)).round(5).tolist(),
                "y": list(curve),
                "fill": "tozeroy",
                "fillcolor": colour_of(cluster.id),
                "hoverinfo": "skip",
            }
        )
        middles.append(start + width / 2)
        start += width + room / 3
    numbered = range(min(len(middles), _MOST_TICKS))
    ticks = {"tickvals": middles[:_MOST_TICKS], "ticktext": [f"<b>{i}</b>" for i in numbered]}
    mean = {
        "type": "line",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "line": {"color": INK, "width": 1, "dash": "dot"},
    }
    return figure(
        traces,
        260,
        xaxis=axis("Rows, by cluster", showgrid=False, tickangle=0, **ticks),
        yaxis=axis("Silhouette", tickformat=".1f"),
        shapes=[mean | {"y0": silhouette.mean, "y1": silhouette.mean}],
    )
