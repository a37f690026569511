"""`covey assign`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from covey.cli import options

if TYPE_CHECKING:
    from covey.api.assigning import Assigned

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="The model.covey of a run.")]
_Files = Annotated[
    str,
    typer.Argument(
        metavar="FILE",
        help="The new rows: a file, a folder, a quoted pattern, or - for standard input.",
    ),
]
_Out = Annotated[
    str,
    options.option(
        "Output",
        "OUT",
        "A .csv, .tsv, .parquet, .arrow, .jsonl or .xlsx file, a folder, or - for standard output.",
        "--out",
        "-o",
    ),
]
_Memberships = Annotated[
    bool, options.option("Output", "", "Add each row's share in every cluster.", "--memberships")
]


def assign(
    model: ModelFile,
    file: _Files,
    out: _Out = "out",
    memberships: _Memberships = False,
    quiet: options.Quiet = False,
    n_jobs: options.NJobs = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
) -> None:
    """Label new rows with a saved model, and say whether they still look like the old ones."""
    from covey.api.assigning import assign_to_file
    from covey.cli import terminal
    from covey.runtime.threads import thread_limit
    from covey.storage.model_file import read_model
    from covey.table.source import ReadOptions
    from covey.table.stream import open_stream

    reading = ReadOptions(sheet=sheet, encoding=encoding, separator=separator, decimal=decimal)
    segmentation = read_model(model := model.expanduser())
    wanted = [encoding.parsing.name for encoding in segmentation.preparation.encodings]
    # A live progress line would be drawn among rows that are being printed.
    with terminal.showing_progress(quiet=quiet or out == "-"), thread_limit(n_jobs):
        stream = open_stream(file, reading, wanted)
        assigned = assign_to_file(
            segmentation, stream, out, memberships=memberships, protected=[model]
        )
    _show(assigned, segmentation.names_by_id, quiet=quiet)


def _show(assigned: "Assigned", names: dict[int, str], *, quiet: bool) -> None:
    from rich.table import Column

    from covey.cli.terminal import MOST_LINES, bare_table, console_of, plain_text, show_table
    from covey.workflow.describe.phrasing import counted, percent
    from covey.workflow.summary import NOISE, NOISE_NAME

    out, notes = console_of(stderr=assigned.path is None), console_of(stderr=True)
    drift, warnings = assigned.drift, list(assigned.warnings)
    if quiet:
        warnings += drift.sentences if drift.detected else ()
    else:
        for note in assigned.notes:
            notes.print(plain_text(note, "dim"))
        numbers = ("Cluster", "Rows", "Share", "Before")
        table = bare_table(*(Column(n, justify="right", no_wrap=True) for n in numbers), "Name")
        for id, name in [*list(names.items())[:MOST_LINES], (NOISE, NOISE_NAME)]:
            before, now = map(percent, drift.shares[id])
            table.add_row(str(id), f"{assigned.sizes[id]:,}", now, before, plain_text(name))
        show_table(out, table, len(names) + 1, "cluster")
        for line in str(drift).splitlines():
            out.print(plain_text(line))
    for warning in warnings:
        notes.print(plain_text("Warning:", "bold yellow"), plain_text(warning))
    if assigned.path and not quiet:
        rows = counted(assigned.sizes.total(), "labelled row")
        notes.print(plain_text(f"Wrote {rows} to {assigned.path}"), soft_wrap=True)
