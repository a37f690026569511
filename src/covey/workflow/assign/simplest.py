"""The simplest assigner that gives a sample its labels back.

Centres and mixtures come first, since they can be written as SQL and keep no rows.
"""

from collections.abc import Iterator

import numpy as np

from covey.algorithms.mixture import Spread, local_blocks, mixture_of_labels
from covey.runtime.gate import Floats, Integers
from covey.workflow.assign.assigner import Assigner, labels_of
from covey.workflow.assign.centres import Centres
from covey.workflow.assign.mixture import Components

# Where the sample is a small part of the table, this share of its rows may change label. The
# nearest exemplar would disagree with the algorithm about as many of the other rows.
_CHANGED = 0.01

# No cluster may lose more than this share of its rows.
_LOST = 0.1

# The ridge, as a share of the variance within clusters.
_RIDGE = 1e-3


def simplest_assigner(points: Floats, labels: Integers, unsampled: float) -> Assigner | None:
    """None if there is none. `unsampled` is the share of the table that is not in the sample."""
    sizes = np.bincount(labels)
    for assigner in _from_the_simplest(points, labels, sizes):
        lost = np.bincount(labels[labels_of(assigner, points) != labels], minlength=len(sizes))
        if lost.sum() <= _CHANGED * unsampled * len(labels) and (lost <= _LOST * sizes).all():
            return assigner
    return None


def cluster_means(points: Floats, labels: Integers) -> Floats:
    """The mean of each cluster. Every label from 0 up is in use."""
    sums = np.array([np.bincount(labels, column) for column in points.T]).T
    return np.ascontiguousarray(sums / np.bincount(labels)[:, None])


def _from_the_simplest(points: Floats, labels: Integers, sizes: Integers) -> Iterator[Assigner]:
    means = cluster_means(points, labels)
    yield Centres.at(means)
    ridge = _RIDGE * float(np.square(points - means[labels]).mean())
    blocks = local_blocks(points, len(sizes))
    for spread in Spread("tied", ridge), Spread("full", ridge, pooled_rows=points.shape[1] + 2):
        yield Components.of(mixture_of_labels(blocks, labels, means, spread))
