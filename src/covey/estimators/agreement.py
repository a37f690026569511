"""Scores against known labels, with scikit-learn's interface."""

from numpy.typing import ArrayLike

from covey.estimators.labels import codes_of
from covey.scores.agreement import adjusted_rand


def adjusted_rand_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """Measure how far two labellings agree on which rows belong together.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        Numbers or text. Their order, and what the groups are called, make no difference.

    Returns
    -------
    float
        1 for the same partition, and about 0 for unrelated ones.

    Examples
    --------
    >>> from covey.metrics import adjusted_rand_score
    >>> adjusted_rand_score(["cat", "cat", "dog", "dog"], [1, 1, 0, 0])
    1.0
    """
    codes = codes_of(labels_true, "labels_true")
    return adjusted_rand(codes, codes_of(labels_pred, "labels_pred", len(codes)))
