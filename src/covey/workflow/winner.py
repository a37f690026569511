"""Turns a candidate into what the later stages take: a partition, and ways to find it again."""

from collections.abc import Callable, Mapping

import numpy as np

from covey.algorithms.geometry import PLAIN
from covey.algorithms.neighbours import TreeNeighbours
from covey.runtime.gate import Floats, Integers
from covey.table.source import Table
from covey.workflow.islands import with_islands
from covey.workflow.partition import Partition, Rerun
from covey.workflow.prepare import Preparation
from covey.workflow.prepare.order import Places
from covey.workflow.prepare.variants import USUAL
from covey.workflow.projection import projected
from covey.workflow.propose import Brief, Candidate, Offer, without_scraps
from covey.workflow.summary import NOISE
from covey.workflow.views import DERIVED, view_of

Preparations = Mapping[str, Preparation]


def partition_of(
    candidate: Candidate, preparations: Preparations, rows: Places, *, keeps_noise: bool
) -> Partition:
    labels, view = candidate.labels, candidate.view
    if keeps_noise and candidate.noise is not None:
        labels = np.where(candidate.noise, NOISE, labels)
    preparation = preparations.get(view.name) or preparations[USUAL]
    return Partition(
        preparation, view.projection, rows, labels, candidate.centres, candidate.mixture
    )


def rerun_of(offer: Offer, winner: Candidate) -> Rerun:
    """Repeats the offer's step, and whatever made the `winner` of it.

    Where a density method finds no such number of clusters, all the rows are one.
    """
    name = offer.candidate.view.name

    def rerun(X: Floats, random: np.random.RandomState) -> Integers:
        plain = view_of(USUAL, X)
        view = DERIVED[name](plain) if name in DERIVED and X.shape[1] > 1 else plain
        brief = Brief([min(offer.cut, len(X))], 0, random.randint(2**31))
        for candidate in offer.step.method(view, brief):
            if offer.cut > offer.candidate.k:
                candidate = candidate._replace(labels=without_scraps(candidate.labels, plain))
            has_islands = winner.k > offer.candidate.k
            return (with_islands(candidate, plain) if has_islands else candidate).labels
        return np.zeros(len(X), np.int32)

    return rerun


def labeller_of(
    candidate: Candidate, preparations: Preparations, table: Table
) -> Callable[[Places], Integers]:
    """Gives rows of the table the labels of their nearest sampled rows."""
    view = candidate.view
    preparation = preparations.get(view.name) or preparations[USUAL]

    def label(rows: Places) -> Integers:
        points = projected(preparation.matrix(table.whole.take(rows)), view.projection)
        nearest = TreeNeighbours(view.points, PLAIN).nearest(1, 1, points).rows[:, 0]
        return candidate.labels[nearest]

    return label
