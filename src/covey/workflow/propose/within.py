"""DBSCAN at the user's `eps`. That means less in a sample, so all the rows are clustered."""

import numpy as np

from covey.algorithms.dbscan import dbscan, eps_from, k_distances
from covey.algorithms.geometry import PLAIN
from covey.algorithms.neighbours import TreeNeighbours
from covey.errors import CoveyError
from covey.table.source import Table
from covey.workflow.lengths import ground_distances, length_text
from covey.workflow.partition import Partition
from covey.workflow.prepare import Preparation
from covey.workflow.prepare.order import Places
from covey.workflow.propose.density import min_samples_for
from covey.workflow.search import MOST_CLUSTERS

# The exemplars fit a model file up to this many values.
_MOST_VALUES = 1 << 26


def partition_within(
    eps: float, table: Table, preparation: Preparation, shuffled: Places
) -> Partition:
    """Its rows are the core rows, within `eps` of which any other row joins a cluster."""
    if table.rows * (preparation.width + 2) > _MOST_VALUES:
        raise CoveyError(
            f"With eps given, the model keeps every core row, and {table.rows:,} rows of "
            f"{preparation.width} values are too many. Leave eps out, or use covey.DBSCAN."
        )
    for position in preparation.positions if len(preparation.encodings) == 2 else ():
        # Rows with no position would all be filled alike, and so seem dense.
        angles = [parsing.read(table.whole) for parsing in (position.parsing, position.partner)]
        shuffled = shuffled[np.isfinite(np.asarray(angles)).all(axis=0)[shuffled]]
    neighbours = TreeNeighbours(preparation.matrix(table.whole)[shuffled], PLAIN)
    least = min(min_samples_for(table.rows), len(shuffled))
    fit = dbscan(neighbours, eps, least)
    if not 0 < (k := int(fit.labels.max()) + 1) <= MOST_CLUSTERS:
        suited = eps_from(k_distances(neighbours, least))
        raise _unsuited(eps, k, suited, preparation)
    cores = np.flatnonzero(fit.is_core)
    return Partition(preparation, None, shuffled[cores], fit.labels[cores], eps=eps)


def _unsuited(eps: float, k: int, suited: float, preparation: Preparation) -> CoveyError:
    found = f"{k:,} clusters, more than the limit of {MOST_CLUSTERS}" if k else "only noise"
    if (lengths := ground_distances(preparation, np.array([eps, suited]))) is not None:
        given, better = length_text(lengths[0], 3), length_text(lengths[1])
        return CoveyError(
            f"With eps {given}, DBSCAN finds {found}. About {better} suits these places. "
            "Give that, or leave eps out."
        )
    return CoveyError(
        f"With eps {eps:g}, DBSCAN finds {found}. eps is a distance between prepared rows, and "
        f"about {suited:.2g} suits these. "
        'Leave it out, or set scale to "none" to give it in the columns\' own units.'
    )
