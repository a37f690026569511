"""What the clusters are."""

from dataclasses import dataclass
from typing import Literal

Operator = Literal["<", "<=", ">", ">=", "in", "not in"]
ValueKind = Literal["number", "boolean", "text", "date", "time"]


@dataclass(frozen=True)
class Condition:
    """One test of a typed column, against `numbers` or against `texts`.

    A boolean is the number 1 or 0. Dates and times are ISO texts, and a level is listed in each of
    its spellings. `missing_codes` count as blanks, and a blank passes only if `or_blank` is true.
    With `west`, the column holds longitudes, which are first numbered from there to 360 more.
    """

    column: str
    kind: ValueKind
    operator: Operator
    numbers: tuple[float, ...] = ()
    texts: tuple[str, ...] = ()
    missing_codes: tuple[float, ...] = ()
    or_blank: bool = False
    west: float | None = None


@dataclass(frozen=True)
class Rule:
    """At most four conditions that together pick out a cluster. With none, all rows pass.

    Attributes
    ----------
    text
        The rule in words. Where it does not fit, the text says so first.
    sql
        A boolean expression, without WHERE, over typed columns under the input's names.
    precision, recall
        Over all the rows: the share of those that `sql` selects that are in the cluster, and the
        share of the cluster that it selects.
    fits
        Whether it is close enough to stand for the cluster.
    """

    text: str
    sql: str
    precision: float
    recall: float
    fits: bool
    conditions: tuple[Condition, ...]

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)


@dataclass(frozen=True)
class Trait:
    """One way in which a cluster stands out: "high income", "median 82,000 (others: 41,000)"."""

    column: str
    phrase: str
    detail: str


@dataclass(frozen=True)
class TypicalRow:
    """A row from the heart of a cluster. `values` are its `Description.typical_columns`."""

    row: int
    label: str | None
    values: tuple[str, ...]


@dataclass(frozen=True)
class Neighbour:
    """The nearest other `cluster`, and how this one differs from it.

    `text` sums up the `differences` in a sentence that names neither cluster.
    """

    cluster: int
    differences: tuple[Trait, ...]
    text: str


@dataclass(frozen=True)
class Cluster:
    """One cluster. `share` is of all rows. A lone cluster has no `silhouette` and no `nearest`.

    `typical` starts with the most typical row, and is empty if the summary may hold no rows.
    """

    id: int
    name: str
    size: int
    share: float
    silhouette: float | None
    stability: float | None
    rule: Rule
    traits: tuple[Trait, ...]
    typical: tuple[TypicalRow, ...]
    nearest: Neighbour | None


@dataclass(frozen=True)
class Spread:
    """The quartiles and mean of a number in a group of rows, and the median of everyone else.

    `contrast` is the chance that one of the group's rows is above one of the others, less the
    chance that it is below (Cliff's delta). With no other rows it is 0, and `others` is None.
    """

    lower: float
    median: float
    upper: float
    mean: float
    others: float | None
    contrast: float


@dataclass(frozen=True)
class Share:
    """The share of a group's rows that have `level`, that of everyone else, and the difference."""

    level: str
    share: float
    others: float | None
    contrast: float


@dataclass(frozen=True)
class Profile:
    """One column in each cluster and in all rows, leaving out blanks.

    A number or date has a `Spread`, or None where a group has only blanks. A category has a `Share`
    for each level of `overall`, in that order, and then for the group's commonest if it is another.
    `explained` is the share of the column's variance that lies between the clusters. `unit` is what
    the cells were written with, such as "%", "$" or "kg".
    """

    column: str
    role: str
    used: bool
    unit: str
    explained: float
    overall: Spread | tuple[Share, ...] | None
    clusters: tuple[Spread | tuple[Share, ...] | None, ...]


@dataclass(frozen=True)
class Drivers:
    """The used columns that drive the grouping, strongest first, and those that play no part."""

    leading: tuple[str, ...]
    idle: tuple[str, ...]
    text: str


@dataclass(frozen=True)
class Comparison:
    """The clusters against known labels, over the `rows` that have one.

    `counts` has a row for each cluster, then one for the `noise_rows` if there are any. `ari` and
    `nmi` take those as one more group. The `clustered_` scores leave them out, and are None if
    there is no noise, or nothing else.
    """

    column: str
    ari: float
    nmi: float
    clustered_ari: float | None
    clustered_nmi: float | None
    levels: tuple[str, ...]
    counts: tuple[tuple[int, ...], ...]
    rows: int
    noise_rows: int


@dataclass(frozen=True)
class Theme:
    """Some `clusters` of embeddings or text that belong together. Theme 0 has the most rows."""

    id: int
    name: str
    clusters: tuple[int, ...]


@dataclass(frozen=True)
class Description:
    """What the clusters are. Profiles are sorted by how much the clusters explain.

    Only used and `compare` columns are profiled. Of a very wide table's used columns, the
    `unprofiled` that the clusters explain least are left out.
    """

    clusters: tuple[Cluster, ...]
    profiles: tuple[Profile, ...]
    unprofiled: int
    profiled_rows: int
    profiles_sampled: bool
    typical_columns: tuple[str, ...]
    drivers: Drivers
    comparisons: tuple[Comparison, ...]
    themes: tuple[Theme, ...] = ()
