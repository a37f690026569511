"""The rows as points, coloured by cluster, or the clusters as outlines where rows are withheld."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from covey.report.key import Key
from covey.report.places import framed
from covey.report.style import MUTED, Figure, axis, figure, label
from covey.workflow.describe.phrasing import percent
from covey.workflow.summary import NOISE
from covey.workflow.summary.evidence import Axis, Map, Patch, View

# Past this many points, smaller marks keep the dense parts readable.
_CROWDED = 800

# Past this many clusters, their numbers are set small so that the rows still show.
_MANY_CLUSTERS = 24

# A cluster's number covers about this share of the map's width and height.
_NUMBER_REACH = 0.045

# A direction is named after a column if the two are correlated by this much.
_CLOSE_LINK = 0.6

_SECONDS_A_DAY = 86_400


def cluster_map(key: Key, rows: Map, view: View, answer: int = 0) -> Figure:
    """One view of the rows, under the chosen labels (0) or those of a runner-up."""
    drawn, labels = empty_map(key, rows, view, answer), np.array(rows.labels[answer])
    for name, values in point_values(rows, view).items():
        column = np.array(values, object)
        for trace in drawn["data"]:
            if "meta" in trace:
                trace[name] = column[labels == trace["meta"]].tolist()
    return drawn


def point_values(rows: Map, view: View) -> dict[str, Sequence[Any]]:
    """What each of the map's rows adds to the trace whose `meta` is its label."""
    values = {"x": _placed(view.x, view.x.values), "y": _placed(view.y, view.y.values)}
    names = {"text": [label(name or "", 40) for name in rows.row_labels]} if rows.row_labels else {}
    return {**values, "customdata": rows.row_numbers, **names}


def empty_map(key: Key, rows: Map, view: View, answer: int) -> Figure:
    """The map without its points, which the page holds once for all answers."""
    size, opacity = (5, 0.6) if rows.rows > _CROWDED else (8, 0.75)
    hover = "<b>%{text}</b> (row %{customdata})" if rows.row_labels else "<b>Row %{customdata}</b>"
    for side, letter in ((view.x, "x"), (view.y, "y")):
        if side.column and side.scale in ("linear", "log", "date"):
            hover += f"<br>{label(side.column, 40)}: %{{{letter}}}"

    def name(cluster: int) -> str:
        return label(key.title(cluster)) if answer == 0 or cluster == NOISE else f"Group {cluster}"

    traces = []
    for cluster in sorted(set(rows.labels[answer])):
        colour, symbol = key.looks[cluster]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "meta": cluster,
                "name": name(cluster),
                "hovertemplate": hover + "<br>%{fullData.name}<extra></extra>",
                "marker": {"color": colour, "symbol": symbol, "size": size, "opacity": opacity},
            }
        )
    patches = view.patches[answer]
    traces += [
        _outline(key, view, patch, name(patch.cluster)) for patch in patches if patch.outline
    ]
    if answer == 0 and patches:
        traces.append(_centres(key, rows, view))
    first, second = ("Main", "Second") if view.kind == "principal" else ("Best", "Next best")
    first, second = ("", "") if view.kind == "neighbours" else (first, second)
    left = 104 if view.y.levels and view.y.column else 30 if view.y.scale == "direction" else 60
    margin = {"l": left, "r": 8, "t": 12, "b": 30 if view.x.scale == "direction" else 44}
    sides = {"xaxis": _side(key, view.x, first), "yaxis": _side(key, view.y, second)}
    drawn = figure(traces, 480, margin=margin, **sides)
    return framed(drawn, view) if view.kind == "places" else drawn


