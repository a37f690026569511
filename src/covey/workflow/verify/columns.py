"""A sample of the rows column by column, and how much each column does to part the clusters."""

from typing import NamedTuple

import numpy as np

from covey.runtime.gate import Floats, Integers, Mask
from covey.workflow.describe.phrasing import shortened
from covey.workflow.prepare import Preparation


class Columns(NamedTuple):
    """The used columns' `names`, and which of them `owns` each prepared coordinate."""

    names: tuple[str, ...]
    owners: Integers

    @classmethod
    def of(cls, preparation: Preparation) -> "Columns":
        widths = [encoding.width for encoding in preparation.encodings]
        names = tuple(encoding.parsing.name for encoding in preparation.encodings)
        return cls(names, np.repeat(np.arange(len(widths)), widths))

    def quoted(self, column: int) -> str:
        return f'"{shortened(self.names[column], 60)}"'

    def summed(self, amounts: Floats) -> Floats:
        """An amount for each coordinate, added up by column."""
        return np.bincount(self.owners, amounts).astype(float)

    def separation(self, X: Floats, labels: Integers) -> Floats:
        """Each column's share of the variance between clusters. `X` has no blanks."""
        members = labels == np.arange(labels.max() + 1)[:, None]
        sums = members @ (X - X[labels >= 0].mean(axis=0))
        between = self.summed((np.square(sums).T / members.sum(axis=1).clip(1)).sum(axis=1))
        return between / (between.sum() or 1)


def number_coordinates(X: Floats, owners: Integers) -> Mask:
    """Which coordinates are a column to themselves, with more than two values."""
    between = (np.fmin.reduce(X) < X) & (np.fmax.reduce(X) > X)
    return (np.bincount(owners)[owners] == 1) & between.any(axis=0)


def column_means(X: Floats) -> Floats:
    """Over the values that are not blank, or 0 if there are none."""
    return np.nansum(X, axis=0) / (~np.isnan(X)).sum(axis=0).clip(1)
