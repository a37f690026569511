"""How much better a partition describes the rows than one Gaussian does, less its complexity.

This is the integrated completed likelihood (Biernacki, Celeux and Govaert, 2000) with hard labels,
so it can score a partition from any algorithm.
"""

import math

import numpy as np

from covey.runtime.gate import Floats, Integers
from covey.workflow.components import blurred_axes
from covey.workflow.summary import NOISE

# The cost of a parameter, in units of ln(rows). BIC's is a half. Clusters' own covariances cost
# less because they are shrunk toward the shared one.
_SHARED_COST = 0.5
_OWN_COST = 0.25


class Likelihood:
    """Scores partitions of one sample."""

    def __init__(self, sample: Floats) -> None:
        axes, self._blur = blurred_axes(sample)
        self._points = (sample - sample.mean(axis=0)) @ axes
        self._whole = self._moments(self._points)

    def icl(self, labels: Integers) -> float:
        """The gain per row, in nats. Noise is described by the one Gaussian of all rows."""
        n, d = self._points.shape
        groups = [self._points[labels == label] for label in range(labels.max() + 1)]
        if not groups:
            return 0.0
        k, sizes = len(groups), np.array([len(group) for group in groups])
        scatters = np.stack([self._moments(group - group.mean(axis=0)) for group in groups])
        shared = np.average(scatters, axis=0, weights=sizes)
        trust = (sizes / (sizes + d + 2))[:, None, None]
        own = trust * scatters + (1 - trust) * shared

        gain = float(sizes @ np.log(sizes / n)) - n * _log_density(self._whole, self._whole)
        if len(noise := self._points[labels == NOISE]):
            density = _log_density(self._moments(noise), self._whole)
            gain += len(noise) * (density + math.log(len(noise) / n))

        def net(covariances: Floats, parameters: int, cost: float) -> float:
            fit = sizes @ _log_density(scatters, covariances)
            return float(gain + fit - cost * (k - 1) * parameters * math.log(n)) / n

        with_shared = net(shared, d + 1, _SHARED_COST)
        return max(with_shared, net(own, d + 1 + d * (d + 1) // 2, _OWN_COST))

    def _moments(self, offsets: Floats) -> Floats:
        return offsets.T @ offsets / len(offsets) + self._blur


def _log_density(scatters: Floats, covariances: Floats) -> Floats:
    """The mean Gaussian log density, up to a constant, of rows with these second moments."""
    spread = np.trace(np.linalg.solve(covariances, scatters), axis1=-2, axis2=-1)
    return -(np.linalg.slogdet(covariances).logabsdet + spread) / 2
