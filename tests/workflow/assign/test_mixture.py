import numpy as np
import pytest
from numpy.testing import assert_allclose

from covey.algorithms.mixture import Spread, mixture_with
from covey.workflow.assign.mixture import Components, Projection

MIXTURE = mixture_with(
    np.array([0.5, 0.5]), np.array([[0.0], [20.0]]), np.full((1, 1, 1), 4.0), Spread("tied", 0)
)
FIRST_COLUMN = Projection(np.zeros(2), np.array([[1.0, 0.0]]))
COMPONENTS = Components(FIRST_COLUMN, MIXTURE, np.array([1.0, 3.0]))


def test_confidence_is_the_lead_and_outlier_scores_follow_mahalanobis_distance():
    found = COMPONENTS.assign(np.array([[0, 7], [-2, 7], [10, 7], [26, 7]]))
    assert found.labels.tolist() == [0, 0, 0, 1]
    assert_allclose(found.confidence, [1, 1, 0, 1], atol=1e-12)
    assert_allclose(found.outlier_scores, [0, 0.5, 5 / 6, 0.5], atol=1e-7)


def test_one_row_in_twenty_lies_beyond_its_radius():
    sample = np.random.default_rng(0).normal(20 * (np.arange(800) % 2), 2, (2, 800)).T
    scores = Components.around(FIRST_COLUMN, MIXTURE, sample).assign(sample).outlier_scores
    assert np.mean(scores > 0.5) == 0.05


@pytest.mark.parametrize(
    "damage",
    [
        {"axes": np.ones((1, 3))},
        {"factors": np.ones((3, 1, 1))},
        {"factors": np.zeros((1, 1, 1))},
        {"means": np.full((2, 1), np.nan)},
        {"weights": np.array([1.0, -1.0])},
        {"radii": np.ones(1)},
    ],
)
def test_arrays_that_do_not_fit_are_refused(damage):
    assert Components.from_arrays(COMPONENTS.arrays(), 2).k == 2
    with pytest.raises(ValueError, match="mixture"):
        Components.from_arrays({**COMPONENTS.arrays(), **damage}, 2)
