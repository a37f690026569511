"""Say what the clusters are. Everything here follows from the final labels."""

from collections.abc import Sequence

import numpy as np

from covey.runtime.blas import serial_products
from covey.runtime.progress import announce
from covey.workflow.describe.comparison import compare
from covey.workflow.describe.drivers import drivers_of
from covey.workflow.describe.names import leading_marks, names_of
from covey.workflow.describe.neighbours import hearts, neighbour
from covey.workflow.describe.phrasing import cell_texts
from covey.workflow.describe.places import with_places
from covey.workflow.describe.portraits import Portrait, portray
from covey.workflow.describe.rules import rules_of
from covey.workflow.describe.traits import marks_of
from covey.workflow.describe.variables import Sample
from covey.workflow.grouping import Grouping
from covey.workflow.prepare.order import Places
from covey.workflow.sampling import stratified
from covey.workflow.summary.clusters import Cluster, Description, TypicalRow
from covey.workflow.summary.evidence import Evidence
from covey.workflow.summary.verdict import Stability

__all__ = ["describe"]

# 20,000 rows put a share within a percentage point. A wide table makes do with fewer.
_MOST_ROWS, _FEWEST_ROWS, _MOST_VALUES = 20_000, 4_000, 1_000_000

# The quartiles of fewer rows than this are as good as the rows' own values.
_FEWEST_TO_HIDE_AMONG = 5

_TYPICAL_COLUMNS = 8


@serial_products()
def describe(grouping: Grouping, evidence: Evidence, stability: Stability | None) -> Description:
    """Describe the clusters."""
    announce("Describing the clusters")
    table, k, ids = grouping.table, grouping.k, grouping.ids
    size = max(_FEWEST_ROWS, min(_MOST_ROWS, _MOST_VALUES // len(grouping.preparation.encodings)))
    rows = stratified(grouping.shuffled, grouping.labels, size)
    sizes = np.bincount(grouping.labels + 1)[1:].tolist()
    fewest = 1 if grouping.shows_rows else _FEWEST_TO_HIDE_AMONG
    sample = Sample.of(rows, k, fewest)
    withheld = {cluster for cluster in range(k) if sizes[cluster] < fewest}

    portraits, unprofiled = portray(grouping, rows.indices, sample)
    used = [portrait for portrait in portraits if portrait.profile.used]
    marks = [
        leading_marks(
            with_places(marks_of(used, i), used, grouping.preparation, i), sample.sizes, i
        )
        for i in range(k)
    ]
    plain = [_plain_name(size, table.rows, fewest) for size in sizes]
    names = names_of(marks, plain, ids, grouping.names)
    rules = rules_of(grouping, used, withheld)

    blanks = np.sum([p.variable.codes == p.variable.blank for p in used], axis=0)
    typical, nearest = hearts(grouping.points(rows.indices), sample.groups, blanks, k)
    shown = used[:_TYPICAL_COLUMNS] if grouping.shows_rows else []
    typical_rows = _typical_rows(grouping, [rows.indices[places] for places in typical], shown)
    clusters = (
        Cluster(
            id=ids[i],
            name=names[i],
            size=sizes[i],
            share=sizes[i] / table.rows,
            silhouette=evidence.silhouette.clusters[i] if evidence.silhouette else None,
            stability=stability.clusters[i] if stability else None,
            rule=rules[i],
            traits=tuple(mark.trait for mark in marks[i]),
            typical=typical_rows[i],
            nearest=neighbour(used, i, nearest[i], ids[nearest[i]]) if k > 1 else None,
        )
        for i in range(k)
    )
    comparisons = (
        compare(
            p.profile.column, p.term.role, map(p.parsing.read, table.batches()), grouping.labels, k
        )
        for p in portraits
        if not p.profile.used
    )
    return Description(
        clusters=tuple(clusters),
        profiles=tuple(portrait.profile for portrait in portraits),
        unprofiled=len(unprofiled),
        profiled_rows=len(rows.indices),
        profiles_sampled=len(rows.indices) < table.rows,
        typical_columns=tuple(portrait.profile.column for portrait in shown),
        drivers=drivers_of(used, unprofiled, len(rows.indices)),
        comparisons=tuple(filter(None, comparisons)),
    )


def _plain_name(size: int, rows: int, fewest: int) -> str:
    """The name of a cluster of which no trait can be told."""
    if size == rows:
        return "All rows"
    if size < fewest:
        return "A few rows"
    return "Most rows" if 2 * size > rows else "No marked trait"


def _typical_rows(
    grouping: Grouping, places: Sequence[Places], shown: Sequence[Portrait]
) -> list[tuple[TypicalRow, ...]]:
    if not shown:
        return [()] * grouping.k
    rows = np.concatenate(places)
    batch = grouping.table.whole.take(rows)
    cells = zip(
        *(cell_texts(p.parsing.read(batch), p.term.role, p.term.unit) for p in shown), strict=True
    )
    records = map(TypicalRow, grouping.row_numbers(rows), grouping.row_labels(rows), cells)
    return [tuple(next(records) for _ in own) for own in places]
