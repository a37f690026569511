"""Random trees that cut the old rows into small boxes, so that a crowd in any one of them shows.

The cuts know nothing of the clusters, so a box's count varies as that of a fixed box would (as in
QuantTree; Boracchi, Carrera, Cervellera and Macciò, 2018).
"""

from typing import NamedTuple, Self

import numpy as np

from covey.runtime.gate import Floats, Integers
from covey.workflow.drift.features import ROUNDING

# One tree may cut a tight group in pieces, but not all of these will.
_TREES = 16

# A box holds about this many old rows or more, and about 1 in 64 of them or more.
_LEAF_ROWS, _MOST_DEPTH = 24, 6

# Each cut is the most even of this many, which passes over columns that no longer vary.
_TRIES = 3
_CUTTING_ROWS = 2_000


class Leaves(NamedTuple):
    """A row for each tree. Node i, from 1, sends rows to 2i, or to 2i + 1 if they pass its cut."""

    features: Integers
    cuts: Floats
    counts: Floats

    @classmethod
    def of(cls, values: Floats, usable: Integers, seed: int) -> Self:
        """Cut on the `usable` features. The rows must be in a random order."""
        depth = int(np.clip(np.log2(len(values) / _LEAF_ROWS), 0, _MOST_DEPTH))
        shape, random = (_TREES, 1 << depth), np.random.default_rng(seed)
        leaves = cls(np.zeros(shape, np.int64), np.zeros(shape), np.zeros(shape))
        for level in range(depth):
            leaves._cut(values[:_CUTTING_ROWS], level, usable, random)
        return leaves._replace(counts=leaves.tally(leaves.holding(values)))

    def holding(self, values: Floats, depth: int | None = None) -> Integers:
        """Each row's box in each tree, numbered through all the trees. Blanks pass no cut."""
        trees, width = self.cuts.shape
        depth = width.bit_length() - 1 if depth is None else depth
        roots, starts = np.arange(trees)[:, None], np.arange(len(values)) * values.shape[1]
        nodes = np.ones((trees, len(values)), np.intp)
        for _ in range(depth):
            at = nodes + roots * width
            nodes = 2 * nodes + (values.take(starts + self.features.take(at)) > self.cuts.take(at))
        return nodes + ((roots - 1) << depth)

    def tally(self, boxes: Integers) -> Floats:
        """The number of rows in each box."""
        counts = np.bincount(boxes.ravel(), minlength=self.cuts.size)
        return counts.reshape(self.cuts.shape).astype(float)

    def _cut(self, rows: Floats, level: int, usable: Integers, random: np.random.Generator) -> None:
        nodes, count = self.holding(rows, level), _TREES << level
        sizes = np.bincount(nodes.ravel(), minlength=count)
        best, place = np.full(count, -1.0), (slice(None), slice(1 << level, 2 << level))

        def total(values: Floats) -> Floats:
            return np.bincount(nodes.ravel(), values.ravel(), count).astype(float)

        for features in random.choice(usable, (_TRIES, count)):
            own = rows[np.arange(len(rows)), features[nodes]]
            filled = ~np.isnan(own)
            cuts = total(np.where(filled, own, 0)) / np.maximum(total(filled), 1)
            cuts += ROUNDING * np.abs(cuts)
            passing = total(own > cuts[nodes])
            evenness = np.minimum(passing, sizes - passing)
            better = (evenness > best).reshape(_TREES, -1)
            np.copyto(self.features[place], features.reshape(_TREES, -1), where=better)
            np.copyto(self.cuts[place], cuts.reshape(_TREES, -1), where=better)
            best = np.maximum(best, evenness)
