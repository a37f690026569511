"""How far two partitions of the same rows agree.

Partitions are given as codes from 0, which need not all be in use. The Rand index is adjusted as in
Hubert and Arabie, "Comparing partitions", 1985, and mutual information as in Vinh, Epps and Bailey,
"Information theoretic measures for clusterings comparison", 2010.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from covey.kernels.hypergeometric import expect_information
from covey.runtime.gate import Floats, Integers
from covey.runtime.threads import map_threads, split

Average = Callable[[float, float], float]

AVERAGES: dict[str, Average] = {
    "min": min,
    "geometric": lambda a, b: math.sqrt(a * b),
    "arithmetic": lambda a, b: (a + b) / 2,
    "max": max,
}

# Rows are counted this many at a time, so that their cells stay in the cache, or more if the table
# is so large that adding up the pieces' tables would cost as much.
_PIECE_ROWS = 1 << 16
_ROWS_PER_CELL = 16


class Overlap(NamedTuple):
    """The cells of a cross-table that are not empty, and the sizes of the groups that have rows.

    `by_chance` is what each cell would hold, on average, if the partitions were unrelated.
    """

    counts: Integers
    by_chance: Floats
    sizes: Integers
    other_sizes: Integers

    @property
    def identical(self) -> bool:
        return len(self.counts) == len(self.sizes) == len(self.other_sizes)


def cross_table(codes: Integers, others: Integers) -> Integers:
    """How many rows have each pair of codes."""
    return _table(codes, others, *_shape(codes, others))


def adjusted_rand(codes: Integers, others: Integers) -> float:
    """The share of pairs of rows on which the partitions agree, from 0 for chance to 1."""
    overlap = _overlap(codes, others)
    if overlap.identical:
        return 1.0
    # Python's integers, since these products pass 64 bits at about 80,000 rows.
    (both, first, second), pairs = _pairs(overlap), math.comb(len(codes), 2)
    return 2 * (both * pairs - first * second) / ((first + second) * pairs - 2 * first * second)


def fowlkes_mallows(codes: Integers, others: Integers) -> float:
    """The geometric mean of the precision and the recall of the pairs that are put together."""
    both, first, second = _pairs(_overlap(codes, others))
    return math.sqrt(both * both / (first * second)) if both else 0.0


def homogeneity_and_completeness(codes: Integers, others: Integers) -> tuple[float, float]:
    """The share of each partition's entropy that the other explains, or 1 if it has none."""
    mutual, first, second = _information(_overlap(codes, others))
    return mutual / first if first else 1.0, mutual / second if second else 1.0


def normalised_information(codes: Integers, others: Integers, average: Average) -> float:
    """Mutual information, over an average of the two entropies."""
    overlap = _overlap(codes, others)
    if overlap.identical:
        return 1.0
    mutual, first, second = _information(overlap)
    return mutual / average(first, second) if mutual else 0.0


def adjusted_information(codes: Integers, others: Integers, average: Average) -> float:
    """The same, once what chance would give is taken from both."""
    overlap = _overlap(codes, others)
    if overlap.identical:
        return 1.0
    # Against one group, or a group for each row, every shuffle shares the same information.
    if {len(overlap.sizes), len(overlap.other_sizes)} & {1, len(codes)}:
        return 0.0
    (mutual, first, second), chance = _information(overlap), _expected_information(overlap)
    return (mutual - chance) / (average(first, second) - chance)


def _shape(codes: Integers, others: Integers) -> tuple[int, int]:
    return int(codes.max(initial=0)) + 1, int(others.max(initial=0)) + 1


def _cells(codes: Integers, others: Integers, width: int) -> Integers:
    cells = np.multiply(codes, width, dtype=np.int64)
    return np.add(cells, others, out=cells, dtype=np.int64)


def _table(codes: Integers, others: Integers, height: int, width: int) -> Integers:
    def count(span: slice) -> Integers:
        return np.bincount(_cells(codes[span], others[span], width), minlength=height * width)

    spans = split(len(codes), max(_PIECE_ROWS, _ROWS_PER_CELL * height * width))
    first, *rest = map_threads(count, spans)
    return sum(rest, first).reshape(height, width)


def _overlap(codes: Integers, others: Integers) -> Overlap:
    height, width = _shape(codes, others)
    if height * width <= len(codes):
        table = _table(codes, others, height, width).ravel()
        cells = np.flatnonzero(table)
        counts = table[cells]
    else:
        cells, counts = np.unique(_cells(codes, others, width), return_counts=True)
    rows, columns = np.divmod(cells, width)
    sizes, other_sizes = np.bincount(rows, counts), np.bincount(columns, counts)
    by_chance = sizes[rows] * other_sizes[columns] / len(codes)
    used = (side[side > 0].astype(np.int64) for side in (sizes, other_sizes))
    return Overlap(counts, by_chance, *used)


def _pairs(overlap: Overlap) -> list[int]:
    """How many pairs of rows are together in both partitions, in the first, and in the second."""
    groups = overlap.counts, overlap.sizes, overlap.other_sizes
    return [int(sizes @ (sizes - 1)) // 2 for sizes in groups]


def _information(overlap: Overlap) -> tuple[float, float, float]:
    """The mutual information, and the entropy of each partition, in nats."""
    counts, by_chance, sizes, other_sizes = overlap
    first, second = _entropy(sizes), _entropy(other_sizes)
    if len(counts) == max(len(sizes), len(other_sizes)):
        return min(first, second), first, second  # one refines the other, so this is exact
    mutual = float((counts * np.log(counts / by_chance)).sum() / counts.sum())
    return max(mutual, 0.0), first, second


def _entropy(sizes: Integers) -> float:
    shares = np.sort(sizes) / sizes.sum()
    return abs(float((shares * np.log(shares)).sum()))


def _expected_information(overlap: Overlap) -> float:
    """The mean mutual information over all shuffles. Groups of one size are worked out once."""
    sizes, repeats = np.unique(overlap.sizes, return_counts=True)
    others, other_repeats = np.unique(overlap.other_sizes.astype(np.float64), return_counts=True)
    n, expected = float(overlap.sizes.sum()), np.empty((len(sizes), len(others)))
    for size, row in zip(sizes, expected, strict=True):
        expect_information(float(size), others, n, row)
    return float((expected * repeats[:, None] * other_repeats).sum())
