"""The `covey` command. It imports the workflow only to run it, so that --help is quick."""

import atexit
import gc
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from covey import __version__
from covey.errors import CoveyError

BAD_INPUT = 2

# Importing Numba and Polars makes many objects and no garbage. Searching them for it, as they are
# made and again at exit, would take an eighth of a small run.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _option(panel: str, metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=panel)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"covey {__version__}")
        raise typer.Exit


@app.callback()
def covey(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find the groups in a table, and say what they are."""


Columns = list[str] | None


@app.command(no_args_is_help=True)
def run(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="The table, or - for standard input.")
    ],
    out: Annotated[
        Path, _option("Output", "DIR", "The folder for the results.", "--out", "-o")
    ] = Path("out"),
    quiet: Annotated[
        bool, _option("Output", "", "Print only warnings and errors.", "--quiet", "-q")
    ] = False,
    k: Annotated[
        str | None,
        _option("Search", "N|A-B", "The number of clusters, or a range such as 2-8.", "--k", "-k"),
    ] = None,
    algorithm: Annotated[
        str, _option("Search", "NAME", "auto, kmeans, gmm, ward, dbscan or hdbscan.")
    ] = "auto",
    eps: Annotated[
        float | None, _option("Search", "DISTANCE", "How close prepared rows are to be neighbours.")
    ] = None,
    seed: Annotated[int, _option("Search", "N", "The same seed gives the same result.")] = 0,
    n_jobs: Annotated[
        int | None, _option("Search", "N", "Threads to use. By default, all cores.")
    ] = None,
    use: Annotated[Columns, _option("Columns", "COLUMN", "Cluster on these columns only.")] = None,
    ignore: Annotated[Columns, _option("Columns", "COLUMN", "Leave a column out.")] = None,
    compare: Annotated[
        Columns,
        _option("Columns", "COLUMN", "Known labels to hold out and show against the clusters."),
    ] = None,
    role: Annotated[
        Columns,
        _option(
            "Columns", "COLUMN=ROLE", "Overrule a role, as in region=category.", "--role", "--roles"
        ),
    ] = None,
    weight: Annotated[
        Columns,
        _option(
            "Columns",
            "COLUMN=N",
            "How much a column counts, as in spend=2.",
            "--weight",
            "--weights",
        ),
    ] = None,
    scale: Annotated[str, _option("Columns", "HOW", "auto, standard, range or none.")] = "auto",
    sheet: Annotated[str | None, _option("Reading", "NAME", "The sheet of a workbook.")] = None,
    encoding: Annotated[str | None, _option("Reading", "NAME", "Such as utf-8 or cp1252.")] = None,
    separator: Annotated[str | None, _option("Reading", "CHAR", "What lies between cells.")] = None,
    decimal: Annotated[str | None, _option("Reading", "CHAR", "The decimal mark.")] = None,
) -> None:
    """Cluster a table, and write the labelled rows, a report, a summary and a model.

    Repeat a flag to name several columns.
    """
    from covey.api.result import Result, output_names
    from covey.cli import terminal
    from covey.runtime.progress import announce
    from covey.runtime.threads import thread_limit
    from covey.storage.outputs import check_folder
    from covey.table.source import ReadOptions, open_table
    from covey.workflow.prepare import PrepareOptions
    from covey.workflow.request import Request
    from covey.workflow.search import checked_search
    from covey.workflow.stages import find_clusters

    weights = {name: _weight(name, text) for name, text in _pairs("--weight", weight).items()}
    request = Request(
        ReadOptions(sheet=sheet, encoding=encoding, separator=separator, decimal=decimal),
        PrepareOptions(use or None, ignore, compare, _pairs("--role", role), weights, scale),
        checked_search(algorithm, _cluster_counts(k), seed, eps),
    )
    with terminal.showing_progress(quiet=quiet), thread_limit(n_jobs):
        announce("Reading the table")
        table = open_table(file, request.reading)
        check_folder(out.expanduser(), output_names(table), source=table.path)
        findings = find_clusters(table, request, __version__)
        paths = Result(table, findings).save(out)
    terminal.show_run(findings.summary, paths, quiet=quiet)


def _cluster_counts(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if match := re.fullmatch(r"(\d{1,9})(?:(?:-|:|\.\.)(\d{1,9}))?", text.strip()):
        return int(match[1]), int(match[2] or match[1])
    raise CoveyError(f'--k is "{text}". Give a whole number such as 4, or a range such as 2-8.')


def _pairs(flag: str, texts: Columns) -> dict[str, str]:
    pairs = {}
    for text in texts or ():
        column, _, value = text.rpartition("=")
        if not column:
            raise CoveyError(f'{flag} is "{text}". Give a column, then "=", then its {flag[2:]}.')
        pairs[column] = value
    return pairs


def _weight(column: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise CoveyError(f'The weight of "{column}" is "{text}". Give a number.') from None


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 on success and 2 on bad input. A bug exits with 1 and its traceback."""
    if arguments is None:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="covey")
    except CoveyError as error:
        from covey.cli.terminal import show_error

        show_error(error)
        raise SystemExit(BAD_INPUT) from None
