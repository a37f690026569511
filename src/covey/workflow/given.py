"""Reads labels that were made elsewhere, from a column or from an array."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from covey.errors import CoveyError
from covey.runtime.gate import Integers
from covey.table.cells import Cells, Labels
from covey.table.frames import read_object
from covey.table.source import Table
from covey.table.spellings import find_name, suggest
from covey.workflow.describe.phrasing import counted, shortened
from covey.workflow.prepare.parsing import Parsing
from covey.workflow.search import MOST_CLUSTERS
from covey.workflow.summary import NOISE, NOISE_NAME

# These spell a blank in other columns, but are likely names for a group.
_NAMES = ("none", "nil", "missing", "undefined")
_NOISE_SPELLINGS = ("-1", "-1.0", NOISE_NAME)
_LONGEST_NAME = 60


class Given(NamedTuple):
    """`labels`, `ids` and `names` are as in a `Grouping`. `column` is None for an array."""

    column: str | None
    labels: Integers
    ids: tuple[int, ...]
    names: Mapping[int, str]


def given_labels(table: Table, labels: Any) -> Given:
    """Whole numbers stay as ids, and other labels become names. -1 and blanks are in no cluster."""
    column = _column(table, labels) if isinstance(labels, str) else None
    read = _from_array(table, labels) if column is None else table.whole.labels(column)
    codes, levels = Parsing("", "category", real_levels=_NAMES).without_blanks(read)
    sizes = np.bincount(codes + 1, minlength=len(levels) + 1)[1:]
    sizes[[place for place, level in enumerate(levels) if level in _NOISE_SPELLINGS]] = 0
    kept = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    _check_count(len(kept), table, column)
    # A blank, being -1, indexes the last entry.
    recode = np.full(len(levels) + 1, NOISE, np.int32)
    recode[kept] = np.arange(len(kept))
    texts = [levels[place] for place in kept]
    if all(re.fullmatch(r"\d{1,9}(\.0+)?", text, re.ASCII) for text in texts):
        ids = tuple(int(float(text)) for text in texts)
        if len(set(ids)) == len(ids):
            return Given(column, recode[codes], ids, {})
    return Given(column, recode[codes], tuple(range(len(kept))), _names(texts))


def _column(table: Table, wanted: str) -> str:
    if found := find_name(wanted, table.columns):
        return found
    raise CoveyError(
        f'Column "{wanted}", named in labels, is not in {table.whole.cells.source}; '
        + suggest(wanted, table.columns)
    )


def _from_array(table: Table, labels: Any) -> Labels:
    source = table.whole.cells.source
    advice = f"Give the name of a column of {source}, or one label for each of its rows."
    if not hasattr(labels, "__len__") or len(labels) == 0 or np.shape(labels) == ():
        raise CoveyError(f"labels is {labels!r}. {advice}")
    columns = read_object(labels, "labels").columns
    if len(columns) != 1:
        raise CoveyError(f"labels has {counted(len(columns), 'column')}. {advice}")
    codes, levels = Cells(columns, "labels").labels(*columns)
    if len(codes) not in (table.rows, len(table.is_data)):
        raise CoveyError(
            f"There are {counted(len(codes), 'label')} for {counted(table.rows, 'row')}. {advice}"
        )
    return Labels(codes if len(codes) == table.rows else codes[table.is_data], levels)


def _check_count(count: int, table: Table, column: str | None) -> None:
    subject = "The labels hold" if column is None else f'Column "{column}" holds'
    if not count:
        raise CoveyError(f"{subject} only blanks or -1, so there are no clusters to judge.")
    if count > MOST_CLUSTERS or count == table.rows:
        raise CoveyError(
            f"{subject} too many different values to be clusters of {counted(table.rows, 'row')}. "
            f"Give labels that rows share, with at most {MOST_CLUSTERS} different ones."
        )


def _names(texts: list[str]) -> dict[int, str]:
    """The labels' own words, fit to be a cell of a spreadsheet, and all different."""
    lines = [shortened(text, _LONGEST_NAME) for text in texts]
    names = [line if line[:1].isalnum() else f"Label {line}" for line in lines]
    return {i: name if names.count(name) == 1 else f"{name} ({i})" for i, name in enumerate(names)}
