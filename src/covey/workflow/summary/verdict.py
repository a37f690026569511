"""Whether the clusters are real, and whether they are stable."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["distinct", "overlapping", "continuum"]


@dataclass(frozen=True)
class Gap:
    """The evidence that two neighbouring clusters, given by their ids, are apart.

    `valley` is the density between them as a share of the lower peak. `counts` holds each one's
    histogram along the line from the first to the second.
    """

    first: int
    second: int
    p_value: float
    valley: float
    real: bool
    apart: bool
    counts: tuple[tuple[int, ...], tuple[int, ...]]


@dataclass(frozen=True)
class Verdict:
    """`text` gives the verdict and its grounds in plain words."""

    kind: Kind
    text: str
    too_few_rows: bool
    gaps: tuple[Gap, ...]


@dataclass(frozen=True)
class Disturbance:
    """How well each cluster came back, from 0 to 1, when one thing was changed `runs` times."""

    change: str
    runs: int
    overall: float
    clusters: tuple[float, ...]


@dataclass(frozen=True)
class Stability:
    """How well the clusters come back, from 0 to 1, over all the `disturbances`."""

    overall: float
    clusters: tuple[float, ...]
    disturbances: tuple[Disturbance, ...]
    text: str
