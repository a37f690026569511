import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_circles
from sklearn.metrics import roc_auc_score

import covey
from benchmarks.outliers import FORMS, KINDS, Groups, areas
from covey.api.model import segmentation_of
from covey.kernels.patches import DISTANCE, PATCH
from covey.workflow.prepare.encoder import columns_for

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def nearest_group(groups, X):
    return cdist(X, groups.centres).argmin(axis=1)


def unfit(model, rows):
    return np.mean(model.assign(rows).labels == -1)


@pytest.mark.parametrize(
    ("form", "k", "d"),
    [*((form, 4, 5) for form in FORMS), ("round", 20, 2), ("round", 10, 50), ("round", 5, 100)],
)
def test_fresh_rows_fit_and_far_or_stranded_ones_do_not(model_of, form, k, d):
    rng = np.random.default_rng(0)
    groups = Groups.of(k, d, form, rng)
    X = groups.draw(1_000, rng)
    model = model_of(X, nearest_group(groups, X))
    old, fresh = unfit(model, X), unfit(model, groups.draw(4_000, rng))
    assert fresh <= min(old + 0.01, 0.01 if form == "round" else 1)
    # A heavy tail really does reach some of these rows.
    if form != "heavy tails":
        assert min(unfit(model, groups.odd(kind, 200, rng)) for kind in KINDS[:2]) >= 0.95
    assert unfit(model, 10 * np.abs(X).max() * np.eye(d)) == 1


def test_a_wide_model_of_few_rows_still_knows_fresh_ones(model_of):
    rng = np.random.default_rng(0)
    groups = Groups.of(3, 100, "round", rng)
    X = groups.draw(60, rng)
    assert unfit(model_of(X, nearest_group(groups, X)), groups.draw(1_000, rng)) < 0.03


def test_the_hole_of_a_ring_and_the_gap_between_two_are_empty(model_of):
    X, labels = make_circles(3_000, noise=0.02, factor=0.5, random_state=0)
    model, circle = model_of(X[:1_500], labels[:1_500]), X[labels == 0][:300]
    assert unfit(model, X[1_500:]) <= 0.01
    assert min(unfit(model, 0.75 * circle), unfit(model, 0.15 * circle)) >= 0.95


def test_a_thin_scatter_over_the_whole_table_is_no_clusters_tail(model_of):
    rng = np.random.default_rng(0)
    centres = np.array([[0, 0], [40, 0], [0, 40]])
    X = np.vstack([centres.repeat(500, axis=0) + rng.normal(size=(1_500, 2))])
    X = np.vstack([X, rng.uniform(-20, 60, (100, 2))])
    labels = model_of(X, cdist(X, centres).argmin(axis=1)).assign(X).labels
    assert (labels[:1_500] >= 0).all()
    assert (labels[cdist(X, centres).min(axis=1) > 15] == -1).all()


def test_a_rare_level_or_a_seldom_filled_amount_is_no_reason_to_fit_nothing(model_of):
    rng = np.random.default_rng(0)
    kind = rng.integers(2, size=2_000)
    table = {
        "spend": rng.normal(20 * kind, 2),
        "visits": rng.normal(20 * kind, 2),
        "plan": rng.choice(["basic", "plus", "staff"], 2_000, p=[0.6, 0.385, 0.015]),
        "flagged": rng.random(2_000) < 0.01,
        "refund": rng.uniform(5, 100, 2_000) * (rng.random(2_000) < 0.03),
    }
    model = model_of(table, kind)
    assert unfit(model, table) == 0
    assert unfit(model, table | {"refund": np.full(2_000, 50_000.0)}) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_planted_outliers_rank_first_even_inside_the_clusters(model_of, kind):
    rng = np.random.default_rng(1)
    groups = Groups.of(3, 5, "stretched", rng)
    X = np.vstack([groups.draw(1_000, rng), groups.odd(kind, 30, rng)])
    scores = model_of(X, nearest_group(groups, X)).assign(X).outlier_scores
    assert roc_auc_score(np.arange(len(X)) >= 1_000, scores) > 0.98
    assert 0 <= scores.min() < scores.max() <= 1


def test_the_workflows_scores_beat_both_peers():
    found = [areas(kind, 5, 0.03, 0) for kind in KINDS]
    ours, *theirs = np.mean([list(one.values()) for one in found], axis=0)
    assert ours > max(theirs)


def test_a_blank_leaves_the_mahalanobis_distance_of_the_other_columns(model_of):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 6)) @ rng.normal(size=(6, 6))
    outliers = segmentation_of(model_of(X, np.zeros(500, int))).outliers
    points = np.where(rng.random((40, 6)) < 0.3, np.nan, rng.normal(size=(40, 6)))
    scores = columns_for(6, 40, np.float32)
    scores[:, :40] = points.T
    found = outliers.measure(scores, np.zeros(40, np.intp))
    for point, patch, distance in zip(
        points, found[PATCH].astype(int), found[DISTANCE], strict=True
    ):
        whitener, known = outliers.maps[patch, :, :6], ~np.isnan(point)
        covariance = np.linalg.inv(whitener @ whitener.T)[np.ix_(known, known)]
        offset = (point - outliers.means[patch])[known]
        expected = np.sqrt(offset @ np.linalg.solve(covariance, offset))
        assert distance == pytest.approx(expected, rel=1e-3, abs=1e-3)


def test_reasons_name_the_columns_in_their_own_units_and_the_summary_lists_the_rows():
    rng = np.random.default_rng(0)
    kind = rng.integers(2, size=600)
    height = rng.normal(150 + 40 * kind, 5)
    table = {"height": height, "span": height + rng.normal(0, 1, 600)}
    table["amount"] = rng.uniform(20, 310, 600) + 600 * kind
    table["amount"][[7, 9]], table["height"][9], table["span"][9] = (9_400, 100), 143, 157
    result = covey.cluster(table, k=2)
    assignment = result.model.assign(table)
    assert assignment.reasons(7)[0].startswith("amount 9400, where most of the nearest group's")
    assert all(words in assignment.reasons(9)[0] for words in ("height 143", "span 157", "seldom"))
    assert assignment.reasons(int(result.outlier_scores.argmin())) == ()
    assert np.flatnonzero(result.labels == -1).tolist() == [7, 9]
    oddest = result.summary()["oddest"][:2]
    assert {row["row"]: tuple(row["reasons"]) for row in oddest} == {
        row: assignment.reasons(row) for row in (7, 9)
    }
