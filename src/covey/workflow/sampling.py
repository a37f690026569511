"""Samples that do not depend on the order of the rows, and that miss no small group."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from covey.algorithms.centres import nearest_centre
from covey.algorithms.kmeans import kmeans
from covey.runtime.gate import Floats, Integers
from covey.table.source import Table
from covey.workflow.prepare import Preparation
from covey.workflow.prepare.order import Places
from covey.workflow.rows import PreparedRows
from covey.workflow.search import Search

# The sample is outlined by this many centres, from which every row's distance is measured.
_OUTLINE_CENTRES = 16

# A row is far off when it lies this many times farther out than any sampled row. Tails seldom do.
_FAR_OFF = 2.0

# So few far-off rows join the sample that they cannot reshape the rest.
_MOST_FAR_OFF = 32

# Different far-off rows are looked for among this many times as many.
_KINDS_SOUGHT = 256

# Enough rows to give a small cluster a median and a silhouette.
_LEAST_PER_CLUSTER = 30


class Stratified(NamedTuple):
    """Rows from every cluster, each of which stands for `weights` rows of the table."""

    indices: Places
    labels: Integers
    weights: Floats


def _keys(X: Floats) -> Any:
    # Adding zero turns -0.0 into 0.0, so that equal rows have equal bytes.
    rows = np.ascontiguousarray(X + 0.0)
    return rows.view(np.dtype((np.void, rows.itemsize * rows.shape[1]))).ravel()


def distinct_rows(X: Floats) -> Floats:
    """The different rows of `X`, in an order that depends on their values alone."""
    return np.unique(_keys(X)).view(X.dtype).reshape(-1, X.shape[1])


def first_equals(X: Floats) -> Integers:
    """For each row, the first that equals it."""
    _, firsts, kinds = np.unique(_keys(X), return_index=True, return_inverse=True)
    return firsts[kinds]


def sampled_rows(
    table: Table, preparation: Preparation, shuffled: Places, size: int, search: Search
) -> Places:
    """The first `size` of `shuffled`, and rows that lie far from all of those.

    A row with an absurd value has no say, unless the clusters asked for cannot do without it.
    """
    strays = preparation.stray_rows(table.whole)[shuffled]
    ordinary, needed = shuffled[~strays], search.asked[-1] if search.asked else 2
    rows = ordinary[:size]
    sample = preparation.matrix(table.whole.take(rows))
    if len(ordinary) > size:
        distances = _distances_beyond(sample, PreparedRows(table, preparation), search, needed)
        far_off = ordinary[size:][distances[ordinary[size:]] > 0]
        most = max(_MOST_FAR_OFF, needed)
        # Those at the front are a fair sample, and the farthest may be the only ones of a kind.
        farthest = far_off[np.argsort(-distances[far_off], kind="stable")[: most * _KINDS_SOUGHT]]
        kinds = np.unique(first_equals(preparation.matrix(table.whole.take(farthest))))
        added = dict.fromkeys([*far_off[:most].tolist(), *farthest[kinds[:most]].tolist()])
        rows = np.append(rows, np.array(list(added), np.intp))
    if strays.any() and len(distinct_rows(preparation.matrix(table.whole.take(rows)))) < needed:
        rows = np.append(rows, shuffled[strays])
    return rows


def _distances_beyond(
    sample: Floats, batches: Iterable[Floats], search: Search, needed: int
) -> Floats:
    """How far each row of the table lies beyond the reach of the sample."""

    def distances(X: Floats) -> Floats:
        offsets = X - outline[nearest_centre(X, outline)]
        return np.sqrt(np.einsum("ij,ij->i", offsets, offsets))

    outline, reach = distinct_rows(sample), 0.0
    if len(outline) > max(_OUTLINE_CENTRES, needed):
        outline = kmeans(sample, _OUTLINE_CENTRES, search.random_state(), max_iter=10).centres
        reach = _FAR_OFF * float(distances(sample).max())
    return np.concatenate([distances(X) for X in batches]) - reach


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
