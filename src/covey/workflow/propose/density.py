"""DBSCAN and HDBSCAN, with parameters read from the data or with the user's `eps`."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from covey.algorithms.dbscan import dbscan, eps_from, k_distances
from covey.algorithms.geometry import PLAIN
from covey.algorithms.hdbscan import Selection, hdbscan
from covey.algorithms.neighbours import TreeNeighbours
from covey.errors import CoveyError
from covey.runtime.gate import Floats, Integers
from covey.workflow.assign.exemplars import Exemplars
from covey.workflow.propose.candidate import Candidate
from covey.workflow.rows import PreparedRows
from covey.workflow.search import MOST_CLUSTERS, Search
from covey.workflow.summary import NOISE

# Density is measured over the customary five rows, or fewer in a table of under twenty.
_MIN_SAMPLES = 5

# To give an asked number of clusters, the parameter is scaled by each of these, mildest first.
_FACTORS = sorted(2 ** (np.arange(-24, 25) / 8), key=lambda factor: abs(np.log(factor)))

# The exemplars fit a model file up to this many values.
_MOST_VALUES = 1 << 26

Parameters = Mapping[str, float]


def propose_dbscan(sample: Floats, counts: Sequence[int], search: Search) -> Iterator[Candidate]:
    """One candidate, at the `eps` of the sample's k-distance curve."""
    neighbours, min_samples = TreeNeighbours(sample, PLAIN), _min_samples(sample)
    read = eps_from(k_distances(neighbours, min_samples))
    for eps in (read * factor for factor in _FACTORS):
        if _suits(int(dbscan(neighbours, eps, min_samples).labels.max()) + 1, search):
            yield _dbscan_candidate(sample, sample, eps)
            return
    raise _no_such_count("DBSCAN", search)


def propose_dbscan_within(eps: float, sample: Floats, rows: PreparedRows) -> Candidate:
    """The candidate for a given `eps`. It means less in a sample, so all rows are clustered."""
    if len(rows) * (sample.shape[1] + 2) > _MOST_VALUES:
        raise CoveyError(
            f"With eps given, the model keeps every core row, and {len(rows):,} rows of "
            f"{sample.shape[1]} values are too many. Leave eps out, or use covey.DBSCAN."
        )
    return _dbscan_candidate(np.concatenate(list(rows)), sample, eps)


def propose_hdbscan(sample: Floats, counts: Sequence[int], search: Search) -> Iterator[Candidate]:
    """One candidate, whose clusters have at least the square root of the sample's rows."""
    min_samples = _min_samples(sample)
    spanning = TreeNeighbours(sample, PLAIN).spanning_tree(min_samples, 1.0)
    usual = max(min_samples, len(sample) ** 0.5)
    sizes = dict.fromkeys(max(2, round(usual * factor)) for factor in _FACTORS)
    selections = [
        Selection(size, leaves=leaves, epsilon=search.eps or 0)
        for leaves in (False, True)
        for size in sizes
    ]
    # Rows that never part are one cluster.
    whole = Selection(len(sample), epsilon=search.eps or 0, allow_root=True)
    for selection in [*selections, whole] if search.asked else [selections[0], whole]:
        fit = hdbscan(spanning, selection)
        if _suits(len(fit.limits), search) and (fit.labels != NOISE).any():
            points, first = np.unique(sample, axis=0, return_index=True)
            cores = spanning.core_distances[first]
            exemplars = Exemplars.of(points, fit.labels[first], cores, fit.limits, sample)
            parameters = {"min_cluster_size": selection.min_size, "min_samples": min_samples}
            yield _candidate("hdbscan", exemplars, sample, parameters)
            return
    raise _no_such_count("HDBSCAN", search)


def _min_samples(X: Floats) -> int:
    return min(_MIN_SAMPLES, max(2, len(X) // 4))


def _suits(k: int, search: Search) -> bool:
    return k in (search.asked or range(1, MOST_CLUSTERS + 1))


def _no_such_count(name: str, search: Search) -> CoveyError:
    if not search.asked:
        return CoveyError(f"{name} finds no cluster with these settings. Leave eps out.")
    low, high = search.asked[0], search.asked[-1]
    return CoveyError(
        f"{name} finds its own number of clusters, and no setting gives "
        f"{low if low == high else f'{low} to {high}'}. Leave k out, or use another algorithm."
    )


def _dbscan_candidate(X: Floats, sample: Floats, eps: float) -> Candidate:
    neighbours, min_samples = TreeNeighbours(X, PLAIN), _min_samples(X)
    fit, cores = dbscan(neighbours, eps, min_samples), neighbours.nearest(0, min_samples).ranked
    k = int(fit.labels.max()) + 1
    if not 0 < k <= MOST_CLUSTERS:
        suited = eps_from(np.sort(cores))
        raise CoveyError(
            f"With eps {eps:g}, DBSCAN finds {f'{k:,} clusters' if k else 'only noise'}. eps is a "
            f"distance between prepared rows, and about {suited:.2g} suits these. "
            'Leave it out, or set scale to "none" to give it in the columns\' own units.'
        )
    # Sorting the core rows, and numbering clusters in that order, removes the order of the input.
    points, first = np.unique(X[fit.is_core], axis=0, return_index=True)
    labels = _in_order(fit.labels[fit.is_core][first])
    exemplars = Exemplars.of(points, labels, cores[fit.is_core][first], np.full(k, eps), sample)
    return _candidate("dbscan", exemplars, sample, {"eps": eps, "min_samples": min_samples})


def _in_order(labels: Integers) -> Integers:
    """Number the labels in use from 0, by their first appearance. Noise stays."""
    clustered = labels != NOISE
    _, first, codes = np.unique(labels[clustered], return_index=True, return_inverse=True)
    ordered = np.full(len(labels), NOISE)
    ordered[clustered] = first.argsort().argsort()[codes]
    return ordered


def _candidate(
    algorithm: str, exemplars: Exemplars, sample: Floats, parameters: Parameters
) -> Candidate:
    labels = _in_order(exemplars.assign(sample).labels)
    return Candidate(algorithm, labels, parameters=parameters)
