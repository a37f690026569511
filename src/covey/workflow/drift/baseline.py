"""What a model keeps of its rows, to compare new ones with: counts, quantiles and averages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from covey.runtime.blas import serial_products
from covey.runtime.gate import Floats, Integers
from covey.workflow.drift.features import Features
from covey.workflow.drift.leaves import Leaves
from covey.workflow.drift.ranks import EDGES, Ranks
from covey.workflow.grouping import Grouping
from covey.workflow.prepare import Preparation
from covey.workflow.summary import NOISE

# Clusters that touch were drawn to suit the old rows' accidents, so their shares and averages miss
# those of fresh rows by more than sampling would. The variance grows by this many times the share
# of a cluster's rows whose neighbour is in another. benchmarks/drift.py measures the result.
_OVERFITTING = 6.0

# Neighbours are sought among this many rows. Those of a small cluster are joined by a few rows'
# worth of the average.
_NEIGHBOUR_ROWS, _PRIOR_ROWS = 1_000, 5


@dataclass(frozen=True, eq=False)
class Baseline:
    """Clusters come in the order of `ids`.

    Attributes
    ----------
    sizes
        The rows in each cluster, and last those in none. All else comes from a sample.
    inflation
        How many times more each cluster's figures vary than those of a fixed region would.
    within, overall
        The features in each cluster, and in all rows.
    """

    ids: tuple[int, ...]
    sizes: Floats
    inflation: Floats
    within: Ranks
    overall: Ranks
    leaves: Leaves

    @property
    def sampled(self) -> float:
        """The number of rows in the sample."""
        return float(self.leaves.counts[0].sum())

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All that a model file must keep, but the ids."""
        parts = {"within": self.within, "overall": self.overall, "leaves": self.leaves}
        return {"sizes": self.sizes, "inflation": self.inflation} | {
            f"{part}_{name}": array
            for part, record in parts.items()
            for name, array in record._asdict().items()  # type: ignore[attr-defined]
        }

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, NDArray[Any]], preparation: Preparation, ids: Sequence[int]
    ) -> Self:
        """Rebuild it, or raise ValueError if the arrays do not fit the columns and clusters."""
        features, k = Features(preparation), len(ids)

        def taken(name: str, shape: tuple[int, ...], least: float = -np.inf) -> Floats:
            array = np.asarray(arrays.get(name, np.nan), float)
            if array.shape != shape or not (np.isfinite(array) & (array >= least)).all():
                raise ValueError(f"the baseline's {name} do not fit the model")
            return array

        def ranks(part: str, groups: int) -> Ranks:
            shape = (groups, len(features.all))
            return Ranks(
                taken(f"{part}_edges", (groups, EDGES, features.numbers)),
                taken(f"{part}_averages", shape),
                *(taken(f"{part}_{name}", shape, 0) for name in ("counts", "means", "variances")),
            )

        trees, width = shape = np.shape(arrays.get("leaves_cuts", ()))
        cut_on, counts = taken("leaves_features", shape, 0), taken("leaves_counts", shape, 0)
        sizes, inflation = taken("sizes", (k + 1,), 0), taken("inflation", (k,), 1)
        is_whole = trees and width.bit_count() == 1 and counts[0].any() and sizes.any()
        if not is_whole or cut_on.max() >= len(features.all):
            raise ValueError("the baseline's trees do not fit the model")
        leaves = Leaves(cut_on.astype(np.int64), taken("leaves_cuts", shape), counts)
        return cls(tuple(ids), sizes, inflation, ranks("within", k), ranks("overall", 1), leaves)


def fit_baseline(grouping: Grouping) -> Baseline:
    """Measure the rows that a model was fitted on."""
    features, k = Features(grouping.preparation), grouping.k
    rows = grouping.shuffled[: features.sample_rows]
    values, labels = features.read(grouping.table.whole.take(rows)), grouping.labels[rows]
    mixing = _mixing(grouping.matrix(rows[:_NEIGHBOUR_ROWS]), labels[:_NEIGHBOUR_ROWS], k)
    # Directions lean toward the rows that they were fitted to, by about this many deviations.
    # They lean most where they follow noise, as between clusters that touch.
    ratio = features.freedom / len(rows)
    leaning = np.minimum(ratio + mixing * ratio**0.5, 1)
    return Baseline(
        grouping.ids,
        sizes_of(grouping.labels, k),
        1 + _OVERFITTING * mixing + leaning**2 * sizes_of(labels, k)[:k],
        Ranks.of(values, features.numbers, labels, k),
        Ranks.of(values, features.numbers, np.zeros_like(labels), 1),
        Leaves.of(values, np.flatnonzero(~features.is_other), grouping.seed),
    )


def places_of(labels: Integers, ids: Sequence[int]) -> Integers:
    """Where each label comes among the ids. -1 stays as it is."""
    order = np.argsort(ids)
    return np.append(NOISE, order)[np.searchsorted(np.sort(ids), labels, side="right")]


def sizes_of(labels: Integers, k: int) -> Floats:
    """The rows with each label, and last those with -1."""
    return np.roll(np.bincount(labels + 1, minlength=k + 1), -1).astype(float)


@serial_products()
def _mixing(X: Floats, labels: Integers, k: int) -> Floats:
    """The share of each cluster's rows whose nearest neighbour is not in it."""
    X = X - X.mean(axis=0)
    distances = np.square(X).sum(axis=1) - 2 * X @ X.T
    np.fill_diagonal(distances, np.inf)
    mixed = labels != labels[distances.argmin(axis=1)]
    counts, sizes = sizes_of(labels[mixed], k)[:k], sizes_of(labels, k)[:k]
    return (counts + _PRIOR_ROWS * mixed.mean()) / (sizes + _PRIOR_ROWS)
