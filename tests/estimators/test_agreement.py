import numpy as np
import pandas as pd
import pytest
import sklearn.metrics
from hypothesis import given
from hypothesis import strategies as st

from covey import CoveyError, metrics

SCORES = [
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "completeness_score",
    "fowlkes_mallows_score",
    "homogeneity_completeness_v_measure",
    "homogeneity_score",
    "normalized_mutual_info_score",
    "v_measure_score",
]


@pytest.mark.parametrize("name", SCORES)
@given(st.lists(st.tuples(st.integers(-2, 4), st.sampled_from("abcd")), min_size=5, max_size=60))
def test_gives_scikit_learns_score(name, pairs):
    labels = list(zip(*pairs, strict=True))
    theirs = getattr(sklearn.metrics, name)(*labels)
    assert getattr(metrics, name)(*labels) == pytest.approx(theirs, abs=1e-12)


@pytest.mark.parametrize(
    "labels",
    [
        [True, True, False, False],
        [0.0, 0.0, 7.0, 7.0],
        np.array([-128, -128, 127, 127], np.int8),
        np.array([-(2**63), -(2**63), 2**63 - 1, 2**63 - 1]),
        np.array([2**64 - 1, 2**64 - 1, 2**64 - 2, 2**64 - 2], np.uint64),
        pd.Series(list("aabb")),
        pd.Categorical(list("aabb")),
    ],
)
def test_labels_may_be_of_any_kind(labels):
    assert metrics.adjusted_rand_score(labels, [0, 0, 1, 2]) == pytest.approx(4 / 7)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 1], "2 labels for 3 rows"),
        ([[0], [1], [2]], "must be 1D"),
        ([0, np.nan, 1], "NaN at row 1"),
        (["a", None, "b"], "cannot be compared"),
        (pd.Series(["a", None, "b"], dtype="string"), "cannot be compared"),
        (np.array([1, np.nan, 2], object), "a blank at row 1"),
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises(CoveyError, match=message):
        metrics.adjusted_rand_score([0, 0, 1], labels)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in SCORES),
        ("v_measure_score", {"beta": 0.3}),
        ("normalized_mutual_info_score", {"average_method": "geometric"}),
        ("adjusted_mutual_info_score", {"average_method": "min"}),
        ("adjusted_mutual_info_score", {"average_method": "max"}),
    ],
)
@pytest.mark.parametrize(("n", "k"), [(140_000, 5), (2000, 300)])
def test_gives_scikit_learns_score_on_many_rows_or_clusters(name, options, n, k):
    rng = np.random.default_rng(n)
    labels = rng.geometric(1 / k, n) % k
    others = np.where(rng.random(n) < 0.5, labels, rng.integers(-1, k, n)).astype(np.int32)
    theirs = getattr(sklearn.metrics, name)(labels, others, **options)
    assert getattr(metrics, name)(labels, others, **options) == pytest.approx(theirs, abs=1e-9)


@pytest.mark.parametrize("name", SCORES)
@pytest.mark.parametrize("labels", [[], [3], [3, 3], [0, 1, 2]])
def test_trivial_labellings_score_as_in_scikit_learn(name, labels):
    assert getattr(metrics, name)(labels, labels) == getattr(sklearn.metrics, name)(labels, labels)


@pytest.mark.parametrize("name", SCORES)
def test_the_same_partition_scores_exactly_one(name):
    labels = np.random.default_rng(0).geometric(0.05, 3000)
    assert np.all(np.equal(getattr(metrics, name)(labels, -labels), 1))


def test_zero_entropy_divides_nothing():
    zeros = np.zeros(1000, int)
    assert metrics.normalized_mutual_info_score(zeros, np.r_[zeros[1:], 1]) == 0
    assert metrics.normalized_mutual_info_score(zeros, zeros + 1) == 1


@pytest.mark.parametrize("name", SCORES)
def test_noise_on_either_side_may_be_left_out(name):
    score, labels, others = getattr(metrics, name), [0, 0, 1, 1, 1, -1], [0, 0, 1, 2, -1, 0]
    assert score(labels, others, noise=-1) == score(labels[:4], others[:4]) != score(labels, others)


@pytest.mark.parametrize(("noise", "message"), [(-1, "Every row"), (True, "-1"), ([-1], "-1")])
def test_unusable_noise_is_named(noise, message):
    with pytest.raises(CoveyError, match=message):
        metrics.adjusted_rand_score(["a", "b"], [-1, -1], noise=noise)


def test_the_cross_table_is_pandas():
    rng = np.random.default_rng(0)
    labels, others = pd.Series(rng.choice(["x", "yy", "z"], 90)), rng.choice([-1, 0, 4], 90)
    frame = pd.DataFrame(*metrics.cross_table(labels, others))
    assert frame.to_dict() == pd.crosstab(labels, others).to_dict()
    assert metrics.cross_table(labels, others, noise=-1).columns.tolist() == [0, 4]


def test_a_cross_table_of_identifiers_is_refused():
    with pytest.raises(CoveyError, match="100,000 labels by 100,000 clusters"):
        metrics.cross_table(np.arange(100_000), np.arange(100_000))
