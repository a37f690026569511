"""Curves: each score against k, the silhouette plot, and the k-distance curve."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np

from covey.report.key import Key
from covey.report.style import (
    FAINT,
    INK,
    MUTED,
    Figure,
    axis,
    cluster_axis,
    figure,
    label,
    level_line,
)
from covey.workflow.propose.names import ALGORITHMS
from covey.workflow.summary.choice import Trial
from covey.workflow.summary.clusters import Cluster
from covey.workflow.summary.evidence import KDistances, Silhouette

Measure = Literal["score", "unexplained", "silhouette"]

_TITLES = {"score": "Score", "unexplained": "Variation left", "silhouette": "Mean silhouette"}

# Past this k, a logarithmic axis keeps the small ones apart.
_MOST_EVEN_K = 14
_ROUND_KS = (1, 2, 3, 5, 10, 20, 50, 100, 200, 500)


def best_of_each_k(trials: Sequence[Trial], measure: Measure) -> list[Trial]:
    """For each k, the winner or else the trial with the best score, or the tightest."""
    measured = (trial for trial in trials if getattr(trial, measure) is not None)
    if measure == "unexplained":
        return _tightest(measured)
    rising = sorted(measured, key=lambda trial: (trial.k, trial.chosen, trial.score))
    return list({trial.k: trial for trial in rising}.values())


def _tightest(trials: Iterable[Trial]) -> list[Trial]:
    """The trials that leave less variation than any with as few clusters, whichever algorithm's."""
    curve: list[Trial] = []
    for trial in sorted(trials, key=lambda trial: (trial.k, trial.unexplained, not trial.chosen)):
        if not curve or (trial.unexplained or 0) < (curve[-1].unexplained or 0):
            curve.append(trial)
    return curve


def by_k(key: Key, trials: Sequence[Trial], measure: Measure) -> Figure:
    """A line through the best trial of each k, with the winner ringed."""
    shape = ".0%" if measure == "unexplained" else ".2f"

    def marks(shown: Sequence[Trial], name: str, **look: Any) -> dict[str, Any]:
        return {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": [trial.k for trial in shown],
            "y": [round(getattr(trial, measure), 4) for trial in shown],
            "text": [label(ALGORITHMS.get(trial.algorithm, trial.algorithm)) for trial in shown],
            "hovertemplate": f"%{{text}}, k = %{{x}}: %{{y:{shape}}}<extra></extra>",
            **look,
        }

    best = best_of_each_k(trials, measure)
    chosen = [trial for trial in trials if trial.chosen and getattr(trial, measure) is not None]
    line = {"color": MUTED, "width": 1.5}
    ring = {"symbol": "circle-open", "size": 15, "color": INK, "line": {"width": 2}}
    traces = [
        marks(best, "Best of each k", mode="lines+markers", line=line, marker={"size": 5}),
        marks(chosen, "Chosen", marker=ring),
    ]
    if measure == "score":
        traces.insert(0, marks(trials, "Tried", marker={"size": 4, "color": FAINT}))
    spacing = {"type": "log", "tickvals": _ROUND_KS} if best[-1].k > _MOST_EVEN_K else {"dtick": 1}
    return figure(
        traces,
        210,
        xaxis=axis(f"Number of {key.noun}s", showgrid=False, tickangle=0, **spacing),
        yaxis=axis(_TITLES[measure], tickformat=shape.replace("f", "~f")),
    )


def silhouette_plot(key: Key, clusters: Sequence[Cluster], silhouette: Silhouette) -> Figure:
    """Each cluster's silhouettes from best to worst, as wide as the cluster is large."""
    # Every cluster gets some room beyond its share, so that a tiny one still shows.
    room, start = 0.2 / len(clusters), 0.0
    traces, middles = [], []
    for cluster, curve, mean in zip(clusters, silhouette.curves, silhouette.clusters, strict=True):
        width, name = cluster.share + room, label(key.title(cluster.id))
        traces.append(
            {
                "type": "scatter",
                "mode": "none",
                "name": name,
                "x0": start,
                "dx": width / (len(curve) - 1),
                "y": curve,
                "fill": "tozeroy",
                "fillcolor": key.looks[cluster.id].colour,
                "hovertemplate": f"%{{fullData.name}}<br>mean {mean:z.2f}<extra></extra>",
            }
        )
        middles.append(start + width / 2)
        start += width + room / 3
    return figure(
        traces,
        xaxis=cluster_axis(f"Rows, by {key.noun}", [c.id for c in clusters], middles),
        yaxis=axis("Silhouette", tickformat=".2~f"),
        shapes=[level_line(silhouette.mean)],
    )


def k_distance_curve(curve: KDistances) -> Figure:
    """How far each row must reach for enough neighbours, in rising order."""
    points, unit = len(curve.distances), " km" * curve.on_ground
    trace = {
        "type": "scatter",
        "mode": "lines",
        "name": "k-distance",
        "x": ((np.arange(points) + 0.5) / points).round(4).tolist(),
        "y": curve.distances,
        "line": {"color": MUTED, "width": 2},
        "hovertemplate": "%{x:.0%} of rows: within %{y:.3r}" + unit + "<extra></extra>",
    }
    top = max(curve.distances[-1], curve.eps or 0) * 1.1 or 1
    return figure(
        [trace],
        xaxis=axis(
            "Rows, from the most crowded", tickformat=".0%", showgrid=False, range=[0, 1.04]
        ),
        yaxis=axis(f"Radius that holds {curve.min_samples} rows", range=[0, top], ticksuffix=unit),
        shapes=[] if curve.eps is None else [level_line(curve.eps, f"eps {curve.eps:.3g}{unit}")],
    )
