"""Ways to place rows along one coordinate, from one cluster to another.

Each is fitted on the `fitting` rows alone. It gives NaN to rows that are not to be counted.
"""

import numpy as np

from covey.runtime.gate import Floats, Mask
from covey.workflow.verify.distances import squared_distances
from covey.workflow.verify.surroundings import Pair

# Rows are counted up to halfway to a third cluster, and at least this many standard deviations to
# the side of the line.
NARROWEST = 1.5

# A distance to a cluster is the mean of that to a few of its rows, among this many at most.
_NEAREST_ROWS = 3
_OUTLINE_ROWS = 150

# As much variance as spreading a level evenly over its step would add.
_LEVEL_BLUR = 1 / 12


def along_line(pair: Pair, fitting: Mask) -> Floats:
    """Fisher's discriminant, for all the rows in a prism around it.

    The two clusters' rows alone would show the waist where any two cells of a partition meet. A
    prism is convex, so it keeps a log-concave density's one peak.
    """
    X = pair.numbers
    first, second = X[pair.first & fitting], X[pair.second & fitting]
    direction, origin, step, covariance = discriminant(first, second)
    places = (X - origin) @ direction
    offsets = pair.others - origin
    reach = offsets @ direction
    offsets = (offsets - np.outer(reach, step))[(reach > -1) & (reach < 2)]
    if len(offsets) and X.shape[1] > 1:
        normals = np.linalg.solve(covariance, offsets.T)
        squares = np.einsum("ij,ji->i", offsets, normals)
        limits = np.maximum(squares / 2, NARROWEST * np.sqrt(squares.clip(0)))
        aside = (X - origin - np.outer(places, step)) @ normals
        places[(aside > limits + 1e-9).any(axis=1)] = np.nan
    return places


def along_curve(pair: Pair, fitting: Mask) -> Floats:
    """How much nearer a row is to the second cluster than to the first, whatever their shapes."""
    members = np.flatnonzero(pair.first | pair.second)
    places = np.full(len(fitting), np.nan)
    places[members] = 0
    for sign, side in ((1, pair.first), (-1, pair.second)):
        outline = np.flatnonzero((side & fitting)[members])[:_OUTLINE_ROWS]
        squares = squared_distances(pair.numbers[members], pair.numbers[members[outline]])
        squares[outline, np.arange(len(outline))] = np.inf
        count = min(_NEAREST_ROWS, len(outline) - 1)
        places[members] += sign * np.sqrt(np.sort(squares.astype(np.float32))[:, :count]).mean(
            axis=1
        )
    return places


def along_categories(pair: Pair, fitting: Mask) -> Floats:
    """A score of the levels, blurred by the two largest steps that single columns can make.

    No one column, nor any two, can then make a valley. It takes three or more that move together,
    which is also the fewest that identify latent classes (Kruskal, 1977).
    """
    # A level that all these rows share is then exactly 0, and its rounding errors get no weight.
    X = pair.levels - pair.levels[0]
    first, second = X[pair.first & fitting], X[pair.second & fitting]
    step = second.mean(axis=0) - first.mean(axis=0)
    within = (len(first) * first.var(axis=0) + len(second) * second.var(axis=0)) / (
        len(first) + len(second)
    )
    weights = step / (within + _LEVEL_BLUR * np.square(np.ptp(X, axis=0)) + 1e-300)
    parts = np.add.reduceat(X * weights, pair.starts, axis=1)
    places = parts.sum(axis=1) + np.sort(np.ptp(parts, axis=0))[-2:].sum() * pair.jitter
    return np.where(pair.first | pair.second, places, np.nan)


def discriminant(first: Floats, second: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The direction that puts the first mean at 0 and the second at 1, and what it came from.

    That is the first mean, the step to the second, and the pooled covariance, shrunk as in Chen,
    Wiesel, Eldar and Hero, "Shrinkage algorithms for MMSE covariance estimation", 2010.
    """
    origin, end = first.mean(axis=0), second.mean(axis=0)
    centred = np.concatenate([first - origin, second - end])
    (rows, width), step = centred.shape, end - origin
    covariance = centred.T @ centred / rows
    trace, squares = np.trace(covariance), np.square(covariance).sum()
    spare = (rows + 1) * (squares - trace**2 / width)
    shrinkage = (squares + trace**2) / spare if spare > squares + trace**2 else 1.0
    covariance *= 1 - shrinkage
    covariance += np.eye(width) * (shrinkage * trace / width + 1e-12 * (step @ step) + 1e-100)
    direction = np.linalg.solve(covariance, step)
    return direction / (direction @ step or 1.0), origin, step, covariance
