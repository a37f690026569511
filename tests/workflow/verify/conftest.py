import numpy as np
import pytest

from covey.table.source import open_table
from covey.workflow.grouping import Grouping
from covey.workflow.prepare import PrepareOptions, prepare


@pytest.fixture
def grouped():
    """Makes the `Grouping` of a table and its labels."""

    def make(data, labels, **options):
        table, labels = open_table(data), np.asarray(labels, np.int32)
        preparation = prepare(table, PrepareOptions(**options))
        shuffled = np.random.RandomState(0).permutation(preparation.row_order(table.whole))
        ids = tuple(range(labels.max() + 1))
        return Grouping(table, preparation, None, labels, ids, {}, shuffled, 0)

    return make
