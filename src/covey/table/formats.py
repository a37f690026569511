"""A file goes to its reader by what its bytes are, whatever its name says."""

import io
import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from covey.errors import CoveyError
from covey.table.delimited import read_delimited
from covey.table.files import ZIP, to_utf8, unpack
from covey.table.frames import from_polars, read_object
from covey.table.grid import Grid
from covey.table.records import is_json, read_json
from covey.table.workbook import read_workbook

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".ods")


@dataclass(frozen=True)
class ReadOptions:
    """What to assume where a file cannot say. None means to work it out.

    `sheet` is a name, or a place counted from 1. `separator` may also be "tab" or "space".
    `decimal` is "." or ",".
    """

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise CoveyError(f'The decimal mark is {self.decimal!r}. Give --decimal "." or ",".')
        if self.separator is not None and not re.fullmatch(r'[^"\r\n]+', self.separator):
            raise CoveyError(
                f'The separator is {self.separator!r}. Give --separator one such as ";" or tab.'
            )


def read_file(data: bytes, options: ReadOptions, source: str) -> Grid:
    data = unpack(data, source)
    if data.startswith((ZIP, _OLD_EXCEL)):
        return read_workbook(data, options.sheet, source)
    if options.sheet is not None:
        raise CoveyError(f"{source} is not a workbook, so it has no sheets. Leave out --sheet.")
    try:
        if data.startswith(b"PAR1\x15") or (data.startswith(b"PAR1") and data.endswith(b"PAR1")):
            return from_polars(pl.read_parquet(data))
        if data.startswith(b"ARROW1\0"):
            return from_polars(pl.read_ipc(data))
        if data.startswith(b"\xff\xff\xff\xff"):
            return from_polars(pl.read_ipc_stream(data))
        array = np.load(io.BytesIO(data)) if data.startswith(b"\x93NUMPY") else None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise CoveyError(f"{source} cannot be read ({cause}). Export the table again.") from None
    if array is not None:
        return read_object(array, source)
    text, encoding = to_utf8(data, options.encoding, source) if data else (data, "")
    if not re.search(rb"[^\s\x1a]", text):
        raise CoveyError(f"{source} is empty. Give a table with a row for each thing to group.")
    if source.lower().endswith(_WORKBOOK_SUFFIXES):
        raise CoveyError(f"{source} is not a workbook inside. Save it again, or rename it to .csv.")
    if re.match(rb"(?i)\s*<(?:\?xml|!doctype|html|table)", text):
        raise CoveyError(f"{source} is a web page or XML. Save its table as CSV or .xlsx.")
    if is_json(text) or source.lower().endswith((".json", ".jsonl", ".ndjson")):
        return read_json(text, source)
    grid = read_delimited(text, encoding != "utf-8", options.separator, options.decimal, source)
    if options.encoding or encoding.lower().startswith("utf"):
        return grid
    note = f"The text was read as {encoding}. If its accents look wrong, name its --encoding."
    return replace(grid, notes=(note,))
