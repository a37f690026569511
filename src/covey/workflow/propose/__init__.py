"""Every algorithm proposes partitions of the sample, in the views that suit it."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

import numpy as np

from covey.algorithms.genie import spread_along
from covey.algorithms.graph import dense
from covey.runtime.gate import Integers
from covey.runtime.progress import announce
from covey.runtime.threads import map_threads
from covey.workflow.prepare.variants import EQUAL, NUMBERS, RANGES, USUAL
from covey.workflow.propose.candidate import Brief, Candidate, Method
from covey.workflow.propose.compact import propose_kmeans, propose_ward
from covey.workflow.propose.connected import propose_communities, propose_genie, propose_peaks
from covey.workflow.propose.density import propose_dbscan, propose_hdbscan
from covey.workflow.propose.mixture import propose_classes, propose_full, propose_tied
from covey.workflow.sample import Sample
from covey.workflow.summary import NOISE
from covey.workflow.views import LOCAL, SOFTENED, View

__all__ = ["PLAN", "Brief", "Candidate", "Offer", "propose", "without_scraps"]

# A cluster is a scrap if it has less than this share of the rows, and of an even share as well.
_SCRAP_SHARE, _SCRAP_OF_EVEN = 0.005, 0.2
_FEWEST_ROWS = 3


class Step(NamedTuple):
    algorithm: str
    method: Method
    views: tuple[str, ...]


class Offer(NamedTuple):
    """A candidate, and the step that made it. It had `cut` clusters before any were absorbed."""

    step: Step
    candidate: Candidate
    cut: int


# Where several algorithms find the same partition, the first here is said to have found it.
PLAN = (
    Step("kmeans", propose_kmeans, (USUAL, RANGES, NUMBERS, EQUAL, SOFTENED, LOCAL)),
    Step("gmm", propose_tied, (USUAL, NUMBERS, LOCAL)),
    Step("gmm", propose_full, (USUAL, NUMBERS, EQUAL)),
    Step("classes", propose_classes, (USUAL,)),
    Step("hdbscan", propose_hdbscan, (USUAL,)),
    Step("dbscan", propose_dbscan, (USUAL,)),
    Step("ward", propose_ward, (USUAL,)),
    Step("peaks", partial(propose_peaks, 1), (USUAL,)),
    Step("peaks", partial(propose_peaks, 8), (USUAL, LOCAL)),
    Step("louvain", partial(propose_communities, 1.0), (USUAL, RANGES, LOCAL)),
    Step("louvain", partial(propose_communities, 0.0), (USUAL,)),
    Step("genie", partial(propose_genie, 0.2), (USUAL,)),
    Step("genie", partial(propose_genie, 0.5), (USUAL, LOCAL)),
)


def propose(
    sample: Sample, brief: Brief, algorithms: Collection[str] | None = None, *, tidy: bool
) -> list[Offer]:
    """The candidates of these algorithms, or of all. If `tidy`, scraps join their neighbours."""
    steps = [step for step in PLAN if algorithms is None or step.algorithm in algorithms]

    def in_view(name: str) -> list[Offer]:
        offers = []
        for step in steps:
            if name in step.views:
                announce("Trying algorithms")
                found = step.method(sample.views[name], brief)
                offers += [Offer(step, _tidied(one, sample, tidy), one.k) for one in found]
        return offers

    offers = [offer for found in map_threads(in_view, list(sample.views)) for offer in found]
    return sorted(offers, key=lambda offer: PLAN.index(offer.step))


def without_scraps(labels: Integers, view: View) -> Integers:
    """The labels, with the rows of tiny clusters given to the nearest others."""
    sizes, n = np.bincount(labels), len(labels)
    least = max(min(_FEWEST_ROWS, n // 8), n * min(_SCRAP_SHARE, _SCRAP_OF_EVEN / len(sizes)))
    if not sizes.min() < least <= sizes.max():
        return labels
    return dense(spread_along(view.spanning, np.where(sizes[labels] < least, NOISE, labels)))


def _tidied(candidate: Candidate, sample: Sample, absorb: bool) -> Candidate:
    """Equal rows get equal labels. The algorithm's own rule may keep parts that were scraps."""
    labels = without_scraps(candidate.labels, sample.usual) if absorb else candidate.labels
    labels = labels[sample.twins]
    if np.array_equal(labels, candidate.labels):
        return candidate
    return candidate._replace(labels=dense(labels))
