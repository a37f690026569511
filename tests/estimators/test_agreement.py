import numpy as np
import pandas as pd
import pytest
import sklearn.metrics
from hypothesis import given
from hypothesis import strategies as st

from covey import CoveyError, metrics

SCORES = ["adjusted_rand_score"]


@pytest.mark.parametrize("name", SCORES)
@given(st.lists(st.tuples(st.integers(-2, 4), st.sampled_from("abcd")), min_size=1, max_size=60))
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
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises(CoveyError, match=message):
        metrics.adjusted_rand_score([0, 0, 1], labels)
