"""A column's values in a sample of the rows, coded once for profiles, names and rules."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covey.runtime.gate import Floats, Integers, Mask
from covey.table.cells import Labels
from covey.workflow.sampling import Stratified
from covey.workflow.summary import NOISE

# Searches and comparisons see a column in this many bins, and one more for blanks. That leaves
# about five to a cluster when 150 of them tile a plane.
BINS = 64

# The bin of the levels that are too rare to name.
POOLED = BINS - 1


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows in `groups`: the k clusters, then noise. A row stands for `weights` of the table's.

    Nothing may be told of fewer than `fewest` rows.
    """

    groups: Integers
    weights: Floats
    k: int
    fewest: int

    @classmethod
    def of(cls, rows: Stratified, k: int, fewest: int) -> "Sample":
        groups = np.where(rows.labels == NOISE, k, rows.labels).astype(np.intp)
        return cls(groups, rows.weights, k, fewest)

    @cached_property
    def sizes(self) -> Floats:
        """How many of the table's rows each group has."""
        return np.bincount(self.groups, self.weights, self.k + 1).astype(float)

    @cached_property
    def balanced(self) -> Floats:
        """Weights under which half of the say is by row and half by group."""
        by_group = self.sizes[self.groups] * np.count_nonzero(self.sizes)
        return self.weights / self.sizes.sum() + self.weights / by_group

    def table(self, codes: Integers, width: int) -> Floats:
        """How many of the table's rows in each group have each code."""
        cells = np.bincount(self.groups * width + codes, self.weights, (self.k + 1) * width)
        return cells.reshape(-1, width).astype(float, copy=False)


@dataclass(frozen=True, eq=False)
class Variable:
    """`codes` index the rising `numbers` or the `levels`. A blank has the code after the last."""

    name: str
    sample: Sample
    codes: Integers
    numbers: Floats
    levels: tuple[str, ...]

    @classmethod
    def of(cls, name: str, values: Floats | Labels, sample: Sample) -> "Variable":
        if isinstance(values, Labels):
            codes = np.where(values.codes < 0, len(values.levels), values.codes).astype(np.intp)
            return cls(name, sample, codes, np.empty(0), values.levels)
        # All NaNs become one last value.
        numbers, codes = np.unique(values, return_inverse=True)
        return cls(name, sample, codes, numbers[~np.isnan(numbers)], ())

    @property
    def blank(self) -> int:
        return len(self.levels) or len(self.numbers)

    @cached_property
    def is_whole(self) -> bool:
        return bool((self.numbers == np.rint(self.numbers)).all())

    @cached_property
    def is_told(self) -> Mask:
        """Which values have enough rows to be named."""
        return np.bincount(self.codes, minlength=self.blank + 1)[:-1] >= self.sample.fewest

    @cached_property
    def bin_of(self) -> Integers:
        """Each code's bin: its quantile, or for a level its own, or else the pooled one."""
        if self.blank < BINS and not self.levels:
            return np.append(np.arange(self.blank), BINS)
        say = np.bincount(self.codes, self.sample.balanced, self.blank + 1)[:-1]
        if self.levels:
            ranks = np.argsort(np.argsort(-say.round(12), kind="stable"))
            return np.append(np.where(self.is_told, np.minimum(ranks, POOLED), POOLED), BINS)
        # A value that most rows share, as zero often is, would take the other values' bins.
        say = np.minimum(say, say.sum() / BINS)
        return np.append(((np.cumsum(say) - say / 2) * (BINS / say.sum())).astype(np.intp), BINS)

    @cached_property
    def bins(self) -> Integers:
        return self.bin_of[self.codes]

    @cached_property
    def counts(self) -> Floats:
        """The table's rows by group and bin, leaving out blanks."""
        return self.sample.table(self.bins, BINS + 1)[:, :BINS]

    @cached_property
    def shares(self) -> Floats:
        """`counts` as shares of each group."""
        return self.counts / self.counts.sum(axis=1, keepdims=True).clip(1)
