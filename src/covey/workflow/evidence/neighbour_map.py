"""The map of embeddings, which follows their neighbour graph."""

import numpy as np

from covey.algorithms.directions import first_copies
from covey.algorithms.graph_layout import laid_out
from covey.algorithms.rank_graph import ranked_neighbours
from covey.runtime.gate import Floats
from covey.workflow.components import principal_axes
from covey.workflow.summary.evidence import Axis


def neighbour_axes(X: Floats, seed: int) -> tuple[Axis, Axis]:
    """The two sides of a map of these rows. It is drawn without a look at their labels."""
    firsts, kinds = np.unique(first_copies(X), return_inverse=True)
    different, start = X[firsts], np.zeros((len(firsts), 2))
    axes = principal_axes(different, 2)[0]
    start[:, : axes.shape[1]] = (different - different.mean(axis=0)) @ axes
    random = np.random.default_rng(seed)
    places = laid_out(ranked_neighbours(different), start, random) if len(firsts) > 1 else start
    x, y = (Axis("direction", None, tuple(side.round(3).tolist())) for side in places[kinds].T)
    return x, y
