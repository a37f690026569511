"""Labelled rows as another method saw them, with nothing prepared or scaled."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from covey.runtime.gate import Floats, Integers
from covey.table.source import Table, open_table
from covey.workflow.given import given_labels
from covey.workflow.grouping import Grouping
from covey.workflow.prepare import PrepareOptions, prepare
from covey.workflow.prepare.options import NUMBER
from covey.workflow.prepare.order import Places


@dataclass(frozen=True, eq=False)
class _Measured(Grouping):
    """Its table gives the rows their words and units, and `X` gives their distances."""

    X: Floats = field(kw_only=True)

    def matrix(self, rows: Places) -> Floats:
        return np.ascontiguousarray(self.X[rows], np.float64)


def plain_grouping(X: Floats, names: Sequence[str], labels: Integers) -> Grouping:
    """Every column is a number, at its own scale."""
    table = open_table(dict(zip(names, X.T, strict=True)))
    roles = dict.fromkeys(table.columns, NUMBER)
    preparation = prepare(table, PrepareOptions(use=table.columns, roles=roles, scale="none"))
    given = given_labels(table, labels)
    shuffled = np.random.RandomState(0).permutation(preparation.row_order(table.whole))
    return Grouping(table, preparation, None, given.labels, given.ids, {}, shuffled, 0)


def measured(grouping: Grouping, X: Floats, source: Table | None) -> Grouping:
    """The same rows at exactly `X`, told by the columns of the `source` that `X` was made from."""
    parts = vars(grouping).copy()
    if source is not None and source.rows == len(X):
        parts |= {"table": source, "preparation": prepare(source)}
    return _Measured(**parts, X=X)
