"""Which columns are used, which are only described, and what stops a run."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from covey.errors import CoveyError
from covey.runtime.gate import LARGEST_VALUE, SMALLEST_SCALE
from covey.table import dates
from covey.table.source import Table
from covey.workflow.prepare.copies import find_copies
from covey.workflow.prepare.names import earlier_outputs
from covey.workflow.prepare.options import CLUSTERED_ROLES, CONSTANT, DATE, TEXT, Wishes
from covey.workflow.prepare.roles import Finding
from covey.workflow.prepare.survey import NumberSurvey


def leave_out(findings: Mapping[str, Finding], table: Table, wishes: Wishes) -> dict[str, str]:
    """The columns that are not used, each with its reason."""
    earlier = earlier_outputs(list(findings))
    reasons = {name: _reason(found, name in earlier, wishes) for name, found in findings.items()}
    left_out = {name: reason for name, reason in reasons.items() if reason}
    if len(left_out) == len(findings):
        raise _nothing_to_use(findings, left_out, table)
    for name, finding in findings.items():
        if name not in left_out or name in wishes.compare:
            _check_values(finding, table, wishes.scale)
    if wishes.scale == "none":
        return left_out
    surveys = {
        name: finding.survey
        for name, finding in findings.items()
        if finding.survey
        and name not in left_out
        and name not in wishes.weights
        and not finding.parsing.angle
    }
    values = {name: survey.parsing.read(table.whole) for name, survey in surveys.items()}
    copies = find_copies(surveys, values, same_unit=table.bare)
    return left_out | {name: f'It repeats "{original}".' for name, original in copies.items()}


def _reason(finding: Finding, is_earlier_output: bool, wishes: Wishes) -> str | None:
    name = finding.parsing.name
    asked = name in (wishes.use or ())
    if name in wishes.compare:
        return "It is compared with the clusters, so it has no part in making them."
    if name in wishes.ignore:
        return "It is ignored, as asked."
    if is_earlier_output and not asked and name not in wishes.roles:
        return "It looks like the output of an earlier run."
    if finding.role not in CLUSTERED_ROLES and not (asked and finding.role == DATE):
        return finding.reason
    if wishes.use is not None and not asked:
        return "It is not named in use."
    return "Its weight is 0, as asked." if wishes.weights.get(name) == 0 else None


def _nothing_to_use(
    findings: Mapping[str, Finding], left_out: Mapping[str, str], table: Table
) -> CoveyError:
    cells = table.whole.cells
    listed = " ".join(f'"{name}": {reason}' for name, reason in list(left_out.items())[:6])
    advice = "Name the columns to cluster on with --use, or set their --roles."
    if all(finding.role == CONSTANT for finding in findings.values()):
        advice = "All of its rows are the same, so there is nothing to tell apart."
    elif texts := [name for name, finding in findings.items() if finding.role == TEXT]:
        advice += f' To cluster free text, give --text "{texts[0]}".'
    elif len(findings) == 1 and cells.separator:
        advice += " If it has several columns, name their --separator."
    return CoveyError(f"No column of {cells.source} can be used. {listed} {advice}")


def _check_values(finding: Finding, table: Table, scale: str) -> None:
    name, cells = finding.parsing.name, table.whole.cells
    if finding.doubt is not None:
        raise CoveyError(
            f'"{cells.columns[name][finding.doubt]}", in row {table.row_number(finding.doubt):,} '
            f'of column "{name}" of {cells.source}, could have decimals or thousands. Name the '
            'decimal mark with --decimal "." or ",".'
        )
    survey = finding.survey
    largest = np.abs(survey.sketch).max(initial=0) if isinstance(survey, NumberSurvey) else 0
    if largest > LARGEST_VALUE or (scale == "none" and 0 < largest < SMALLEST_SCALE):
        raise CoveyError(
            f'Column "{name}" of {cells.source} reaches {largest:.3g}, which cannot be squared. '
            "Multiply it by a constant, or ignore it."
        )


def is_described(finding: Finding, table: Table, wishes: Wishes) -> bool:
    """Whether a column that is not used is still profiled."""
    name = finding.parsing.name
    if name in wishes.compare:
        return True
    if finding.role != DATE or name in wishes.ignore:
        return False
    # Dates that read two ways are not worth stopping for, nor worth a wrong profile.
    column = table.whole.cells.columns[name]
    known = finding.parsing.day_first is not None or column.dtype != pl.String
    return known or not dates.order_matters(column)
