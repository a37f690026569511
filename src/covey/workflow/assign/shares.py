"""The mixture that says how sure a label is, whichever assigner gave the label.

Hard labels cut off the tails that clusters send into each other, so Gaussians fitted to them are
too sure. A few steps of EM give those tails back.
"""

import math

import numpy as np

from covey.algorithms.gaussians import likeliest_components
from covey.algorithms.mixture import (
    MixtureFit,
    Spread,
    fit_mixture,
    local_blocks,
    mixture_of_labels,
)
from covey.runtime.gate import Floats, Integers
from covey.workflow.assign.mixture import Components
from covey.workflow.assign.simplest import cluster_means

# EM goes on in rounds of a few steps, and stops when a round gains little for each row.
_ROUNDS, _STEPS, _SETTLED = 4, 5, 1e-4

# It also stops before the mixture comes to disagree with more of the labels than this.
_MOST_DISAGREEMENT = 0.15

# The ridge, as a share of the variance within the pieces, and at least of that of all the rows.
_RIDGE, _LEAST_RIDGE = 1e-3, 1e-8


def fit_shares(points: Floats, pieces: Integers, owners: Integers) -> Components:
    """A component for each piece. Row `i` is in `pieces[i]`, and `owners` gives its cluster."""
    (n, d), means = points.shape, cluster_means(points, pieces)
    within, overall = np.square(points - means[pieces]).mean(), points.var(axis=0).mean()
    ridge = float(_RIDGE * within + _LEAST_RIDGE * overall) or 1.0
    spreads = Spread("spherical", ridge), Spread("tied", ridge), Spread("full", ridge, d + 2)

    def first_step(spread: Spread) -> tuple[float, Spread, MixtureFit]:
        blocks = local_blocks(points, len(owners), spread.full)
        fit = fit_mixture(
            blocks, mixture_of_labels(blocks, pieces, means, spread), spread, max_iter=1
        )
        return fit.mixture.parameter_count * math.log(n) - 2 * n * fit.bounds[-1], spread, fit

    _, spread, fit = min(map(first_step, spreads), key=lambda found: found[0])
    blocks, labels = local_blocks(points, len(owners), spread.full), owners[pieces]
    for _ in range(_ROUNDS):
        bound = fit.bounds[-1]
        later = fit_mixture(blocks, fit.mixture, spread, max_iter=_STEPS, tol=_SETTLED, bound=bound)
        if (
            owners[likeliest_components(points, later.mixture)] != labels
        ).mean() > _MOST_DISAGREEMENT:
            break
        if (fit := later).converged:
            break
    return Components(fit.mixture, owners)
