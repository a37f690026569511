"""How far chance could go: two-sample tests as standard scores, and the limits that they must pass.

Each test has a part of the 5% of false alarms that is allowed. The parts add up to 4.8%, and most
goes to movement, which is the hardest change to see.
"""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from covey.runtime.gate import Floats

ONE_COLUMN_MOVED = 0.021
MANY_COLUMNS_MOVED = 0.016
ALL_ROWS_MOVED = 0.002
SHARES = 0.003
UNFIT = 0.002
GAPS = 0.002
CROWDING = 0.002


def limit(part: float, tests: int) -> float:
    """The score that any of so many one-sided tests passes by chance at most `part` of the time."""
    return -NormalDist().inv_cdf(part / max(tests, 1))


def rise(old: ArrayLike, old_rows: ArrayLike, new: ArrayLike, new_rows: ArrayLike) -> Floats:
    """How surely a share rose from old / old_rows to new / new_rows, or fell if it is negative.

    It is the signed root of the G statistic, with Yates's correction. Unlike a difference over its
    standard error, that keeps its level far into the tail when counts are small.
    """
    hits, rows, old, old_rows = (np.asarray(a, float) for a in (new, new_rows, old, old_rows))
    share = (hits + old) / np.maximum(rows + old_rows, 1e-300)
    surplus = hits - share * rows
    surplus -= np.clip(surplus, -0.5, 0.5)
    deviance = np.zeros(surplus.shape)
    for size, extra in ((rows, surplus), (old_rows, -surplus)):
        for expected, more in ((size * share, extra), (size * (1 - share), -extra)):
            seen = expected + more
            deviance += seen * np.log(np.maximum(seen, 1e-100) / np.maximum(expected, 1e-100))
    return np.sign(surplus) * np.sqrt(2 * np.maximum(deviance, 0))


def jointly(scores: Floats, correlations: Floats) -> float:
    """The sum of the squares of correlated standard scores, as one standard score.

    It is matched to a chi-square on three moments (Pearson, 1959), and that to a normal by its cube
    root (Wilson and Hilferty, 1931). Any matrix with the correlations' eigenvalues will do.
    """
    second = float(np.square(correlations).sum())
    third = float((correlations @ correlations * correlations).sum())
    freedom = second**3 / third**2
    ratio = 1 + (scores @ scores - len(scores)) / np.sqrt(second * freedom)
    variance = 2 / (9 * freedom)
    return float((np.cbrt(ratio) - 1 + variance) / np.sqrt(variance))
