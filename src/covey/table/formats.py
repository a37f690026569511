"""A file goes to its reader by what its bytes are, whatever its name says."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from covey.errors import CoveyError
from covey.table import blocks
from covey.table.columnar import columnar_parts, is_columnar, read_columnar
from covey.table.decoding import decoded, stated_encoding, to_utf8
from covey.table.delimited import Reading, delimited_parts, read_delimited
from covey.table.files import ZIP, Content
from covey.table.grid import Grid, NoRowsError
from covey.table.limits import AS_FILE, check_memory
from covey.table.records import is_json, is_json_lines, json_parts, read_json
from covey.table.workbook import read_workbook

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".ods")

# Every cell of these becomes a Python object, which takes this many times its bytes in the file.
_JSON_FACTOR, _WORKBOOK_FACTOR = 6, 12


@dataclass(frozen=True)
class ReadOptions:
    """What to assume where a file cannot say. None means to work it out.

    `sheet` is a name, or a place counted from 1. `separator` may also be "tab" or "space".
    `decimal` is "." or ",". `embeddings` is as in `covey.cluster`.
    """

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    embeddings: Any = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise CoveyError(f'The decimal mark is {self.decimal!r}. Give --decimal "." or ",".')
        if self.separator is not None and not re.fullmatch(r'[^"\r\n]+', self.separator):
            raise CoveyError(
                f'The separator is {self.separator!r}. Give --separator one such as ";" or tab.'
            )


def read_file(
    data: bytes, options: ReadOptions, source: str, wanted: Sequence[str] | None = None
) -> Grid:
    """Read a file's unpacked bytes. `wanted` are the columns that a model will ask for."""
    if _is_workbook(data, options, source):
        check_memory(_WORKBOOK_FACTOR * len(data), f"Reading {source}", AS_FILE)
        return read_workbook(data, options.sheet, source, wanted or ())
    if is_columnar(data):
        return read_columnar(data, source)
    text, encoding = to_utf8(data, options.encoding, source) if data else (data, "")
    if _is_json(text, source):
        check_memory(_JSON_FACTOR * len(text), f"Reading {source}", AS_FILE)
        return read_json(text, source)
    grid = read_delimited(text, _reading(options, encoding, wanted, source))
    if options.encoding or encoding.lower().startswith("utf"):
        return grid
    note = f"The text was read as {encoding}. If its accents look wrong, name its --encoding."
    return replace(grid, notes=(note,))


def read_parts(
    file: IO[bytes], path: Path | None, options: ReadOptions, wanted: Sequence[str], source: str
) -> Iterator[Grid]:
    """Read a file a part at a time. Workbooks, JSON documents and short texts are one part."""
    content = Content(file, source)
    start = content.read(2 * blocks.BLOCK_BYTES)
    is_workbook = _is_workbook(start, options, source)
    if is_columnar(start) and path is not None and path.is_file() and not content.is_packed:
        del start
        yield from columnar_parts(path, source)
    elif is_columnar(start):
        yield from _spooled_parts(start, content, source)
    elif is_workbook or len(start) < 2 * blocks.BLOCK_BYTES:
        yield read_file(content.rest(start), options, source, wanted)
    else:
        encoding = stated_encoding(start, options.encoding)
        head = next(decoded([start], encoding, source))
        raw = chain([start], iter(partial(content.read, blocks.BLOCK_BYTES), b""))
        chunks = decoded(raw, encoding, source)
        if not _is_json(head, source):
            yield from delimited_parts(chunks, _reading(options, encoding, wanted, source))
        elif is_json_lines(head):
            yield from json_parts(chunks, source)
        else:
            yield read_file(content.rest(start), options, source)


def _spooled_parts(start: bytes, content: Content, source: str) -> Iterator[Grid]:
    """Parquet and Arrow files are read from their ends, which a pipe does not allow."""
    with tempfile.TemporaryDirectory(prefix="covey-") as folder:
        with (path := Path(folder, "table")).open("wb") as copy:
            copy.write(start)
            copy.writelines(content.blocks())
        yield from columnar_parts(path, source)


def _is_workbook(start: bytes, options: ReadOptions, source: str) -> bool:
    is_workbook = start.startswith((ZIP, _OLD_EXCEL))
    if options.sheet is not None and not is_workbook:
        raise CoveyError(f"{source} is not a workbook, so it has no sheets. Leave out --sheet.")
    return is_workbook


def _is_json(text: bytes, source: str) -> bool:
    """Whether the text is JSON rather than delimited. Text that is neither is refused."""
    if not re.search(rb"[^\s\x1a]", text):
        raise NoRowsError(f"{source} is empty. Give a table with a row for each thing to group.")
    if source.lower().endswith(_WORKBOOK_SUFFIXES):
        raise CoveyError(f"{source} is not a workbook inside. Save it again, or rename it to .csv.")
    if re.match(rb"(?i)\s*<(?:\?xml|!doctype|html|table)", text):
        raise CoveyError(f"{source} is a web page or XML. Save its table as CSV or .xlsx.")
    return is_json(text) or source.lower().endswith((".json", ".jsonl", ".ndjson"))


def _reading(
    options: ReadOptions, encoding: str, wanted: Sequence[str] | None, source: str
) -> Reading:
    return Reading(source, options.separator, options.decimal, encoding != "utf-8", wanted)
