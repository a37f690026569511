"""A row takes the label of the nearest stored row, if that is within its cluster's reach."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from covey.algorithms.geometry import PLAIN
from covey.algorithms.neighbours import TreeNeighbours
from covey.runtime.gate import Floats, Integers
from covey.workflow.assign.assigner import Arrays, Assignment
from covey.workflow.assign.radii import outlier_scores, radii_of
from covey.workflow.summary import NOISE


@dataclass(frozen=True, eq=False)
class Exemplars:
    """Distinct prepared rows, with their `labels` (noise included) and core distances.

    A row's sparseness is its distance to the nearest exemplar, or that one's core distance if it is
    larger. Each cluster has one of the `reaches`, and one of the `radii` of sparseness.
    """

    kind: ClassVar[str] = "exemplars"

    points: Floats
    labels: Integers
    cores: Floats
    reaches: Floats
    radii: Floats

    @classmethod
    def of(
        cls, points: Floats, labels: Integers, cores: Floats, reaches: Floats, sample: Floats
    ) -> Self:
        """Take each cluster's radius from the rows of `sample` that fall in it."""
        exemplars = cls(points, labels, cores, reaches, reaches)
        found, sparseness = exemplars._measure(sample)
        spread = float(np.sqrt(sample.var(axis=0).sum())) or 1.0
        return replace(exemplars, radii=radii_of(found, sparseness, len(reaches), spread))

    @property
    def k(self) -> int:
        return len(self.reaches)

    def assign(self, X: Floats) -> Assignment:
        labels, sparseness = self._measure(X)
        reaches = self.reaches[labels]
        inside = (labels != NOISE) & (sparseness < reaches)
        confidence = 1 - np.divide(sparseness, reaches, out=np.ones(len(X)), where=inside)
        # Noise, being -1, is measured against the loosest cluster.
        radii = np.append(self.radii, self.radii.max())[labels]
        return Assignment(labels, confidence, outlier_scores(sparseness, radii))

    def arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, width: int) -> Self:
        labels = arrays["labels"].astype(np.intp)
        points, cores, reaches, radii = (
            arrays[name].astype(float) for name in ("points", "cores", "reaches", "radii")
        )
        shapes = [array.shape for array in (points, labels, cores, reaches, radii)]
        n, k = len(labels), len(reaches)
        if shapes != [(n, width), (n,), (n,), (k,), (k,)] or not n * k:
            raise ValueError("the exemplars do not fit the columns")
        finite = all(np.isfinite(array).all() for array in (points, cores, reaches, radii))
        if (
            not finite
            or labels.min() < NOISE
            or labels.max() >= k
            or min(reaches.min(), radii.min()) <= 0
        ):
            raise ValueError("an exemplar or a reach is out of range")
        return cls(points, labels, cores, reaches, radii)

    @cached_property
    def _neighbours(self) -> TreeNeighbours:
        return TreeNeighbours(self.points, PLAIN)

    def _measure(self, X: Floats) -> tuple[Integers, Floats]:
        """Each row's label and sparseness."""
        if len(X) == 0:
            return np.empty(0, np.intp), np.empty(0)
        _, rows, distance = self._neighbours.nearest(1, 1, X)
        nearest = rows[:, 0]
        labels = self.labels[nearest]
        labels[distance > self.reaches[labels]] = NOISE
        return labels, np.maximum(distance, self.cores[nearest])
