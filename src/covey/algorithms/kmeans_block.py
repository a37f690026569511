"""One block of rows in a k-means fit, and the steps that the fit sends to it."""

import numpy as np

from covey.algorithms.assignment import Assignment
from covey.algorithms.centres import NO_DISTANCES
from covey.algorithms.sketching import dense_row, padded, sketched
from covey.kernels.instructions import LANES
from covey.kernels.seeding import RUN, Seeding, draw_row, try_centre, weigh_trials
from covey.kernels.sketch import Centres, Frame, own_distances
from covey.runtime.gate import Floats, Integers, Points

_LANE_BITS = np.dtype(f"uint{LANES}")


class Block:
    """Rows, with what seeding or Lloyd's iteration remembers about them.

    `weights` runs on to `padded(n)` values. `shares` is the same in float32, scaled to at most 1.
    """

    _seeding: Seeding
    _assignment: Assignment
    _kept: Integers

    def __init__(self, points: Points, weights: Floats, shares: Floats, frame: Frame) -> None:
        self._rows, self._moments = sketched(points, weights, frame)
        self._shares, self._frame, self._size = shares, frame, points.shape[0]

    def moments(self) -> Floats:
        """The column sums of the sketch, followed by its sum of squares."""
        return self._moments

    def start_seeding(self, trial_tiles: int) -> float:
        """Make every row as likely as its weight, and return their total."""
        n, size = self._size, padded(self._size)
        closest, reach = np.empty(size), np.empty(size, np.float32)
        closest[:n], closest[n:], reach[n:] = 1, 0, -np.inf
        masses = np.add.reduceat(self._rows.weights[:n], np.arange(0, n, RUN))
        hopes = np.zeros((trial_tiles, size), _LANE_BITS)
        self._seeding = Seeding(
            closest, reach, self._shares, masses, hopes, np.empty(RUN, np.uint32)
        )
        return float(masses.sum())

    def draw(self, target: float) -> Floats:
        """The row at which the running sum of the rows' masses passes `target`."""
        seeding, rows = self._seeding, self._rows
        return dense_row(
            rows.exact, draw_row(seeding.masses, seeding.closest, rows.weights, target)
        )

    def keep_first(self, trials: Centres) -> float:
        """Take the first trial as the first centre, and return the inertia."""
        self._seeding.closest[: self._size] = np.inf
        self._seeding.hopes[0, : self._size] = 1
        return self.try_centre(trials, 0, True)

    def weigh(self, trials: Centres) -> Floats:
        """An upper bound on what each trial saves, in the units of the sketch and the shares."""
        gains = np.zeros(len(trials.lengths))
        weigh_trials(self._rows, self._seeding, trials, gains)
        return gains

    def try_centre(self, trials: Centres, trial: int, keep: bool) -> float:
        """The inertia that a weighed trial saves; or `keep` it, and the inertia that is left."""
        return try_centre(self._rows, self._seeding, trials, self._frame, trial, keep)

    def assign(self, centres: Centres, fresh: bool) -> tuple[int, Floats]:
        """Give each row its nearest centre. Return how many rows changed, and the totals."""
        if fresh:
            vars(self).pop("_seeding", None)
            self._assignment = Assignment(self._rows, centres, self._frame, totals=True)
        return self._assignment.update(centres), self._assignment.totals

    def keep_labels(self) -> None:
        """Keep this fit's labels while others are tried."""
        self._kept = self._assignment.labels

    def kept_labels(self) -> Integers:
        return self._kept

    def kept_sizes(self, k: int) -> Integers:
        return np.bincount(self._kept, minlength=k)

    def renaming(self, k: int) -> Integers | None:
        """The kept label of each cluster's rows, or -1 if it has none here. None if they differ."""
        labels, renamed = self._assignment.labels, np.full(k, -1, self._kept.dtype)
        renamed[labels] = self._kept
        return renamed if np.array_equal(renamed[labels], self._kept) else None

    def inertia(self, centres: Centres) -> float:
        return own_distances(self._rows, centres, self._assignment.labels, NO_DISTANCES)

    def farthest(self, centres: Centres, count: int) -> tuple[Integers, Floats]:
        """Rows that include the `count` farthest, and their squared distances, or 0 if weightless.

        Here it is every row, so that empty clusters choose in scikit-learn's order.
        """
        distances = np.empty(self._size)
        own_distances(self._rows, centres, self._assignment.labels, distances)
        distances *= self._rows.weights[: self._size] > 0
        return np.arange(self._size), distances

    def member(self, i: int) -> tuple[Floats, float, int]:
        """A row, its weight and its label."""
        return dense_row(self._rows.exact, i), self._rows.weights[i], self._assignment.labels[i]
