"""Scores against known labels, with scikit-learn's interface."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from numpy.typing import ArrayLike, NDArray

from covey.errors import CoveyError
from covey.estimators.labels import Coded, coded
from covey.estimators.parameters import check_parameters, number, one_of
from covey.runtime.gate import Integers
from covey.scores import agreement

# A gigabyte of counts. A larger table comes of taking measurements or IDs for labels.
_MOST_CELLS = 1 << 27


class CrossTable(NamedTuple):
    """`counts[i, j]` rows have the known label `rows[i]` and the cluster `columns[j]`."""

    counts: Integers
    rows: NDArray[Any]
    columns: NDArray[Any]

    def __str__(self) -> str:
        body = ([name, *counts] for name, counts in zip(self.rows, self.counts, strict=True))
        lines = [list(map(str, line)) for line in (["", *self.columns], *body)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.rjust, line, widths)) for line in lines)


def cross_table(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, noise: Hashable = None
) -> CrossTable:
    """Count the rows that have each known label in each cluster.

    The parameters are those of `adjusted_rand_score`. `pandas.DataFrame(*table)` makes a frame.

    Examples
    --------
    >>> from covey.metrics import cross_table
    >>> print(cross_table(["cat", "cat", "dog", "dog"], [0, 0, 1, -1]))
         -1  0  1
    cat   0  2  0
    dog   1  0  1
    """
    known, found = (side.compact() for side in _labellings(labels_true, labels_pred, noise))
    height, width = len(known.names), len(found.names)
    if height * width > _MOST_CELLS:
        raise CoveyError(
            f"A table of {height:,} labels by {width:,} clusters is too large. Check that both are "
            "labels, or use a score such as adjusted_rand_score."
        )
    counts = agreement.cross_table(known.codes, found.codes)
    return CrossTable(counts[:height, :width], known.names, found.names)


def adjusted_rand_score(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, noise: Hashable = None
) -> float:
    """Measure how far two labellings agree on which rows belong together.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        Numbers or text. What the groups are called makes no difference.
    noise : label, optional
        Leave out the rows that either side gives this label, usually -1. Otherwise, as in
        scikit-learn, -1 is a cluster like any other.

    Returns
    -------
    float
        1 for the same partition, and about 0 for unrelated ones.

    Examples
    --------
    >>> from covey.metrics import adjusted_rand_score
    >>> adjusted_rand_score(["cat", "cat", "dog", "dog", "dog"], [1, 1, 0, 0, -1], noise=-1)
    1.0
    """
    return agreement.adjusted_rand(*_codes(labels_true, labels_pred, noise))


def fowlkes_mallows_score(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, noise: Hashable = None
) -> float:
    """Return the geometric mean of the precision and recall of the pairs of rows put together.

    The parameters are those of `adjusted_rand_score`.

    Examples
    --------
    >>> from covey.metrics import fowlkes_mallows_score
    >>> round(fowlkes_mallows_score([0, 0, 1, 1], [0, 0, 1, 2]), 3)
    0.707
    """
    return agreement.fowlkes_mallows(*_codes(labels_true, labels_pred, noise))


def normalized_mutual_info_score(
    labels_true: ArrayLike,
    labels_pred: ArrayLike,
    *,
    average_method: str = "arithmetic",
    noise: Hashable = None,
) -> float:
    """Return the information that two labellings share, from 0 to 1. More clusters raise it.

    Parameters
    ----------
    labels_true, labels_pred, noise
        As for `adjusted_rand_score`.
    average_method : {"min", "geometric", "arithmetic", "max"}, default="arithmetic"
        The average of the two entropies that the information is divided by.

    Examples
    --------
    >>> from covey.metrics import normalized_mutual_info_score
    >>> round(normalized_mutual_info_score([0, 0, 1, 1], [0, 0, 1, 2]), 3)
    0.8
    """
    average = _average("normalized_mutual_info_score", average_method)
    return agreement.normalised_information(*_codes(labels_true, labels_pred, noise), average)


def adjusted_mutual_info_score(
    labels_true: ArrayLike,
    labels_pred: ArrayLike,
    *,
    average_method: str = "arithmetic",
    noise: Hashable = None,
) -> float:
    """Return `normalized_mutual_info_score`, adjusted so that chance gives about 0.

    Examples
    --------
    >>> from covey.metrics import adjusted_mutual_info_score
    >>> round(adjusted_mutual_info_score([0, 0, 1, 1], [0, 0, 1, 2]), 3)
    0.571
    """
    average = _average("adjusted_mutual_info_score", average_method)
    return agreement.adjusted_information(*_codes(labels_true, labels_pred, noise), average)


def homogeneity_completeness_v_measure(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, beta: float = 1.0, noise: Hashable = None
) -> tuple[float, float, float]:
    """Score whether each cluster holds one label, and whether each label stays in one cluster.

    Parameters
    ----------
    labels_true, labels_pred, noise
        As for `adjusted_rand_score`.
    beta : float, default=1.0
        The weight of completeness against homogeneity.

    Returns
    -------
    homogeneity, completeness, v_measure : float
        The two scores, from 0 to 1, and their weighted harmonic mean.

    Examples
    --------
    >>> from covey.metrics import homogeneity_completeness_v_measure
    >>> [round(s, 3) for s in homogeneity_completeness_v_measure([0, 0, 1, 1], [0, 0, 1, 2])]
    [1.0, 0.667, 0.8]
    """
    check_parameters("the V-measure", {"beta": number(0)}, {"beta": beta})
    pure, whole = agreement.homogeneity_and_completeness(*_codes(labels_true, labels_pred, noise))
    both = float((1 + beta) * pure * whole / (beta * pure + whole)) if pure and whole else 0.0
    return pure, whole, both


def homogeneity_score(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, noise: Hashable = None
) -> float:
    """Return the first score of `homogeneity_completeness_v_measure`."""
    return homogeneity_completeness_v_measure(labels_true, labels_pred, noise=noise)[0]


def completeness_score(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, noise: Hashable = None
) -> float:
    """Return the second score of `homogeneity_completeness_v_measure`."""
    return homogeneity_completeness_v_measure(labels_true, labels_pred, noise=noise)[1]


def v_measure_score(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, beta: float = 1.0, noise: Hashable = None
) -> float:
    """Return the third score of `homogeneity_completeness_v_measure`."""
    return homogeneity_completeness_v_measure(labels_true, labels_pred, beta=beta, noise=noise)[2]


def _average(owner: str, name: str) -> agreement.Average:
    rules = {"average_method": one_of(*agreement.AVERAGES)}
    check_parameters(owner, rules, {"average_method": name})
    return agreement.AVERAGES[name]


def _labellings(labels_true: Any, labels_pred: Any, noise: Hashable) -> tuple[Coded, Coded]:
    known = coded(labels_true, "labels_true")
    found = coded(labels_pred, "labels_pred", len(known.codes))
    if noise is None:
        return known, found
    kept = ~(known.marks(noise) | found.marks(noise))
    if len(kept) and not kept.any():
        raise CoveyError(f"Every row is noise ({noise!r}), so there is nothing to compare.")
    return known.take(kept), found.take(kept)


def _codes(labels_true: Any, labels_pred: Any, noise: Hashable) -> tuple[Integers, Integers]:
    known, found = _labellings(labels_true, labels_pred, noise)
    return known.codes, found.codes
