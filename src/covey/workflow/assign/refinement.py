"""Centres or a mixture that were found on a sample, refined on more of the table's rows."""

import numpy as np

from covey.algorithms.gaussians import Mixture, Shape, component_shares
from covey.algorithms.kmeans import kmeans
from covey.algorithms.mixture import Spread, fit_mixture, local_blocks, mixture_of_shares
from covey.runtime.gate import Floats, Integers
from covey.workflow.assign.assigner import Assigner, labels_of
from covey.workflow.assign.centres import Centres
from covey.workflow.assign.mixture import Components

# The start is already close, and a long walk would lead to a partition that was never judged.
_LLOYD_STEPS, _EM_STEPS = 30, 8

# Refining may not take more than this share of its sampled rows from any cluster.
_MOST_LOST = 0.5


def refined(assigner: Centres | Components, points: Floats, sampled: Integers) -> Assigner:
    """The assigner, fitted to all the `points`, unless that undoes a cluster of the `sampled`."""
    better: Assigner
    if isinstance(assigner, Centres):
        start, unused = assigner.centres, np.random.RandomState(0)
        better = Centres.at(
            kmeans(points, len(start), unused, init=start, max_iter=_LLOYD_STEPS).centres
        )
    else:
        mixture, spread = assigner.mixture, _spread_of(assigner.mixture, points[sampled])
        blocks = local_blocks(points, len(mixture.means), spread.full)
        better = Components.of(fit_mixture(blocks, mixture, spread, max_iter=_EM_STEPS).mixture)
    before, after = (labels_of(each, points[sampled]) for each in (assigner, better))
    lost, sizes = np.bincount(before, before != after), np.bincount(before)
    return better if (lost <= _MOST_LOST * sizes).all() else assigner


def _spread_of(mixture: Mixture, sample: Floats) -> Spread:
    """The mixture's shape, and its ridge: what its variances have beyond those of the sample."""
    stack, d = mixture.covariances, sample.shape[1]
    shape: Shape
    if stack.ndim == 3:
        shape = "tied" if len(stack) == 1 else "full"
    else:
        shape = "diag" if stack.shape[1] > 1 else "spherical"
    bare, shares = Spread(shape, 0.0, pooled_rows=d + 2), component_shares(sample, mixture).T
    blocks = local_blocks(sample, len(mixture.means), bare.full)
    found = mixture_of_shares(blocks, lambda rows: shares[:, rows], mixture.means, bare)
    excess = stack - found.covariances
    ridge = np.median(excess.diagonal(0, 1, 2) if bare.full else excess)
    return bare._replace(ridge=max(float(ridge), 0.0))
