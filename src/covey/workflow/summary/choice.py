"""What was tried, and why the winner won."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Trial:
    """One candidate on the sample. The highest `score` among those that were asked for wins.

    `silhouette` and `unexplained`, the share of variance left within clusters, are measured in the
    winner's view, so that they can be compared. The best trial of each k has both, and those of
    k-means have the second.
    """

    algorithm: str
    view: str
    k: int
    score: float
    silhouette: float | None
    unexplained: float | None
    noise_share: float
    chosen: bool


@dataclass(frozen=True)
class RunnerUp:
    """A good answer that differs from the winner. Its `algorithm` and `k`, if given, select it.

    `agreement` is its adjusted Rand index with the winner.
    """

    algorithm: str
    k: int
    relation: Literal["coarser", "finer", "different"]
    agreement: float
    score: float
    method: str


@dataclass(frozen=True)
class Choice:
    """What was tried, on how many `rows`, and why the winner won.

    `method` says in plain words how the winner was found. `sliced` is true if the best candidate
    was no use as segments, and even slices replaced it.
    """

    algorithm: str
    method: str
    view: str
    k: int
    parameters: dict[str, float]
    at_edge: bool
    sliced: bool
    reason: str
    tried: tuple[Trial, ...]
    runners_up: tuple[RunnerUp, ...]
    rows: int
    sampled: bool
