"""The report, as one HTML file that needs no network, and its short form for a notebook."""

from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from covey.report import wording
from covey.report.curves import Score, score_by_k, silhouette_plot
from covey.report.heat_maps import cross_table, least_width, profile_heat_map
from covey.report.maps import cluster_map
from covey.report.style import Figure, colour_of
from covey.workflow.describe.phrasing import counted, percent, shortened
from covey.workflow.summary import Summary

# Nobody reads a longer table of columns, and it would swell the page.
_MOST_LISTED_COLUMNS = 300

_CURVES: dict[Score, tuple[str, str]] = {
    "score": (
        "Fit",
        "How well the clusters describe the rows, less a cost for each. Highest wins.",
    ),
    "unexplained": ("Elbow", "The variation left within clusters. A sharp bend suggests a k."),
    "silhouette": ("Silhouette", "Higher means tighter clusters that lie farther apart."),
}


class Panel(NamedTuple):
    """A figure with its heading and caption. `width` is the least that it can be read at."""

    title: str
    caption: str
    figure: Figure
    width: int = 0


def report_page(summary: Summary) -> str:
    """The whole report."""
    silhouettes = []
    if summary.evidence.silhouette:
        caption = (
            f"{wording.separation(summary.evidence.silhouette)} The dotted line is the mean, and rows "
            "below zero are nearer to another cluster."
        )
        plot = silhouette_plot(summary, summary.evidence.silhouette)
        silhouettes.append(Panel("How well each row fits", caption, plot))
    curves = [Panel(*words, score_by_k(summary, score)) for score, words in _CURVES.items()]
    heat_map = profile_heat_map(summary)
    tables = [cross_table(summary, comparison) for comparison in summary.description.comparisons]
    return _render(
        "report.html",
        summary,
        profiles=Panel(
            "How they differ", wording.profiles(summary), heat_map, least_width(heat_map)
        ),
        map=Panel("A map of the rows", wording.rows_map(summary), cluster_map(summary)),
        comparisons=[
            Panel(
                f"Against {shortened(comparison.column, 60)}",
                wording.agreement(comparison),
                table,
                least_width(table),
            )
            for comparison, table in zip(summary.description.comparisons, tables, strict=True)
        ],
        silhouettes=silhouettes,
        curves=curves if len(summary.choice.tried) > 1 else [],
        choice=wording.choice(summary),
        command=wording.command(summary),
        cards_across=_cards_across(len(summary.clusters)),
        most_columns=_MOST_LISTED_COLUMNS,
        plotly=Markup(_plotly_script()),
    )


def notebook_view(summary: Summary) -> str:
    """The answer and the table of clusters, with no script."""
    return _render("notebook.html", summary)


def _cards_across(count: int) -> int:
    """Three or four cards to a row, whichever leaves the last row fuller."""
    return min((4, 3), key=lambda across: -count % across)


def _render(template: str, summary: Summary, **parts: Any) -> str:
    shared = {
        "summary": summary,
        "source": summary.source or "a table in memory",
        "headline": wording.headline(summary),
        "overview": wording.overview(summary),
        "findings": wording.findings(summary),
        "caveat": wording.CAVEAT,
    }
    return _templates().get_template(template).render(shared | parts)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("covey.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters.update(
        algorithm=wording.algorithm_name,
        colour=colour_of,
        counted=counted,
        decimals=lambda value, places=2: "" if value is None else f"{value:.{places}f}",
        percent=percent,
        shortened=shortened,
        usage=wording.usage,
    )
    return environment


def _plotly_script() -> str:
    return files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8")
