"""The data behind the report's figures."""

from collections.abc import Callable, Sequence

from covey.runtime.gate import Integers
from covey.workflow.evidence.geometry import map_of, silhouette_of
from covey.workflow.grouping import Grouping
from covey.workflow.prepare.order import Places
from covey.workflow.sampling import stratified
from covey.workflow.summary.choice import Choice
from covey.workflow.summary.evidence import Evidence

# The silhouette is quadratic in the rows, and more points than this only blot the map.
_MAPPED_ROWS = 3_000


def gather_evidence(
    grouping: Grouping, choice: Choice | None, runners_up: Sequence[Callable[[Places], Integers]]
) -> tuple[Evidence, Places]:
    """The evidence, and the rows on its map."""
    mapped = stratified(grouping.shuffled, grouping.labels, _MAPPED_ROWS)
    X, rows = grouping.points(mapped.indices), grouping.table.rows
    silhouette = silhouette_of(X, mapped, grouping.k, rows)
    points = map_of(X, mapped, grouping.row_numbers(mapped.indices), rows)
    return Evidence(silhouette, points), mapped.indices
