"""Parquet, Arrow and NumPy files, whole or a few rows at a time."""

import io
import os
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import polars as pl

from covey.errors import CoveyError
from covey.table.files import opened
from covey.table.frames import from_polars, read_object
from covey.table.grid import Grid
from covey.table.limits import AS_FILE, bytes_of, check_memory

_PARQUET, _ARROW, _ARROW_STREAM, _NUMPY = b"PAR1\x15", b"ARROW1\0", b"\xff" * 4, b"\x93NUMPY"

# About 16 MB of numbers. A very wide table still gets enough rows to find its totals by.
PART_CELLS = 1 << 21
_FEWEST_ROWS = 64

# The size of a row is judged by this many.
_GLANCED_ROWS = 100

# A second or two of work for a worker, and a file of about 100 MB when it is written.
_PARTS_PER_SHARE = 8

# Of the kinds of message in an Arrow stream, the one that holds rows.
_RECORD_BATCH = 3


def is_columnar(data: bytes) -> bool:
    is_parquet = data.startswith(b"PAR1") and data.endswith(b"PAR1")
    return is_parquet or data.startswith((_PARQUET, _ARROW, _ARROW_STREAM, _NUMPY))


def read_columnar(data: bytes, source: str) -> Grid:
    with _reporting(source):
        if data.startswith(_NUMPY):
            return read_object(np.load(io.BytesIO(data)), source)
        if data.startswith(_ARROW_STREAM):
            return from_polars(pl.read_ipc_stream(data))
        scan = _scan(data, data, source)
        check_memory(scan.rows * scan.row_bytes, f"Reading {source}", AS_FILE)
        return from_polars(scan.frame.collect())


class Scan(NamedTuple):
    """A Parquet or Arrow file, any of whose `rows` can be read without the others."""

    frame: pl.LazyFrame
    rows: int
    width: int
    row_bytes: float
    source: str

    def read(self, span: slice) -> pl.DataFrame:
        with _reporting(self.source):
            return self.frame[span].collect()

    def parts(self, rows: slice | None = None) -> Iterator[tuple[pl.DataFrame, bool]]:
        """Each part, and whether it ends the file. Polars' own batches are read ahead unbounded."""
        for span in _spans(rows or slice(0, self.rows), self.width):
            yield self.read(span), span.stop == self.rows


def scanned(path: Path, source: str) -> Scan | None:
    """None for any other kind of file."""
    with opened(path) as file:
        start = file.read(len(_ARROW))
    return _scan(path.absolute(), start, source) if start.startswith((_PARQUET, _ARROW)) else None


def shared_spans(path: Path, source: str) -> Sequence[slice | None]:
    """The spans of rows for workers to share, or one None for a file that must be read in order."""
    if (scan := scanned(path, source)) is None:
        return [None]
    return _spans(slice(0, scan.rows), scan.width, _PARTS_PER_SHARE)


def columnar_parts(path: Path, source: str, rows: slice | None = None) -> Iterator[Grid]:
    """All the rows, or one of the `shared_spans`."""
    with _reporting(source), path.open("rb") as file:
        start = file.peek()
        if start.startswith(_NUMPY):
            yield from _array_parts(path, source)
        elif start.startswith(_ARROW_STREAM):
            yield from _arrow_stream_parts(file)
        else:
            for frame, is_last in _scan(path.absolute(), start, source).parts(rows):
                yield replace(from_polars(frame), is_last=is_last)


def _scan(file: Path | bytes, start: bytes, source: str) -> Scan:
    with _reporting(source):
        scan = pl.scan_ipc if start.startswith(_ARROW) else pl.scan_parquet
        frame = scan(file, glob=False, hive_partitioning=False)
        rows = frame.select(pl.len()).collect().item()
        head = frame.head(_GLANCED_ROWS).collect()
        row_bytes = sum(map(bytes_of, head)) / max(1, len(head))
        return Scan(frame, rows, sum(map(_width, head[:1])), row_bytes, source)


def _width(column: pl.Series) -> int:
    """The cells in a column of one row, where a vector counts as many."""
    return max(1, len(column.explode())) if isinstance(column.dtype, pl.List | pl.Array) else 1


@contextmanager
def _reporting(source: str) -> Iterator[None]:
    polars = pl.exceptions.PolarsError, pl.exceptions.PanicException
    try:
        yield
    except CoveyError:
        raise
    except (*polars, OSError, ValueError, EOFError, struct.error) as error:
        cause = str(error).partition("\n")[0]
        raise CoveyError(f"{source} cannot be read ({cause}). Export the table again.") from None


def _spans(rows: slice, width: int, parts: int = 1) -> list[slice]:
    """Spans of this many `parts`. The last takes the remainder, so that it is never short."""
    step = parts * max(_FEWEST_ROWS, PART_CELLS // max(1, width))
    starts = range(rows.start, max(rows.start + 1, rows.stop - step + 1), step)
    return [slice(*ends) for ends in pairwise([*starts, rows.stop])]


def _array_parts(path: Path, source: str) -> Iterator[Grid]:
    shape = np.load(path, mmap_mode="r").shape
    if len(shape) not in (1, 2):
        yield read_object(np.broadcast_to(0, shape), source)
    for span in _spans(slice(0, shape[0]), shape[1] if shape[1:] else 1):
        # Mapped anew each time, since a map keeps every page that it has touched.
        rows = np.array(np.load(path, mmap_mode="r")[span])
        yield replace(read_object(rows, source), is_last=span.stop == shape[0])


def _arrow_stream_parts(file: IO[bytes]) -> Iterator[Grid]:
    """Polars reads only whole streams, so each part is made into one, under the same schema."""
    batches: list[bytes] = []
    preamble, size, held = b"", 0, None
    for kind, message in _messages(file):
        if kind != _RECORD_BATCH and not batches:
            preamble += message
            continue
        batches.append(message)
        size += len(message)
        if size >= 8 * PART_CELLS and kind == _RECORD_BATCH:
            if held is not None:
                yield replace(from_polars(held), is_last=False)
            held = pl.read_ipc_stream(b"".join([preamble, *batches]))
            preamble += b"".join(m for m in batches if _header(m[8:])[0] != _RECORD_BATCH)
            batches, size = [], 0
    rest = pl.read_ipc_stream(b"".join([preamble, *batches]))
    yield from_polars(rest if held is None else pl.concat([held, rest]))


def _messages(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each is a marker, a length, a header of that length, and a body."""
    while (prefix := file.read(8)) and (length := struct.unpack("<4xI", prefix)[0]):
        kind, body_bytes = _header(header := file.read(length))
        if not 0 <= body_bytes <= os.fstat(file.fileno()).st_size:
            raise EOFError("a message is longer than the file")
        yield kind, prefix + header + file.read(body_bytes)


def _header(data: bytes) -> tuple[int, int]:
    """A message's kind and the length of its body: fields 1 and 3 of a FlatBuffers table."""
    (table,) = struct.unpack_from("<I", data)
    fields = table - struct.unpack_from("<i", data, table)[0]
    (size,) = struct.unpack_from("<H", data, fields)
    places = (*struct.unpack_from(f"<{size // 2 - 2}H", data, fields + 4), 0, 0, 0, 0)
    body_bytes = struct.unpack_from("<q", data, table + places[3])[0] if places[3] else 0
    return struct.unpack_from("<B", data, table + places[1])[0], body_bytes
