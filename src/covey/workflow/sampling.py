"""Samples that do not depend on the order of the rows, and that miss no small group."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from covey.algorithms.kmeans import kmeans
from covey.runtime.gate import Floats, Integers
from covey.workflow.assign.centres import nearest_two
from covey.workflow.prepare.order import Places
from covey.workflow.search import Search

# The sample is outlined by this many centres, from which every row's distance is measured.
_OUTLINE_CENTRES = 16

# A row is far off when it lies this many times farther out than any sampled row. Tails seldom do.
_FAR_OFF = 2.0

# So few far-off rows join the sample that they cannot reshape the rest.
_MOST_FAR_OFF = 32

# Enough rows to give a small cluster a median and a silhouette.
_LEAST_PER_CLUSTER = 30


class Stratified(NamedTuple):
    """Rows from every cluster, each of which stands for `weights` rows of the table."""

    indices: Places
    labels: Integers
    weights: Floats


def distinct_rows(X: Floats) -> Floats:
    """The different rows of `X`, in an order that depends on their values alone."""
    # Adding zero turns -0.0 into 0.0, so that equal rows have equal bytes.
    rows = np.ascontiguousarray(X + 0.0)
    keys = rows.view(np.dtype((np.void, rows.itemsize * rows.shape[1]))).ravel()
    return np.unique(keys).view(rows.dtype).reshape(-1, rows.shape[1])


def with_far_off_rows(sample: Floats, batches: Iterable[Floats], search: Search) -> Floats:
    """`sample`, and the rows of the table that lie far from all of it."""
    outline, reach = distinct_rows(sample), 0.0
    if len(outline) > max(_OUTLINE_CENTRES, search.most_clusters):
        outline = kmeans(sample, _OUTLINE_CENTRES, search.random_state(), max_iter=10).centres
        reach = _FAR_OFF * float(nearest_two(sample, outline).distances.max())

    most = max(_MOST_FAR_OFF, search.most_clusters)
    far_off = sample[:0]
    for X in batches:
        found = X[nearest_two(X, outline).distances > reach]
        if len(found):
            far_off = distinct_rows(np.concatenate([far_off, found]))
            distances = nearest_two(far_off, outline).distances
            far_off = far_off[np.argsort(-distances, kind="stable")[:most]]
    return np.concatenate([sample, far_off])


def stratified(shuffled: Places, labels: Integers, size: int) -> Stratified:
    """About `size` rows, taken from the front of `shuffled`, with some of every cluster."""
    if len(shuffled) <= size:
        return Stratified(shuffled, labels[shuffled], np.ones(len(shuffled)))
    # Noise is stratum 0. Sixteen bits let NumPy sort by radix.
    strata = (labels[shuffled] + 1).astype(np.uint16)
    sizes = np.bincount(strata)
    least = max(2, min(_LEAST_PER_CLUSTER, size // len(sizes)))
    quotas = np.minimum(sizes, np.maximum(least, np.rint(sizes * size / len(shuffled)).astype(int)))
    grouped, starts = np.argsort(strata, kind="stable"), np.cumsum(sizes) - sizes
    taken = [grouped[start : start + quota] for start, quota in zip(starts, quotas, strict=True)]
    places = np.sort(np.concatenate(taken))
    weights = sizes[strata[places]] / quotas[strata[places]]
    return Stratified(shuffled[places], labels[shuffled[places]], weights)
