"""Other ways to scale and weigh the same columns, since no one way shows every table's groups."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from covey.workflow.prepare.encodings import Encoding, PositionEncoding
from covey.workflow.prepare.options import Wishes
from covey.workflow.prepare.positions import DEVIATIONS_IN_RANGE
from covey.workflow.prepare.scaling import fit_number
from covey.workflow.prepare.survey import NumberSurvey, Survey

USUAL, RANGES, NUMBERS, EQUAL = "usual", "ranges", "numbers", "equal"

# Unweighted standard scores are capped further out than the usual ones, as skew stays in them.
_CAP = 6.0

_NO_SAY = " It has no say, as the groups are clearest in the numbers alone."


class Scaling(NamedTuple):
    """Each column's encoding, and its weight with a remark where that is not 1."""

    scale: str
    encodings: Mapping[str, Encoding]
    weights: Mapping[str, tuple[float, str]]


def other_scalings(
    usual: Scaling, surveys: Mapping[str, Survey], wishes: Wishes
) -> dict[str, Scaling]:
    """Numbers by their ranges; and the numbers alone, or failing that all columns alike."""
    numbers = {name: one for name, one in surveys.items() if isinstance(one, NumberSurvey)}
    by_range = {name: _by_range(survey, usual.encodings[name]) for name, survey in numbers.items()}
    # A range is about four standard deviations, so levels shrink to keep their share.
    shrunk = {
        name: (weight if name in numbers else weight / 2, remark)
        for name in surveys
        for weight, remark in [usual.weights.get(name, (1.0, ""))]
    }
    others = {RANGES: Scaling("range", {**usual.encodings, **by_range}, shrunk)} if numbers else {}
    if wishes.weights:
        return others
    if 1 < len(numbers) < len(surveys) and wishes.use is None:
        silenced = dict.fromkeys(surveys.keys() - numbers.keys(), (0.0, _NO_SAY))
        return others | {NUMBERS: usual._replace(weights={**usual.weights, **silenced})}
    standard = {
        name: _standard(survey) for name, survey in numbers.items() if not survey.parsing.angle
    }
    return others | {EQUAL: Scaling("auto", {**usual.encodings, **standard}, {})}


def _by_range(survey: NumberSurvey, usual: Encoding) -> Encoding:
    if isinstance(usual, PositionEncoding):
        return replace(usual, unit=usual.unit * DEVIATIONS_IN_RANGE)
    return fit_number(survey, "range")


def _standard(survey: NumberSurvey) -> Encoding:
    plain = fit_number(survey, "standard")
    reach = _CAP * plain.spread
    return replace(plain, low=plain.centre - reach, high=plain.centre + reach)
