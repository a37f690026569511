"""A file, a folder or a pattern of files becomes a sequence of small tables."""

import glob
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from covey.errors import CoveyError
from covey.table.files import opened
from covey.table.formats import ReadOptions, read_parts
from covey.table.grid import NoRowsError
from covey.table.source import STANDARD_INPUT, Table, open_table, tables_of

__all__ = ["Stream", "open_stream"]


@dataclass(frozen=True, eq=False)
class Stream:
    """Iterating gives the parts of each file in order, and reads the files afresh each time.

    A part is a `Table`, and may have no data rows. `paths` is empty for standard input, and for a
    table in memory, which is `held`. `wanted` are the columns that a model will ask for.
    """

    paths: tuple[Path, ...]
    options: ReadOptions
    wanted: tuple[str, ...] = ()
    held: Table | None = None

    @property
    def is_repeatable(self) -> bool:
        """Whether it can be read again, as standard input and pipes cannot."""
        return self.held is not None or (bool(self.paths) and all(map(Path.is_file, self.paths)))

    def __iter__(self) -> Iterator[Table]:
        if self.held is not None:
            yield self.held
            return
        empty = []
        for path in self.paths or (None,):
            try:
                yield from self._parts(path)
            except NoRowsError as error:
                empty.append(error)
        if len(empty) == max(1, len(self.paths)):
            raise empty[0]

    def _parts(self, path: Path | None) -> Iterator[Table]:
        name = STANDARD_INPUT if path is None else str(path) if self.paths[1:] else path.name
        with opened(path) as file:
            grids = read_parts(file, path, self.options, self.wanted, name)
            yield from tables_of(grids, name, path, self.options.decimal, self.wanted)


def open_stream(
    data: Any, options: ReadOptions | None = None, wanted: Sequence[str] = ()
) -> Stream:
    """Take what `open_table` does, or a folder, or a pattern such as "sales/*.csv".

    >>> [table.rows for table in open_stream({"spend": [5, 7, 9]})]
    [3]
    """
    options = options or ReadOptions()
    if not isinstance(data, str | os.PathLike):
        return Stream((), options, held=open_table(data, options))
    is_piped = isinstance(data, str) and data == "-"
    return Stream(() if is_piped else _files(Path(data).expanduser()), options, tuple(wanted))


def _files(path: Path) -> tuple[Path, ...]:
    if os.path.isdir(path):  # noqa: PTH112, since Path.is_dir raises on a name that is too long
        # Writers of partitioned tables keep their own records under such names, as in _SUCCESS.
        inside = (file.relative_to(path) for file in path.rglob("*"))
        found = [path / file for file in inside if all(p[0] not in "._" for p in file.parts)]
    elif os.path.lexists(path) or not set(str(path)) & set("*?["):
        return (path,)
    else:
        found = list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not (files := tuple(sorted(filter(Path.is_file, found)))):
        raise CoveyError(f"There is no file at {path}. Check its name and folder.")
    return files
