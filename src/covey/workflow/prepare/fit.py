"""Fits the preparation to a table."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from covey.errors import CoveyError
from covey.runtime.blas import serial_products
from covey.runtime.gate import Floats
from covey.runtime.threads import map_threads
from covey.table.cells import Batch
from covey.table.source import Table
from covey.workflow.prepare import reasons
from covey.workflow.prepare.components import MOST_COMPONENTS, fit_components
from covey.workflow.prepare.donors import fill_blanks, fit_donors
from covey.workflow.prepare.encodings import Encoding, PositionEncoding
from covey.workflow.prepare.globe import RADIUS
from covey.workflow.prepare.options import PrepareOptions, Wishes, check_options
from covey.workflow.prepare.order import order_columns, order_rows
from covey.workflow.prepare.positions import Pair, find_positions, fit_position, position_alone
from covey.workflow.prepare.preparation import (
    Column,
    Preparation,
    encode,
    round_off,
    without_bearings,
)
from covey.workflow.prepare.roles import Finding, examine
from covey.workflow.prepare.scaling import fit_levels, fit_number, fit_shared_unit
from covey.workflow.prepare.selection import is_described, leave_out
from covey.workflow.prepare.survey import LevelSurvey, NumberSurvey, Survey
from covey.workflow.prepare.variants import USUAL, Scaling, other_scalings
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
    return preparations(table, options, varied=False)[USUAL]


@serial_products()
def preparations(
    table: Table,
    options: PrepareOptions | None = None,
    *,
    varied: bool = True,
    on_ground: bool = False,
) -> dict[str, Preparation]:
    """The usual preparation, and others of the same columns unless the user fixed the scale.

    With `on_ground`, only the position is used, and distances are chords in kilometres.
    """
    wishes = check_options(options or PrepareOptions(), table)
    if table.rows < FEWEST_ROWS:
        raise CoveyError(
            f"Clustering needs at least {FEWEST_ROWS} rows, and {table.whole.cells.source} has "
            f"only {reasons.count(table.rows, 'row')} of data."
        )
    examined = map_threads(examine, table.columns, table, wishes)
    pairs, findings = find_positions(dict(zip(table.columns, examined, strict=True)), table, wishes)
    left_out = leave_out(findings, table, wishes)
    if on_ground:
        left_out = position_alone(pairs, findings, left_out)
        wishes = replace(wishes, scale="none", weights={})
    located = [
        encoding
        for pair in pairs
        for encoding in fit_position(
            [findings[name].parsing for name in pair], table.whole, wishes.scale, exact=on_ground
        )
    ]
    used = [one.survey for name, one in findings.items() if one.survey and name not in left_out]
    surveys, sample = _in_canonical_order(used, located, table.whole)

    usual = _fit_encodings(surveys, located, findings, table, wishes)
    weights = _fit_weights(sample, usual, pairs, table, wishes)
    scalings = {USUAL: Scaling(wishes.scale, usual, weights)}
    if varied and wishes.scale == "auto":
        scalings |= other_scalings(scalings[USUAL], surveys, wishes)

    unreadable = (reasons.warn_of_unreadable(survey.parsing, table) for survey in used)
    warnings = tuple(filter(None, [reasons.warn_of_repeats(findings), *unreadable]))
    unused = (found for name, found in findings.items() if name not in usual)
    described = tuple(found.parsing for found in unused if is_described(found, table, wishes))

    def fitted(scaling: Scaling) -> Preparation:
        said, encodings = dict(left_out), []
        for name, encoding in scaling.encodings.items():
            weight, remark = scaling.weights.get(name, (1.0, ""))
            said[name] = reasons.describe_treatment(findings[name], encoding, table.rows) + remark
            encodings.append(replace(encoding, weight=weight))
        donors, components = _fit_jointly(sample, encodings, scaling.scale)
        if on_ground:
            # A row with no position is put far out in space, where it joins no cluster.
            donors = np.full((1, 3), 2 * RADIUS)
        return Preparation(
            columns=tuple(
                Column(name, found.role, name in usual, said[name], table.rows - found.filled)
                for name, found in findings.items()
            ),
            warnings=warnings,
            compare=wishes.compare,
            scale=scaling.scale,
            encodings=tuple(encodings),
            described=described,
            donors=tuple(map(tuple, donors.tolist())),
            components=tuple(map(tuple, components.tolist())),
        )

    return dict(zip(scalings, map_threads(fitted, list(scalings.values())), strict=True))


def _in_canonical_order(
    surveys: list[Survey], located: list[PositionEncoding], batch: Batch
) -> tuple[dict[str, Survey], Batch]:
    """The surveys by name, and a sample of the rows, neither depending on the table's order."""
    columns = [survey.parsing.read(batch) for survey in surveys]
    places_of = {survey.parsing.name: at for at, survey in enumerate(surveys)}
    first = [places_of[encoding.parsing.name] for encoding in located]
    rest = [at for at, survey in enumerate(surveys) if not survey.parsing.angle]
    ranked = rest and order_columns([surveys[at] for at in rest], [columns[at] for at in rest])
    order = first + [rest[at] for at in ranked]
    size = min(len(batch), _SAMPLE_ROWS, _SAMPLE_VALUES // len(order))
    # Uneven steps, since even ones could fall in with a pattern in the rows.
    places = np.sort(np.random.default_rng(0).choice(len(batch), size, replace=False))
    sample = batch.take(
        order_rows(without_bearings(located, [columns[at] for at in order]), places)
    )
    return {surveys[at].parsing.name: surveys[at] for at in order}, sample


def _fit_encodings(
    surveys: Mapping[str, Survey],
    located: list[PositionEncoding],
    findings: Mapping[str, Finding],
    table: Table,
    wishes: Wishes,
) -> dict[str, Encoding]:
    numeric = [survey for survey in surveys.values() if isinstance(survey, NumberSurvey)]
    may_share = (
        table.bare and wishes.scale == "auto" and len(numeric) == len(surveys) and not located
    )
    if may_share and (shared := fit_shared_unit(numeric)):
        return dict(zip(surveys, shared, strict=True))
    positions: dict[str, Encoding] = {encoding.parsing.name: encoding for encoding in located}
    return positions | {
        name: fit_levels(survey, findings[name].order)
        if isinstance(survey, LevelSurvey)
        else fit_number(survey, wishes.scale)
        for name, survey in surveys.items()
        if name not in positions
    }


def _fit_weights(
    sample: Batch,
    encodings: Mapping[str, Encoding],
    pairs: list[Pair],
    table: Table,
    wishes: Wishes,
) -> dict[str, tuple[float, str]]:
    """The weights that are not 1, each with a remark."""
    weights = {}
    if wishes.scale in ("auto", "range") and not (table.bare and len(encodings) <= _DRAWN_COLUMNS):
        coordinates = encode(sample, list(encodings.values()), wishes.scale).T.copy()
        ends = np.cumsum([encoding.width for encoding in encodings.values()])
        blocks = dict(zip(encodings, np.split(coordinates, ends[:-1]), strict=True))
        blocks |= {pair.latitude: blocks[pair.latitude][:1] for pair in pairs}
        for name, evidence, sharing in zip(encodings, *weigh(list(blocks.values())), strict=True):
            weights[name] = (
                float(evidence / np.sqrt(sharing)),
                reasons.describe_weight(evidence, sharing),
            )
    for name in wishes.weights.keys() & encodings.keys():
        weights[name] = (
            wishes.weights[name],
            f" It has weight {wishes.weights[name]:g}, as asked.",
        )
    for pair in pairs:
        deciding = [name for name in pair if name in wishes.weights] or pair
        weights |= dict.fromkeys(pair, max(weights.get(name, (1.0, "")) for name in deciding))
    return weights


def _fit_jointly(sample: Batch, encodings: list[Encoding], scale: str) -> tuple[Floats, Floats]:
    """The donors, and the components if the table is wide."""
    matrix = encode(sample, encodings, scale)
    donors = fit_donors(matrix)
    if scale == "none":
        return donors, np.empty(0)
    fill_blanks(matrix, round_off(donors))
    is_wide = matrix.shape[1] > MOST_COMPONENTS
    return donors, round_off(fit_components(matrix)) if is_wide else np.empty(0)
