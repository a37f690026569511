"""The mutual information that two groups of given sizes share by chance."""

import math

from covey.runtime.gate import Floats
from covey.runtime.jit import kernel

# Overlaps this much less likely than the likeliest add nothing in float64.
_NEGLIGIBLE_ODDS = 1e-20


@kernel
def expect_information(size: float, other_sizes: Floats, n: float, expected: Floats) -> None:
    """For each other size, write the mean of `x / n * log(x * n / (size * other))`.

    The overlap `x` of two random groups is hypergeometric. Its odds are found by walking out from
    the likeliest overlap, which needs no factorial and skips the tails.
    """
    for j in range(len(other_sizes)):
        other = other_sizes[j]
        neither, mean = n - size - other, size * other / n
        likeliest = float(math.floor((size + 1) * (other + 1) / (n + 2)))
        mass, information = 1.0, likeliest * math.log(max(likeliest, 1) / mean)
        for step in (1, -1):
            x, odds = likeliest, 1.0
            while odds > _NEGLIGIBLE_ODDS:
                low = min(x, x + step)
                rise, fall = (size - low) * (other - low), (low + 1) * (neither + low + 1)
                odds *= rise / fall if step > 0 else fall / rise
                x += step
                mass += odds
                information += odds * x * math.log(max(x, 1) / mean)
        expected[j] = information / (mass * n)
