"""The different partitions that were proposed, and how their clusters overlap."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from covey.kernels.partitions import add_by_cluster, overlap_partitions
from covey.runtime.gate import Floats, Integers, frozen

# Overlaps are counted on this many rows.
_OVERLAP_ROWS = 1200


class Overlaps(NamedTuple):
    """`agreement` is each two partitions' adjusted Rand index.

    In partition `p`, `hosts[p, c]` holds most of cluster `c`: the share `held[p, c]` of it.
    `likeness[p, c]` is the Jaccard index of the two.
    """

    agreement: Floats
    hosts: Integers
    held: Floats
    likeness: Floats


class Pool:
    """Partitions, whose clusters are numbered right through.

    The first `standing` of them are proposed on every run. Only those serve as a yardstick, so a
    partition's score does not depend on what else the user asked for.

    Attributes
    ----------
    places
        The place in the pool of each partition that was given.
    firsts
        The number of each partition's first cluster, and then the count of clusters.
    owners
        Each cluster's partition.
    """

    def __init__(self, partitions: Sequence[Integers], standing: int) -> None:
        seen: dict[bytes, int] = {}
        self.places = np.array([seen.setdefault(_key(one), len(seen)) for one in partitions])
        self.labels = np.array([np.frombuffer(key, np.int32) for key in seen])
        self.standing = int(self.places[:standing].max()) + 1 if standing else len(seen)
        self.counts = self.labels.max(axis=1).astype(np.intp) + 1
        self.firsts = np.append(0, np.cumsum(self.counts))
        self.owners = np.arange(len(seen)).repeat(self.counts)
        self.rows = self.labels.shape[1]
        self.sizes = np.concatenate([np.bincount(one) for one in self.labels]).astype(float)

    def sums(self, values: Floats) -> Floats:
        """Each cluster's sums of the rows' `values`."""
        sums = np.zeros((len(self.owners), values.shape[1]))
        add_by_cluster(frozen(values), self.labels, self.firsts, sums)
        return sums

    def total(self, values: Floats) -> Floats:
        """Each partition's sum of its clusters' `values`."""
        return np.add.reduceat(values, self.firsts[:-1])

    def mean(self, values: Floats) -> Floats:
        """Each partition's mean of its clusters' `values`, by their sizes."""
        return self.total((values.T * self.sizes).T) / self.rows

    def least(self, values: Floats) -> Floats:
        return np.minimum.reduceat(values, self.firsts[:-1])

    def most(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self.firsts[:-1])

    @cached_property
    def overlaps(self) -> Overlaps:
        labels = np.ascontiguousarray(self.labels[:, :_OVERLAP_ROWS])
        (count, n), clusters = labels.shape, np.arange(len(self.owners))
        table = np.zeros(self.counts.max() ** 2, np.int32)
        hosts, shared = np.zeros((2, count, len(clusters)), np.int32)
        squares = np.empty((count, count))
        overlap_partitions(labels, self.firsts, table, squares, hosts, shared)

        together = squares - n
        own = together.diagonal()
        expected, most = np.outer(own, own) / (n * (n - 1)), np.add.outer(own, own) / 2
        agreement = (together - expected + 1e-9) / (most - expected + 1e-9)
        sizes = shared[self.owners, clusters].clip(1).astype(np.float32)
        both = shared.astype(np.float32)
        return Overlaps(agreement, hosts, both / sizes, both / (sizes + sizes[hosts] - both))


def _key(labels: Integers) -> bytes:
    """The labels, renumbered by their first rows."""
    firsts = np.empty(labels.max() + 1, np.intp)
    firsts[labels[::-1]] = np.arange(len(labels))[::-1]
    return firsts.argsort().argsort().astype(np.int32)[labels].tobytes()
