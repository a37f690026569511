"""Tied values, which look like perfectly tight groups to any measure of density or likelihood."""

import math

import numpy as np

from covey.runtime.gate import Floats

# Every column is blurred by this share of its variance, which keeps covariances invertible.
_LEAST_BLUR = 1e-4

# The two values of a yes/no column are each spread over this share of the gap between them.
_TWO_VALUED = 0.3


def tie_chances(X: Floats) -> Floats:
    """For each column, the chance that two different rows have the same value."""
    ordered, places = np.sort(X.T), np.arange(len(X))
    is_first = np.diff(ordered, prepend=-np.inf) > 0
    earlier_equals = places - np.maximum.accumulate(places * is_first, axis=1)
    return earlier_equals.sum(axis=1) / max(1, math.comb(len(X), 2))


def blur_of(X: Floats) -> Floats:
    """A variance to add to each column within any cluster, as large as its values tie."""
    variances = X.var(axis=0)
    return (variances * (_LEAST_BLUR + tie_chances(X))).clip(1e-12 * variances.max() or 1e-300)


def loosened(X: Floats) -> Floats:
    """`X`, with each column's values spread evenly over the step that they were rounded to."""
    ordered = np.sort(X.T)
    gaps, steps = np.diff(ordered), np.zeros(X.shape[1])
    for column in np.flatnonzero((gaps == 0).any(axis=1) & gaps.any(axis=1)):
        places = np.flatnonzero(gaps[column])
        counts = np.diff(places, prepend=-1, append=len(X) - 1)
        # Filled blanks add rare values between the steps, so gaps count by their values' rows.
        order = gaps[column, places].argsort()
        weights = np.cumsum((counts[1:] + counts[:-1])[order])
        step = gaps[column, places[order[weights.searchsorted(weights[-1] / 2)]]]
        steps[column] = step * (_TWO_VALUED if len(places) == 1 else 1)
    return X + steps * np.random.default_rng(0).uniform(-0.5, 0.5, X.shape)
