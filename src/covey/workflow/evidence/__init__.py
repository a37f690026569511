"""The data behind the report's figures."""

from collections.abc import Callable, Sequence

from covey.runtime.blas import serial_products
from covey.runtime.gate import Integers
from covey.runtime.progress import announce, listening
from covey.workflow.evidence.curves import k_distances_of, silhouette_of
from covey.workflow.evidence.dendrogram import dendrogram_of
from covey.workflow.evidence.maps import map_of, mapped_rows
from covey.workflow.grouping import Grouping
from covey.workflow.prepare.order import Places
from covey.workflow.projection import projected
from covey.workflow.summary.choice import Choice
from covey.workflow.summary.evidence import Evidence, KDistances


@serial_products()
def gather_evidence(
    grouping: Grouping, choice: Choice | None, runners_up: Sequence[Callable[[Places], Integers]]
) -> Evidence:
    """Each of `runners_up` labels rows as that of `choice` would."""
    announce("Gathering the evidence")
    sample = mapped_rows(grouping)
    X = grouping.matrix(sample.indices)
    points = projected(X, grouping.projection)
    with listening(None):
        return Evidence(
            silhouette_of(points, sample, grouping.k, grouping.table.rows),
            map_of(grouping, sample, X, points, [label(sample.indices) for label in runners_up]),
            dendrogram_of(grouping),
            _density(grouping, choice),
        )


def _density(grouping: Grouping, choice: Choice | None) -> KDistances | None:
    if choice is None or "min_samples" not in choice.parameters:
        return None
    # HDBSCAN's eps joins clusters, and says nothing of which rows are dense.
    eps = choice.parameters.get("eps") if choice.algorithm == "dbscan" else None
    return k_distances_of(grouping, int(choice.parameters["min_samples"]), eps, choice.rows)
