import numpy as np
import pytest

from covey.workflow.assign.centres import Centres


def test_confidence_falls_to_the_border_and_outlier_scores_rise_with_distance():
    assigner = Centres(np.array([[0.0], [10.0]]), radii=np.array([2.0, 1.0]))
    found = assigner.assign(np.array([[0.0], [2], [5], [9], [-98]]))
    assert found.labels.tolist() == [0, 0, 0, 1, 0]
    assert found.confidence == pytest.approx([1, 3 / 4, 0, 8 / 9, 10 / 108])
    assert found.outlier_scores == pytest.approx([0, 1 / 2, 5 / 7, 1 / 2, 0.98])


def test_one_row_in_twenty_scores_above_a_half():
    X = np.random.default_rng(0).normal(size=(2_000, 3))
    scores = Centres.around(np.zeros((1, 3)), X).assign(X).outlier_scores
    assert (scores > 0.5).mean() == 0.05


def test_equal_rows_are_not_outliers_of_their_rounded_centre():
    X = np.repeat([[0.1], [7.0]], 3, axis=0)
    assigner = Centres.around(np.array([[0.1 + 1e-16], [7.0]]), X)
    assert assigner.assign(X).outlier_scores.max() < 1e-6
