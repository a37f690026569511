"""Where the clusters lie: the data behind the report's figures."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Silhouette:
    """The mean silhouette of the rows in clusters, with the share of noise that it leaves out.

    `curves` holds each cluster's silhouettes at evenly spaced ranks, highest first. `misplaced` is
    the share of those rows that are nearer to another cluster than to their own.
    """

    mean: float
    clusters: tuple[float, ...]
    misplaced: float
    noise_share: float
    curves: tuple[tuple[float, ...], ...]
    rows: int
    sampled: bool


@dataclass(frozen=True)
class Axis:
    """A side of a map, with a value for each of the map's rows, or None for a blank.

    A "direction" blends the columns. It holds `share` of the variance, and follows `column` most
    closely, with this `correlation`. The other scales show `column` itself, or with None the
    cluster. Dates are days since 1970, and rows are scattered around the places of their `levels`.
    """

    scale: Literal["direction", "linear", "log", "date", "levels"]
    column: str | None
    values: tuple[float | None, ...]
    levels: tuple[str, ...] = ()
    share: float | None = None
    correlation: float | None = None


@dataclass(frozen=True)
class Patch:
    """Where a cluster lies on a map. A map without rows has an `outline` around most of them."""

    cluster: int
    centre: tuple[float, float]
    outline: tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class View:
    """One way to lay out the rows. `patches` has an entry for each of the map's `labels`."""

    kind: Literal["places", "columns", "principal", "separating", "neighbours"]
    x: Axis
    y: Axis
    patches: tuple[tuple[Patch, ...], ...]


@dataclass(frozen=True)
class Departure:
    """The ids of the chosen clusters that a runner-up `splits`, and the sets that it `joins`."""

    splits: tuple[int, ...]
    joins: tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Map:
    """A sample of `rows` rows. Their numbers, names, labels and values are empty if withheld.

    `labels` holds the rows' cluster ids, then their labels under each runner-up. A runner-up's
    cluster borrows the id of the chosen cluster that it shares most rows with, if that is free.
    """

    views: tuple[View, ...]
    labels: tuple[tuple[int, ...], ...]
    row_numbers: tuple[int, ...]
    row_labels: tuple[str | None, ...]
    rows: int
    sampled: bool
    departures: tuple[Departure, ...] = ()


@dataclass(frozen=True)
class Twig:
    """An end of the dendrogram, of whose `rows` the `share` belong to `cluster`."""

    rows: int
    cluster: int
    share: float


@dataclass(frozen=True)
class Dendrogram:
    """The top of a tree of `rows` sampled rows, grown without a look at their labels.

    Merge i joins two nodes at a height, and makes node `len(twigs) + i`. `agreement` is the
    adjusted Rand index between the clusters and the tree's cut into as many branches.
    """

    method: str
    twigs: tuple[Twig, ...]
    merges: tuple[tuple[int, int, float], ...]
    cut_height: float | None
    agreement: float
    rows: int


@dataclass(frozen=True)
class KDistances:
    """The radius in which a row has `min_samples` rows, at evenly spaced ranks, lowest first.

    `dense_share` of the rows have them within `eps`. Between places, these are kilometres
    `on_ground`.
    """

    min_samples: int
    distances: tuple[float, ...]
    eps: float | None
    dense_share: float | None
    rows: int
    on_ground: bool = False


@dataclass(frozen=True)
class Evidence:
    """The data behind the report's figures."""

    silhouette: Silhouette | None
    map: Map
    dendrogram: Dendrogram | None
    k_distances: KDistances | None
