"""The pool's clusters column by column: whether many columns tell them apart, or only one."""

import numpy as np

from covey.algorithms.latent_classes import Design
from covey.runtime.gate import Floats
from covey.workflow.choose.borders import Borders, Measures
from covey.workflow.choose.pool import Pool


class Columns:
    """Each cluster as a latent class, within which the columns are independent."""

    def __init__(self, pool: Pool, design: Design) -> None:
        self._pool, self._design = pool, design
        numbers = np.arange(len(design.floors))
        owners = np.concatenate([numbers, numbers, numbers, len(numbers) + design.owners])
        self._columns = (owners[:, None] == np.arange(owners.max(initial=0) + 1)).astype(float)
        self._is_category = np.arange(self._columns.shape[1]) >= len(numbers)
        self._parameters = self._columns.sum() - self._columns.shape[1]
        self._sums = pool.sums(design.statistics)
        self._fits = self._fit(self._sums)

    def _fit(self, sums: Floats) -> Floats:
        """The log-likelihood of each column in each of the classes that have these sums."""
        return (self._design.coefficients(sums) * sums) @ self._columns

    def of_partitions(self) -> Measures:
        pool = self._pool
        whole = self._fit(self._design.statistics.sum(axis=0, keepdims=True))
        naming = -pool.mean(np.log(pool.sizes / pool.rows))
        measures = self._of_gains((pool.total(self._fits) - whole) / pool.rows, naming)
        price = (pool.counts - 1) * self._parameters * np.log(pool.rows) / pool.rows / 2
        return measures | {"class icl": measures["class gain"] - price}

    def of_borders(self, borders: Borders) -> Measures:
        a, b, sizes = borders.larger, borders.smaller, self._pool.sizes
        rows = sizes[a] + sizes[b]
        gains = self._fits[a] + self._fits[b] - self._fit(self._sums[a] + self._sums[b])
        naming = np.log(rows) - (sizes[a] * np.log(sizes[a]) + sizes[b] * np.log(sizes[b])) / rows
        measures = self._of_gains(gains / rows[:, None], naming)
        evidence = np.arcsinh(measures["class gain"] * rows / max(1, self._parameters))
        return measures | {"class evidence": evidence}

    def _of_gains(self, gains: Floats, naming: Floats) -> Measures:
        """From each column's gain per row, and the cost of naming a row's cluster."""
        gains = gains.clip(1e-9)
        total, ranked = gains.sum(axis=1), np.sort(np.pad(gains, ((0, 0), (2, 0))), axis=1)
        return {
            "class gain": total - naming,
            "gain for naming": np.log(total / naming),
            "top column": ranked[:, -1] / naming,
            "second column": ranked[:, -2] / naming,
            "third column": ranked[:, -3] / naming,
            "top category": (gains * self._is_category).max(axis=1) / naming,
            "categories' share": gains @ self._is_category / total,
            "columns at work": total**2 / np.square(gains).sum(axis=1) / gains.shape[1],
        }
