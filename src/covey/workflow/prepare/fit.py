"""Fits the preparation to a table."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from covey.errors import CoveyError
from covey.runtime.gate import LARGEST_VALUE
from covey.runtime.threads import map_threads
from covey.table import dates
from covey.table.cells import Batch
from covey.table.numbers import Numbers
from covey.table.source import Table
from covey.workflow.prepare import reasons
from covey.workflow.prepare.components import MOST_COMPONENTS, fit_components
from covey.workflow.prepare.copies import find_copies
from covey.workflow.prepare.donors import fill_blanks, fit_donors
from covey.workflow.prepare.encodings import Encoding
from covey.workflow.prepare.names import earlier_outputs
from covey.workflow.prepare.options import CONSTANT, DATE, PrepareOptions, Wishes, check_options
from covey.workflow.prepare.order import order_columns, order_rows
from covey.workflow.prepare.preparation import Column, Preparation, encode, round_off
from covey.workflow.prepare.roles import CLUSTERED_ROLES, Finding, examine
from covey.workflow.prepare.scaling import fit_levels, fit_number, fit_shared_unit
from covey.workflow.prepare.survey import LevelSurvey, NumberSurvey, Survey
from covey.workflow.prepare.weights import weigh

FEWEST_ROWS = 3

# What relates columns to each other is fitted on this many rows, or fewer if they are very wide.
_SAMPLE_ROWS = 5000
_SAMPLE_VALUES = 8_000_000

# An array this narrow is a drawing, which weights would distort.
_DRAWN_COLUMNS = 3


def prepare(table: Table, options: PrepareOptions | None = None) -> Preparation:
    """Give each column a role, and fit the steps that turn the used ones into a matrix.

    >>> from covey.table.source import open_table
    >>> rows = {"id": [7, 8, 9], "age": [31, None, 58], "city": ["Oslo", "oslo ", "Rome"]}
    >>> [(column.name, column.role, column.used) for column in prepare(open_table(rows)).columns]
    [('id', 'identifier', False), ('age', 'number', True), ('city', 'category', True)]
    """
    wishes = check_options(options or PrepareOptions(), table)
    batch = table.whole
    if table.rows < FEWEST_ROWS:
        raise CoveyError(
            f"There {'is' if table.rows == 1 else 'are'} only {reasons.count(table.rows, 'row')} of "
            f"data in {batch.cells.source}. Clustering needs at least {FEWEST_ROWS}."
        )
    findings = dict(
        zip(table.columns, map_threads(examine, table.columns, table, wishes), strict=True)
    )
    said = _reasons_to_leave_out(findings, wishes)
    surveys = {n: found.survey for n, found in findings.items() if found.survey and n not in said}
    _check_usable(table, findings, said, wishes)

    values = {name: survey.parsing.read(batch) for name, survey in surveys.items()}
    if wishes.scale != "none":
        unweighted = {name: surveys[name] for name in surveys if name not in wishes.weights}
        for name, original in find_copies(unweighted, values, table.bare).items():
            said[name] = f'It repeats "{original}".'
            del surveys[name], values[name]
    names = list(surveys)
    names = [names[at] for at in order_columns(list(surveys.values()), list(values.values()))]
    size = min(table.rows, _SAMPLE_ROWS, _SAMPLE_VALUES // len(names))
    # Uneven steps, since even ones could fall in with a pattern in the rows.
    places = np.sort(np.random.default_rng(0).choice(table.rows, size, replace=False))
    sample = batch.take(order_rows([values[name] for name in names], places))

    encodings = _fit_encodings({name: surveys[name] for name in names}, findings, table, wishes)
    for name, encoding in encodings.items():
        said[name] = reasons.describe_treatment(findings[name], encoding, table.rows)
    for name, (weight, remark) in _fit_weights(sample, encodings, table, wishes).items():
        encodings[name] = replace(encodings[name], weight=weight)
        said[name] += remark
    donors, components = _fit_jointly(sample, list(encodings.values()), wishes.scale)

    warnings = reasons.warn_of_repeats(findings)
    for name in (name for name in findings if name in encodings):
        warnings += reasons.warn_of_unreadable(findings[name], table)
    columns = tuple(
        Column(name, found.role, name in encodings, said[name], table.rows - found.filled)
        for name, found in findings.items()
    )
    described = tuple(
        found.parsing
        for name, found in findings.items()
        if name not in encodings and _is_described(found, table, wishes)
    )
    return Preparation(
        columns,
        tuple(warnings),
        wishes.compare,
        wishes.scale,
        tuple(encodings.values()),
        described,
        tuple(map(tuple, donors.tolist())),
        tuple(map(tuple, components.tolist())),
    )


def _reasons_to_leave_out(findings: Mapping[str, Finding], wishes: Wishes) -> dict[str, str]:
    earlier, said = earlier_outputs(list(findings)), {}
    for name, finding in findings.items():
        asked = name in (wishes.use or ())
        if name in wishes.compare:
            said[name] = "It is compared with the clusters, so it has no part in making them."
        elif name in wishes.ignore:
            said[name] = "It is ignored, as asked."
        elif finding.role not in CLUSTERED_ROLES and not (asked and finding.role == DATE):
            said[name] = finding.reason
        elif wishes.use is not None and not asked:
            said[name] = "It is not named in use."
        elif name in earlier and not asked and name not in wishes.roles:
            said[name] = "It looks like the output of an earlier run."
        elif wishes.weights.get(name) == 0:
            said[name] = "Its weight is 0, as asked."
    return said


def _check_usable(
    table: Table, findings: Mapping[str, Finding], said: Mapping[str, str], wishes: Wishes
) -> None:
    source = table.whole.cells.source
    if len(said) == len(findings):
        listed = " ".join(f'"{name}": {reason}' for name, reason in list(said.items())[:6])
        advice = "Name the columns to cluster on with --use, or set their --roles."
        if all(finding.role == CONSTANT for finding in findings.values()):
            advice = "All of its rows are the same, so there is nothing to tell apart."
        elif len(findings) == 1 and table.whole.cells.separator:
            advice += " If it has several columns, name their --separator."
        raise CoveyError(f"No column of {source} can be used. {listed} {advice}")
    for name, finding in findings.items():
        if finding.doubt is not None and (name not in said or name in wishes.compare):
            cell = table.whole.cells.columns[name][finding.doubt]
            raise CoveyError(
                f'"{cell}", in row {table.row_number(finding.doubt)} of column "{name}" of {source}, '
                'could have decimals or thousands. Name the decimal mark with --decimal "." or ",".'
            )
        survey = finding.survey
        if name not in said and isinstance(survey, NumberSurvey):
            if (largest := np.abs(survey.sketch).max()) > LARGEST_VALUE:
                raise CoveyError(
                    f'Column "{name}" of {source} reaches {largest:.3g}, too large to square. '
                    "Divide it by a constant, or ignore it."
                )


def _fit_encodings(
    surveys: Mapping[str, Survey], findings: Mapping[str, Finding], table: Table, wishes: Wishes
) -> dict[str, Encoding]:
    numeric = [survey for survey in surveys.values() if isinstance(survey, NumberSurvey)]
    if table.bare and wishes.scale == "auto" and len(numeric) == len(surveys):
        if shared := fit_shared_unit(numeric):
            return dict(zip(surveys, shared, strict=True))
    return {
        name: fit_levels(survey, findings[name].order)
        if isinstance(survey, LevelSurvey)
        else fit_number(survey, wishes.scale)
        for name, survey in surveys.items()
    }


def _fit_weights(
    sample: Batch, encodings: Mapping[str, Encoding], table: Table, wishes: Wishes
) -> dict[str, tuple[float, str]]:
    """The weights that are not 1, each with a remark."""
    weights = {}
    if wishes.scale in ("auto", "range") and not (table.bare and len(encodings) <= _DRAWN_COLUMNS):
        coordinates = encode(sample, list(encodings.values()), wishes.scale).T.copy()
        ends = np.cumsum([encoding.width for encoding in encodings.values()])
        for name, evidence, sharing in zip(
            encodings, *weigh(np.split(coordinates, ends[:-1])), strict=True
        ):
            weights[name] = (
                float(evidence / np.sqrt(sharing)),
                reasons.describe_weight(evidence, sharing),
            )
    for name in wishes.weights.keys() & encodings.keys():
        weights[name] = (
            wishes.weights[name],
            f" It has weight {wishes.weights[name]:g}, as asked.",
        )
    return weights


def _fit_jointly(sample: Batch, encodings: list[Encoding], scale: str) -> tuple[Numbers, Numbers]:
    """The donors, and the components if the table is wide."""
    matrix = encode(sample, encodings, scale)
    donors = fit_donors(matrix)
    if scale == "none":
        return donors, np.empty(0)
    fill_blanks(matrix, round_off(donors))
    is_wide = matrix.shape[1] > MOST_COMPONENTS
    return donors, round_off(fit_components(matrix)) if is_wide else np.empty(0)


def _is_described(finding: Finding, table: Table, wishes: Wishes) -> bool:
    name = finding.parsing.name
    if name in wishes.compare:
        return True
    if finding.role != DATE or name in wishes.ignore:
        return False
    # Dates that read two ways are not worth stopping for, nor worth a wrong profile.
    column = table.whole.cells.columns[name]
    known = finding.parsing.day_first is not None or column.dtype != pl.String
    return known or not dates.order_matters(column)
