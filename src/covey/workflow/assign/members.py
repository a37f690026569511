"""A row joins the cluster of the nearest known member, and is scored against clusters' centres."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from covey.algorithms.centres import nearest_centre
from covey.runtime.gate import Floats, Integers
from covey.workflow.assign.assigner import Arrays, Assignment
from covey.workflow.assign.centres import Centres, nearest_two
from covey.workflow.assign.radii import outlier_scores, radii_of


@dataclass(frozen=True, eq=False)
class Members:
    """Labelled rows of compact clusters, with those clusters' centres and radii."""

    kind: ClassVar[str] = "members"

    members: Floats
    labels: Integers
    clusters: Centres

    @classmethod
    def of(cls, sample: Floats, labels: Integers) -> Self:
        """Keep every row of `sample`. Each label from 0 up must be in use."""
        rows, k = np.asarray(sample, np.float64), int(labels.max()) + 1
        centres = np.array([rows[labels == cluster].mean(axis=0) for cluster in range(k)])
        distances = np.linalg.norm(rows - centres[labels], axis=1)
        spread = float(np.sqrt(rows.var(axis=0).sum())) or 1.0
        return cls(rows, labels, Centres(centres, radii_of(labels, distances, k, spread)))

    @property
    def k(self) -> int:
        return self.clusters.k

    def assign(self, X: Floats) -> Assignment:
        labels, centres = self.labels[nearest_centre(X, self.members)], self.clusters.centres
        distances = np.linalg.norm(np.subtract(X, centres[labels], order="C"), axis=1)
        nearest = nearest_two(X, centres)
        confidence = np.where(nearest.labels == labels, nearest.confidence, 0)
        return Assignment(
            labels, confidence, outlier_scores(distances, self.clusters.radii[labels])
        )

    def arrays(self) -> Arrays:
        return {"members": self.members, "labels": self.labels, **self.clusters.arrays()}

    @classmethod
    def from_arrays(cls, arrays: Arrays, width: int) -> Self:
        clusters = Centres.from_arrays(arrays, width)
        members, labels = arrays["members"].astype(float), arrays["labels"]
        if labels.ndim != 1 or members.shape != (len(labels), width) or not members.size:
            raise ValueError("the members do not fit the columns")
        if not (np.isfinite(members).all() and np.isin(labels, range(clusters.k)).all()):
            raise ValueError("a member or its label is out of range")
        return cls(members, labels.astype(np.intp), clusters)
