"""The labelled parts of a stream become one file, in the format that its name asks for."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

import polars as pl

from covey.errors import CoveyError
from covey.storage.labelled import (
    PARQUET_LEVEL,
    added_columns,
    flattened,
    text_frame,
    typed_frame,
    write_delimited,
)
from covey.storage.labelled_workbook import write_workbook
from covey.table.files import PACKERS
from covey.table.grid import DelimitedText, Sheet
from covey.table.source import Table
from covey.workflow.prepare.parsing import Parsing

Parts = Iterable[tuple[Table, Mapping[str, Any]]]

_TEXT = (".csv", ".tsv", ".txt")
_LINES = (".jsonl", ".ndjson")
_BINARY = (".parquet", ".arrow", ".feather", ".xlsx")

# What an .xlsx sheet can hold under its header.
_SHEET_ROWS = 1_048_575


class Format(NamedTuple):
    """A kind of table and its compression, each as an extension. ".txt" keeps any separator."""

    kind: str = ".txt"
    packing: str = ""


def format_of(path: Path) -> Format:
    """The format that a file's name asks for.

    >>> format_of(Path("march.CSV.gz"))
    Format(kind='.csv', packing='.gz')
    """
    *_, before, last = ["", "", *map(str.lower, path.suffixes)]
    if last in PACKERS and before in _TEXT + _LINES:
        return Format(before, last)
    if last in _TEXT + _LINES + _BINARY:
        return Format(last)
    raise CoveyError(
        f"The name {path.name} does not say what to write. End it with .csv, .tsv, .parquet, "
        '.arrow, .jsonl or .xlsx, or with "/" for a folder.'
    )


def write_parts(
    parts: Parts, target: Path | IO[bytes], form: Format, parsings: Sequence[Parsing], merged: bool
) -> pl.DataFrame:
    """Write the parts, which are `merged` from several files or else all of one.

    For a format with types, return an empty frame of them, in which blank columns have none.
    """
    parts = iter(parts)
    first = next(parts)
    origin, parts = None if merged else first[0].origin, chain([first], parts)
    if form.kind == ".xlsx":
        assert isinstance(target, Path)
        _write_sheet(parts, origin if isinstance(origin, Sheet) else None, target, parsings)
        return pl.DataFrame()
    with ExitStack() as stack:
        file = stack.enter_context(target.open("wb")) if isinstance(target, Path) else target
        if form.packing:
            file = stack.enter_context(PACKERS[form.packing](file))
        if form.kind in _TEXT and isinstance(origin, DelimitedText):
            for table, added in parts:
                write_delimited(table, added, file, _separator(form, origin.separator))
            return pl.DataFrame()
        frames = (
            flattened(text_frame(*part)) if form.kind in _TEXT else typed_frame(*part, parsings)
            for part in parts
        )
        beside = target.parent if isinstance(target, Path) else None
        spool = stack.enter_context(tempfile.TemporaryFile(dir=beside))
        shape, sizes = _spooled(frames, spool)
        spool.seek(0)
        again = (pl.read_ipc(spool.read(size)) for size in sizes)
        sink(again, shape.cast({pl.Null: pl.String}), file, form)
        return shape


def _separator(form: Format, given: str = ",") -> str:
    if form.kind == ".txt" or (form.kind == ".csv" and given == ";"):
        return given
    return "\t" if form.kind == ".tsv" else ","


def _spooled(frames: Iterable[pl.DataFrame], spool: IO[bytes]) -> tuple[pl.DataFrame, list[int]]:
    """An empty frame with the columns and types that hold all the parts, and each one's bytes.

    Only the last part tells that a column of whole numbers has no fraction, and no word.
    """
    shapes: list[pl.DataFrame] = []
    sizes = []
    for frame in map(_untyped_if_blank, frames):
        sizes.append(spool.write(frame.write_ipc(None, compression="lz4").getbuffer()))
        shapes = [joined([*shapes, frame.clear()])]
    return shapes[0], sizes


def _untyped_if_blank(frame: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame(
        [
            pl.repeat(None, len(c), eager=True).alias(c.name)
            if c.dtype == pl.String and c.null_count() == len(c)
            else c
            for c in frame
        ]
    )


def joined(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One frame, with columns matched by name, in the types that hold all their values."""
    try:
        return pl.concat(frames, how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise CoveyError(
            f"A column's values are of kinds that one file cannot hold ({cause}). Write to .csv."
        ) from None


def sink(parts: Iterable[pl.DataFrame], shape: pl.DataFrame, file: IO[bytes], form: Format) -> None:
    """Write frames one after another, with the columns and types of `shape`."""

    def frames(*_: Any) -> Iterator[pl.DataFrame]:
        return (joined([shape, _untyped_if_blank(part)]) for part in parts)

    if form.kind in _BINARY:
        whole = pl.io.plugins.register_io_source(frames, schema=shape.schema)
        if form.kind == ".parquet":
            return whole.sink_parquet(file, compression_level=PARQUET_LEVEL)
        return whole.sink_ipc(file)
    for place, frame in enumerate(frames()):
        if form.kind in _LINES:
            binary = [column for column in frame if column.dtype == pl.Binary]
            lines = frame.with_columns(flattened(pl.DataFrame(binary))).write_ndjson()
        else:
            lines = frame.write_csv(include_header=not place, separator=_separator(form))
        file.write(lines.encode())


def _write_sheet(
    parts: Parts, sheet: Sheet | None, path: Path, parsings: Sequence[Parsing]
) -> None:
    frames, rows = [], 0
    for table, added in parts:
        if sheet is not None:
            return write_workbook(sheet, added_columns(table, added), path)
        frames.append(flattened(typed_frame(table, added, parsings)))
        if (rows := rows + len(frames[-1])) > _SHEET_ROWS:
            raise CoveyError(f"A sheet holds only {_SHEET_ROWS:,} rows. Write to .csv or .parquet.")
    frame = joined(frames).with_columns(pl.selectors.datetime().dt.replace_time_zone(None))
    frame = frame.cast({pl.selectors.decimal(): pl.Float64})
    values = [frame.columns[:-1], *map(list, frame[:, :-1].iter_rows())]
    write_workbook(Sheet("Assigned", values, 1, 0), frame[:, -1:], path)
