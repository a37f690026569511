"""A row belongs to the likeliest component of a Gaussian mixture, on a few axes."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from covey.algorithms.gaussians import Mixture, component_shares, log_densities
from covey.runtime.gate import Floats, Integers
from covey.workflow.assign.assigner import Arrays, Assignment
from covey.workflow.assign.radii import outlier_scores, radii_of
from covey.workflow.projection import Projection


@dataclass(frozen=True, eq=False)
class Components:
    """The mixture of projected rows. Its `radii` are Mahalanobis distances."""

    kind: ClassVar[str] = "mixture"

    projection: Projection
    mixture: Mixture
    radii: Floats

    @classmethod
    def around(cls, projection: Projection, mixture: Mixture, sample: Floats) -> Self:
        """Take each component's radius from the rows of `sample` that are likeliest its own."""
        labels, _, distances = _measure(projection.apply(sample), mixture)
        return cls(projection, mixture, radii_of(labels, distances, len(mixture.means), 1.0))

    @property
    def k(self) -> int:
        return len(self.radii)

    def assign(self, X: Floats) -> Assignment:
        labels, leads, distances = _measure(self.projection.apply(X), self.mixture)
        return Assignment(labels, leads, outlier_scores(distances, self.radii[labels]))

    def arrays(self) -> Arrays:
        return {**self.projection._asdict(), **self.mixture._asdict(), "radii": self.radii}

    @classmethod
    def from_arrays(cls, arrays: Arrays, width: int) -> Self:
        projection = Projection(*(arrays[name].astype(float) for name in Projection._fields))
        mixture = Mixture(*(arrays[name].astype(float) for name in Mixture._fields))
        radii, (k, d) = arrays["radii"].astype(float), mixture.means.shape
        stack = (1 if len(mixture.factors) == 1 else k, d, d)
        stored = [*projection, *mixture, radii]
        shapes = [(width,), (d, width), (k,), (k, d), stack, stack, (k,)]
        if [array.shape for array in stored] != shapes or not k * d:
            raise ValueError("the mixture does not fit the columns")
        positive = [mixture.weights, mixture.factors.diagonal(0, 1, 2), radii]
        if not all(np.isfinite(a).all() for a in stored) or any(a.min() <= 0 for a in positive):
            raise ValueError("a part of the mixture is out of range")
        return cls(projection, mixture, radii)


def _measure(points: Floats, mixture: Mixture) -> tuple[Integers, Floats, Floats]:
    """Each row's likeliest component, its lead in probability, and its Mahalanobis distance."""
    shares = component_shares(points, mixture)
    labels = shares.argmax(axis=1)
    own = np.arange(len(points)), labels
    top, shares[own] = shares[own], 0
    below_peak = mixture.laid_out().peaks[labels] - log_densities(points, mixture) - np.log(top)
    return labels, top - shares.max(axis=1), np.sqrt(2 * below_peak.clip(0))
