"""Whether the clusters are real, whether they are stable, and what may be wrong with them."""

from covey.workflow.grouping import Grouping
from covey.workflow.partition import Rerun
from covey.workflow.prepare import Preparation
from covey.workflow.summary.verdict import Stability
from covey.workflow.verify.verdict import judge

__all__ = ["cautions", "judge", "stability_of"]


def stability_of(
    grouping: Grouping, rerun: Rerun, rescaled: Preparation | None
) -> Stability | None:
    """`rescaled` prepares the same columns on another scale, unless the user fixed the scale."""
    return None


def cautions(grouping: Grouping) -> tuple[str, ...]:
    return ()
