"""DBSCAN and HDBSCAN over a run of settings. Their noise goes to the nearest cluster, marked."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from covey.algorithms.dbscan import dbscan, eps_from, k_distances
from covey.algorithms.genie import spread_along
from covey.algorithms.hdbscan import Selection, hdbscan
from covey.runtime.gate import Integers
from covey.workflow.propose.candidate import Brief, Candidate
from covey.workflow.summary import NOISE
from covey.workflow.views import View

# Density is measured over the customary five rows, or fewer in a table of under twenty.
_MIN_SAMPLES = 5

# The setting that the data suggests is scaled by each of these, mildest first.
_USUAL_FACTORS = (0, -1, 1, -2, 2)
_ALL_FACTORS = sorted(np.arange(-24, 25) / 8, key=abs)

Setting = tuple[Integers, Mapping[str, float]]


def min_samples_for(rows: int) -> int:
    return min(_MIN_SAMPLES, max(2, rows // 4))


def propose_dbscan(view: View, brief: Brief) -> Iterator[Candidate]:
    least = min_samples_for(len(view.points))
    read = eps_from(k_distances(view.neighbours, least))
    settings = (
        (dbscan(view.neighbours, eps, least).labels, {"eps": eps, "min_samples": least})
        for eps in (read * 2.0 ** (power / (4 if brief.most else 1)) for power in _powers(brief))
    )
    return _candidates("dbscan", view, brief, settings)


def propose_hdbscan(view: View, brief: Brief) -> Iterator[Candidate]:
    """Clusters have about the square root of the rows at least."""
    least = min_samples_for(len(view.points))
    spanning, usual = view.neighbours.spanning_tree(least, 1.0), len(view.points) ** 0.5
    sizes = dict.fromkeys(max(2, round(usual * 2.0**power)) for power in _powers(brief))
    settings = (
        (
            hdbscan(spanning, Selection(size, leaves=leaves, epsilon=brief.eps)).labels,
            {"min_cluster_size": size, "min_samples": least},
        )
        for leaves in (False, True)
        for size in sizes
    )
    return _candidates("hdbscan", view, brief, settings)


def _powers(brief: Brief) -> Iterable[float]:
    return _USUAL_FACTORS if brief.most else _ALL_FACTORS


def _candidates(
    algorithm: str, view: View, brief: Brief, settings: Iterable[Setting]
) -> Iterator[Candidate]:
    """Every setting with a number of clusters in range, or the first for each of the counts."""
    wanted = set(brief.counts)
    for labels, parameters in settings:
        k = int(labels.max()) + 1
        if 2 <= k <= brief.most or k in wanted:
            wanted.discard(k)
            whole = spread_along(view.spanning, labels)
            yield Candidate(algorithm, view, whole, parameters, noise=labels == NOISE)
        if not (wanted or brief.most):
            return
