"""The simplest assigner that gives a sample its labels back.

Centres and mixtures come first, since they can be written as SQL and keep no rows.
"""

from collections.abc import Iterator

import numpy as np

from covey.algorithms.centres import centre_distances
from covey.algorithms.mixture import Spread, local_blocks, mixture_of_labels
from covey.runtime.gate import Floats, Integers, Mask
from covey.workflow.assign.assigner import Assigner, labels_of
from covey.workflow.assign.centres import Centres
from covey.workflow.assign.mixture import Components

# Where the sample is a small part of the table, this share of its rows may change label. The
# nearest exemplar would disagree with the algorithm about as many of the other rows.
_CHANGED = 0.01

# Where covey chose the algorithm, this share may also cross a border that they lie on: one of their
# nearest few rows is on its other side. Shapes that lie apart have no such rows.
_CROSSING, _BORDERING = 0.02, 10

# No cluster may lose more than this share of its rows.
_LOST = 0.1

# The ridge, as a share of the variance within clusters.
_RIDGE = 1e-3


def simplest_assigner(
    points: Floats, labels: Integers, unsampled: float, *, smooths: bool
) -> Assigner | None:
    """None if there is none. `unsampled` is the share of the table that is not in the sample.

    With `smooths`, a ragged border may be straightened.
    """
    sizes, n, offers = np.bincount(labels), len(labels), []
    for assigner in _from_the_simplest(points, labels, sizes):
        found = labels_of(assigner, points)
        changed = np.flatnonzero(found != labels)
        if (np.bincount(labels[changed], minlength=len(sizes)) > _LOST * sizes).any():
            continue
        if not len(changed):
            return assigner
        inland = changed
        if smooths and len(changed) <= _CROSSING * n:
            inland = changed[~_borders(points, labels, changed, found[changed])]
        if len(inland) <= _CHANGED * unsampled * n:
            offers.append((len(changed), assigner))
    return min(offers, key=lambda offer: offer[0])[1] if offers else None


def _borders(points: Floats, labels: Integers, rows: Integers, others: Integers) -> Mask:
    """Whether each of these rows has a near neighbour in that other cluster."""
    listed = min(_BORDERING, len(points) // 10)
    nearest = np.argpartition(centre_distances(points[rows], points), listed)[:, : listed + 1]
    return (labels[nearest] == others[:, None]).any(axis=1)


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
