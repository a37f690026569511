"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from covey.errors import CoveyError
from covey.table.blocks import blocks_of, end_of_lines
from covey.table.frames import read_object
from covey.table.grid import Grid
from covey.table.limits import check_row_size

_OPENING = re.compile(rb'\s*(?:\{\s*["}]|\[\s*(?:[\[{\]]|-?[0-9][-+.0-9eE]*\s*,))')
_TWO_RECORDS = re.compile(rb"(?:\s*(?:\{[^\n]*\}|\[[^\n]*\])[ \r]*\n){2}")


def is_json(data: bytes) -> bool:
    return _OPENING.match(data) is not None


def is_json_lines(data: bytes) -> bool:
    """Whether the first two lines are each a whole record."""
    return _TWO_RECORDS.match(data) is not None


def read_json(data: bytes, source: str) -> Grid:
    """Read records, columns, or rows under a list of names, wrapped in an object or not."""
    with _reporting(source, 0):
        documents = _documents(data)
        return read_object(documents if documents[1:] else _unwrap(documents[0], source), source)


def json_parts(chunks: Iterable[bytes], source: str) -> Iterator[Grid]:
    """Read JSON Lines a part at a time."""
    lines = 0

    def end_of_records(text: bytes, limit: int) -> int:
        if not (end := end_of_lines(text, limit)):
            check_row_size(limit, lines + 1, source)
        return end

    for block, is_last in blocks_of(chunks, end_of_records):
        with _reporting(source, lines):
            grid = read_object(_documents(block), source)
        lines += block.count(b"\n")
        yield replace(grid, is_last=is_last)


def _documents(data: bytes) -> list[Any]:
    text = data.decode()
    decoder, space = json.JSONDecoder(), re.compile(r"\s*")
    documents, at = [], 0
    while (at := space.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        document, at = decoder.raw_decode(text, at)
        documents.append(document)
    return documents


@contextmanager
def _reporting(source: str, lines_before: int) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise CoveyError(
            f"{source} is not valid JSON at line {lines_before + error.lineno:,}, column "
            f"{error.colno:,} ({error.msg}). Mend it, or export it again."
        ) from None
    except RecursionError:
        raise CoveyError(f"{source} is nested too deeply. Give a list of flat records.") from None


def _unwrap(document: Any, source: str) -> Any:
    if not isinstance(document, dict):
        return document
    names, rows = document.get("columns"), document.get("data")
    if isinstance(names, list) and isinstance(rows, list) and all(type(r) is list for r in rows):
        return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    tables = [name for name, value in document.items() if _holds_records(value)]
    if len(tables) > 1:
        raise CoveyError(f"{source} holds {len(tables)} lists of records. Save one on its own.")
    if tables:
        return document[tables[0]]
    if not document or not all(isinstance(value, dict) for value in document.values()):
        return document
    # Columns keyed by row, as pandas writes them, or else rows keyed by their names.
    inner = dict.fromkeys(key for value in document.values() for key in value)
    if not all(key.isdecimal() for key in inner) and len(inner) <= len(document):
        return list(document.values())
    return {name: [column.get(key) for key in inner] for name, column in document.items()}


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)
