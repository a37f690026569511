"""Tied and full Gaussian mixtures on the sample's leading components, started from k-means."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from covey.algorithms.gaussians import Mixture, likeliest_components
from covey.algorithms.mixture import Spread, fit_mixture, local_blocks, mixture_of_labels
from covey.runtime.gate import Floats
from covey.workflow.components import blurred_axes
from covey.workflow.projection import Projection
from covey.workflow.propose.candidate import Candidate
from covey.workflow.propose.kmeans import propose_kmeans
from covey.workflow.search import Search

# EM crawls while it turns a k-means border to suit long clusters. A looser limit stops it there.
_SETTLED = 1e-4


def propose_mixtures(sample: Floats, counts: Sequence[int], search: Search) -> Iterator[Candidate]:
    """One candidate for each k in `counts`: k-means' own, if no mixture uses all k components."""
    axes, blur = blurred_axes(sample)
    # On these axes the blur is a ridge of 1.
    whitened = np.linalg.solve(np.linalg.cholesky(blur), axes.T)
    projection = Projection(sample.mean(axis=0, dtype=np.float64), np.ascontiguousarray(whitened))
    points = projection.apply(sample)
    for start in propose_kmeans(sample, counts, search):
        for mixture in _best_first(points, start):
            labels = likeliest_components(points, mixture)
            if len(np.unique(labels)) == start.k:
                yield Candidate("gmm", labels, projection, mixture=mixture)
                break
        else:
            yield start


def _best_first(points: Floats, start: Candidate) -> list[Mixture]:
    """The tied and the full mixture, in order of BIC."""
    n, d = points.shape
    blocks, near, fits = local_blocks(points, start.k), np.zeros((start.k, d)), []
    for spread in Spread("tied", 1.0), Spread("full", 1.0, pooled_rows=d + 2):
        first = mixture_of_labels(blocks, start.labels, near, spread)
        fits.append(fit_mixture(blocks, first, spread, tol=_SETTLED))
    fits.sort(key=lambda fit: fit.mixture.parameter_count * math.log(n) - 2 * n * fit.bounds[-1])
    return [fit.mixture for fit in fits]
