"""The pool's clusters taken as Gaussians: how well they describe the rows, and lie apart.

The likelihood is that of hard labels (Biernacki, Celeux and Govaert, 2000), so it suits a partition
from any algorithm.
"""

import numpy as np

from covey.kernels.partitions import bin_along
from covey.runtime.gate import Floats, frozen
from covey.workflow.choose.borders import Borders, Measures
from covey.workflow.choose.pool import Pool
from covey.workflow.views import View

# Two clusters' means lie this many bins apart along their line, with a margin on each side.
_SPAN, _MARGIN = 12, 7

# The cost of a parameter, in units of ln(rows). BIC's is a half. Clusters' own covariances cost
# less because they are drawn toward the shared one.
_SHARED_COST, _OWN_COST = 0.5, 0.25


class Gaussians:
    """Each cluster's mean and covariance on the leading components of a view."""

    def __init__(self, pool: Pool, view: View) -> None:
        points, self._loose = view.leading.points, frozen(view.leading.loose)
        self._pool, self._d = pool, points.shape[1]
        d, sizes = self._d, pool.sizes[:, None]
        i, j = np.triu_indices(d)
        moments = pool.sums(np.hstack([points, points[:, i] * points[:, j]])) / sizes
        self._means = moments[:, :d]
        self._scatters = np.empty((len(sizes), d, d))
        self._scatters[:, i, j] = self._scatters[:, j, i] = (
            moments[:, d:] - self._means[:, i] * self._means[:, j] + (i == j)
        )
        self._shared = pool.mean(self._scatters)
        trust = (sizes / (sizes + d + 2))[:, None]
        self._own = trust * self._scatters + (1 - trust) * self._shared[pool.owners]
        self._volumes = _log_volume(self._own)
        self._whole = points.T @ points / len(points) + np.eye(d)

    def nearness(self) -> list[Floats]:
        """For each partition, a table that is highest for the nearest other cluster."""
        pool, tables = self._pool, []
        whitening = np.linalg.inv(np.linalg.cholesky(self._shared))
        whitened = np.einsum("cij,cj->ci", whitening[pool.owners], self._means)
        for means in np.split(whitened, pool.firsts[1:-1]):
            table = means @ means.T
            table -= table.diagonal() / 2
            np.fill_diagonal(table, -np.inf)
            tables.append(table)
        return tables

    def of_partitions(self) -> Measures:
        pool, d = self._pool, self._d
        whole = _log_volume(self._whole) + pool.mean(np.log(pool.sizes / pool.rows))
        price = (pool.counts - 1) * np.log(pool.rows) / pool.rows
        shared, own = whole - _log_volume(self._shared), whole - pool.mean(self._volumes)
        shared_net = shared - _SHARED_COST * price * (d + 1)
        own_net = own - _OWN_COST * price * (d + 1) * (d + 2) / 2
        spreads = np.log(self._shared.diagonal(0, 1, 2)).sum(axis=1) / 2
        return {
            "shared gain": shared,
            "own gain": own,
            "shared icl": shared_net,
            "own icl": own_net,
            "icl": np.maximum(shared_net, own_net),
            "upright gain": whole - spreads,
            "volume spread": (pool.most(self._volumes) - pool.least(self._volumes)) / d,
        }

    def of_borders(self, borders: Borders) -> Measures:
        a, b, sizes = borders.larger, borders.smaller, self._pool.sizes
        rows = sizes[a] + sizes[b]
        share, step = sizes[b] / rows, self._means[b] - self._means[a]
        pooled = self._own[a] + share[:, None, None] * (self._own[b] - self._own[a])
        line = np.linalg.solve(pooled, step[..., None])[..., 0]
        apart = np.einsum("bi,bi->b", line, step).clip(1e-9)
        line /= apart[:, None]
        widths = [
            np.sqrt(np.einsum("bi,bij,bj->b", line, self._own[side], line).clip(1e-12))
            for side in (a, b)
        ]
        naming = share * np.log(share) + (1 - share) * np.log(1 - share)
        shared_gain = np.log1p(share * (1 - share) * apart) / 2 + naming
        unlike = _log_volume(pooled) - (1 - share) * self._volumes[a] - share * self._volumes[b]
        along = np.einsum("bi,bi->b", step, step) / apart / pooled.trace(0, 1, 2)
        return {
            "separation": np.log(apart) / 2,
            "clearance": -np.log(widths[0] + widths[1]),
            "width ratio": np.log(widths[0] / widths[1]),
            "volume ratio": (self._volumes[a] - self._volumes[b]) / self._d,
            "split gain": shared_gain,
            "unlike shapes": unlike,
            "split evidence": np.arcsinh((shared_gain + unlike) * rows / (self._d + 1) ** 2),
            "lengthwise": np.log(along.clip(1e-9)),
            **self._valleys(borders, line),
        }

    def _valleys(self, borders: Borders, line: Floats) -> Measures:
        """How low the density falls between two clusters, along the line that best parts them."""
        pool, start = self._pool, np.einsum("bi,bi->b", line, self._means[borders.larger])
        lines = np.column_stack([_SPAN * line, _MARGIN - _SPAN * start])
        members = np.argsort(pool.labels.astype(np.int16), axis=1, kind="stable").ravel()
        ends = np.cumsum([0, *pool.sizes]).astype(np.intp)
        counts = np.zeros((len(line), _SPAN + 2 * _MARGIN + 1))
        for side in borders.larger, borders.smaller:
            spans = np.column_stack([ends[side], ends[side + 1]])
            bin_along(self._loose, members, spans, lines, counts)

        measures, bins = {}, np.arange(counts.shape[1])
        for name, width in ("narrow", 0.8), ("wide", 1.8):
            heights = counts @ np.exp(-np.square((bins - bins[:, None]) / width) / 2)
            left = np.maximum.accumulate(heights, axis=1)
            right = np.maximum.accumulate(heights[:, ::-1], axis=1)[:, ::-1]
            between = slice(_MARGIN + 1, _MARGIN + _SPAN)
            peaks, floors = np.minimum(left, right)[:, between], heights[:, between]
            measures[f"{name} valley"] = np.log((floors + 1) / (peaks + 1)).min(axis=1)
            measures[f"{name} valley evidence"] = (np.sqrt(peaks) - np.sqrt(floors)).max(axis=1)
        return measures


def _log_volume(covariances: Floats) -> Floats:
    return np.log(np.linalg.cholesky(covariances).diagonal(0, -2, -1)).sum(axis=-1)
