import numpy as np
import pytest
from numpy.testing import assert_allclose

from covey.workflow.assign.members import Members

# Centres 0 and 8, with radii 4 and 1.
MEMBERS = Members.of(np.array([[-4.0], [4.0], [7.0], [9.0]]), np.array([0, 0, 1, 1]))


def test_the_nearest_member_labels_a_row_and_the_centres_score_it():
    found = MEMBERS.assign(np.array([[0.0], [2.0], [5.0], [9.0]]))
    assert found.labels.tolist() == [0, 0, 0, 1]
    assert_allclose(found.confidence, [1, 2 / 3, 0, 8 / 9])
    assert_allclose(found.outlier_scores, [0, 1 / 3, 5 / 9, 1 / 2])


@pytest.mark.parametrize(
    "damage",
    [
        {"members": np.ones((4, 2))},
        {"members": np.full((4, 1), np.nan)},
        {"labels": np.array([0, 0, 1])},
        {"labels": np.array([0, 0, 1, 2])},
    ],
)
def test_arrays_that_do_not_fit_are_refused(damage):
    assert Members.from_arrays(MEMBERS.arrays(), 1).k == 2
    with pytest.raises(ValueError, match="member"):
        Members.from_arrays({**MEMBERS.arrays(), **damage}, 1)
