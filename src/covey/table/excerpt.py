"""A stream becomes one table: all its rows, or a uniform sample of them if they are many."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Self

import numpy as np

from covey.errors import CoveyError
from covey.runtime.workers import Workers
from covey.table.draw import Draw
from covey.table.grid import DelimitedText, NoRowsError
from covey.table.remarks import Remarks
from covey.table.source import Table
from covey.table.spellings import quoted
from covey.table.stream import Located, Stream

# Several times what any stage looks at. A group of one row in 10,000 still has 25 of them.
SAMPLE_ROWS = 250_000

_MOST_COLUMNS_NAMED = 5


def excerpt_of(stream: Stream, seed: int, workers: Workers | None = None) -> Table:
    """Read the stream once. A row's chance of being drawn owes nothing to its place or values.

    Tickets made from the values would keep or drop all the copies of a row together, and so
    misstate the shares in a table of categories.
    """
    seen = stream.fold("Reading", workers, _read, seed, SAMPLE_ROWS)
    if not seen.rows:
        raise NoRowsError(f"There are no rows in {stream.name}. Give one for each thing to group.")
    if seen.marks.keys() >= {".", ","}:
        raise CoveyError(
            f"{seen.marks['.']} has decimal points and {seen.marks[',']} has decimal commas, so "
            "they cannot be read as one table. Save them alike."
        )
    table = seen.draw.table(stream.name)
    notes = (*seen.remarks.sentences(), *_absences(seen.layouts, table))
    sampled = seen.rows if table.rows < seen.rows else None
    return replace(table, skipped_rows=seen.skipped, notes=notes, drawn_from=sampled)


class _Seen:
    """`layouts` holds each different set of columns, with the first file that had it.

    `marks` does the same for decimal marks.
    """

    def __init__(self, most: int) -> None:
        self.draw, self.remarks = Draw(most), Remarks()
        self.rows = self.skipped = 0
        self.layouts: dict[frozenset[str], str | None] = {}
        self.marks: dict[str | None, str | None] = {}

    def merge(self, later: "_Seen") -> Self:
        self.draw.merge(later.draw)
        self.remarks.merge(later.remarks)
        self.rows, self.skipped = self.rows + later.rows, self.skipped + later.skipped
        for columns, name in later.layouts.items():
            self.meet(columns, name)
        self.marks = later.marks | self.marks
        return self

    def meet(self, columns: frozenset[str], name: str | None) -> None:
        self.layouts.setdefault(columns, name)
        usual, first = next(iter(self.layouts.items()))
        if 2 * len(columns & usual) < min(len(columns), len(usual)):
            raise CoveyError(
                f"{name} does not have the columns of {first}. Move it, or name the right files "
                'with a pattern such as "sales/*.csv".'
            )


def _read(parts: Iterable[Located], seed: int, most: int) -> _Seen:
    seen = _Seen(most)
    for part in parts:
        table = part.table
        if table.is_first:
            seen.meet(frozenset(table.columns), table.name)
            if isinstance(table.origin, DelimitedText):
                seen.marks.setdefault(table.origin.decimal, table.name)
        # Each row has its own place in the generator's sequence, however its file is cut up.
        bits = np.random.PCG64([seed, part.file]).advance(part.start)
        seen.draw.add(part, np.random.Generator(bits).random(len(table.is_data))[table.is_data])
        seen.remarks.add(table)
        seen.rows, seen.skipped = seen.rows + table.rows, seen.skipped + table.skipped_rows
    return seen


def _absences(layouts: dict[frozenset[str], str | None], table: Table) -> list[str]:
    if len(layouts) == 1:
        return []
    absent = [name for name in table.columns if any(name not in columns for columns in layouts)]
    file = next(name for columns, name in layouts.items() if absent[0] not in columns)
    return [
        f"Some files, such as {file}, lack {quoted(absent[:_MOST_COLUMNS_NAMED], 'or')}. "
        "Their rows count as blank there."
    ]
