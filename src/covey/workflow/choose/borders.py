"""Which clusters of each partition are neighbours."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey.runtime.gate import Floats, Integers
from covey.workflow.choose.pool import Pool

# Named measures, each with a value for every border or for every partition.
Measures = dict[str, Floats]


class Borders(NamedTuple):
    """Pairs of the pool's clusters, the larger first. Partition `p`'s begin at `firsts[p]`."""

    larger: Integers
    smaller: Integers
    firsts: Integers

    @property
    def owners(self) -> Integers:
        return np.arange(len(self.firsts) - 1).repeat(np.diff(self.firsts))


def borders_of(pool: Pool, nearness: Sequence[Sequence[Floats]]) -> Borders:
    """Pair each cluster with its nearest by each table, of which every partition has one."""
    pairs = []
    for first, *tables in zip(pool.firsts[:-1], *nearness, strict=True):
        k = len(tables[0])
        paired, own = np.full((k, k), k <= 3), np.arange(k)
        for table in tables:
            paired[own, table.argmax(axis=1)] = True
        pairs.append(np.argwhere((paired | paired.T) & (own[:, None] < own)) + first)
    a, b = np.concatenate(pairs).T
    is_larger = pool.sizes[a] >= pool.sizes[b]
    firsts = np.cumsum([0, *map(len, pairs)])
    larger = np.asarray(np.where(is_larger, a, b))
    return Borders(larger, a + b - larger, firsts)
