import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from covey.scores.agreement import (
    adjusted_information,
    adjusted_rand,
    cross_table,
    fowlkes_mallows,
    normalised_information,
)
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
    assert fowlkes_mallows(halves, alternate) == pytest.approx((n / 4 - 1) / (n / 2 - 1))
    assert -1e-6 < adjusted_information(halves, alternate, max) < 0


def test_as_many_clusters_as_rows_need_no_square_table():
    codes = np.arange(300_000)
    assert adjusted_rand(codes, codes[::-1]) == 1
    assert adjusted_rand(codes, codes // 2) == 0
    assert adjusted_information(codes, codes // 2, min) == 0


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=4, max_size=6))
def test_information_is_adjusted_by_its_mean_over_every_shuffle(pairs):
    codes, others = np.array(pairs).T
    most = max(naive.entropy(codes), naive.entropy(others))
    assume(most > 0)
    mutual = naive.mutual_information(codes, others)
    chance = naive.expected_information(codes, others)
    assert normalised_information(codes, others, max) == pytest.approx(mutual / most)
    assert adjusted_information(codes, others, max) == pytest.approx(
        (mutual - chance) / (most - chance)
    )
