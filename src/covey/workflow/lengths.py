"""Distances and angles on the Earth, as people write them. Lengths are held in kilometres."""

import re

from covey.runtime.gate import Floats
from covey.workflow.prepare import Preparation
from covey.workflow.prepare.globe import on_ground

_UNITS = {
    r"m|met(?:re|er)s?": 0.001,
    r"km|kilomet(?:re|er)s?": 1.0,
    r"mi|miles?": 1.609344,
}


def length_of(text: str) -> float | None:
    """The length that the text gives, if it gives one.

    >>> length_of("500m"), length_of("1.5 km"), length_of("500")
    (0.5, 1.5, None)
    """
    for unit, size in _UNITS.items():
        if match := re.fullmatch(rf"(\d+\.?\d*|\.\d+) ?(?:{unit})", text.strip().lower()):
            return float(match[1]) * size
    return None


def length_text(length: float, figures: int = 2) -> str:
    """
    >>> length_text(0.0412), length_text(0.9999), length_text(1234.5)
    ('41 m', '1 km', '1,200 km')
    """
    length = float(f"{length:.{figures}g}")
    return f"{1000 * length:.6g} m" if length < 1 else f"{length:,.6g} km"


def ground_distances(preparation: Preparation, distances: Floats) -> Floats | None:
    """Distances between prepared rows as lengths, if the rows are nothing but a position."""
    if len(preparation.encodings) != 2 or not preparation.positions:
        return None
    (position,) = preparation.positions
    lengths = distances * position.unit / position.weight
    return lengths if position.is_flat else on_ground(lengths)


def angle_text(degrees: float, angle: str, decimals: int) -> str:
    """
    >>> angle_text(181.62, "longitude", 1), angle_text(-20.0, "latitude", 3)
    ('178.4°W', '20°S')
    """
    degrees -= 360 * round(degrees / 360)
    size = f"{round(abs(degrees), decimals):.{decimals}f}"
    size = size.rstrip("0").rstrip(".") if decimals else size
    side = ("NS" if angle == "latitude" else "EW")[int(degrees < 0)]
    return f"{size}°{side * (size not in ('0', '180'))}"


def spot_text(latitude: float, longitude: float, decimals: int) -> str:
    """Such as "20.4°S 178.4°W"."""
    north, east = (
        angle_text(latitude, "latitude", decimals),
        angle_text(longitude, "longitude", decimals),
    )
    return f"{north} {east}"
