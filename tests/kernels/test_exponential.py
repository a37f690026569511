import numpy as np
from numpy.testing import assert_array_equal, assert_array_max_ulp

from covey.kernels.exponential import exponential
from covey.kernels.instructions import DOUBLE_LANES
from covey.kernels.vectors import load, store
from covey.runtime.jit import kernel


@kernel
def _exponentiate(values):
    for i in range(0, len(values), DOUBLE_LANES):
        store(values, i, exponential(load(values, i)))


def exponentials(values):
    values = np.array(values)
    _exponentiate(values)
    return values


def test_is_right_to_the_last_places():
    x = -np.geomspace(1e-20, 689, 80_000)
    assert_array_max_ulp(exponentials(x), np.exp(x), 3)


def test_ends_are_exact():
    x = [0, -0.0, -1e-300, -691, -800, -1e18, -1e300, -np.inf]
    assert_array_equal(exponentials(x), [1, 1, 1, 0, 0, 0, 0, 0])
