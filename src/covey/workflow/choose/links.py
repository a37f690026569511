"""The pool's clusters in a neighbour graph: how thin the links between them are."""

import numpy as np

from covey.kernels.partitions import tally_cuts
from covey.runtime.gate import Floats
from covey.workflow.choose.borders import Borders, Measures
from covey.workflow.choose.pool import Pool
from covey.workflow.views import View

# A cluster's peak is this power mean of its rows' densities, which no single row decides.
_PEAK_POWER = 6

_SMOOTHING = 2

# What stands for a measure of the edges between two clusters that have none.
_FAR = 4.0


class Links:
    """The edges that each partition cuts in the graph of a view."""

    def __init__(self, pool: Pool, view: View) -> None:
        graph, self._pool = view.graph, pool
        raw = np.log(graph.radii / np.median(graph.radii))
        sparse = graph.smoothed(raw, _SMOOTHING)
        once = graph.sources < graph.targets
        ours, theirs, stretches = graph.sources[once], graph.targets[once], graph.stretches[once]
        passes = np.exp(-np.maximum(sparse[ours], sparse[theirs])) / stretches.clip(1)
        lengths = stretches * np.exp((raw[ours] + raw[theirs]) / 2)
        summed = graph.weights[once], np.ones(len(ours)), (sparse[ours] + sparse[theirs]) / 2
        marks = np.column_stack([*summed, passes, 1 / (lengths + 0.1)])
        self._cuts = []
        for labels, k in zip(pool.labels, pool.counts, strict=True):
            self._cuts.append(np.zeros((k, k, marks.shape[1])))
            tally_cuts(ours, theirs, marks, labels, self._cuts[-1])
        self._tables = [cuts[..., 0] + cuts[..., 0].T for cuts in self._cuts]
        self._outward = np.concatenate([table.sum(axis=1) for table in self._tables])

        points = (view.points - view.points.mean(axis=0)) / np.median(graph.radii)
        peaks, squares = np.exp(-_PEAK_POWER * sparse), np.square(points).sum(axis=1)
        sums = pool.sums(
            np.column_stack([graph.volumes, sparse, sparse**2, peaks, squares, points])
        )
        means = sums / pool.sizes[:, None]
        self._volumes, self._sparse = sums[:, 0], means[:, 1]
        self._uneven = np.sqrt((means[:, 2] - self._sparse**2).clip(0))
        self._peaks = np.log(means[:, 3]) / _PEAK_POWER
        self._centres = means[:, 5:]
        self._variances = (means[:, 4] - np.square(self._centres).sum(axis=1)).clip(0) + 0.01
        self._whole_variance, self._whole_volume = squares.mean() + 0.01, graph.volumes.sum()

    def nearness(self) -> list[Floats]:
        """For each partition, a table that is highest for the most strongly linked cluster."""
        return self._tables

    def of_partitions(self) -> Measures:
        pool, shares = self._pool, self._volumes / self._whole_volume
        cut, chance = pool.total(self._outward) / self._whole_volume, 1 - pool.total(shares**2)
        leaks = np.log(self._outward / self._volumes / (1 - shares) + 1e-4)
        within = pool.mean(self._variances) / self._whole_variance
        between = (1 / within - 1).clip(1e-9) / (pool.counts - 1)
        return {
            "cut": np.log(cut / chance + 1e-4),
            "modularity": chance - cut,
            "mean leak": pool.mean(leaks),
            "worst leak": pool.most(leaks),
            "unexplained": np.log(within),
            "variance ratio": np.log(between),
            "uneven density": pool.mean(self._uneven),
            "radius spread": np.log(pool.most(self._variances) / pool.least(self._variances)),
        }

    def of_borders(self, borders: Borders) -> Measures:
        pool, a, b = self._pool, borders.larger, borders.smaller
        owners = borders.owners
        first, k = pool.firsts[owners], pool.counts[owners]
        cells = np.concatenate([cuts.reshape(-1, cuts.shape[2]) for cuts in self._cuts])
        corner = np.append(0, np.cumsum(pool.counts**2))[owners]
        there, back = (cells[corner + (i - first) * k + j - first] for i, j in ((a, b), (b, a)))
        weight, edges, sparse = (there + back)[:, :3].T
        saddle, closeness = np.maximum(there, back)[:, 3:].T

        def linked(values: Floats) -> Floats:
            return np.where(edges > 0, values.clip(-_FAR, _FAR), _FAR)

        peak = np.minimum(self._peaks[a], self._peaks[b])
        sparser = np.maximum(self._sparse[a], self._sparse[b])
        dip = linked(peak - np.log(saddle + 1e-9))
        radii = np.log(self._variances) / 2
        apart = np.square(self._centres[a] - self._centres[b]).sum(axis=1) + 1e-9
        return {
            "conductance": np.log(weight / self._volumes[b] + 1e-5),
            "cut weight": np.log(weight + 1e-3),
            "cut against chance": np.log(
                weight * self._whole_volume / self._volumes[a] / self._volumes[b] + 1e-4
            ),
            "share of the cut": (weight + 1e-6) / (self._outward[b] + 1e-6),
            "border sparseness": linked(sparse / edges.clip(1) - sparser),
            "dip": dip,
            "dip evidence": np.arcsinh(dip * np.sqrt(pool.sizes[b])),
            "gap": linked(-np.log(closeness + 1e-9) - sparser),
            "density ratio": self._sparse[b] - self._sparse[a],
            "peak ratio": self._peaks[a] - self._peaks[b],
            "sparseness": sparser,
            "larger unevenness": self._uneven[a],
            "smaller unevenness": self._uneven[b],
            "larger reach": radii[a] - self._sparse[a],
            "smaller reach": radii[b] - self._sparse[b],
            "distance": np.log(apart / (self._variances[a] + self._variances[b])) / 2,
        }
