"""What each format's reader returns, including all that is needed to write the rows back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from covey.errors import CoveyError
from covey.table.spellings import tidy


class NoRowsError(CoveyError):
    """A file holds no data, which is no fault if it is one of several."""


@dataclass(frozen=True)
class DelimitedText:
    """A delimited file. `top` holds the rows above `body`, which is UTF-8 from byte `start` on."""

    top: list[list[str]]
    header_row: int | None
    body: bytes = field(repr=False)
    start: int
    width: int
    separator: str
    line_end: str = "\n"
    byte_order_mark: bool = False
    decimal: str | None = None


@dataclass(frozen=True)
class Sheet:
    """A worksheet's values from its cell A1, of which the first `top` rows are above the data."""

    title: str
    rows: list[list[Any]] = field(repr=False)
    top: int
    header_row: int | None


@dataclass(frozen=True)
class Frame:
    """A source with typed columns, and the pandas frame that it came from, if any."""

    frame: pl.DataFrame = field(repr=False)
    pandas: Any = field(default=None, repr=False)


@dataclass(frozen=True)
class Grid:
    """The columns under the header, before empty and totals rows are set aside.

    `marks` and `symbols` tell how columns were written that have already been read as numbers.
    `is_last` is false where more parts of the same file follow.
    """

    columns: dict[str, pl.Series]
    origin: DelimitedText | Sheet | Frame
    bare: bool = False
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    marks: Mapping[str, str] = field(default_factory=dict)
    symbols: Mapping[str, str] = field(default_factory=dict)
    is_last: bool = True


def column_names(header: Sequence[str] | None, width: int) -> list[str]:
    """A distinct name for each column.

    >>> column_names(["age ", "", "age"], 3)
    ['age', 'unnamed_2', 'age_2']
    """
    if header is None:
        return [f"column_{place + 1}" for place in range(width)]
    given = [tidy(name) for name in header[:width]] + [""] * (width - len(header))
    reserved = set(given)
    names: dict[str, None] = {}
    copies: dict[str, int] = {}
    for place, text in enumerate(given):
        name = stem = text or f"unnamed_{place + 1}"
        while name in names or (name != text and name in reserved):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        names[name] = None
    return list(names)
