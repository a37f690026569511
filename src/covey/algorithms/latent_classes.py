"""Classes within which the columns are independent: Gaussian numbers and multinomial categories.

Fitted by EM, after Hunt and Jorgensen, "Mixture model clustering using the MULTIMIX program", 1999.
A blank simply has no part in its row's likelihood.
"""

from typing import NamedTuple

import numpy as np

from covey.runtime.gate import Floats, Integers

# Each class starts with this many rows' worth of the whole table, so no level is impossible.
_PRIOR_ROWS = 1.0

_ITERATIONS = 8


class Design(NamedTuple):
    """Rows as the `statistics` in which a class's log-likelihood is linear.

    For each number they are whether it is filled, its value and its square, in three runs, and then
    come the indicators of levels. `owners` gives each level's column, and `floors` is added to each
    number's variance.
    """

    statistics: Floats
    floors: Floats
    owners: Integers

    def coefficients(self, sums: Floats) -> Floats:
        """From each class's sums of the statistics, the weights that give its log-likelihood."""
        sums = sums + _PRIOR_ROWS * self.statistics.mean(axis=0)
        filled, values, squares, levels = np.split(sums, len(self.floors) * np.arange(1, 4), axis=1)
        means = values / filled
        precisions = 1 / ((squares / filled - means**2).clip(0) + self.floors)
        constants = (np.log(precisions) - (means**2 + self.floors) * precisions) / 2
        shares = levels / (levels @ (self.owners[:, None] == self.owners))
        return np.hstack([constants, means * precisions, -precisions / 2, np.log(shares)])


def design_of(numbers: Floats, floors: Floats, codes: Integers) -> Design:
    """`numbers` has NaN for blanks, and `codes` has -1. Both have a row for each column."""
    values = np.nan_to_num(numbers)
    levels = [column == np.unique(column[column >= 0])[:, None] for column in codes]
    owners = np.arange(len(codes)).repeat([len(found) for found in levels]).astype(np.intp)
    statistics = np.vstack([~np.isnan(numbers), values, values**2, *levels], dtype=float)
    return Design(np.ascontiguousarray(statistics.T), floors, owners)


def latent_classes(design: Design, labels: Integers) -> Integers:
    """Each row's likeliest class, starting from `labels`. A class may end up empty."""
    shares = (labels == np.arange(labels.max() + 1)[:, None]).astype(float)
    for _ in range(_ITERATIONS):
        scores = design.coefficients(shares @ design.statistics) @ design.statistics.T
        scores += np.log(shares.sum(axis=1, keepdims=True) + _PRIOR_ROWS)
        shares = np.exp((scores - scores.max(axis=0)).clip(-50))
        shares /= shares.sum(axis=0)
    return shares.argmax(axis=0)
