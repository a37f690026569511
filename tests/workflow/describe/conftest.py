from types import SimpleNamespace

import numpy as np
import pytest

from covey.table.source import open_table
from covey.workflow.describe import describe
from covey.workflow.grouping import Grouping
from covey.workflow.prepare import PrepareOptions, prepare


@pytest.fixture
def described():
    """Describes a table under given labels, so that no test here depends on the search."""

    def run(data, labels, *, ids=None, names=None, shows_rows=True, row_label=None, **options):
        table, labels = open_table(data), np.asarray(labels).astype(np.int32)
        preparation = prepare(table, PrepareOptions(**options))
        shuffled = np.random.RandomState(0).permutation(preparation.row_order(table.whole))
        ids = ids or tuple(range(labels.max() + 1))
        grouping = Grouping(
            table, preparation, None, labels, ids, names or {}, shuffled, 0, shows_rows, row_label
        )
        return describe(grouping, SimpleNamespace(silhouette=None), None)

    return run
