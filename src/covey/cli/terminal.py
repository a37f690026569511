"""The summary in a terminal. The answer goes to standard output, and all else to standard error."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn
from rich.table import Column, Table
from rich.text import Text

from covey.errors import CoveyError
from covey.report import wording
from covey.report.style import colour_of
from covey.runtime import progress
from covey.workflow.describe.phrasing import counted, percent, shortened
from covey.workflow.summary import Summary

# A longer table would scroll the answer away. The report has the rest.
_MOST_LINES = 40

_LONGEST_MESSAGE = 2000


@contextmanager
def showing_progress(*, quiet: bool) -> Iterator[None]:
    """Show the task at hand on a terminal. A log gets one line, if there is a wait to compile."""
    console, explained = _console(stderr=True), False
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn()
    with Progress(
        *columns, console=console, transient=True, disable=quiet or not console.is_terminal
    ) as bar:
        line = bar.add_task("Starting", total=None)

        def show(step: progress.Progress) -> None:
            nonlocal explained
            if step.task.startswith("Compiling") and not (explained or quiet):
                explained = True
                console.print(_text(step.task, "dim"), soft_wrap=True)
            bar.update(line, description=step.task, completed=step.done, total=step.total)

        with progress.listening(show):
            yield


def show_run(summary: Summary, paths: Sequence[Path], *, quiet: bool) -> None:
    out, notes = _console(), _console(stderr=True)
    if not quiet:
        for note in summary.notes:
            notes.print(_text(note, "dim"))
        _show_table(out, _columns(summary), len(summary.columns), "column")
        out.print(_text(wording.headline(summary), "bold"))
        out.print(_text(wording.overview(summary)), end="\n\n")
        _show_table(out, _clusters(summary, out), len(summary.clusters), "cluster")
        for sentence in [*wording.findings(summary), wording.CAVEAT]:
            out.print(_text(sentence))
    for warning in summary.warnings:
        notes.print(Text("Warning: ", "bold yellow") + _text(warning))
    if not quiet:
        names = ", ".join(path.name for path in paths)
        notes.line()
        notes.print(_text(f"Wrote {names} to {paths[0].parent}"), soft_wrap=True)


def show_error(error: CoveyError) -> None:
    _console(stderr=True).print(Text("Error: ", "bold red") + _text(str(error)), soft_wrap=True)


def _columns(summary: Summary) -> Table:
    table = _table("Column", Column("Role", no_wrap=True), Column("Used", no_wrap=True), "Reason")
    for column in summary.columns[:_MOST_LINES]:
        cells = (
            shortened(column.name, 32),
            column.role,
            "yes" if column.used else "no",
            column.reason,
        )
        table.add_row(*map(_text, cells), style="" if column.used else "dim")
    return table


def _clusters(summary: Summary, console: Console) -> Table:
    dot = "● " if console.is_terminal and not console.options.ascii_only else ""
    numbers = [Column(name, justify="right", no_wrap=True) for name in ("Rows", "Share")]
    table = _table(Column("Cluster", no_wrap=True), *numbers, "Name")
    for cluster in summary.clusters[:_MOST_LINES]:
        number = Text.assemble((dot, colour_of(cluster.id)), str(cluster.id))
        table.add_row(number, f"{cluster.size:,}", percent(cluster.share), _text(cluster.name))
    return table


def _table(*columns: Column | str) -> Table:
    return Table(*columns, box=None, pad_edge=False, header_style="bold")


def _show_table(console: Console, table: Table, total: int, noun: str) -> None:
    console.print(table)
    if total > table.row_count:
        console.print(_text(f"and {counted(total - table.row_count, f'more {noun}')}", "dim"))
    console.line()


def _console(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, highlight=False, markup=False, emoji=False)
    # A column's name may have letters that the terminal's encoding lacks.
    if reconfigure := getattr(console.file, "reconfigure", None):
        reconfigure(errors="replace")
    return console


def _text(words: str, style: str = "") -> Text:
    """The words with no markup and no control codes, wherever they came from."""
    return Text(shortened(words, _LONGEST_MESSAGE), style)
