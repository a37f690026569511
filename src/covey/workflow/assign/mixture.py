"""A row belongs to the cluster of its likeliest component in a Gaussian mixture."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from covey.algorithms.gaussians import Mixture, posterior_of
from covey.kernels.gaussians import Gaussians
from covey.runtime.gate import Floats, Integers, frozen
from covey.workflow.assign.arrays import Arrays, checked, checked_labels

# Keeps a row's own membership the largest where another cluster would tie with it.
_LEAD = 1 + 1e-9


@dataclass(frozen=True, eq=False)
class Components:
    """The `mixture`, and the cluster of each of its components."""

    kind: ClassVar[str] = "mixture"

    mixture: Mixture
    labels: Integers

    @classmethod
    def of(cls, mixture: Mixture) -> Self:
        """A cluster for each component."""
        return cls(mixture, np.arange(len(mixture.means)))

    def only(self, parts: Integers) -> Self:
        """A cluster for each of these components."""
        weights, means, *stacks = self.mixture
        spreads = (stack[parts] if len(stack) > 1 else stack for stack in stacks)
        return self.of(Mixture(weights[parts] / weights[parts].sum(), means[parts], *spreads))

    def label(self, block: Floats, rows: int) -> tuple[Integers, None]:
        found = posterior_of(frozen(block), self._gaussians, by_column=rows, labels_only=True)
        return self.labels[found.labels.astype(np.intp)], None

    def memberships(self, block: Floats, labels: Integers) -> Floats:
        """For each cluster, the probability that each row is its own.

        Where the mixture prefers another cluster to the row's label, the two count as equal.
        """
        rows = len(labels)
        shares = posterior_of(frozen(block), self._gaussians, by_column=rows).shares
        summed = np.zeros((self.labels.max() + 1, rows))
        for component, cluster in enumerate(self.labels.tolist()):
            summed[cluster] += shares[component, :rows]
        own, raised = (labels, np.arange(rows)), summed.max(axis=0) * _LEAD
        total, summed[own] = 1 - summed[own] + raised, raised
        return np.minimum(summed / total, 1, out=summed)

    def relabelled(self, numbers: Integers) -> Self:
        return replace(self, labels=numbers[self.labels])

    def arrays(self) -> Arrays:
        return {**self.mixture._asdict(), "labels": self.labels}

    @classmethod
    def from_arrays(cls, arrays: Arrays, width: int, k: int) -> Self:
        means = checked(arrays, "means", None, width)
        count, stack = len(means), arrays["factors"].shape
        if stack not in [(count, width, width), (1, width, width), (count, width), (count, 1)]:
            raise ValueError("the factors do not fit the components")
        covariances, factors = (
            checked(arrays, name, *stack) for name in ("covariances", "factors")
        )
        if (factors.diagonal(0, 1, 2) if factors.ndim == 3 else factors).min() <= 0:
            raise ValueError("a factor is out of range")
        mixture = Mixture(checked(arrays, "weights", count, above=0), means, covariances, factors)
        return cls(mixture, checked_labels(arrays, count, k))

    @cached_property
    def _gaussians(self) -> Gaussians:
        return self.mixture.laid_out()
