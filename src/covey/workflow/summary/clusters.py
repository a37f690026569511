"""What the clusters are."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Trait:
    """One way in which a cluster stands out, such as "high income"."""

    column: str
    phrase: str
    detail: str


@dataclass(frozen=True)
class Cluster:
    """One cluster. `share` is of all rows, and `silhouette` is None for a lone cluster."""

    id: int
    name: str
    size: int
    share: float
    silhouette: float | None
    stability: float | None
    traits: tuple[Trait, ...]


@dataclass(frozen=True)
class Spread:
    """The quartiles of a number in a group of rows.

    `contrast` is how far the group's mean rank lies from that of all rows, from -1 to 1.
    """

    lower: float
    median: float
    upper: float
    contrast: float


@dataclass(frozen=True)
class Share:
    """The share of a group's rows that have `level`, and by how much it exceeds that of all."""

    level: str
    share: float
    contrast: float


@dataclass(frozen=True)
class Profile:
    """One column in each cluster and in all rows, leaving out blanks.

    A number has a `Spread`, or None where a group has only blanks. A category has a `Share` for
    each of its commonest levels. `explained` is the share of the column's variance that lies
    between the clusters.
    """

    column: str
    role: str
    used: bool
    explained: float
    overall: Spread | tuple[Share, ...] | None
    clusters: tuple[Spread | tuple[Share, ...] | None, ...]


@dataclass(frozen=True)
class Comparison:
    """The clusters against known labels, over the `rows` that have one.

    `counts` has a row for each cluster, then one for noise if there is any.
    """

    column: str
    ari: float
    levels: tuple[str, ...]
    counts: tuple[tuple[int, ...], ...]
    rows: int


@dataclass(frozen=True)
class Description:
    """What the clusters are. Profiles are sorted by how much the clusters explain."""

    clusters: tuple[Cluster, ...]
    profiles: tuple[Profile, ...]
    profiled_rows: int
    profiles_sampled: bool
    comparisons: tuple[Comparison, ...]
