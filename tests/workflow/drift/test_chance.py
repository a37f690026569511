import numpy as np
import pytest
from scipy import stats

from covey.workflow.drift.chance import jointly, limit, rise


def test_a_rise_is_the_g_test_with_a_sign():
    rng = np.random.default_rng(0)
    for old, old_rest, new, new_rest in rng.integers(1, 300, (50, 4)):
        table = [[old, old_rest], [new, new_rest]]
        expected = stats.chi2_contingency(table, lambda_="log-likelihood").statistic
        score = rise(old, old + old_rest, new, new + new_rest)
        assert score**2 == pytest.approx(expected, abs=1e-9)
        assert score * (new * old_rest - old * new_rest) >= 0


@pytest.mark.parametrize(("old_rows", "rows"), [(50, 1), (50, 5000), (2000, 10), (300, 300)])
@pytest.mark.parametrize("share", [0.002, 0.05, 0.5])
def test_a_rise_keeps_its_level_when_counts_are_small(old_rows, rows, share):
    old, new = np.arange(old_rows + 1)[:, None], np.arange(rows + 1)
    chances = stats.binom.pmf(old, old_rows, share) * stats.binom.pmf(new, rows, share)
    assert chances[rise(old, old_rows, new, rows) > limit(0.002, 2)].sum() <= 0.001


def test_no_rows_are_no_evidence():
    assert rise([0, 5, 0], [0, 10, 10], 0, [10, 0, 10]).tolist() == [0, 0, 0]


@pytest.mark.parametrize("correlation", [0, 0.5, 1])
def test_a_sum_of_correlated_squares_keeps_its_level(correlation):
    correlations = correlation + (1 - correlation) * np.eye(8)
    draws = np.random.default_rng(0).multivariate_normal(np.zeros(8), correlations, 200_000)
    one_in_200 = np.quantile(np.square(draws).sum(axis=1), 0.995)
    score = jointly(np.full(8, np.sqrt(one_in_200 / 8)), correlations)
    assert score == pytest.approx(limit(0.005, 1), abs=0.1)
