"""The figures that a summary has the data for, each with its heading and caption."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from covey.report import captions
from covey.report.captions import Caption
from covey.report.curves import best_of_each_k, by_k, k_distance_curve, silhouette_plot
from covey.report.dendrogram import dendrogram_plot
from covey.report.key import Key
from covey.report.maps import empty_map, point_values
from covey.report.shaded import Shaded, cross_table, profile_table
from covey.report.soundness import drawn_gaps, gap_plot, stability_plot
from covey.report.style import Figure
from covey.workflow.describe.phrasing import shortened
from covey.workflow.summary import Summary
from covey.workflow.summary.evidence import Map


class Panel(NamedTuple):
    """`name` is that of the method of `Result.plot` that draws it."""

    name: str
    title: str
    caption: Caption
    figure: Figure


class TablePanel(NamedTuple):
    title: str
    caption: Caption
    table: Shaded


def evidence_panels(summary: Summary, key: Key) -> Iterator[Panel]:
    """Whether the clusters are real."""
    noun, clusters, evidence = key.noun, summary.clusters, summary.evidence
    if drawn_gaps(gaps := summary.verdict.gaps):
        yield Panel(
            "gaps", "Gaps between neighbours", captions.gaps(noun, gaps), gap_plot(key, gaps)
        )
    if (stability := summary.stability) and stability.disturbances:
        caption = captions.stability(noun, clusters, stability)
        yield Panel("stability", "Stability", caption, stability_plot(key, clusters, stability))
    if silhouette := evidence.silhouette:
        caption = captions.silhouettes(noun, silhouette)
        yield Panel(
            "silhouettes", "Silhouettes", caption, silhouette_plot(key, clusters, silhouette)
        )
    if tree := evidence.dendrogram:
        caption = captions.dendrogram(noun, len(clusters), tree)
        yield Panel("dendrogram", "Dendrogram", caption, dendrogram_plot(key, tree))
    if curve := evidence.k_distances:
        caption = captions.k_distances(curve)
        yield Panel("k_distances", "k-distance curve", caption, k_distance_curve(curve))


def choice_panels(summary: Summary, key: Key) -> Iterator[Panel]:
    """Why there are so many. A curve needs two values of k."""
    tried = summary.choice.tried if summary.choice else ()
    if len(best_of_each_k(tried, "score")) > 1:
        yield Panel("scores", "Candidates", captions.scores(tried), by_k(key, tried, "score"))
    if len(best_of_each_k(tried, "unexplained")) > 1:
        yield Panel(
            "elbow", "Elbow", captions.elbow(key.noun, tried), by_k(key, tried, "unexplained")
        )
    if len(best_of_each_k(tried, "silhouette")) > 1:
        caption = captions.silhouette_by_k(tried)
        yield Panel("silhouette_by_k", "Silhouette by k", caption, by_k(key, tried, "silhouette"))


def profile_panel(summary: Summary) -> TablePanel:
    table = profile_table(summary)
    return TablePanel("How they differ", captions.profiles(summary, table), table)


def comparison_panels(summary: Summary) -> Iterator[TablePanel]:
    for comparison in summary.description.comparisons:
        table = cross_table(summary, comparison)
        caption = captions.comparison(summary, comparison, table)
        yield TablePanel(f"Against {shortened(comparison.column, 60)}", caption, table)


def map_data(rows: Map, key: Key) -> dict[str, Any]:
    """What the page needs to draw each view under each answer, with the points given once."""
    views = [
        {
            "points": point_values(rows, view),
            "answers": [empty_map(key, rows, view, answer) for answer in range(len(rows.labels))],
        }
        for view in rows.views
    ]
    return {"labels": rows.labels, "views": views}
