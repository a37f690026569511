"""`covey rename`."""

from typing import Annotated

import typer

from covey.cli import options
from covey.cli.assign import ModelFile
from covey.errors import CoveyError

_Names = Annotated[
    list[str], typer.Argument(metavar="N=NAME...", help='Such as 0=Regulars "2=Big spenders".')
]


def rename(model: ModelFile, names: _Names, quiet: options.Quiet = False) -> None:
    """Give a model's clusters your own names, which covey assign and later runs then use."""
    from covey.api.model import load
    from covey.cli.terminal import console, say

    wishes = {}
    for text in names:
        number, _, name = text.partition("=")
        if not (name and number.strip().isdecimal() and len(number) < 10):
            raise CoveyError(f'"{text}" names no cluster. Give a number, then "=", then its name.')
        wishes[int(number)] = name
    renamed = load(model).rename(wishes)
    renamed.save(model)
    if not quiet:
        for id, name in renamed.names.items():
            say(console(), f"{id}: {name}")
