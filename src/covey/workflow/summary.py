"""The one record of a run, which the terminal, the page, the notebook and summary.json render."""

from dataclasses import dataclass, fields, is_dataclass
from typing import Any

from covey.workflow.prepare import Column

NOISE = -1
NOISE_NAME = "Fits no cluster"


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
class Trial:
    """One candidate's scores on the sample. The highest `icl` wins."""

    algorithm: str
    k: int
    icl: float
    silhouette: float | None
    unexplained: float
    noise_share: float
    chosen: bool


@dataclass(frozen=True)
class Choice:
    """What was tried, on how many `rows`, and why the winner won."""

    algorithm: str
    k: int
    parameters: dict[str, float]
    at_edge: bool
    reason: str
    tried: tuple[Trial, ...]
    rows: int
    sampled: bool


@dataclass(frozen=True)
class Silhouette:
    """The mean silhouette of the rows in clusters, with the share of noise that it leaves out.

    `curves` holds each cluster's silhouettes at evenly spaced ranks, highest first.
    """

    mean: float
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
class Summary:
    """Everything that a run found. Profiles are sorted by how much the clusters explain."""

    version: str
    source: str | None
    settings: dict[str, Any]
    rows: int
    skipped_rows: int
    noise_rows: int
    clusters: tuple[Cluster, ...]
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    columns: tuple[Column, ...]
    choice: Choice
    silhouette: Silhouette | None
    comparisons: tuple[Comparison, ...]
    profiled_rows: int
    profiles_sampled: bool
    profiles: tuple[Profile, ...]
    map: Map


def plain(record: Any) -> Any:
    """A record as JSON-ready dictionaries and lists."""
    if isinstance(record, str | int | float | None):
        return record
    if is_dataclass(record):
        return {field.name: plain(getattr(record, field.name)) for field in fields(record)}
    if hasattr(record, "_asdict"):
        return plain(record._asdict())
    if isinstance(record, dict):
        return {key: plain(value) for key, value in record.items()}
    return [plain(item) for item in record]
