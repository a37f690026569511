"""Clusters of any shape, from the neighbour graph and the spanning tree."""

from collections.abc import Iterator

from covey.algorithms.communities import merge_communities, settled, small_communities
from covey.algorithms.genie import cut_edges, genie_edges
from covey.algorithms.peaks import merge_peaks
from covey.runtime.gate import Integers
from covey.workflow.propose.candidate import Brief, Candidate
from covey.workflow.views import View


def propose_communities(evenness: float, view: View, brief: Brief) -> Iterator[Candidate]:
    hierarchy = merge_communities(view.graph, view.once(_communities), evenness)
    for k in brief.with_natural(hierarchy.costs):
        labels = settled(view.graph, hierarchy.cut(k))
        yield Candidate("louvain", view, labels, {"evenness": evenness})


def _communities(view: View) -> Integers:
    return small_communities(view.graph)


def propose_peaks(smoothing: int, view: View, brief: Brief) -> Iterator[Candidate]:
    hierarchy = merge_peaks(view.graph, smoothing)
    for k in brief.with_natural(hierarchy.costs):
        yield Candidate("peaks", view, hierarchy.cut(k), {"smoothing": smoothing})


def propose_genie(gini: float, view: View, brief: Brief) -> Iterator[Candidate]:
    edges = genie_edges(view.spanning, gini)
    for k in brief.counts:
        yield Candidate("genie", view, cut_edges(edges, k), {"gini": gini})
