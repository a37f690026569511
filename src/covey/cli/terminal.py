"""The summary in a terminal. The answer goes to standard output, and all else to standard error."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn
from rich.table import Column, Table
from rich.text import Text

from covey.errors import CoveyError
from covey.report import wording
from covey.report.key import key_of
from covey.runtime import progress
from covey.workflow.describe.phrasing import counted, percent, shortened
from covey.workflow.summary import NOISE, Summary

# A longer list would scroll the answer away. The report has the rest.
MOST_CLUSTERS, _MOST_REMARKS = 15, 8

_LONGEST_MESSAGE = 2000

# Sentences wrap here on a wide screen, where longer lines are hard to follow.
_WIDEST_LINE = 100

# Steps that come faster than this, in seconds, are not worth showing.
_SHORTEST_STEP = 0.05


@contextmanager
def showing_progress(*, quiet: bool) -> Iterator[None]:
    """Show the task at hand on a terminal. A log gets one line, if there is a wait to compile."""
    notes, explained, shown = console(stderr=True), False, progress.Progress("Starting", 0, None)
    words = TextColumn("{task.description}", markup=False)
    columns = SpinnerColumn(), words, BarColumn(), TaskProgressColumn()
    with Progress(
        *columns, console=notes, transient=True, disable=quiet or not notes.is_terminal
    ) as bar:
        line, since = bar.add_task(shown.task, total=None), 0.0

        def show(step: progress.Progress) -> None:
            nonlocal explained, shown, line, since
            if step.task.startswith("Compiling") and not (explained or quiet):
                explained = True
                notes.print(text(step.task, "dim"), soft_wrap=True)
            if step.total is None and shown.total is not None:
                # Rich cannot take a task's total away again.
                bar.remove_task(line)
                line = bar.add_task(step.task, total=None)
            elif step.task == shown.task and time.monotonic() - since < _SHORTEST_STEP:
                return
            shown, since = step, time.monotonic()
            bar.update(line, description=step.task, completed=step.done, total=step.total)

        with progress.listening(show):
            yield


def show_run(summary: Summary, paths: Sequence[Path], *, quiet: bool) -> None:
    """Notes and warnings first, and the verdict last, so that it stays on the screen."""
    notes = console(stderr=True)
    if not quiet:
        left_out = [c for c in summary.columns if not c.used]
        reasons = [f"Left out {shortened(c.name, 40)}: {c.reason}" for c in left_out]
        _say_some(notes, summary.notes, "note", "dim")
        _say_some(notes, reasons, "left-out column", "dim")
    show_warnings(summary.warnings)
    if quiet:
        return
    if paths:
        names = ", ".join(path.name for path in paths)
        notes.print(text(f"Wrote {names} to {paths[0].parent}"), soft_wrap=True)
    notes.line()
    out = console()
    _show_clusters(out, summary)
    _say_some(out, [change.text for change in summary.changes if change.kind != "kept"], "change")
    drivers = summary.description.drivers.text
    say(out, f"{wording.origin(summary)} {drivers} {wording.outcomes(summary)}")
    out.line()
    say(out, wording.headline(summary), "bold")
    say(out, f"{summary.verdict.text} {summary.stability.text if summary.stability else ''}")


def show_warnings(warnings: Sequence[str]) -> None:
    for warning in warnings:
        console(stderr=True).print(Text("Warning: ", "bold yellow") + text(warning), soft_wrap=True)


def show_error(error: CoveyError) -> None:
    console(stderr=True).print(Text("Error: ", "bold red") + text(str(error)), soft_wrap=True)


def _show_clusters(out: Console, summary: Summary) -> None:
    key, dot = key_of(summary), "● " if out.is_terminal and not out.options.ascii_only else ""
    rated = ["Stability"] * (summary.stability is not None)
    numbers = [Column(name, justify="right", no_wrap=True) for name in ("Rows", "Share", *rated)]
    lines = table(Column(key.noun.capitalize(), no_wrap=True), *numbers, "Name")
    shown = [(c.id, c.size, c.stability) for c in summary.clusters[:MOST_CLUSTERS]]
    for cluster, size, stability in [*shown, (NOISE, summary.noise_rows, None)]:
        if size:
            number = Text.assemble((dot, key.looks[cluster].colour), str(cluster))
            rating = ["" if stability is None else percent(stability)] * len(rated)
            name = text(shortened(key.names[cluster], 120))
            lines.add_row(number, f"{size:,}", percent(size / summary.rows), *rating, name)
    out.print(lines)
    if more := len(summary.clusters) - len(shown):
        say(out, f"and {counted(more, f'more {key.noun}')}", "dim")
    out.line()


def _say_some(out: Console, sentences: Sequence[str], noun: str, style: str = "") -> None:
    for sentence in sentences[:_MOST_REMARKS]:
        say(out, sentence, style)
    if more := len(sentences[_MOST_REMARKS:]):
        say(out, f"The report lists {counted(more, f'more {noun}')}.", style)


def say(out: Console, words: str, style: str = "") -> None:
    """Print a paragraph: wrapped on a screen, and on one line in a log."""
    width = min(out.width, _WIDEST_LINE)
    out.print(text(words, style), width=width, soft_wrap=not out.is_terminal)


def table(*columns: Column | str) -> Table:
    return Table(*columns, box=None, pad_edge=False, header_style="bold")


def console(*, stderr: bool = False) -> Console:
    made = Console(stderr=stderr, highlight=False, markup=False, emoji=False)
    # A column's name may have letters that the terminal's encoding lacks.
    if reconfigure := getattr(made.file, "reconfigure", None):
        reconfigure(errors="replace")
    return made


def text(words: str, style: str = "") -> Text:
    """The words with no markup and no control codes, wherever they came from."""
    return Text(shortened(words, _LONGEST_MESSAGE), style)
