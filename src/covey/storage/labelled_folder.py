"""Workers write the labelled rows as a folder of Parquet files, one for each piece of the input.

A piece whose worker is lost is written again under the same name, so no row is there twice.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import polars as pl

from covey.errors import CoveyError
from covey.runtime.workers import Workers
from covey.storage.labelled_parts import Format, Parts, joined, sink, write_parts
from covey.table.columnar import scanned
from covey.workflow.prepare.parsing import Parsing


class Shard(NamedTuple):
    """One file of a `folder`. It lies in `drafts` until it is whole."""

    folder: Path
    drafts: Path
    number: int = 0

    @property
    def path(self) -> Path:
        return self.folder / f"part-{self.number:06}.parquet"


@contextmanager
def drafting(folder: Path) -> Iterator[Shard]:
    """Make the folder, and give its first shard. What lost workers leave behind is removed."""
    folder.mkdir()
    with tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as drafts:
        yield Shard(folder, Path(drafts))


def write_shard(parts: Parts, parsings: Sequence[Parsing], shard: Shard) -> pl.DataFrame:
    """Write the parts, and return an empty frame of their columns, with no type for blank ones."""
    with _attempt(shard) as draft:
        return write_parts(parts, draft, Format(".parquet"), parsings, merged=True)


def even_out(shapes: Sequence[tuple[Shard, pl.DataFrame]], workers: Workers) -> None:
    """Rewrite the shards whose columns or types are not those that hold all the rows."""
    shape = joined([own for _, own in shapes]).cast({pl.Null: pl.String})
    odd = [shard for shard, own in shapes if own.cast({pl.Null: pl.String}).schema != shape.schema]
    workers.map("Giving the files the same columns", _reshape, odd, shape)


def _reshape(shard: Shard, shape: pl.DataFrame) -> None:
    with _attempt(shard) as draft, draft.open("wb") as file:
        scan = scanned(shard.path, shard.path.name)
        assert scan is not None
        sink((frame for frame, _ in scan.parts()), shape, file, Format(".parquet"))


@contextmanager
def _attempt(shard: Shard) -> Iterator[Path]:
    if not shard.drafts.is_dir():
        raise CoveyError(
            f"A worker cannot see {shard.folder.parents[1]}. Write to a folder that every machine "
            "has at the same path, and run the workers as the same user."
        )
    with tempfile.TemporaryDirectory(dir=shard.drafts) as own:
        yield (draft := Path(own, shard.path.name))
        draft.replace(shard.path)
