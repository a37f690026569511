"""A latitude and a longitude become coordinates, as `Spot` makes them."""

import math

from sqlglot import exp

from covey.storage.sql.steps import Plan, Step
from covey.storage.sql.terms import Term, call, cases, name, number, plus, squared, times, total
from covey.workflow.prepare.encodings import PositionEncoding
from covey.workflow.prepare.globe import BOUNDS, RADIUS

_TURNED = Step(
    (2, 1), "turned", "Positions point east, north and up from the middle of the places."
)
_ACROSS = Step((2, 2), "across")
_LAID = Step((2, 3), "laid", "They are then kilometres from that middle.")


def position_coordinates(
    plan: Plan, position: PositionEncoding, longitude: str, latitude: str
) -> list[str]:
    """Name the coordinates in kilometres, given the names of the angles."""
    rise, turn = (
        _radians(latitude, "latitude", 0),
        _radians(longitude, "longitude", position.middle.longitude),
    )
    sine, cosine = (f(math.radians(position.middle.latitude)) for f in (math.sin, math.cos))
    height, depth = call("SIN", rise), call("COS", rise) * call("COS", turn)
    east, north, up = (
        name(plan.define(_TURNED, "way", term))
        for term in (
            call("COS", rise) * call("SIN", turn),
            total([times(cosine, height), times(-sine, depth)]),
            total([times(sine, height), times(cosine, depth)]),
        )
    )
    if position.is_flat:
        across = name(plan.define(_ACROSS, "way", call("SQRT", squared(east) + squared(north))))
        divisor = cases([(across.eq(number(0)), number(1))], across)
        stretch = exp.Div(this=call("ATAN2", across, up), expression=divisor, typed=True)
        axes = [times(RADIUS, stretch * way) for way in (east, north)]
    else:
        sloped = (total([north, times(sign, plus(up, -1))]) for sign in (1, -1))
        axes = [times(RADIUS, east), *(times(RADIUS / math.sqrt(2), way) for way in sloped)]
    return [plan.define(_LAID, "km", axis) for axis in axes]


def _radians(alias: str, angle: str, origin: float) -> Term:
    low, high = map(number, BOUNDS[angle])
    is_possible = name(alias).between(low, high)
    return times(math.pi / 180, plus(cases([(is_possible, name(alias))], None), -origin))
