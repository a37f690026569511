"""The rows that fit their clusters worst, and the columns that make them odd."""

import numpy as np

from covey.workflow.assign.reasons import reasons_for
from covey.workflow.assign.segmentation import Assignment, Segmentation
from covey.workflow.grouping import Grouping
from covey.workflow.summary import NOISE
from covey.workflow.summary.oddities import OddRow

MOST_ODD_ROWS = 10

# A row that scores less than this is within the usual edge of its cluster.
_ODD = 0.5


def oddest_rows(
    grouping: Grouping, segmentation: Segmentation, assignment: Assignment
) -> tuple[OddRow, ...]:
    """The oddest first. There are none if the summary may not show rows."""
    if not grouping.shows_rows:
        return ()
    odd = grouping.shuffled[assignment.outlier_scores[grouping.shuffled] > _ODD]
    rows = odd[np.argsort(-assignment.outlier_scores[odd], kind="stable")[:MOST_ODD_ROWS]]
    # Noise, being -1, indexes the last entry.
    ids = np.array([*grouping.ids, NOISE])[grouping.labels[rows]].tolist()
    scores = assignment.outlier_scores[rows].round(3).tolist()
    reasons = reasons_for(segmentation, grouping.table.whole.take(rows))
    named = grouping.row_numbers(rows), grouping.row_labels(rows)
    return tuple(map(OddRow, *named, ids, scores, reasons))
