"""Where the clusters lie."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Silhouette:
    """The mean silhouette of the rows in clusters, with the share of noise that it leaves out.

    `curves` holds each cluster's silhouettes at evenly spaced ranks, highest first.
    """

    mean: float
    clusters: tuple[float, ...]
    noise_share: float
    curves: tuple[tuple[float, ...], ...]
    rows: int
    sampled: bool


@dataclass(frozen=True)
class Map:
    """Rows on the first two principal components, which hold `shares` of the variance."""

    row_numbers: tuple[int, ...]
    labels: tuple[int, ...]
    x: tuple[float, ...]
    y: tuple[float, ...]
    shares: tuple[float, float]
    sampled: bool


@dataclass(frozen=True)
class Evidence:
    """The data behind the report's figures."""

    silhouette: Silhouette | None
    map: Map
