"""The tree of sampled rows, in which a branch takes the colour of its rows' cluster."""

from collections import defaultdict
from typing import Any

from covey.report.key import Key
from covey.report.style import FAINT, Figure, axis, figure, label, level_line
from covey.workflow.describe.phrasing import counted, percent
from covey.workflow.summary.evidence import Dendrogram


def dendrogram_plot(key: Key, tree: Dendrogram) -> Figure:
    order = _twigs_in_order(tree)
    places = {twig: float(place) for place, twig in enumerate(order)}
    heights = dict.fromkeys(order, 0.0)
    clusters: dict[int, int | None] = {twig: tree.twigs[twig].cluster for twig in order}
    corners: defaultdict[int | None, list[Any]] = defaultdict(list)
    for node, (left, right, height) in enumerate(tree.merges, len(order)):
        places[node], heights[node] = (places[left] + places[right]) / 2, height
        clusters[node] = clusters[left] if clusters[left] == clusters[right] else None
        for child in (left, right):
            rise = (places[child], heights[child]), (places[child], height), (places[node], height)
            corners[clusters[child] if clusters[node] is not None else None] += [
                *rise,
                (None, None),
            ]

    traces: list[dict[str, Any]] = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": "Mixed" if cluster is None else label(key.title(cluster)),
            "x": [x for x, _ in points],
            "y": [y for _, y in points],
            "line": {
                "color": FAINT if cluster is None else key.looks[cluster].colour,
                "width": 1.5,
            },
            "hoverinfo": "skip",
        }
        for cluster, points in corners.items()
    ]
    twigs = [tree.twigs[twig] for twig in order]
    traces.append(
        {
            "type": "scatter",
            "mode": "markers",
            "name": "Ends",
            "y": [0] * len(twigs),
            "marker": {
                "color": [key.looks[twig.cluster].colour for twig in twigs],
                "size": max(3, min(8, 260 // len(twigs))),
            },
            "hovertext": [
                f"{counted(twig.rows, 'row')}, {percent(twig.share)} in<br>"
                + label(key.title(twig.cluster))
                for twig in twigs
            ],
            "hoverinfo": "text",
        }
    )
    cut = f"cut in {len(key.names) - 1}"
    return figure(
        traces,
        xaxis=axis("Bunches of similar rows", showgrid=False, showticklabels=False),
        yaxis=axis("Distance when joined", showgrid=False),
        shapes=[] if tree.cut_height is None else [level_line(tree.cut_height, cut)],
    )


def _twigs_in_order(tree: Dendrogram) -> list[int]:
    """From left to right, with the lower-numbered cluster on the left at each fork."""
    below = [[twig] for twig in range(len(tree.twigs))]
    for left, right, _ in tree.merges:
        first, second = sorted(
            (below[left], below[right]), key=lambda ends: min(tree.twigs[e].cluster for e in ends)
        )
        below.append(first + second)
    return below[-1]
