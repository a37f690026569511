"""Models of the rows, started from k-means: Gaussian mixtures and latent classes."""

from collections.abc import Iterator

import numpy as np

from covey.algorithms.gaussians import likeliest_components
from covey.algorithms.graph import dense
from covey.algorithms.latent_classes import design_of, latent_classes
from covey.algorithms.mixture import Spread, fit_mixture, local_blocks, mixture_of_labels
from covey.workflow.propose.candidate import Brief, Candidate
from covey.workflow.propose.compact import propose_kmeans
from covey.workflow.ties import blur_of
from covey.workflow.views import View

# EM crawls while it turns a k-means border to suit long clusters. A looser limit stops it there.
_SETTLED = 2e-4

# Iterations are this over k. The more components, the less each has to move.
_EFFORT, _FEWEST_ITERATIONS = 60, 6


def propose_tied(view: View, brief: Brief) -> Iterator[Candidate]:
    """Mixtures whose components share one covariance."""
    return _mixtures(view, brief, Spread("tied", 1.0))


def propose_full(view: View, brief: Brief) -> Iterator[Candidate]:
    """Mixtures whose components each have a covariance, drawn a little toward the shared one."""
    return _mixtures(view, brief, Spread("full", 1.0, view.leading.points.shape[1] + 2))


def propose_classes(view: View, brief: Brief) -> Iterator[Candidate]:
    points = view.points
    design = brief.design or design_of(points.T, blur_of(points), np.empty((0, 0), np.intp))
    for start in propose_kmeans(view, brief):
        yield Candidate("classes", view, dense(latent_classes(design, start.labels)))


def _mixtures(view: View, brief: Brief, spread: Spread) -> Iterator[Candidate]:
    leading, parameters = view.leading, {"tied": float(spread.shape == "tied")}
    points = leading.points
    for start in propose_kmeans(view, brief):
        blocks, near = local_blocks(points, start.k), np.zeros((start.k, points.shape[1]))
        first = mixture_of_labels(blocks, start.labels, near, spread)
        most = max(_EFFORT // start.k, _FEWEST_ITERATIONS)
        mixture = fit_mixture(blocks, first, spread, tol=_SETTLED, max_iter=most).mixture
        labels = dense(likeliest_components(points, mixture))
        is_whole = labels.max() == start.k - 1
        yield Candidate("gmm", leading, labels, parameters, mixture=mixture if is_whole else None)
