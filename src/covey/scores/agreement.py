"""How far two partitions of the same rows agree. Partitions are given as codes from 0."""

import numpy as np

from covey.runtime.gate import Integers


def cross_table(codes: Integers, others: Integers) -> Integers:
    """How many rows have each pair of codes."""
    cells, shape = _cells(codes, others)
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def adjusted_rand(codes: Integers, others: Integers) -> float:
    """The adjusted Rand index (Hubert and Arabie, "Comparing partitions", 1985)."""
    if len(codes) < 2:
        return 1.0
    cells, shape = _cells(codes, others)
    fits = shape[0] * shape[1] <= len(codes)
    both = _pairs(np.bincount(cells) if fits else np.unique(cells, return_counts=True)[1])
    first, second = _pairs(np.bincount(codes)), _pairs(np.bincount(others))
    if first == second == both:
        return 1.0
    # Python's integers, since these products pass 64 bits at about 80,000 rows.
    pairs = len(codes) * (len(codes) - 1) // 2
    return 2 * (both * pairs - first * second) / ((first + second) * pairs - 2 * first * second)


def _cells(codes: Integers, others: Integers) -> tuple[Integers, tuple[int, int]]:
    shape = int(codes.max()) + 1, int(others.max()) + 1
    return codes.astype(np.int64) * shape[1] + others, shape


def _pairs(sizes: Integers) -> int:
    return int((sizes * (sizes - 1) // 2).sum())
