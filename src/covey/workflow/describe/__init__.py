"""Say what the clusters are. Everything here follows from the final labels."""

from typing import NamedTuple

import numpy as np

from covey.runtime.gate import Integers
from covey.runtime.progress import announce
from covey.table.source import Table
from covey.workflow.describe.comparison import compare
from covey.workflow.describe.names import names_from, traits_of
from covey.workflow.describe.profiles import profile
from covey.workflow.grouping import Grouping
from covey.workflow.prepare import Preparation
from covey.workflow.prepare.order import Places
from covey.workflow.sampling import stratified
from covey.workflow.summary import NOISE
from covey.workflow.summary.clusters import Cluster, Comparison, Description, Drivers, Rule
from covey.workflow.summary.evidence import Evidence
from covey.workflow.summary.verdict import Stability

__all__ = ["describe"]

# Enough to put a share within a percentage point.
_PROFILED_ROWS = 20_000


def describe(grouping: Grouping, evidence: Evidence, stability: Stability | None) -> Description:
    """Describe the clusters."""
    announce("Describing the clusters")
    table, preparation, labels = grouping.table, grouping.preparation, grouping.labels
    sizes, k = np.bincount(labels[labels != NOISE]).tolist(), grouping.k
    shown = [c for c in preparation.columns if c.used or c.name in preparation.compare]

    profiled = stratified(grouping.shuffled, labels, _PROFILED_ROWS)
    batch = table.whole.take(profiled.indices)
    profiles = [profile(c, preparation.values(batch, c.name), profiled, k) for c in shown]
    profiles.sort(key=lambda one: (-round(one.explained, 9), one.column))
    traits = [traits_of(cluster, profiles) for cluster in range(k)]

    def compared(name: str, role: str) -> Comparison | None:
        values = (preparation.values(batch, name) for batch in table.batches())
        return compare(name, role, values, labels, k)

    comparisons = [compared(c.name, c.role) for c in shown if c.name in preparation.compare]
    silhouettes = evidence.silhouette.clusters if evidence.silhouette else (None,) * k
    stabilities = stability.clusters if stability else (None,) * k
    return Description(
        clusters=tuple(
            Cluster(
                grouping.ids[i],
                grouping.names.get(i, name),
                sizes[i],
                sizes[i] / table.rows,
                silhouettes[i],
                stabilities[i],
                Rule("All rows", "1 = 1", sizes[i] / table.rows, 1.0, False, ()),
                traits[i],
                (),
                None,
            )
            for i, name in enumerate(names_from(traits))
        ),
        profiles=tuple(profiles),
        unprofiled=0,
        typical_columns=(),
        drivers=Drivers((), (), ""),
        profiled_rows=len(profiled.indices),
        profiles_sampled=len(profiled.indices) < table.rows,
        comparisons=tuple(filter(None, comparisons)),
    )
