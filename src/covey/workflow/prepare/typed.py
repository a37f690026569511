"""Reads one row, or an array of numbers, without first making a table of it.

A table costs a millisecond to set up, and a copy of the array. Only values that need no parsing are
read here, just as they would be in a table. For anything else the answer is None.
"""

import datetime
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from covey.runtime.gate import Floats
from covey.table.cells import Labels
from covey.table.spellings import spell_number
from covey.workflow.prepare.encoder import Parsed
from covey.workflow.prepare.globe import BOUNDS
from covey.workflow.prepare.parsing import Parsing

_NUMBERS = (float, int, bool, np.float64, np.float32, np.int64, np.int32)
_SCALARS = frozenset((*_NUMBERS, str, type(None), datetime.date, datetime.datetime))
_EPOCH = datetime.date(1970, 1, 1).toordinal()
_ISO_DATE = re.compile(r"[12]\d{3}-\d\d-\d\d", re.ASCII)

# Three digits after a point may be thousands, and a longer number may be rounded another way.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,8})(\.(\d{1,2}|\d{4,6}))?", re.ASCII)
_FIRST, _BLANK = np.zeros(1, np.int32), Labels(np.full(1, -1, np.int32), ())


def read_row(parsings: Sequence[Parsing], row: Mapping[Any, Any]) -> Parsed | None:
    """The columns of one row, given as a value for each name."""
    if not parsings or not _SCALARS.issuperset(map(type, row.values())):
        return None
    columns: list[Floats | Labels] = []
    values, filled = np.empty((len(parsings), 1)), False
    for parsing, slot in zip(parsings, values, strict=True):
        cell = row.get(parsing.name, row)
        if cell is row or (value := _value(parsing, cell)) is None:
            return None
        if isinstance(value, str):
            columns.append(parsing.without_blanks(Labels(_FIRST, (value,))))
        elif parsing.kind in ("category", "coded"):
            columns.append(_BLANK if math.isnan(value) else Labels(_FIRST, (spell_number(value),)))
        else:
            slot[0] = value
            columns.append(slot)
        filled = filled or bool(value.strip() if isinstance(value, str) else not math.isnan(value))
    return columns if filled else None


def read_array(parsings: Sequence[Parsing], array: Floats) -> Parsed | None:
    """The columns of a matrix of floats, uncopied, unless a row may be empty."""
    if array.ndim != 2 or array.dtype not in (np.float32, np.float64) or not array.size:
        return None
    if not parsings:
        return None
    places = {f"x{place}": place for place in range(array.shape[1])}
    if any(
        p.kind != "number" or p.angle or p.missing_codes or p.name not in places for p in parsings
    ):
        return None
    if np.isnan(array[np.isnan(array[:, 0])]).all(axis=1).any():
        return None
    return [array[:, places[parsing.name]] for parsing in parsings]


def _value(parsing: Parsing, cell: Any) -> float | str | None:
    """A level's text, or a number that is NaN for a blank."""
    if cell is None:
        return math.nan
    if parsing.kind == "date":
        return _days(cell)
    if isinstance(cell, str):
        if parsing.kind == "category":
            return cell if cell.isprintable() else None
        if parsing.decimal != "." or not _PLAIN_NUMBER.fullmatch(cell):
            return None
        cell = float(cell)
    if not isinstance(cell, _NUMBERS) or cell > 2**63 or cell < -(2**63):
        return None
    if parsing.angle and not BOUNDS[parsing.angle][0] <= cell <= BOUNDS[parsing.angle][1]:
        return math.nan
    return math.nan if cell in parsing.missing_codes else float(cell)


def _days(cell: Any) -> float | None:
    if isinstance(cell, str) and _ISO_DATE.fullmatch(cell):
        try:
            cell = datetime.date.fromisoformat(cell)
        except ValueError:
            return None
    return float(cell.toordinal() - _EPOCH) if type(cell) is datetime.date else None
