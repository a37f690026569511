"""The rows that fit their clusters worst, and the columns that make them odd."""

from covey.workflow.assign import Assignment, Segmentation
from covey.workflow.grouping import Grouping
from covey.workflow.summary.oddities import OddRow


def oddest_rows(
    grouping: Grouping, segmentation: Segmentation, assignment: Assignment
) -> tuple[OddRow, ...]:
    return ()
