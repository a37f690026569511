import numpy as np
import pytest

import covey
from covey.table.source import ReadOptions, open_table
from covey.workflow.assign.fit import fit_segmentation
from covey.workflow.partition import Partition
from covey.workflow.prepare import prepare


@pytest.fixture(scope="session")
def model_of():
    """Makes the model of a table whose labels are known, without a search."""

    def make(data, labels, **options):
        table = open_table(data, ReadOptions(embeddings=False))
        rows = np.arange(table.rows)
        partition = Partition(prepare(table), None, rows, np.asarray(labels))
        shuffled = np.random.default_rng(0).permutation(rows)
        return covey.Model(fit_segmentation(table, partition, shuffled, **options)[0])

    return make
