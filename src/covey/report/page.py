"""The report, as one HTML file that needs no network, and its short form for a notebook."""

import json
from dataclasses import replace
from functools import cache
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from covey.report import captions, panels, wording
from covey.report.cards import cards_of
from covey.report.commands import command
from covey.report.heat_maps import shade_colour
from covey.report.key import Key, key_of
from covey.report.soundness import gap_reading
from covey.workflow.describe.phrasing import capitalised, counted, percent, shortened
from covey.workflow.propose.names import ALGORITHMS, VIEWS
from covey.workflow.summary import NOISE, Summary

# A longer list of clusters or columns shows only its first `_SHOWN` until it is unfolded.
_LONG_LIST, _SHOWN = 14, 8

# The page stays small enough to mail.
_MOST_BYTES = 8_000_000

# The most entries in a list, and letters in a name. Only hundreds of clusters with long names need
# any but the first pair. summary.json has what is left out.
_ROOMS = ((300, 120), (100, 40), (20, 12))

# None of the user's text comes after this mark in the page.
_PLOTLY_PLACE = b"/* plotly */"

_VIEWS = {
    "neighbours": "Neighbours",
    "places": "Places",
    "columns": "Columns",
    "principal": "Fair view",
    "separating": "Best separated (flattering)",
}


def write_report(summary: Summary, path: Path) -> None:
    """Write the whole report. Plotly's megabytes go in as bytes, since decoding them is slow."""
    plotly = files("plotly").joinpath("package_data/plotly.min.js").read_bytes()
    for room in _ROOMS:
        page = _page(summary, *room).encode(errors="replace")
        if len(page) + len(plotly) < _MOST_BYTES:
            break
    before, after = page.rsplit(_PLOTLY_PLACE, 1)
    with path.open("wb") as file:
        file.writelines([before, plotly, after])


def _page(summary: Summary, entries: int, letters: int) -> str:
    key, choice, rows = key_of(summary), summary.choice, summary.evidence.map
    key = key._replace(names={id: shortened(name, letters) for id, name in key.names.items()})
    rows = replace(
        rows, row_labels=tuple(one and shortened(one, letters) for one in rows.row_labels)
    )
    runners_up = choice.runners_up if choice else ()
    return _render(
        "report.html",
        summary,
        key,
        compared={one.column for one in summary.description.profiles if not one.used},
        cards=list(islice(cards_of(summary), entries)),
        MOST_LISTED=entries,
        profiles=panels.profile_panel(summary),
        views=[
            (_VIEWS[view.kind], captions.rows_map(summary, key.noun, view)) for view in rows.views
        ],
        map=panels.map_data(rows, key),
        runners_up=[
            (
                runner_up,
                wording.departure(runner_up, departure, key.noun),
                command(summary, runner_up),
            )
            for runner_up, departure in zip(runners_up, rows.departures, strict=True)
        ],
        evidence=list(panels.evidence_panels(summary, key)),
        comparisons=list(islice(panels.comparison_panels(summary), entries // 4)),
        curves=list(panels.choice_panels(summary, key)),
        trials=sorted(choice.tried, key=lambda t: (not t.chosen, -t.score)) if choice else (),
        command=command(summary),
        style=_verbatim("report.css"),
        script=_verbatim("report.js"),
    )


def notebook_view(summary: Summary) -> str:
    """The answer and the table of clusters, with no script."""
    return _render("notebook.html", summary, key_of(summary))


def _render(template: str, summary: Summary, key: Key, **parts: Any) -> str:
    shared = {
        "summary": summary,
        "key": key,
        "noun": key.noun,
        "source": summary.source or "A table in memory",
        "headline": wording.headline(summary),
        "origin": wording.origin(summary),
        "sizes": wording.sizes(summary),
        "noise": wording.noise(summary),
        "outcomes": wording.outcomes(summary),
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
    environment.globals.update(NOISE=NOISE, shown_of=_shown_of)
    environment.globals.update(ALGORITHMS=ALGORITHMS, VIEWS=VIEWS)
    environment.filters.update(
        capitalised=capitalised,
        counted=counted,
        decimals=lambda value: "" if value is None else f"{value:.2f}",
        gap_reading=gap_reading,
        percent=lambda share: "" if share is None else percent(share),
        rule_fit=wording.rule_fit,
        script_data=_script_data,
        shade=shade_colour,
        shortened=shortened,
        steadiness=wording.steadiness,
    )
    return environment


def _shown_of(count: int) -> int:
    return _SHOWN if count > _LONG_LIST else count


def _script_data(data: Any) -> Markup:
    """JSON that cannot end the script element that holds it."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False, ensure_ascii=False)
    return Markup(text.replace("<", "\\u003c"))


def _verbatim(name: str) -> Markup:
    return Markup(files("covey.report").joinpath("templates", name).read_text("utf-8"))
