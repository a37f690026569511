"""Centres that were found on a sample, refined on all rows."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey.algorithms.centres import nearest_centre
from covey.runtime.gate import Floats, Integers
from covey.runtime.progress import announce
from covey.workflow.rows import PreparedRows

# Refining reads about this many rows in all, in no fewer and no more passes than these.
_REFINING_ROWS = 2_000_000
_PASSES = (2, 30)

# Refining ends when the centres' squared moves add up to this share of the variance.
_SETTLED = 1e-4

# Values are summed as whole multiples of the sample's range over 2**20. Such sums are exact for
# billions of rows, and so the same in any order.
_SUMMED_BITS = 20


def refined(centres: Floats, sample: Floats, rows: PreparedRows) -> Floats:
    """Lloyd's steps over the batches, stopping short of any step that would empty a cluster."""
    origin, tolerance = np.median(sample, axis=0), _SETTLED * sample.var(axis=0).mean()
    unit = math.ldexp(1, math.frexp(np.ptp(sample, axis=0).max())[1] - _SUMMED_BITS)
    passes = int(np.clip(_REFINING_ROWS // len(rows), *_PASSES))
    for done in range(passes):
        announce("Refining on all rows", done, passes)
        sizes, sums = np.zeros(len(centres)), np.zeros_like(centres)
        for X in rows:
            labels = nearest_centre(X, centres)
            sizes += np.bincount(labels, minlength=len(centres))
            sums += _sums_by_label(np.rint((X - origin) / unit), labels, len(centres))
        moved = origin + unit * sums / sizes[:, None]
        # The sample is part of the table, so a centre that has a sampled row cannot be empty.
        if len(np.unique(nearest_centre(sample, moved))) < len(centres):
            break
        shift, centres = np.square(moved - centres).sum(), moved
        if shift <= tolerance:
            break
    return centres


def _sums_by_label(X: Floats, labels: Integers, k: int) -> NDArray[Any]:
    cells = labels[:, None] * X.shape[1] + np.arange(X.shape[1])
    return np.bincount(cells.ravel(), X.ravel(), k * X.shape[1]).reshape(k, -1)
