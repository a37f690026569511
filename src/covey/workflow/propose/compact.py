"""Compact clusters: cuts of Ward's tree, and k-means from those and from a fresh seeding."""

from collections.abc import Iterator

import numpy as np

from covey.algorithms.graph import dense
from covey.algorithms.hierarchy import cut, link_centroids
from covey.algorithms.kmeans import kmeans
from covey.runtime.gate import Floats, Integers
from covey.scores.dispersion import dispersion_of
from covey.workflow.propose.candidate import Brief, Candidate
from covey.workflow.views import View

_SEEDINGS = 2

# Past this many clusters a seeding nearly always misses one, and Ward's cut is the better start.
_MOST_SEEDED = 12


def propose_ward(view: View, brief: Brief) -> Iterator[Candidate]:
    for k in brief.with_natural(view.once(_ward)[:, 2] ** 2):
        yield Candidate("ward", view, _ward_cut(view, k))


def propose_kmeans(view: View, brief: Brief) -> Iterator[Candidate]:
    for k in brief.with_natural(view.once(_ward)[:, 2] ** 2):
        labels, centres = view.once(_kmeans, k, brief.seed)
        yield Candidate("kmeans", view, labels, centres=centres if labels.max() == k - 1 else None)


def _ward(view: View) -> Floats:
    return link_centroids(view.points, "ward")


def _ward_cut(view: View, k: int) -> Integers:
    return cut(view.once(_ward)[:, :2].astype(np.intp), len(view.points), k)


def _kmeans(view: View, k: int, seed: int) -> tuple[Integers, Floats]:
    random, start = np.random.RandomState([seed, k]), _ward_cut(view, k)
    fit = kmeans(view.points, k, random, init=dispersion_of(view.points, start).means, tol=0)
    if k <= _MOST_SEEDED:
        seeded = kmeans(view.points, k, random, starts=_SEEDINGS, tol=0)
        fit = seeded if seeded.inertia < fit.inertia * (1 - 1e-9) else fit
    return dense(fit.labels), fit.centres
