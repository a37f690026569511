"""Say what the clusters are. Everything here follows from the final labels."""

from typing import NamedTuple

import numpy as np

from covey.runtime.gate import Integers
from covey.runtime.progress import announce
from covey.table.source import Table
from covey.workflow.describe.comparison import compare
from covey.workflow.describe.geometry import map_of, silhouette_of
from covey.workflow.describe.names import names_from, traits_of
from covey.workflow.describe.profiles import profile
from covey.workflow.prepare import Preparation
from covey.workflow.prepare.order import Places
from covey.workflow.sampling import stratified
from covey.workflow.summary import NOISE, Cluster, Comparison, Map, Profile, Silhouette

__all__ = ["Description", "describe"]

# Enough to put a share within a percentage point.
_PROFILED_ROWS = 20_000

# The silhouette is quadratic in the rows, and more points than this only blot the map.
_MAPPED_ROWS = 3_000


class Description(NamedTuple):
    """`mapped` holds the indices of the rows on the map."""

    clusters: tuple[Cluster, ...]
    profiles: tuple[Profile, ...]
    profiled_rows: int
    silhouette: Silhouette | None
    map: Map
    mapped: Places
    comparisons: tuple[Comparison, ...]


def describe(
    table: Table, preparation: Preparation, labels: Integers, shuffled: Places
) -> Description:
    """Describe the clusters in `labels`. Samples come from the front of `shuffled`."""
    announce("Describing the clusters")
    sizes = np.bincount(labels[labels != NOISE]).tolist()
    k = len(sizes)
    shown = [c for c in preparation.columns if c.used or c.name in preparation.compare]

    profiled = stratified(shuffled, labels, _PROFILED_ROWS)
    batch = table.whole.take(profiled.indices)
    profiles = [profile(c, preparation.values(batch, c.name), profiled, k) for c in shown]
    profiles.sort(key=lambda one: (-round(one.explained, 9), one.column))
    traits = [traits_of(cluster, profiles) for cluster in range(k)]

    mapped = stratified(shuffled, labels, _MAPPED_ROWS)
    X = preparation.matrix(table.whole.take(mapped.indices))
    silhouette, silhouettes = silhouette_of(X, mapped, k, table.rows)
    row_numbers = (table.first_row + np.flatnonzero(table.is_data)[mapped.indices]).tolist()

    def compared(name: str, role: str) -> Comparison | None:
        values = (preparation.values(batch, name) for batch in table.batches())
        return compare(name, role, values, labels, k)

    comparisons = [compared(c.name, c.role) for c in shown if c.name in preparation.compare]
    return Description(
        clusters=tuple(
            Cluster(i, name, sizes[i], sizes[i] / table.rows, silhouettes[i], traits[i])
            for i, name in enumerate(names_from(traits))
        ),
        profiles=tuple(profiles),
        profiled_rows=len(profiled.indices),
        silhouette=silhouette,
        map=map_of(X, mapped, row_numbers, table.rows),
        mapped=mapped.indices,
        comparisons=tuple(filter(None, comparisons)),
    )
