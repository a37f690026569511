"""Finds the row that the user asks about, and gathers what is known of it."""

from numbers import Integral

import numpy as np

from covey.errors import CoveyError
from covey.table.source import Table
from covey.workflow.assign.reasons import reasons_for
from covey.workflow.describe.explanation import Explanation, with_grounds
from covey.workflow.findings import Findings
from covey.workflow.summary import NOISE


def data_row(table: Table, row: int | None, index: int | None) -> int:
    """The place among the data rows of the one with this number, or this `index` in the labels."""
    given = index if row is None else row
    if (
        (row is None) == (index is None)
        or isinstance(given, bool)
        or not isinstance(given, Integral)
    ):
        raise CoveyError("Give one whole number: either the row's number, or its index in labels.")
    is_file = table.name is not None
    if row is None:
        count = table.rows if is_file else len(table.is_data)
        if not -count <= int(given) < count:
            raise CoveyError(
                f"There is no index {given} in labels. Give one from 0 to {count - 1}."
            )
        if is_file:
            return int(given) % count
        row = int(given) % count
    place = int(row) - table.first_row
    if not 0 <= place < len(table.is_data):
        first, last = table.row_number(0), table.row_number(table.rows - 1)
        advice = " Rows count as a spreadsheet shows them. For a place in labels, use index=."
        raise CoveyError(
            f"There is no row {row} of data in {table.whole.cells.source}. "
            f"Give a number from {first} to {last}.{advice * is_file}"
        )
    if not table.is_data[place]:
        raise CoveyError(f"Row {row} is empty, totals or a note, and was not clustered.")
    return int(np.count_nonzero(table.is_data[:place]))


def explain_row(findings: Findings, place: int) -> Explanation:
    """Explain the data row at this place."""
    table, segmentation, assignment = (
        findings.grouping.table,
        findings.segmentation,
        findings.assignment,
    )
    batch, own = table.whole.take(np.array([place])), int(assignment.labels[place])
    chances = dict(zip(segmentation.ids, segmentation.memberships(batch)[0].tolist(), strict=True))
    chances.pop(own, None)
    runner_up = max(chances, key=chances.__getitem__, default=None)
    if own != NOISE and runner_up is not None and not chances[runner_up]:
        # Every other cluster is too unlikely for a float to tell them apart.
        nearest = next(one.nearest for one in findings.summary.clusters if one.id == own)
        runner_up = nearest.cluster if nearest else None
    facts = Explanation(
        row=table.row_number(place),
        cluster=own,
        confidence=float(assignment.confidence[place]),
        outlier_score=float(assignment.outlier_scores[place]),
        runner_up=runner_up,
        oddities=reasons_for(segmentation, batch)[0],
    )
    return with_grounds(facts, batch, segmentation.preparation, findings.summary.description)
