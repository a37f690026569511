"""A file, a folder or a pattern of files becomes a sequence of small tables."""

import glob
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

import polars as pl

from covey.errors import CoveyError
from covey.runtime.progress import announce
from covey.runtime.workers import Workers
from covey.table.columnar import columnar_parts, shared_spans
from covey.table.files import opened
from covey.table.formats import ReadOptions, read_parts
from covey.table.grid import Frame, Grid, NoRowsError
from covey.table.source import STANDARD_INPUT, Table, open_table, tables_of

__all__ = ["Located", "Stream", "open_stream"]

Outcome = TypeVar("Outcome")

# What Hive, Spark and Polars call the folder of the rows that are blank in a partition's column.
_BLANK_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Piece:
    """A file, or a `span` of its rows. `file` is its place among the files.

    `keys` are the columns that its folders stand for, as in region=North/part-0.parquet.
    """

    path: Path | None
    name: str
    file: int = 0
    keys: Mapping[str, str | None] = field(default_factory=dict)
    span: slice | None = None


class Located(NamedTuple):
    """A part of the file at this place, after `start` of the rows under its header."""

    table: Table
    file: int
    start: int


@dataclass(frozen=True, eq=False)
class Stream:
    """Iterating gives the parts of each file in order, and reads the files afresh each time.

    A part is a `Table`, and may have no data rows.

    Attributes
    ----------
    name
        What messages call the whole.
    wanted
        The columns that a model will ask for.
    held
        A table in memory, which is the only part.
    filled
        Columns that count as blank in a file that lacks them.
    """

    name: str
    pieces: tuple[Piece, ...]
    options: ReadOptions
    wanted: tuple[str, ...] = ()
    held: Table | None = None
    filled: tuple[str, ...] = ()

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(piece.path for piece in self.pieces if piece.path)

    @property
    def is_repeatable(self) -> bool:
        """Whether it can be read again, as standard input and pipes cannot."""
        return all(piece.path and os.path.isfile(piece.path) for piece in self.pieces)  # noqa: PTH113

    def __iter__(self) -> Iterator[Table]:
        return (part.table for part in self.located())

    def located(self) -> Iterator[Located]:
        """The parts, each with its place."""
        if self.held is not None:
            yield Located(self.held, 0, 0)
            return
        empty = []
        for piece in self.pieces:
            try:
                yield from self._parts(piece)
            except NoRowsError as error:
                empty.append(error)
        if len(empty) == len(self.pieces):
            raise empty[0]

    def located_if_any(self) -> Iterator[Located]:
        """The same for one stream of a `split`, in which an empty file is no fault."""
        with suppress(NoRowsError):
            yield from self.located()

    def split(self) -> list["Stream"]:
        """Streams that other processes can read at once, and that together hold every row."""
        if not self.is_repeatable:
            raise CoveyError(
                f"Workers cannot read {self.name}. Name files that every machine has at that path."
            )
        return [
            replace(self, pieces=(replace(piece, path=path.absolute(), span=span),))
            for piece, path in zip(self.pieces, self.paths, strict=True)
            for span in shared_spans(path, piece.name)
        ]

    def fold(
        self, task: str, workers: Workers | None, step: Callable[..., Outcome], *args: Any
    ) -> Outcome:
        """`step(parts, *args)` on all the rows here, or on each piece of them on the workers."""
        if workers is None:
            return step(self.announced(task), *args)
        return workers.fold(task, _on_piece, self.split(), step, *args)

    def announced(self, task: str) -> Iterator[Located]:
        """The parts, with word of how far the `task` has come."""
        done = 0
        for part in self.located():
            announce(f"{task}: {done:,} rows done")
            done += part.table.rows
            yield part

    def _parts(self, piece: Piece) -> Iterator[Located]:
        path, name, start = piece.path, piece.name, piece.span.start if piece.span else 0
        with opened(path) as file:
            if path and piece.span:
                grids = columnar_parts(path, name, piece.span)
            else:
                grids = read_parts(file, path, self.options, self.wanted, name)
            grids = (_with_keys(grid, piece.keys) for grid in grids)
            for table in tables_of(grids, name, path, self.options, self.wanted, start):
                yield Located(_with_blanks(table, self.filled), piece.file, start)
                start += len(table.is_data)


def _on_piece(piece: Stream, step: Callable[..., Outcome], *args: Any) -> Outcome:
    return step(piece.located_if_any(), *args)


def open_stream(
    data: Any, options: ReadOptions | None = None, wanted: Sequence[str] = ()
) -> Stream:
    """Take what `open_table` does, or a folder, or a pattern such as "sales/*.csv".

    >>> [table.rows for table in open_stream({"spend": [5, 7, 9]})]
    [3]
    """
    options = options or ReadOptions()
    if not isinstance(data, str | os.PathLike):
        return Stream("the table", (), options, held=open_table(data, options))
    if isinstance(data, str) and data == "-":
        return Stream(STANDARD_INPUT, (Piece(None, STANDARD_INPUT),), options, tuple(wanted))
    if (files := _files(path := Path(data).expanduser())) is None:
        return Stream(path.name, (Piece(path, path.name),), options, tuple(wanted))
    pieces = (Piece(file, str(file), place, _keys(file)) for place, file in enumerate(files))
    return Stream(str(data), tuple(pieces), options, tuple(wanted))


def _files(path: Path) -> list[Path] | None:
    """The files of a folder or a pattern, or None if it is neither."""
    if os.path.isdir(path):  # noqa: PTH112, since Path.is_dir raises on a name that is too long
        # Writers of partitioned tables keep their own records under such names, as in _SUCCESS.
        inside = (file.relative_to(path) for file in path.rglob("*"))
        found = [path / file for file in inside if all(p[0] not in "._" for p in file.parts)]
    elif os.path.lexists(path) or not set(str(path)) & set("*?["):
        return None
    else:
        found = list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not (files := sorted(filter(Path.is_file, found), key=_counting_order)):
        raise CoveyError(f"There is no file at {path}. Check its name and folder.")
    return files


def _counting_order(path: Path) -> tuple[list[Any], Path]:
    """Puts part-2 before part-10."""
    runs = re.split("([0-9]+)", path.as_posix())
    return [int(run) if place % 2 else run for place, run in enumerate(runs)], path


def _keys(path: Path) -> dict[str, str | None]:
    pairs = (
        map(unquote, folder.split("=", 1)) for folder in path.parent.parts if "=" in folder[1:]
    )
    return {name: None if value == _BLANK_PARTITION else value for name, value in pairs}


def _with_keys(grid: Grid, keys: Mapping[str, str | None]) -> Grid:
    if not keys or not isinstance(grid.origin, Frame):
        return grid
    frame = grid.origin.frame
    added = _constants({n: v for n, v in keys.items() if n not in frame.columns}, len(frame))
    origin = Frame(frame.hstack([column.alias(name) for name, column in added.items()]))
    return replace(grid, columns=grid.columns | added, origin=origin)


def _with_blanks(table: Table, names: Sequence[str]) -> Table:
    cells = table.whole.cells
    if not (absent := dict.fromkeys(name for name in names if name not in cells.columns)):
        return table
    cells = replace(cells, columns={**cells.columns, **_constants(absent, table.rows)})
    return replace(table, whole=replace(table.whole, cells=cells))


def _constants(values: Mapping[str, str | None], rows: int) -> dict[str, pl.Series]:
    return {n: pl.repeat(v, rows, dtype=pl.String, eager=True).alias("") for n, v in values.items()}
