"""A row takes the label of the nearest stored row, so clusters may have any shape."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from covey.algorithms.centres import centre_distances
from covey.algorithms.geometry import PLAIN
from covey.algorithms.neighbours import TreeNeighbours
from covey.runtime.gate import Floats, Integers, Mask
from covey.workflow.assign.arrays import Arrays, checked, checked_labels
from covey.workflow.assign.centres import nearest_in_block
from covey.workflow.summary import NOISE

# Up to this many exemplars are all measured, and thinned first. More are searched in a tree.
_MOST_MEASURED = 3000

# An exemplar stands for a row that is this much nearer to it than to any row with another label.
# Rows on a border therefore all stay, and the border does not move.
_COVERED = 0.4

_NO_REACH = float(np.finfo(np.float64).max)


@dataclass(frozen=True, eq=False)
class Exemplars:
    """Distinct `points`, and their `labels`. A row is noise if its nearest point is `noise`.

    So is one beyond `reach` of them all. A point that is noise has the nearest cluster's label.
    """

    kind: ClassVar[str] = "exemplars"

    points: Floats
    labels: Integers
    noise: Mask
    reach: float

    @classmethod
    def of(cls, points: Floats, labels: Integers, eps: float | None = None) -> Self:
        """Exemplars that give these rows these labels. Of equal rows, the first counts."""
        # A cluster's first row comes before any other, so that equal rows cannot empty it.
        order = np.argsort(~np.isin(np.arange(len(labels)), _firsts(labels)), kind="stable")
        points, first = np.unique(points[order] + 0.0, axis=0, return_index=True)
        lost = np.setdiff1d(labels, [NOISE, *labels[order][first].tolist()])
        labels = labels[order][first]
        if eps is None and len(points) <= _MOST_MEASURED:
            kept = _needed(points, labels)
            points, labels = points[kept], labels[kept]
        if (noise := labels == NOISE).any():
            nearest = TreeNeighbours(points[~noise], PLAIN).nearest(1, 1, points[noise]).rows
            labels[noise] = labels[~noise][nearest[:, 0]]
        # A cluster made only of copies of another's first row can win no row, but stays listed.
        points = np.concatenate([points, points[[0] * len(lost)]])
        labels, noise = np.append(labels, lost), np.append(noise, np.zeros(len(lost), bool))
        return cls(points, labels.astype(np.intp), noise, _NO_REACH if eps is None else eps)

    def label(self, block: Floats, rows: int) -> tuple[Integers, Mask]:
        if len(self.points) <= _MOST_MEASURED or not rows:
            nearest, squares = nearest_in_block(block, rows, self.points)
            distances = np.sqrt(squares)
        else:
            _, listed, distances = self._neighbours.nearest(1, 1, block[:, :rows].T.copy())
            nearest = listed[:, 0]
        return self.labels[nearest], self.noise[nearest] | (distances > self.reach)

    def relabelled(self, numbers: Integers) -> Self:
        return replace(self, labels=numbers[self.labels])

    def arrays(self) -> Arrays:
        marks = {"noise": self.noise.astype(np.intp), "reach": np.array([self.reach])}
        return {"points": self.points, "labels": self.labels, **marks}

    @classmethod
    def from_arrays(cls, arrays: Arrays, width: int, k: int) -> Self:
        points = checked(arrays, "points", None, width)
        labels, noise = (
            checked_labels(arrays, len(points), k),
            checked(arrays, "noise", len(points)),
        )
        return cls(points, labels, noise > 0, float(checked(arrays, "reach", 1, above=0)[0]))

    @cached_property
    def _neighbours(self) -> TreeNeighbours:
        return TreeNeighbours(self.points, PLAIN)


def _firsts(labels: Integers) -> Integers:
    return np.unique(labels, return_index=True)[1]


def _needed(points: Floats, labels: Integers) -> Integers:
    """The rows that stand for the rest, taken from the borders inward."""
    kept = []
    for label in np.unique(labels):
        own, others = np.flatnonzero(labels == label), points[labels != label]
        if not len(others):
            return own[:1]
        margins = centre_distances(points[own], others).min(axis=1)
        stands_for = centre_distances(points[own], points[own]) <= _COVERED * margins
        covered = np.zeros(len(own), bool)
        for row in np.argsort(margins, kind="stable").tolist():
            if not covered[row]:
                kept.append(own[row])
                covered |= stands_for[row]
    return np.sort(kept)
