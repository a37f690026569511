import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covey.scores.agreement import adjusted_rand, cross_table
from tests.naive import agreement as naive

PAIRS = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 3)), min_size=1, max_size=60)


@given(PAIRS)
def test_adjusted_rand_equals_counting_every_pair(pairs):
    codes, others = np.array(pairs).T
    assert adjusted_rand(codes, others) == pytest.approx(naive.adjusted_rand(codes, others))


@given(PAIRS)
def test_cross_table_counts_each_pair_of_codes(pairs):
    table = cross_table(*np.array(pairs).T)
    assert table.sum() == len(pairs)
    assert all(count == pairs.count(cell) for cell, count in np.ndenumerate(table))


def test_millions_of_rows_do_not_overflow():
    n = 4_000_000
    halves, alternate = (np.arange(n) * 2 // n).astype(np.int8), (np.arange(n) % 2).astype(np.int8)
    assert adjusted_rand(halves, alternate) == pytest.approx(-1 / (n - 2), rel=1e-12)


def test_as_many_clusters_as_rows_need_no_square_table():
    codes = np.arange(300_000)
    assert adjusted_rand(codes, codes[::-1]) == 1
    assert adjusted_rand(codes, codes // 2) == 0
