"""The algorithms that cluster a neighbour graph or a spanning tree."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_circles

from covey.algorithms.communities import merge_communities, settled, small_communities
from covey.algorithms.genie import cut_edges, genie_edges, spread_along
from covey.algorithms.peaks import merge_peaks
from covey.metrics import adjusted_rand_score
from covey.workflow.views import view_of
from tests.naive.genie import genie


def random_view(seed, n=90):
    return view_of("usual", np.random.default_rng(seed).normal(size=(n, 2 + seed % 3)))


def adjacency(graph):
    table = np.zeros((len(graph.radii),) * 2)
    np.add.at(table, (graph.sources, graph.targets), graph.weights)
    return table


def modularity(table, labels):
    volumes = table.sum(axis=1)
    excess = table - np.outer(volumes, volumes) / table.sum()
    return excess[labels == labels[:, None]].sum() / table.sum()


@pytest.mark.parametrize("limit", [0.1, 0.3, 0.5, 1.0])
@pytest.mark.parametrize("seed", range(3))
def test_genie_matches_the_naive_version(seed, limit):
    view = random_view(seed)
    edges = genie_edges(view.spanning, limit)
    for k in 2, 5, 20:
        assert adjusted_rand_score(cut_edges(edges, k), genie(view.points, limit, k)) == 1


def test_unlabelled_rows_join_over_the_shortest_edges():
    view = view_of("usual", np.array([[0.0], [1], [2.1], [3.3], [4.6], [6.0]]))
    labels = np.array([0, -1, -1, -1, -1, 1])
    assert spread_along(view.spanning, labels).tolist() == [0, 0, 0, 0, 0, 1]


@pytest.mark.parametrize("seed", range(4))
def test_each_merge_of_communities_is_the_cheapest_on_offer(seed):
    graph = random_view(seed).graph
    table, hierarchy = adjacency(graph), merge_communities(graph, small_communities(graph), 1.0)
    count = len(hierarchy.costs) + 1
    assert count > 4
    for step, paid in enumerate(hierarchy.costs):
        members = np.eye(count - step)[hierarchy.cut(count - step)]
        links = members.T @ table @ members
        strengths = links / np.outer(links.sum(axis=1), links.sum(axis=1))
        assert paid == pytest.approx(1 / np.triu(strengths, 1).max())


@pytest.mark.parametrize("seed", range(4))
def test_settling_borders_raises_the_modularity(seed):
    view = random_view(seed)
    table, labels = adjacency(view.graph), (view.points[:, 0] > 0).astype(int)
    labels[::7] ^= 1
    assert modularity(table, settled(view.graph, labels)) > modularity(table, labels)


@pytest.mark.parametrize(
    "hierarchy_of",
    [
        lambda graph: merge_peaks(graph, 1),
        lambda graph: merge_communities(graph, small_communities(graph), 0.0),
    ],
)
@pytest.mark.parametrize(
    "data",
    [
        make_circles(600, noise=0.04, factor=0.5, random_state=0),
        make_blobs([300, 100, 40], centers=[[0, 0], [9, 0], [0, 9]], random_state=0),
    ],
)
def test_rings_and_unequal_blobs_are_found_at_every_depth(hierarchy_of, data):
    X, truth = data
    hierarchy = hierarchy_of(view_of("usual", X).graph)
    assert adjusted_rand_score(hierarchy.cut(truth.max() + 1), truth) == 1
    finer, coarser = hierarchy.cut(6), hierarchy.cut(5)
    assert len(set(zip(finer, coarser, strict=True))) == 6
