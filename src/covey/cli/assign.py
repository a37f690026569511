"""`covey assign`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from covey.cli import options

if TYPE_CHECKING:
    from rich.console import Console

    from covey.api.assigning import Assigned

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="The model.covey of a run.")]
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
_Reasons = Annotated[
    bool, options.option("Output", "", "Say which values make each odd row odd.", "--reasons")
]


def assign(
    model: ModelFile,
    file: options.Files,
    out: _Out = "out",
    memberships: _Memberships = False,
    reasons: _Reasons = False,
    quiet: options.Quiet = False,
    n_jobs: options.NJobs = None,
    scheduler: options.Scheduler = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
) -> None:
    """Label new rows with a saved model, and say whether they still look like the old ones."""
    from covey.api.assigning import assign_to_file
    from covey.api.labelling import Labelling
    from covey.cli import terminal
    from covey.runtime.threads import thread_limit
    from covey.runtime.workers import connected
    from covey.storage.model_file import read_model
    from covey.table.source import ReadOptions
    from covey.table.stream import open_stream

    segmentation = read_model(model := model.expanduser())
    preparation = segmentation.preparation
    reading = ReadOptions(sheet, encoding, separator, decimal, not preparation.encodings)
    wanted = [column.name for column in preparation.columns if column.used]
    # A live progress line would be drawn among rows that are being printed.
    progress = terminal.showing_progress(quiet=quiet or out == "-")
    with progress, thread_limit(n_jobs), connected(scheduler) as workers:
        stream = open_stream(file, reading, wanted)
        labelling = Labelling(segmentation, True, memberships, reasons)
        assigned = assign_to_file(labelling, stream, out, workers, protected=[model])
    _show(assigned, segmentation.names_by_id, quiet=quiet)


def _show(assigned: "Assigned", names: dict[int, str], *, quiet: bool) -> None:
    from covey.cli import terminal
    from covey.workflow.describe.phrasing import counted

    notes, drift = terminal.console(stderr=True), assigned.drift
    if quiet:
        terminal.show_warnings([*assigned.warnings, *(drift.sentences if drift.detected else ())])
        return
    for note in assigned.notes:
        terminal.say(notes, note, "dim")
    terminal.show_warnings(assigned.warnings)
    if assigned.path:
        rows = counted(assigned.sizes.total(), "labelled row")
        notes.print(terminal.text(f"Wrote {rows} to {assigned.path}"), soft_wrap=True)
    notes.line()
    out = terminal.console(stderr=assigned.path is None)
    _show_shares(out, assigned, names)
    for line in str(drift).splitlines():
        terminal.say(out, line)


def _show_shares(out: "Console", assigned: "Assigned", names: dict[int, str]) -> None:
    from rich.table import Column

    from covey.cli import terminal
    from covey.workflow.describe.phrasing import counted, percent
    from covey.workflow.summary import NOISE, NOISE_NAME

    headings = ("Cluster", "Rows", "Share", "Before")
    lines = terminal.table(*(Column(n, justify="right", no_wrap=True) for n in headings), "Name")
    shown = list(names.items())[: terminal.MOST_CLUSTERS]
    for id, name in [*shown, (NOISE, NOISE_NAME)]:
        before, now = map(percent, assigned.drift.shares[id])
        lines.add_row(str(id), f"{assigned.sizes[id]:,}", now, before, terminal.text(name))
    out.print(lines)
    if more := len(names) - len(shown):
        terminal.say(out, f"and {counted(more, 'more cluster')}", "dim")
    out.line()
