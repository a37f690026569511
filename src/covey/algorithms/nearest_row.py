"""For each new row, the nearest of some known rows, in any metric."""

import numpy as np

from covey.algorithms.condensed import Metric, blocks_against, ruler_for
from covey.algorithms.geometry import geometry_of
from covey.algorithms.nearest import nearest_in_tree
from covey.algorithms.tree import build_tree
from covey.runtime.gate import Floats, Integers
from covey.runtime.threads import map_threads

# Sorting the known rows into a tree costs as much as measuring this many new rows against them.
_FEWEST_FOR_TREE = 32


def nearest_rows(X: Floats, known: Floats, metric: Metric) -> Integers:
    """The number of the row of `known` that is nearest to each row of `X`."""
    if (geometry := geometry_of(metric)) and len(X) >= _FEWEST_FOR_TREE:
        targets = build_tree(geometry.embed(known), geometry.norm)
        queries = build_tree(geometry.embed(X), geometry.norm, targets)
        _, neighbours, _ = nearest_in_tree(queries, targets, 1, 1)
        return targets.order[queries.restored(neighbours[:, 0])]
    ruler = ruler_for(known, metric)
    rows, others = ruler.embed(X), ruler.embed(known)
    blocks = blocks_against(len(rows), others)
    return np.concatenate(
        map_threads(lambda s: ruler.between(rows[s], others).argmin(axis=1), blocks)
    )