def _side(key: Key, side: Axis, rank: str) -> dict[str, Any]:
    if side.scale == "direction":
        title = f"{rank} direction" + ("" if side.share is None else f" ({percent(side.share)})")
        if side.column and side.correlation and abs(side.correlation) >= _CLOSE_LINK:
            title += f": {'higher' if side.correlation > 0 else 'lower'} {label(side.column, 24)} →"
        return axis(title if rank else "", showticklabels=False)
    title = label(side.column or key.noun.capitalize(), 44)
    if side.scale == "levels":
        step = 1 + len(side.levels) // 31
        places, names = range(0, len(side.levels), step), side.levels[::step]
        ticks = {"tickvals": list(places), "ticktext": [label(name, 12) for name in names]}
        return axis(title, showgrid=False, range=[-0.6, len(side.levels) - 0.4], **ticks)
    if side.scale == "date":
        are_times = side.values and all(0 <= (value or 0) < 1 for value in side.values)
        return axis(title, type="date", tickformat="%H:%M" if are_times else "")
    if side.scale == "log":
        return axis(f"{title} (log scale)", type="log", dtick=1, hoverformat=",.6~g")
    return axis(title, hoverformat=",.6~g")


def _placed(side: Axis, values: Sequence[float | None]) -> Sequence[Any]:
    """Values as Plotly wants them. It would read a date given as a number in the local zone."""
    if side.scale != "date":
        return values
    return [
        None if days is None else str(np.datetime64(round(days * _SECONDS_A_DAY), "s"))
        for days in values
    ]


def _outline(key: Key, view: View, patch: Patch, name: str) -> dict[str, Any]:
    x, y = zip(*patch.outline, patch.outline[0], strict=True)
    colour = key.looks[patch.cluster].colour
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": list(_placed(view.x, x)),
        "y": list(_placed(view.y, y)),
        "fill": "toself",
        "fillcolor": f"rgba{(*bytes.fromhex(colour[1:]), 0.16)}",
        "line": {"color": colour, "width": 1.5},
        "hoverinfo": "skip",
    }


def _centres(key: Key, rows: Map, view: View) -> dict[str, Any]:
    ids = [patch.cluster for patch in view.patches[0]]
    x, y = zip(*_number_places(rows, view), strict=True)
    many = len(ids) > _MANY_CLUSTERS
    colours = MUTED if many else [key.looks[cluster].colour for cluster in ids]
    return {
        "type": "scatter",
        "mode": "markers+text",
        "name": "Centres",
        "showlegend": False,
        "x": list(_placed(view.x, x)),
        "y": list(_placed(view.y, y)),
        "text": [str(cluster) for cluster in ids],
        "textfont": {"size": 8 if many else 12, "weight": 400 if many else 700},
        "hovertext": [label(key.title(cluster)) for cluster in ids],
        "hoverinfo": "text",
        "cliponaxis": False,
        "marker": {
            "size": 15 if many else 23,
            "color": "white",
            "opacity": 0.75 if many else 0.95,
            "line": {"color": colours, "width": 0 if many else 2.5},
        },
    }


def _number_places(rows: Map, view: View) -> Iterator[tuple[float, float]]:
    """Each cluster's centre, or else the nearest of its rows that leaves earlier numbers in sight.

    The centre of a ring or an arc is not among its rows, and would seem to number another cluster.
    """
    patches = view.patches[0]
    if not view.x.values or len(patches) > _MANY_CLUSTERS:
        yield from (patch.centre for patch in patches)
        return
    points = np.array([[*view.x.values], [*view.y.values]], float).T
    points = np.vstack([points, [patch.centre for patch in patches]])
    scaled, labels = points.copy(), np.array(rows.labels[0])
    is_log = [view.x.scale == "log", view.y.scale == "log"]
    scaled[:, is_log] = np.log(scaled[:, is_log])
    extent = np.nanmax(scaled, axis=0) - np.nanmin(scaled, axis=0)
    scaled /= np.where(extent > 0, extent, 1) * _NUMBER_REACH
    taken: list[int] = []
    for centre, patch in enumerate(patches, len(labels)):
        own = np.flatnonzero((labels == patch.cluster) & np.isfinite(scaled[: len(labels)]).all(1))
        distances = np.linalg.norm(scaled[own] - scaled[centre], axis=1)
        choices = own[np.argsort(distances, kind="stable")]
        if distances.min() < 1:
            choices = np.insert(choices, 0, centre)
        gaps = np.linalg.norm(scaled[choices, None] - scaled[taken], axis=2)
        taken.append(int(choices[(gaps >= 1).all(axis=1).argmax()]))
        yield float(points[taken[-1], 0]), float(points[taken[-1], 1])
