"""What the user asked to be searched: the algorithm, the numbers of clusters, seed and eps."""

from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from typing import Protocol

import numpy as np

from covey.errors import CoveyError
from covey.workflow.lengths import length_of
from covey.workflow.prepare.globe import chord

ClusterCounts = int | range | tuple[int, int] | None

ALGORITHMS = {
    "kmeans": "k-means",
    "gmm": "a Gaussian mixture",
    "classes": "latent classes",
    "ward": "Ward's method",
    "louvain": "graph communities",
    "peaks": "density peaks",
    "genie": "Genie linkage",
    "hdbscan": "HDBSCAN",
    "dbscan": "DBSCAN",
}
DENSITY = ("dbscan", "hdbscan")

# A wider range of k is tried in this many steps, and wherever a hierarchy has a wide gap.
_MOST_COUNTS = 16

# Each algorithm tries these, and any number up to the limit at which its hierarchy has a wide gap.
_USUAL_COUNTS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 15)
MOST_UNASKED = 150

# The sample keeps several rows for each cluster, and the report stays small, up to here.
MOST_CLUSTERS = 500

# With fewer rows than this to a cluster, a tight group is too easily chance.
_ROWS_PER_CLUSTER = 8

# A handful of rows may still be tried in up to this many pairs.
_MOST_PAIRS = 4


class TooAlikeError(CoveyError):
    """The prepared rows have fewer different values than the clusters need."""


class Proposed(Protocol):
    @property
    def algorithm(self) -> str: ...

    @property
    def k(self) -> int: ...


@dataclass(frozen=True)
class Search:
    """`asked` holds the numbers of clusters that the user gave, and is None if they gave none.

    If they gave eps as a `length` on the ground, such as "500m", `eps` is its chord in kilometres.
    """

    algorithm: str
    asked: range | None
    seed: int
    eps: float | None = None
    noise: str = "auto"
    length: str | None = None

    @property
    def keeps_noise(self) -> bool:
        """Whether the rows that a density method leaves out stay out."""
        return self.algorithm in DENSITY and self.noise == "auto"

    def admits(self, candidate: Proposed, algorithm: str) -> bool:
        """Whether the candidate has a number of clusters that was asked for, by this algorithm."""
        is_asked = self.asked is None or candidate.k in self.asked
        return is_asked and algorithm in ("auto", candidate.algorithm)

    def counts(self, distinct: int) -> list[int]:
        """The values of k that must be tried, on rows of which `distinct` differ."""
        wanted = self.asked or range(2, 3)
        if wanted[0] > distinct:
            way_out = f"Give a k of at most {distinct}" if self.asked else "Use other columns"
            raise TooAlikeError(
                f"{wanted[0]} clusters need {wanted[0]} different rows, and the columns in use "
                f"have only {distinct}. {way_out}."
            )
        low, high = wanted[0], min(wanted[-1], distinct)
        if high - low < _MOST_COUNTS:
            return list(range(low, high + 1))
        return np.unique(np.geomspace(low, high, _MOST_COUNTS).round().astype(int)).tolist()

    def random_state(self, *purpose: int) -> np.random.RandomState:
        """A stream of its own for each purpose, so that a wider search repeats a narrower one."""
        return np.random.RandomState([self.seed, *purpose])


def checked_search(
    algorithm: str, k: ClusterCounts, seed: int, eps: float | str | None = None, noise: str = "auto"
) -> Search:
    """The search that these arguments of `covey.cluster` describe."""
    if not isinstance(algorithm, str) or algorithm not in ("auto", *ALGORITHMS):
        names = ", ".join(f'"{name}"' for name in ("auto", *ALGORITHMS))
        raise CoveyError(f"There is no algorithm {algorithm!r}. Give one of {names}.")
    if not _is_whole(seed) or not 0 <= seed < 2**32:
        raise CoveyError(f"seed is {seed!r}. Give a whole number from 0 to {2**32 - 1}.")
    if noise not in ("auto", "assign"):
        raise CoveyError(f'noise is {noise!r}. Give "auto" or "assign".')
    reach, length = (None, None) if eps is None else _as_distance(eps)
    if eps is not None:
        algorithm = "dbscan" if algorithm == "auto" else algorithm
        if algorithm not in DENSITY:
            raise CoveyError(f'eps is for dbscan and hdbscan. Leave it out for "{algorithm}".')
        if algorithm == "dbscan" and k is not None:
            raise CoveyError("With DBSCAN, eps settles the number of clusters. Give eps or k.")
    return Search(algorithm, None if k is None else _as_range(k), int(seed), reach, noise, length)


def _as_distance(eps: float | str) -> tuple[float, str | None]:
    """The distance between prepared rows, and the length on the ground if it is one."""
    if isinstance(eps, str) and (length := length_of(eps)):
        return chord(length), "".join(eps.split())
    with suppress(ValueError, TypeError):
        if 0 < float(eps) < np.inf:
            return float(eps), None
    raise CoveyError(
        f'eps is {eps!r}. Give a number above 0, or for places a length such as "500m" or "2km".'
    )


def _as_range(k: int | range | tuple[int, int]) -> range:
    ends = k if isinstance(k, tuple | list) else (k, k)
    if isinstance(k, range):
        if k.step != 1:
            raise CoveyError(f"k is {k!r}, which has a step. Give a range such as range(2, 9).")
        counts = k
    elif len(ends) == 2 and all(map(_is_whole, ends)):
        counts = range(ends[0], ends[1] + 1)  # type: ignore[arg-type, operator]
    else:
        raise CoveyError(f"k is {k!r}. Give a whole number such as 4, or a range such as (2, 8).")
    if not counts:
        raise CoveyError("The range of k is empty. Give the smaller number first.")
    if counts[0] < 1 or counts[-1] > MOST_CLUSTERS:
        wrong = counts[0] if counts[0] < 1 else counts[-1]
        raise CoveyError(f"k cannot be {wrong}. Give a number from 1 to {MOST_CLUSTERS}.")
    return counts


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def usual_counts(rows: int, distinct: int) -> tuple[list[int], int]:
    """The numbers of clusters that are always tried, and the most that the data may suggest."""
    afforded = max(2, rows // _ROWS_PER_CLUSTER, min(rows // 2, _MOST_PAIRS))
    most = min(afforded, distinct, MOST_UNASKED)
    return [k for k in _USUAL_COUNTS if k <= most], most
