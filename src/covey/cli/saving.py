"""From a file to the results on disk and on the screen, for `covey run` and `covey check`."""

from collections.abc import Callable
from pathlib import Path

from covey import __version__
from covey.api.result import Result, output_names
from covey.cli import terminal
from covey.runtime.progress import announce
from covey.runtime.threads import thread_limit
from covey.storage.outputs import check_folder
from covey.table.source import Table, open_table
from covey.workflow.findings import Findings
from covey.workflow.request import Request

Finder = Callable[[Table, Request, str], Findings]


def find_and_save(
    find: Finder, file: str, request: Request, out: Path, *, quiet: bool, n_jobs: int | None
) -> None:
    with terminal.showing_progress(quiet=quiet), thread_limit(n_jobs):
        announce("Reading the table")
        table = open_table(file, request.reading)
        check_folder(out.expanduser(), output_names(table), source=table.path)
        findings = find(table, request, __version__)
        paths = Result(table, findings).save(out)
    terminal.show_run(findings.summary, paths, quiet=quiet)
