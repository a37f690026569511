"""How the candidates rank, and which of those that the user asked for is best."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey.runtime.gate import Floats, Integers
from covey.runtime.progress import announce
from covey.workflow.choose.features import features_of
from covey.workflow.choose.ranker import trained_ranker
from covey.workflow.contest import Contest
from covey.workflow.propose import Offer
from covey.workflow.search import Search

# Where the best candidate was not asked for, the rest often meet k by shedding a few rows. A
# cluster under this part of an even share then counts against its candidate, so a real cut wins.
_EVEN_ENOUGH, _SHEDDING_COST = 0.5, 5.0

# A density method's noise is left out when that method was asked for, and costs this much in all.
_NOISE_COST = 12.0

# Slices come in this many, if the rows allow.
_SLICES = range(3, 6)


class Standings(NamedTuple):
    """Each array has an entry for each of the `offers`, several of which may be one partition.

    Attributes
    ----------
    odds
        The log odds that it is the best. The best of those proposed on every run has 0.
    weakest
        The chance that its weakest border lies between two real groups.
    agreement
        The adjusted Rand index of each two.
    """

    offers: Sequence[Offer]
    odds: Floats
    weakest: Floats
    agreement: Floats

    def best(self, search: Search) -> int:
        """The place of the winner among the offers that `search` admits."""
        return self.best_of(self.admitted(search).tolist(), search)

    def best_of(self, admitted: list[int], search: Search) -> int:
        odds, is_narrowed = self.odds[admitted], self.odds[admitted].max() < 0
        for place, candidate in enumerate(self.offers[i].candidate for i in admitted):
            if is_narrowed:
                evenness = np.bincount(candidate.labels).min() * candidate.k / len(candidate.labels)
                odds[place] += _SHEDDING_COST * min(0, np.log(evenness / _EVEN_ENOUGH))
            if candidate.noise is not None and search.keeps_noise:
                odds[place] -= _NOISE_COST * candidate.noise.mean()
        return admitted[odds.argmax()]

    def admitted(self, search: Search) -> Integers:
        """The offers that were asked for, or if there are none, k-means' with the right k."""
        for algorithm in search.algorithm, "kmeans":
            is_asked = [search.admits(one.candidate, algorithm) for one in self.offers]
            if any(is_asked):
                break
        return np.flatnonzero(is_asked)

    def slices(self, search: Search) -> int | None:
        """The place of the most even of k-means' partitions into a few parts, if there is one."""
        found = {i: one.candidate for i, one in enumerate(self.offers)}
        found = {i: one for i, one in found.items() if search.admits(one, "kmeans")}
        found = {i: one for i, one in found.items() if one.view.projection is None}
        few = {i: one for i, one in found.items() if one.k in _SLICES} or found
        return max(few, key=lambda i: np.bincount(few[i].labels).min() * few[i].k, default=None)


def standings_of(contest: Contest) -> Standings:
    """A single cluster cannot be ranked, and comes last."""
    announce("Scoring the candidates")
    offers = contest.offers
    ranked = np.flatnonzero([offer.candidate.k > 1 for offer in offers])
    odds, weakest = np.full(len(offers), -np.inf), np.zeros(len(offers))
    agreement = np.eye(len(offers))
    if len(ranked):
        candidates = [offers[i].candidate for i in ranked]
        features = features_of(contest.sample, candidates, contest.standing)
        alike, places = features.pool.overlaps.agreement, features.pool.places
        ranking = trained_ranker()(features, alike)
        odds[ranked] = (ranking.odds - ranking.odds[: features.pool.standing].max())[places]
        weakest[ranked] = ranking.weakest[places]
        agreement[np.ix_(ranked, ranked)] = alike[places][:, places]
    return Standings(offers, odds, weakest, agreement)
