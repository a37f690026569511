import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import covey
from benchmarks.drift import Groups
from covey.api.model import segmentation_of
from covey.workflow.drift import Baseline
from covey.workflow.drift.baseline import places_of
from covey.workflow.drift.leaves import Leaves
from covey.workflow.drift.ranks import quantiles_of, scores_of

tables = arrays(
    float,
    st.tuples(st.integers(1, 120), st.integers(1, 3)),
    elements=st.sampled_from([np.nan, -3.5, 0, 1, 2, 1e6]),
)


def fitted(table, k=3):
    return segmentation_of(covey.cluster(table, k=k, algorithm="kmeans").model)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    return Groups.of(3, 6, 7, rng, "mixed").draw(400, rng)


@pytest.mark.filterwarnings("ignore:All-NaN")
@given(tables)
def test_quantiles_are_numpys(values):
    shares = np.array([0, 0.1, 0.5, 0.93, 1])
    np.testing.assert_allclose(quantiles_of(values, shares), np.nanquantile(values, shares, 0))


def test_a_score_counts_the_edges_below_and_half_of_those_tied_even_in_float32():
    edges = np.array([0.1, 0.1, 0.7])[None, :, None]
    values = np.array([[0], [0.1], [0.5], [0.7], [9], [np.nan]], np.float32).astype(float)
    scores = scores_of(values, np.zeros(6, int), edges)
    np.testing.assert_array_equal(scores[:, 0], [0, 1, 2, 2.5, 3, np.nan])


@given(tables)
def test_boxes_count_the_rows_that_walk_to_them(values):
    leaves = Leaves.of(values, np.arange(values.shape[1]), 0)
    counts, width = np.zeros_like(leaves.counts), leaves.counts.shape[1]
    for tree, (features, cuts) in enumerate(zip(leaves.features, leaves.cuts, strict=True)):
        for row in values:
            node = 1
            while node < width:
                node = 2 * node + (row[features[node]] > cuts[node])
            counts[tree, node - width] += 1
    np.testing.assert_array_equal(leaves.counts, counts)


def test_ids_with_gaps_find_their_places():
    assert places_of(np.array([7, -1, 2, 40]), (7, 40, 2)).tolist() == [0, -1, 2, 1]


def test_the_baseline_does_not_depend_on_the_order_of_rows_or_columns(table):
    turned = {name: column[::-1] for name, column in reversed(table.items())}
    np.testing.assert_equal(fitted(turned).baseline.arrays(), fitted(table).baseline.arrays())


def test_nothing_is_kept_of_a_cluster_of_a_few_rows():
    baseline = fitted({"x": [*np.linspace(1, 2, 8), 9.51, 9.52]}, 2).baseline
    assert baseline.sizes.tolist() == [8, 2, 0]
    assert baseline.within.edges[0].all()
    assert not baseline.within.edges[1].any()
    assert not baseline.within.averages[1].any()


def test_each_damaged_array_is_refused(table):
    model = fitted(table)
    whole = model.baseline.arrays()
    rebuilt = Baseline.from_arrays(whole, model.preparation, model.ids)
    np.testing.assert_equal(rebuilt.arrays(), whole)
    damages = [{name: array[..., :-1]} for name, array in whole.items()]
    damages += [{name: array * np.nan} for name, array in whole.items()]
    damages += [{"leaves_features": whole["leaves_features"] + 999}]
    for damage in damages:
        with pytest.raises(ValueError, match="not fit"):
            Baseline.from_arrays(whole | damage, model.preparation, model.ids)
