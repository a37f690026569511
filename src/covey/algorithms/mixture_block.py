"""The steps that a mixture's fit sends to each block of rows. They return moments, which add up."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from covey.algorithms.centres import nearest_centre
from covey.algorithms.gaussians import posterior_of, runs_of, staggered
from covey.kernels.gaussians import Gaussians
from covey.kernels.instructions import DOUBLE_LANES, HEIGHT
from covey.kernels.moments import Moments, Workspace, add_moments
from covey.kernels.tiles import whole_panels
from covey.runtime.gate import Floats, Integers

# Rows are added this many at a time: enough to hide the cost of updating the moments.
_CHUNK_ROWS = 128


class MixtureBlock:
    """Rows, and the number of the first among all the rows."""

    def __init__(self, rows: Floats, first: int) -> None:
        self._rows, self._first = rows, first

    def expect(self, gaussians: Gaussians, anchors: Floats, full: bool) -> tuple[Moments, float]:
        """The moments when `gaussians` share out the rows, and the rows' log-likelihood."""
        tally, likelihood = _Tally(anchors, full), 0.0
        for _, run in runs_of(self._rows, len(anchors)):
            posterior = posterior_of(run, gaussians)
            tally.add(run, posterior.shares)
            likelihood += posterior.log_densities.sum()
        return tally.moments, likelihood

    def tally(
        self, shares_of: Callable[[slice], Floats], anchors: Floats, full: bool
    ) -> tuple[Moments, float]:
        """The moments when `shares_of(rows)[j]` are component `j`'s shares, and no likelihood."""
        tally = _Tally(anchors, full)
        for span, run in runs_of(self._rows, len(anchors)):
            shares = shares_of(slice(self._first + span.start, self._first + span.stop))
            tally.add(run, np.ascontiguousarray(shares, np.float64))
        return tally.moments, -np.inf

    def tally_nearest(self, centres: Floats, anchors: Floats, full: bool) -> tuple[Moments, float]:
        """The moments when each row belongs to its nearest centre, and no likelihood."""
        labels = nearest_centre(self._rows, centres)
        block = MixtureBlock(self._rows, 0)
        return block.tally(partial(indicators, labels, len(centres)), anchors, full)


def indicators(labels: Integers, k: int, rows: slice) -> Any:
    """The shares of these rows, if each belongs to its label alone."""
    return labels[rows] == np.arange(k)[:, None]


def added(outcomes: Sequence[tuple[Moments, float]]) -> tuple[Moments, float]:
    """The sum of the blocks' outcomes, in order. It overwrites the first."""
    total, likelihood = outcomes[0]
    for moments, part in outcomes[1:]:
        likelihood += part
        for sums, more in zip(total, moments, strict=True):
            sums += more
    return total, likelihood


class _Tally:
    """Moments about `anchors` as they grow, with products of columns if `full`."""

    def __init__(self, anchors: Floats, full: bool) -> None:
        k, d = anchors.shape
        width = whole_panels(d)
        self._anchors = np.zeros((k, width))
        self._anchors[:, :d] = anchors
        products = np.zeros((k, width * full, width))
        self.moments = Moments(np.zeros(k), np.zeros((k, width)), np.zeros((k, width)), products)
        self._space = Workspace(
            np.zeros((_CHUNK_ROWS, staggered(d))),
            np.empty(_CHUNK_ROWS, np.uint32),
            np.empty(_CHUNK_ROWS),
            np.empty((width // DOUBLE_LANES, _CHUNK_ROWS, DOUBLE_LANES)),
            np.zeros((width // HEIGHT, _CHUNK_ROWS, HEIGHT)),
            np.empty(HEIGHT * DOUBLE_LANES),
        )

    def add(self, run: Floats, shares: Floats) -> None:
        add_moments(run, shares, self._anchors, self._space, self.moments)
