import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from covey.algorithms.geometry import PLAIN, geometry_of
from covey.algorithms.neighbours import TreeNeighbours
from covey.runtime.threads import thread_limit
from tests.awkward import awkward_rows
from tests.naive import density as naive

NORMS = st.sampled_from(["euclidean", "cityblock", "chebyshev"])


@settings(max_examples=100)
@given(awkward_rows(fewest=80, most=700), NORMS, st.integers(1, 40), st.booleans())
def test_nearest_rows_are_exact(X, metric, k, foreign):
    data, queries = (X[::2], X[1::2] * 3) if foreign else (X, None)
    distances = cdist(data if queries is None else queries, data, metric)
    found = TreeNeighbours(data, geometry_of(metric)).nearest(min(k, 6), k, queries)
    expected = np.sort(distances)
    np.testing.assert_allclose(found.distances, expected[:, : min(k, 6)], rtol=1e-13)
    np.testing.assert_allclose(found.ranked, expected[:, k - 1], rtol=1e-13)
    np.testing.assert_allclose(
        np.take_along_axis(distances, found.rows, 1), found.distances, rtol=1e-13
    )


def test_the_first_of_equally_near_rows_wins():
    grid = np.random.default_rng(0).permutation(np.indices((30, 30)).reshape(2, -1).T)
    found = TreeNeighbours(grid, PLAIN).nearest(3, 3, grid + 0.5)
    expected = cdist(grid + 0.5, grid).argsort(kind="stable")[:, :3]
    np.testing.assert_array_equal(found.rows, expected)


@settings(max_examples=100)
@given(awkward_rows(fewest=25), NORMS, st.sampled_from([1, 2, 5, 25]))
def test_the_spanning_tree_is_minimal(X, metric, min_samples):
    reach = naive.mutual_reachability(cdist(X, X, metric), min_samples)
    edges, lengths, _ = TreeNeighbours(X, geometry_of(metric)).spanning_tree(min_samples, 1.0)
    np.testing.assert_allclose(lengths, naive.spanning_lengths(reach), rtol=1e-13)
    np.testing.assert_allclose(lengths, reach[tuple(edges.T)], rtol=1e-13)
    assert (
        connected_components(coo_array((np.ones(len(edges)), tuple(edges.T)), reach.shape))[0] == 1
    )


@settings(max_examples=200)
@given(
    awkward_rows(most=900),
    NORMS,
    st.sampled_from([0.002, 0.01, 0.05, 0.5]),
    st.sampled_from([1, 3, 8, 50]),
    st.booleans(),
)
def test_dense_regions_follow_the_definition(X, metric, share, min_samples, weighted):
    distances = cdist(X, X, metric)
    eps = np.quantile(distances, share) * (1 + 1e-9) or 1e-200
    weights = (
        np.random.default_rng(0).integers(-(min_samples == 3), 4, len(X)).astype(float)
        if weighted
        else None
    )
    neighbours = TreeNeighbours(X, geometry_of(metric))
    labels, is_core = neighbours.dense_regions(eps, min_samples, weights)
    expected, cores = naive.dbscan(distances, eps, min_samples, weights if weighted else 1.0)
    np.testing.assert_array_equal(is_core, cores)
    np.testing.assert_array_equal(labels, expected)
    np.testing.assert_array_equal(
        neighbours.least_label(X, eps, np.where(cores, labels, -1)), labels
    )


@pytest.mark.parametrize("min_samples", [1, 5, 40])
def test_many_copies_are_spanned_as_a_few_are(min_samples):
    rng = np.random.default_rng(0)
    kinds, lone = rng.normal(size=(3, 2)), rng.normal(size=(60, 2))
    few = np.vstack([lone, kinds.repeat(40, axis=0)])
    X = rng.permutation(np.vstack([few, kinds.repeat(50_000, axis=0)]))
    edges, lengths, cores = TreeNeighbours(X, PLAIN).spanning_tree(min_samples, 1.0)
    expected = naive.spanning_lengths(naive.mutual_reachability(cdist(few, few), min_samples))
    np.testing.assert_allclose(lengths, np.append(np.zeros(150_000), expected), rtol=1e-13)
    apart = np.linalg.norm(X[edges[:, 0]] - X[edges[:, 1]], axis=1)
    np.testing.assert_allclose(lengths, np.maximum(apart, cores[edges].max(axis=1)), rtol=1e-13)
    assert connected_components(coo_array((lengths + 1, tuple(edges.T)), (len(X),) * 2))[0] == 1


def test_the_thread_count_does_not_even_choose_among_tied_edges():
    X = np.random.default_rng(0).integers(300, size=(70_000, 2)).astype(float)
    outcomes = []
    for threads in (1, 3):
        with thread_limit(threads):
            neighbours = TreeNeighbours(X, PLAIN)
            outcomes.append(
                [*neighbours.spanning_tree(4, 1.0), *neighbours.dense_regions(1, 5, None)]
            )
    for ours, theirs in zip(*outcomes, strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_a_pickled_tree_answers_as_before(metric):
    X = np.random.default_rng(0).normal(size=(100, 3))
    neighbours = TreeNeighbours(X, geometry_of(metric))
    copy = pickle.loads(pickle.dumps(neighbours))
    np.testing.assert_array_equal(
        copy.nearest(3, 3, X + 1).rows, neighbours.nearest(3, 3, X + 1).rows
    )


@given(awkward_rows(fewest=150, most=900), NORMS, st.floats(0, 1), st.booleans())
def test_the_distance_to_a_far_rank_is_exact(X, metric, share, foreign):
    data, queries = (X[::2], X[1::2] * 3) if foreign else (X, None)
    rank = 49 + round(share**3 * (len(data) - 49))
    found = TreeNeighbours(data, geometry_of(metric)).nearest(3, rank, queries)
    expected = np.sort(cdist(data if queries is None else queries, data, metric))
    np.testing.assert_allclose(found.ranked, expected[:, rank - 1], rtol=1e-13)
    np.testing.assert_allclose(found.distances, expected[:, :3], rtol=1e-13)
