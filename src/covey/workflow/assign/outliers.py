"""How odd a row is, and whether it fits any cluster, whichever assigner labelled it.

Gaussian patches cover each cluster. A row is odd if it is far out from all of them, or well into
the empty space between one and a distinct neighbour.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from covey.kernels.patches import FITS, HANDICAP, STRIDE, Sheets, measure_rows
from covey.kernels.vectors import aligned_empty
from covey.runtime.gate import Floats, Integers
from covey.workflow.assign.arrays import Arrays, checked, checked_labels
from covey.workflow.assign.space import Space


@dataclass(frozen=True, eq=False)
class Outliers:
    """The patches, in the order of their clusters' `labels`.

    Attributes
    ----------
    means, maps
        `(row - means[p]) @ maps[p]` begins with the whitened row. The rest says by about how
        many deviations it has advanced toward each distinct neighbour.
    marks
        For each patch: the distance that holds 95% of its rows, and that past which a row does not
        fit; the same two for the advance; and what is added to the oddity if the patch is rare.
    usual
        For each cluster, the low and high end of most rows' plain coordinates, and their mean.
    """

    space: Space
    labels: Integers
    means: Floats
    maps: Floats
    marks: Floats
    usual: Floats

    def measure(self, scores: Floats, labels: Integers) -> Floats:
        """A column for each row, with the rows that `kernels.patches` names."""
        sheets = self._sheets
        work = np.empty((len(scores) + 1, len(sheets.is_axis)), np.float32)
        found = np.empty((FITS + 1, len(labels)), np.float32)
        measure_rows(scores, labels, sheets, work, found)
        return found

    def surprises(self, plain: Floats, patch: int) -> Floats:
        """By how many deviations each plain coordinate of a row is off what the rest imply."""
        axes, point = self.space.axes, self.space.place(plain[None])[0]
        if axes is not None:
            rest = self.space.standard(plain) - point[:-2] @ axes
            return np.abs(rest) * np.sqrt(len(plain)) / max(self.means[patch, -2], 1e-3)
        whitener = self.maps[patch, :, : len(point)]
        pulls = whitener @ ((point - self.means[patch]) @ whitener)
        return np.abs(pulls) / np.linalg.norm(whitener, axis=1)

    def relabelled(self, numbers: Integers) -> Self:
        """The same, with cluster `j` as `numbers[j]`."""
        order = np.argsort(numbers[self.labels], kind="stable")
        moved = {name: getattr(self, name)[order] for name in ("means", "maps", "marks")}
        usual = self.usual[np.argsort(numbers)]
        return replace(self, labels=numbers[self.labels][order], usual=usual, **moved)

    def arrays(self) -> Arrays:
        own = {name: getattr(self, name) for name in ("labels", "means", "maps", "marks", "usual")}
        return {**self.space.arrays(), **own}

    @classmethod
    def from_arrays(cls, arrays: Arrays, width: int, k: int) -> Self:
        """Rebuild it for `width` plain coordinates. Raise ValueError if the arrays do not fit."""
        space = Space.from_arrays(arrays, width)
        means = checked(arrays, "means", None, space.width)
        labels = checked_labels(arrays, len(means), k)
        maps = checked(arrays, "maps", *means.shape, None)
        marks = checked(arrays, "marks", len(means), HANDICAP + 1)
        in_range = marks[:, :HANDICAP].min() > 0 and marks[:, HANDICAP].min() >= 0
        if (np.diff(labels) < 0).any() or maps.shape[2] < space.width or not in_range:
            raise ValueError("the patches do not fit together")
        return cls(space, labels, means, maps, marks, checked(arrays, "usual", k, 3, width))

    @cached_property
    def _sheets(self) -> Sheets:
        count, d, used = self.maps.shape
        maps = aligned_empty((count, d, -(-used // STRIDE) * STRIDE), np.float32)
        maps[:, :, used:] = 0
        maps[:, :, :used] = self.maps * np.where(np.arange(used) < d, 1, -1)
        is_axis = (np.arange(maps.shape[2]) < d).astype(np.float32)
        starts = np.searchsorted(self.labels, np.arange(self.labels[-1] + 2))
        means, marks = (np.array(each, np.float32, order="C") for each in (self.means, self.marks))
        return Sheets(starts, means, maps, is_axis, marks)
