"""Where oddness is measured: every used column as a standard score, with no cap and no weight."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from covey.kernels.columns import FARTHEST_SCORE, score_columns
from covey.runtime.blas import serial_products
from covey.runtime.gate import Floats
from covey.workflow.assign.arrays import Arrays, checked
from covey.workflow.prepare.components import fit_components
from covey.workflow.prepare.encoder import Block, Encoder, columns_for

# In a column whose values are all ties, as a category's are, no cluster is taken to vary by less
# than this many units. So a row that differs there alone still fits.
_TIED_SPREAD = 0.5
_LEAST_SPREAD = 1e-3

# Chance repeats are not ties, so a value must be shared by this much of the rows.
_TIE = 0.05

# More coordinates than this give way to their principal components, and two measures of the rest.
_MOST_COORDINATES = 64

# A column's unit is its deviation once this share at each end is drawn in.
_TAIL = 0.02

# Components are fitted on scores that stop here, so that none is spent on a wild value.
_CAP = 6.0

# Each component needs this many rows, or together they would fit those rows far better than others.
_ROWS_PER_COMPONENT = 10


@dataclass(frozen=True, eq=False)
class Space:
    """Plain coordinates less `origin`, over `unit`. If they are many, they are put on `axes`.

    The length and the largest value of what the axes leave out are then coordinates too.
    """

    origin: Floats
    unit: Floats
    axes: Floats | None

    @classmethod
    def of(cls, plain: Floats) -> Self:
        """The space of these rows, which have no blanks."""
        ordered, trim = np.sort(plain, axis=0), int(_TAIL * len(plain))
        low, high = ordered[trim], ordered[-1 - trim]
        low, high = np.where(low < high, low, ordered[0]), np.where(low < high, high, ordered[-1])
        span = np.where(low < high, high - low, 1.0)
        fractions = (ordered.clip(low, high) - low) / span
        origin, deviation = low + span * fractions.mean(axis=0), span * fractions.std(axis=0)
        unit = np.maximum(deviation, _usual_step(ordered))
        space = cls(origin, np.where(unit > 0, unit, 1.0), None)
        if plain.shape[1] <= _MOST_COORDINATES:
            return space
        axes = fit_components(space.standard(plain).clip(-_CAP, _CAP))
        return cls(origin, space.unit, axes[: 1 + len(plain) // _ROWS_PER_COMPONENT])

    def ridge(self, points: Floats) -> Floats:
        """The least variance of each coordinate within a cluster, given where all the rows lie."""
        ordered, n = np.sort(points, axis=0), len(points)
        run = max(1, int(_TIE * n))
        tied = (ordered[run:] == ordered[:-run]).mean(axis=0) if n > 1 else 1.0
        ridge = np.full(self.width, _LEAST_SPREAD**2) + np.square(_TIED_SPREAD * tied)
        if self.axes is not None:
            # The axes leave out more of a fresh row than of those that they were fitted to.
            ridge[-2:] += np.square(ordered[n // 2, -2:] * self.width / n)
        return ridge

    @property
    def width(self) -> int:
        return len(self.origin) if self.axes is None else len(self.axes) + 2

    def standard(self, plain: Floats) -> Floats:
        """The standard scores of rows in the usual layout."""
        with np.errstate(over="ignore"):
            return ((plain - self.origin) / self.unit).clip(-FARTHEST_SCORE, FARTHEST_SCORE)

    def place(self, plain: Floats) -> Floats:
        """Where rows lie that are in the usual layout, and have no blanks."""
        scores = np.ascontiguousarray(self.standard(plain))
        if self.axes is None:
            return scores
        with serial_products():
            on_axes = scores @ self.axes.T
            rest = np.abs(scores - on_axes @ self.axes)
        return np.column_stack([on_axes, np.sqrt(np.square(rest).sum(axis=1)), rest.max(axis=1)])

    def scores(self, block: Block, encoder: Encoder) -> Floats:
        """Where a block's rows lie, by column and in float32. Without axes, blanks stay."""
        scores = columns_for(self.width, block.rows, np.float32)
        if self.axes is None:
            score_columns(block.plain, block.rows, self.origin, self.unit, scores)
        else:
            scores[:, : block.rows] = self.place(encoder.without_blanks(block)).T
        return scores

    def arrays(self) -> Arrays:
        axes = {} if self.axes is None else {"axes": self.axes}
        return {"origin": self.origin, "unit": self.unit, **axes}

    @classmethod
    def from_arrays(cls, arrays: Arrays, width: int) -> Self:
        axes = checked(arrays, "axes", None, width) if "axes" in arrays else None
        return cls(checked(arrays, "origin", width), checked(arrays, "unit", width, above=0), axes)


def _usual_step(ordered: Floats) -> Floats:
    """The median distance from the median, of the values that differ from it.

    For a rare level, or a column of mostly zeros, the deviation would make every other value wild.
    """
    n, d = ordered.shape
    steps = np.sort(np.abs(ordered - ordered[n // 2]), axis=0)
    return steps[(n - 1 + (steps == 0).sum(axis=0)) // 2, np.arange(d)]
