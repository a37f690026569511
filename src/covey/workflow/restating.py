"""Keeps given labels from vouching for themselves, by leaving out the columns that restate them."""

from dataclasses import replace

import numpy as np

from covey.errors import CoveyError
from covey.runtime.gate import Integers
from covey.table.cells import Labels, label_numbers
from covey.table.source import Table
from covey.table.spellings import quoted
from covey.workflow.given import Given
from covey.workflow.prepare import Preparation, PrepareOptions, prepare
from covey.workflow.prepare.options import check_options
from covey.workflow.summary import NOISE

# One thing tells another if it saves all but this share of the errors of guessing the commonest
# value (Goodman and Kruskal's lambda). The rest allows for slips.
_SLIPS = 0.02

# With fewer rows to a value, one thing tells another by chance.
_ROWS_PER_VALUE = 4

# A column with far more values than there are clusters in this many rows is a measurement.
_GLANCE = 5_000

_LABELS = "It holds the labels that are being judged."
_RESTATES = "It restates the labels, so it is no evidence for them."


def preparation_apart_from(given: Given, table: Table, options: PrepareOptions) -> Preparation:
    """The preparation without the labels, nor their restatements unless those are named in use."""
    wishes = check_options(options, table)
    if given.column in (wishes.use or ()):
        raise CoveyError(f'"{given.column}" holds the labels, so it cannot be in use as well.')
    reasons = {} if given.column is None else {given.column: _LABELS}
    while True:
        preparation = prepare(table, replace(options, ignore=[*wishes.ignore, *reasons]))
        used = [column.name for column in preparation.columns if column.used]
        asked = wishes.use or ()
        found = [n for n in used if n not in asked and _restates(preparation, table, n, given)]
        if not found:
            break
        if found == used:
            raise CoveyError(
                f"Every usable column ({quoted(found[:5])}) restates the labels, so nothing is "
                "left to judge them on. Add the columns that they were made from, or name these "
                "in use."
            )
        # A copy of one of these was left out for its sake, and comes to light in the next round.
        reasons |= dict.fromkeys(found, _RESTATES)
    columns = (
        replace(one, reason=reasons.get(one.name, one.reason)) for one in preparation.columns
    )
    return replace(preparation, columns=tuple(columns))


def _restates(preparation: Preparation, table: Table, name: str, given: Given) -> bool:
    """Whether the labels tell the column's value, or the column is a category that tells them."""
    values = preparation.values(table.whole, name)
    is_category = isinstance(values, Labels)
    if not isinstance(values, Labels):
        if len(np.unique(values[:_GLANCE])) > len(given.ids) + 1 + 2 * _SLIPS * _GLANCE:
            return False
        values = label_numbers(values)
    known = (values.codes >= 0) & (given.labels != NOISE)
    codes, labels = values.codes[known], given.labels[known]
    return _tells(labels, codes) or (is_category and _tells(codes, labels))


def _tells(first: Integers, second: Integers) -> bool:
    if not len(first) or len(first) < _ROWS_PER_VALUE * np.count_nonzero(np.bincount(first)):
        return False
    width = int(second.max()) + 1
    cells, counts = np.unique(first.astype(np.int64) * width + second, return_counts=True)
    right = np.maximum.reduceat(counts, np.flatnonzero(np.diff(cells // width, prepend=-1))).sum()
    return bool(len(first) - right < _SLIPS * (len(first) - np.bincount(second).max()))
