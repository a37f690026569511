"""The rows as points, coloured by cluster."""

from typing import NamedTuple

import numpy as np

from covey.report.style import INK, Figure, axis, colour_of, figure, label, symbol_of
from covey.runtime.gate import Floats
from covey.workflow.summary import NOISE, NOISE_NAME, Summary

# Past this many points, smaller marks keep the dense parts readable.
_CROWDED = 800


class Coordinate(NamedTuple):
    """An axis of the map: its title, and a value for each of the map's rows."""

    title: str
    values: Floats


def cluster_map(
    summary: Summary, x: Coordinate | None = None, y: Coordinate | None = None
) -> Figure:
    """The map's rows on these axes, which default to the first two principal components."""
    points, labels = summary.map, np.array(summary.map.labels)
    first, second = (f"{share:.0%} of the variation" for share in points.shares)
    x = x or Coordinate(f"Main direction ({first})", np.array(points.x))
    if y is None and not points.shares[1]:
        y = Coordinate("Cluster", labels.astype(float))
    y = y or Coordinate(f"Second direction ({second})", np.array(points.y))
    size, opacity = (5, 0.6) if len(labels) > _CROWDED else (8, 0.75)

    traces, numbers = [], []
    names = {NOISE: NOISE_NAME} | {c.id: f"{c.id} · {c.name}" for c in summary.clusters}
    for cluster, name in names.items():
        own = (labels == cluster) & np.isfinite(x.values) & np.isfinite(y.values)
        if not own.any():
            continue
        colour = colour_of(cluster)
        marker = {"color": colour, "symbol": symbol_of(cluster), "size": size, "opacity": opacity}
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": label(name),
                "x": x.values[own].tolist(),
                "y": y.values[own].tolist(),
                "customdata": np.array(points.row_numbers)[own].tolist(),
                "hovertemplate": f"Row %{{customdata}}<br>{label(name)}<extra></extra>",
                "marker": marker,
            }
        )
        if cluster != NOISE:
            middle = {"x": float(np.median(x.values[own])), "y": float(np.median(y.values[own]))}
            box = {"bgcolor": "white", "bordercolor": colour, "borderwidth": 2, "borderpad": 3}
            text = {"text": f"<b>{cluster}</b>", "font": {"color": INK}, "showarrow": False}
            numbers.append(middle | box | text)
    xaxis, yaxis = axis(label(x.title)), axis(label(y.title))
    return figure(traces, 460, xaxis=xaxis, yaxis=yaxis, annotations=numbers)
