"""Measures one pair of clusters: the valley between them, and whether a ridge goes around it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from covey.runtime.gate import Floats, Mask
from covey.workflow.summary.verdict import WELL_APART, Course
from covey.workflow.verify.bridges import ridges_across_line
from covey.workflow.verify.courses import along_categories, along_curve, along_line
from covey.workflow.verify.paths import Path
from covey.workflow.verify.specimen import Specimen
from covey.workflow.verify.surroundings import Pair, surroundings
from covey.workflow.verify.valley import choose_windows, count_windows

_PLACINGS: dict[Course, Callable[[Pair, Mask], Floats]] = {
    "line": along_line,
    "curve": along_curve,
    "categories": along_categories,
}

# Rows are halved this many times, and each half takes a turn at fitting. A score beyond these
# bounds after any halving is not going to change sides.
_HALVINGS = 3
HOPELESS, _CERTAIN = 0.5, 6.0

# The halves' scores vary together, so their mean has this standard deviation, or less, where the
# density is even. That is the hardest density without a valley.
SPREAD_OF_MEAN = 0.75

# A valley above this share of the lower peak is a ripple, which enough rows would make significant.
_SHALLOWEST = 0.75

# The density falls on leaving a cluster if the score on its side is this high, with no ridge.
FALLING = 2.2

_FEWEST_CATEGORIES = 3
_BINS = 24


class Crossing(NamedTuple):
    """What lies between two clusters along one course.

    `score` is the weaker side's, in standard errors. `falls` says whether the density falls on
    leaving each cluster.
    """

    course: Course
    score: float
    valley: float
    has_ridge: bool
    falls: tuple[bool, bool]
    counts: tuple[tuple[int, ...], ...]

    @property
    def may_be_real(self) -> bool:
        return self.valley < _SHALLOWEST and not self.has_ridge


def courses_for(specimen: Specimen) -> list[Course]:
    """The courses that these columns allow."""
    width = specimen.numbers.shape[1]
    allowed = width > 0, width > 1, len(specimen.starts) >= _FEWEST_CATEGORIES
    return [course for course, is_allowed in zip(_PLACINGS, allowed, strict=True) if is_allowed]


def crossings(
    labels: tuple[int, int], specimen: Specimen, centres: Floats, path: Path, seed: int
) -> list[Crossing]:
    """What each course shows between two clusters, up to the first that leaves no doubt."""
    random = np.random.default_rng([seed, *labels])
    if (pair := surroundings(labels, specimen, centres, random)) is None:
        return []
    found: list[Crossing] = []
    # Categories that cannot make a valley still show how the clusters differ.
    for course in courses_for(specimen) or ["categories"]:
        # Distances from a curved border bunch up of themselves, so only a gap in the rows counts.
        if course == "curve" and path.is_even:
            continue
        scores, valley, places = _cross_fitted(pair, _PLACINGS[course], random)
        ridges = np.full(2, course == "line" and path.goes_around)
        may_fall = scores.min() > HOPELESS or scores.max() > FALLING
        if course == "line" and may_fall and not (path.goes_around or path.is_broken):
            ridges = ridges_across_line(pair)
        first, second = ((scores > FALLING) & ~ridges).tolist()
        counts = histograms(pair.first, pair.second, places)
        last = Crossing(
            course, float(scores.min()), valley, bool(ridges.any()), (first, second), counts
        )
        found.append(last)
        if last.may_be_real and last.score > _CERTAIN and valley < WELL_APART:
            break
    return found


def _cross_fitted(
    pair: Pair, place: Callable[[Pair, Mask], Floats], random: np.random.Generator
) -> tuple[Floats, float, Floats]:
    """Each side's score, the valley's share of the lower peak, and the rows' places in one fit."""
    groups = pair.first, pair.second, ~(pair.first | pair.second)
    scores, densities = np.zeros((2 * _HALVINGS, 2)), np.zeros(3)
    for halving in range(_HALVINGS):
        half = _half(pair, random)
        for turn, fitting in enumerate((half, ~half), 2 * halving):
            places = place(pair, fitting)
            used = fitting & ~np.isnan(places)
            if (edges := choose_windows(*(places[used & group] for group in groups))) is not None:
                scores[turn], seen = count_windows(places[~fitting], edges)
                densities += seen
        means = scores[: turn + 1].mean(axis=0) / SPREAD_OF_MEAN
        if not HOPELESS < means.min() < _CERTAIN:
            break
    lower = densities[::2].min()
    return means, float(densities[1] / lower) if densities[1] < lower else 1.0, places


def _half(pair: Pair, random: np.random.Generator) -> Mask:
    """Half of each cluster, and half of the other rows."""
    order = np.argsort(pair.first + 2 * pair.second + random.random(len(pair.first)))
    half = np.zeros(len(order), bool)
    half[order[::2]] = True
    return half


def histograms(first: Mask, second: Mask, places: Floats) -> tuple[tuple[int, ...], ...]:
    """Of the two clusters' places, in the same bins."""
    sides = [np.sort(places[side & ~np.isnan(places)]) for side in (first, second)]
    ends = [side[[len(side) // 200, -1 - len(side) // 200]] for side in sides if len(side)]
    edges = np.linspace(np.min(ends), np.nextafter(np.max(ends), np.inf), _BINS + 1)
    return tuple(tuple(np.diff(np.searchsorted(side, edges)).tolist()) for side in sides)
