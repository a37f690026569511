"""The rows as points, coloured by cluster."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from covey.report.style import INK, Figure, axis, colour_of, figure, label, symbol_of
from covey.runtime.gate import Floats
from covey.workflow.summary import NOISE, NOISE_NAME, Summary

# Past this many points, smaller marks keep the dense parts readable.
_CROWDED = 800

# A cluster's number is about this many pixels wide, and covers this share of the clusters' span.
_NUMBER_WIDTH, _NUMBER_REACH = 22, 0.04


class Coordinate(NamedTuple):
    """An axis of the map: its title, and a value for each of the map's rows."""

    title: str
    values: Floats


def cluster_map(
    summary: Summary, x: Coordinate | None = None, y: Coordinate | None = None
) -> Figure:
    """The map's rows on these axes, which default to the first two principal components."""
    points, labels = summary.evidence.map, np.array(summary.evidence.map.labels)
    first, second = (f"{share:.0%} of the variation" for share in points.shares)
    x = x or Coordinate(f"Main direction ({first})", np.array(points.x))
    if y is None and not points.shares[1]:
        y = Coordinate("Cluster", labels.astype(float))
    y = y or Coordinate(f"Second direction ({second})", np.array(points.y))
    size, opacity = (5, 0.6) if len(labels) > _CROWDED else (8, 0.75)

    traces, middles = [], {}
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
            middles[cluster] = np.median([x.values[own], y.values[own]], axis=1)
    xaxis, yaxis = axis(label(x.title)), axis(label(y.title))
    return figure(traces, 460, xaxis=xaxis, yaxis=yaxis, annotations=list(_numbers(middles)))


def _numbers(middles: dict[int, Floats]) -> Iterator[dict[str, Any]]:
    """Each cluster's number at its middle, or beside it where that would hide an earlier one."""
    places = np.array(list(middles.values()))
    for index, (cluster, place) in enumerate(middles.items()):
        is_close = np.abs(places[:index] - place) <= _NUMBER_REACH * np.ptp(places, axis=0)
        yield {
            "x": float(place[0]),
            "y": float(place[1]),
            "xshift": _NUMBER_WIDTH if is_close.all(axis=1).any() else 0,
            "text": f"<b>{cluster}</b>",
            "font": {"color": INK},
            "showarrow": False,
            "bgcolor": "white",
            "bordercolor": colour_of(cluster),
            "borderwidth": 2,
            "borderpad": 3,
        }
