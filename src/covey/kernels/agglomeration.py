"""The two orders in which clusters are merged (Müllner, "Modern hierarchical, agglomerative
clustering algorithms", 2011).

Both work on any record of clusters that has `sizes`, with 0 for an empty slot, and two functions:
`nearest(clusters, a, limit)` gives the nearest other slot and the cost of merging with it, or
`limit` if none costs less, and `merge(clusters, a, b, cost)` moves cluster `a` into `b`.

The kernels return after `searches` searches or when the log is full, and resume where they stopped.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from covey.runtime.gate import Floats, Integers, Mask
from covey.runtime.jit import inline, kernel

COMPLETE, AVERAGE, WEIGHTED, WARD, CENTROID, MEDIAN = range(6)

Nearest = Callable[[Any, int, float], tuple[int, float]]
Merge = Callable[[Any, int, int, float], None]


class MergeLog(NamedTuple):
    """Merge `m` moved slot `sources[m]` into `targets[m]`. So far there are `made[0]`."""

    sources: Integers
    targets: Integers
    costs: Floats
    made: Integers

    @classmethod
    def with_room(cls, merges: int) -> "MergeLog":
        sources, targets = np.empty((2, merges), np.int64)
        return cls(sources, targets, np.empty(merges), np.zeros(1, np.int64))


class Chain(NamedTuple):
    """A path of slots, each the nearest to the one before, at a falling cost.

    `progress` holds the length of the path, the slot that it started from, and how many times the
    starts have swept through the slots.
    """

    slots: Integers
    costs: Floats
    linked: Mask
    progress: Integers

    @classmethod
    def over(cls, slots: int) -> "Chain":
        return cls(
            np.empty(slots, np.int64), np.empty(slots), np.zeros(slots, bool), np.zeros(3, np.int64)
        )


class Offers(NamedTuple):
    """Each slot's nearest neighbour when it last searched, and that neighbour's size then.

    `costs` is a tournament: the slots are its second half, and entry `i` is the lesser of `2i` and
    `2i + 1`. No two clusters are cheaper to merge than both of their entries say.
    """

    costs: Floats
    partners: Integers
    partner_sizes: Floats

    @classmethod
    def over(cls, slots: int) -> "Offers":
        costs = np.full(2 << (slots - 1).bit_length(), -np.inf)
        return cls(costs, np.zeros(slots, np.int64), np.full(slots, -1.0))


@inline
def _record(log: MergeLog, a: int, b: int, cost: float) -> None:
    m = log.made[0]
    log.sources[m], log.targets[m], log.costs[m] = a, b, cost
    log.made[0] = m + 1


@inline
def _smaller_first(sizes: Floats, a: int, b: int) -> tuple[int, int]:
    return (a, b) if sizes[a] < sizes[b] else (b, a)


def chaining(nearest: Nearest, merge: Merge, *, evenly: bool) -> Callable[..., None]:
    """Follow nearest neighbours until two are each other's, and merge those.

    This is exact if a merged cluster is never nearer to a third than both its parts were.

    A tree prunes best when neighbours are alike in size, so to merge `evenly` is to start chains
    from small clusters first, and to leave a merged cluster where its larger part was. Otherwise
    chains start from the first slot and merge into the later one, which settles ties as SciPy does.
    """

    @kernel
    def follow_chain(clusters: Any, chain: Chain, log: MergeLog, searches: int) -> None:
        slots, costs, linked, progress = chain
        length, first, sweeps = progress[0], progress[1], progress[2]
        for _ in range(searches):
            if log.made[0] == len(log.costs):
                break
            if length == 0:
                while not 0 < clusters.sizes[first] <= (1 << sweeps if evenly else np.inf):
                    first += 1
                    if first == len(linked):
                        first, sweeps = 0, sweeps + 1
                slots[0], costs[0], linked[first], length = first, np.inf, True, 1
            tip, cost = slots[length - 1], costs[length - 1]
            found, lowest = nearest(clusters, tip, cost)
            # Only rounding can lead back into the chain at a lower cost, and that is a tie.
            if lowest < cost and not linked[found]:
                slots[length], costs[length], linked[found] = found, lowest, True
                length += 1
            else:
                length -= 2
                a, b = min(tip, slots[length]), max(tip, slots[length])
                if evenly:
                    a, b = _smaller_first(clusters.sizes, a, b)
                linked[a] = linked[b] = False
                merge(clusters, a, b, cost)
                _record(log, a, b, cost)
        progress[0], progress[1], progress[2] = length, first, sweeps

    return follow_chain


@inline
def _enter(tournament: Floats, slot: int, cost: float) -> None:
    at = len(tournament) // 2 + slot
    while at and tournament[at] != cost:
        tournament[at] = cost
        cost = min(cost, tournament[at ^ 1])
        at >>= 1


@inline
def _winner(tournament: Floats) -> int:
    at = 1
    while 2 * at < len(tournament):
        at = 2 * at + (tournament[2 * at + 1] < tournament[2 * at])
    return at - len(tournament) // 2


def cheapest_first(nearest: Nearest, merge: Merge) -> Callable[..., None]:
    """Always merge the cheapest pair of all, which is exact for every method.

    An offer whose partner has changed is renewed only when it comes up as the cheapest.
    """

    @kernel
    def take_offers(clusters: Any, offers: Offers, log: MergeLog, searches: int) -> None:
        costs, partners, partner_sizes = offers
        sizes = clusters.sizes
        while searches and log.made[0] < len(log.costs):
            a, cost = _winner(costs), costs[1]
            if a >= len(sizes) or sizes[a] == 0:
                _enter(costs, a, np.inf)
            elif sizes[partners[a]] != partner_sizes[a]:
                partners[a], cost = nearest(clusters, a, np.inf)
                partner_sizes[a] = sizes[partners[a]]
                _enter(costs, a, cost)
                searches -= 1
            else:
                a, b = _smaller_first(sizes, a, partners[a])
                merge(clusters, a, b, cost)
                _record(log, a, b, cost)
                partner_sizes[b] = -1
                _enter(costs, b, -np.inf)

    return take_offers
