"""Whether the clusters are real, and whether they are stable."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["distinct", "overlapping", "continuum"]
Course = Literal["line", "curve", "categories"]

# Two clusters are well apart when the valley between them is under this share of the lower peak.
# Equal Gaussians get there at about five standard deviations, where one row in 160 is misplaced.
WELL_APART = 0.25

# A cluster came back when it shares this much with its best match, by Jaccard's measure (Hennig,
# "Cluster-wise assessment of cluster stability", 2007).
CAME_BACK = 0.75


@dataclass(frozen=True)
class Gap:
    """The evidence that two neighbouring clusters, given by their ids, are apart.

    Attributes
    ----------
    p_value
        For the valley between them, corrected for the number of pairs and tests.
    valley
        The density between them as a share of the lower peak. It is 1 if there is no valley.
    counts
        Each one's histogram, in the same bins, on the way from the first to the second.
    course
        That way: a line through the numbers, the distance from a curved border, or a score of the
        categories.
    text
        What was found, in a sentence that does not name the two.
    """

    first: int
    second: int
    p_value: float
    valley: float
    real: bool
    apart: bool
    counts: tuple[tuple[int, ...], ...]
    course: Course = "line"
    text: str = ""


@dataclass(frozen=True)
class Verdict:
    """`text` gives the verdict and its grounds in plain words. The weakest `gaps` come first."""

    kind: Kind
    text: str
    too_few_rows: bool
    gaps: tuple[Gap, ...]


@dataclass(frozen=True)
class Disturbance:
    """How well each cluster came back, from 0 to 1, when one thing was changed `runs` times.

    `returns` counts the runs in which each one reached `CAME_BACK`.
    """

    change: str
    runs: int
    overall: float
    clusters: tuple[float, ...]
    returns: tuple[int, ...] = ()
    text: str = ""


@dataclass(frozen=True)
class Stability:
    """How well the clusters come back, from 0 to 1, over all the `disturbances`.

    Resampling is the first of those.
    """

    overall: float
    clusters: tuple[float, ...]
    disturbances: tuple[Disturbance, ...]
    text: str
