"""The coarse level above many clusters."""

import numpy as np

from covey.algorithms.rank_graph import ranked_neighbours
from covey.algorithms.topics import tree_above
from covey.runtime.gate import Integers
from covey.workflow.grouping import Grouping
from covey.workflow.sampling import stratified
from covey.workflow.summary import NOISE

# Fewer clusters than this can be taken in without themes.
_MANY_CLUSTERS = 12

# The number of themes is within this factor of the square root of the number of clusters.
_LEEWAY = 1.5

_ROWS, _ROWS_PER_CLUSTER = 3_000, 10


def themes_of(grouping: Grouping) -> Integers | None:
    """Each cluster's theme, with 0 the largest. The tree above them is cut at its widest step."""
    k, labels = grouping.k, grouping.labels
    if k < _MANY_CLUSTERS:
        return None
    clustered = grouping.shuffled[labels[grouping.shuffled] != NOISE]
    sample = stratified(clustered, labels, max(_ROWS, _ROWS_PER_CLUSTER * k))
    X = grouping.matrix(sample.indices)
    tree = tree_above(X, ranked_neighbours(X).graph(), sample.labels)
    counts = np.arange(round(k**0.5 / _LEEWAY), round(k**0.5 * _LEEWAY) + 1)
    count = int(counts[np.argmax(tree.costs[k - counts] / tree.costs[k - counts - 1])])
    themes = tree._replace(parts=np.arange(k)).cut(count)
    sizes = np.bincount(themes, np.bincount(labels + 1)[1:])
    return np.argsort(np.argsort(-sizes, kind="stable"))[themes]
