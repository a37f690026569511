"""From a file to the results on disk and on the screen, for `covey run` and `covey check`."""

from collections.abc import Callable
from pathlib import Path

from covey.api.result import Result, summary_of
from covey.cli import terminal
from covey.runtime.threads import thread_limit
from covey.runtime.workers import Workers, connected


def find_and_save(
    find: Callable[[Path, Workers | None], Result],
    out: Path,
    *,
    quiet: bool,
    n_jobs: int | None,
    scheduler: str | None = None,
) -> None:
    """`find` is given the folder, to check before it starts."""
    with (
        terminal.showing_progress(quiet=quiet),
        thread_limit(n_jobs),
        connected(scheduler) as workers,
    ):
        result = find(out.expanduser(), workers)
        paths = result.save(out)
    terminal.show_run(summary_of(result), paths, quiet=quiet)
