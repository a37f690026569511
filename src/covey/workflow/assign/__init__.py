"""The stored rule that labels a row, whether the row was clustered or is new."""

from covey.workflow.assign.assigner import Assigner
from covey.workflow.assign.centres import Centres
from covey.workflow.assign.exemplars import Exemplars
from covey.workflow.assign.mixture import Components
from covey.workflow.assign.segmentation import Assignment, Segmentation

__all__ = [
    "ASSIGNERS",
    "Assigner",
    "Assignment",
    "Centres",
    "Components",
    "Exemplars",
    "Segmentation",
]

# Every kind of assigner that a model file may hold.
ASSIGNERS: dict[str, type[Assigner]] = {
    Centres.kind: Centres,
    Components.kind: Components,
    Exemplars.kind: Exemplars,
}
