"""The `covey` command. It imports the workflow only to run it, so that --help is quick."""

import atexit
import gc
import signal
import sys
from typing import Annotated

import typer

from covey import __version__
from covey.cli.assign import assign
from covey.cli.check import check
from covey.cli.export import export
from covey.cli.rename import rename
from covey.cli.run import run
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


for command in (run, check, assign, rename, export):
    app.command(no_args_is_help=True)(command)


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 on success and 2 on bad input. A bug exits with 1 and its traceback."""
    if arguments is None:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
        # Unwinding removes half-written drafts, which being ended on the spot would leave.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(arguments, prog_name="covey")
    except CoveyError as error:
        from covey.cli.terminal import show_error

        show_error(error)
        raise SystemExit(BAD_INPUT) from None
