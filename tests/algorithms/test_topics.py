import numpy as np
import pytest

from benchmarks.topic_vectors import topic_vectors
from covey.algorithms import topics
from covey.algorithms.directions import first_copies, leading_axes, unit_rows
from covey.algorithms.graph_layout import laid_out
from covey.algorithms.rank_graph import most_similar, ranked_neighbours
from covey.scores.agreement import adjusted_rand


def test_neighbours_are_those_of_a_full_sort_even_under_ties():
    X = np.random.default_rng(0).integers(-2, 3, (900, 6)).astype(np.float32)
    scores = X @ X.T
    np.fill_diagonal(scores, -np.inf)
    assert np.array_equal(most_similar(X, 7), np.argsort(-scores, axis=1, kind="stable")[:, :7])


def test_products_on_the_grid_are_exact():
    X = unit_rows(topic_vectors(300, 200, 3)[0])
    axes = leading_axes(X, 50)
    assert np.array_equal(X @ axes, X.astype(np.float64) @ axes.astype(np.float64))


@pytest.mark.parametrize("width", [100, 1200])
def test_axes_span_as_much_as_the_singular_vectors(width):
    X = unit_rows(topic_vectors(200, width, 8)[0])
    best = np.square(np.linalg.svd(X, compute_uv=False)[:20]).sum()
    assert np.square(X @ leading_axes(X, 20)).sum() == pytest.approx(best, rel=0.01)


def test_rows_without_a_direction_become_zeros():
    X = np.array([[0, 0], [np.nan, 1], [np.inf, 1], [0, -3e30]], np.float32)
    assert unit_rows(X).tolist() == [[0, 0], [0, 0], [0, 0], [0, -1]]


def test_copies_lead_to_their_first():
    X = unit_rows(np.random.default_rng(0).normal(size=(3, 40)))
    assert first_copies(X[[2, 0, 2, 1, 0]]).tolist() == [0, 1, 0, 3, 1]


def test_gaps_kept_up_to_date_match_those_measured_row_by_row():
    X, labels = topic_vectors(120, 30, 4, skew=0)

    def leads(a, b):
        own, other = X[labels == a], X[labels == b].mean(axis=0)
        return np.array(
            [x @ (np.delete(own, i, 0).mean(axis=0) - other) for i, x in enumerate(own)]
        )

    moments = np.empty((2, 4, 4))
    topics._gaps(X, labels, moments, np.arange(4))
    labels[np.flatnonzero(labels == 1)[:5]] = 2
    gaps = topics._gaps(X, labels, moments, np.array([1, 2]))
    for a, b in [(0, 1), (1, 2), (0, 3), (3, 2)]:
        ours, theirs = leads(a, b), leads(b, a)
        spread = np.sqrt((ours.var(ddof=1) + theirs.var(ddof=1)) / 2)
        assert gaps[a, b] == pytest.approx((ours.mean() + theirs.mean()) / spread, rel=1e-3)


@pytest.mark.parametrize(("count", "facets"), [(1, 8), (3, 8), (3, 2), (40, 8)])
def test_large_topics_stay_whole_and_small_ones_apart(count, facets):
    X, truth = topic_vectors(1500, 128, count, facets=facets)
    labels = topics.topics_of(X, ranked_neighbours(X).graph())
    assert labels.max() + 1 == count
    assert adjusted_rand(truth, labels) > 0.98


def test_the_tree_joins_families_that_share_no_link():
    X, truth = topic_vectors(900, 128, 9, spread=0.4, skew=0)
    tree = topics.tree_above(X, ranked_neighbours(X).graph(), truth)
    assert adjusted_rand(truth % 3, tree.cut(3)) == 1


def test_the_map_keeps_topics_together_from_any_start():
    X, truth = topic_vectors(600, 128, 15)
    places = laid_out(ranked_neighbours(X), X[:, :2], np.random.default_rng(0))
    nearest = np.square(places[:, None] - places).sum(axis=2).argsort(axis=1)[:, 1:6]
    assert np.mean(truth[nearest] == truth[:, None]) > 0.95
