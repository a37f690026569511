"""The frame of a map of places: an equirectangular projection, true to scale at its middle."""

from typing import Any

import numpy as np

from covey.report.style import MUTED
from covey.workflow.lengths import angle_text, length_text
from covey.workflow.prepare.globe import KM_PER_DEGREE
from covey.workflow.summary.evidence import View

# Nearer to a pole than this, a degree of longitude would be drawn too narrow to see.
_STEEPEST = 80

# The scale bar is about this share of the places' extent.
_BAR = 0.2

_STEPS = np.outer(10.0 ** np.arange(-5, 5), [1, 2, 5]).ravel()
_TICK_STEPS = np.array([*_STEPS[_STEPS <= 10], 30, 60])


def framed(drawn: dict[str, Any], view: View) -> dict[str, Any]:
    """The figure, with degrees in proportion, named by their sides, and a scale bar."""
    outlines = (point for patch in view.patches[0] for point in patch.outline)
    points = np.array([*zip(view.x.values, view.y.values, strict=True), *outlines], float)
    if not len(points := points[np.isfinite(points).all(axis=-1)].reshape(-1, 2)):
        return drawn
    (west, south), (east, north) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    squeeze = float(np.cos(np.radians(min(abs(south + north) / 2, _STEEPEST))))
    extent = max((east - west) * squeeze, north - south, 1e-4)
    layout = drawn["layout"]
    layout["xaxis"] |= _ticks(west, east, extent / squeeze, "longitude")
    layout["yaxis"] |= _ticks(south, north, extent, "latitude")
    layout["yaxis"] |= {"scaleanchor": "x", "scaleratio": 1 / squeeze, "automargin": True}
    length = float(_STEPS[_STEPS.searchsorted(_BAR * extent * KM_PER_DEGREE) - 1])
    end, level = west + length / KM_PER_DEGREE / squeeze, south - 0.04 * (north - south)
    bar = {"type": "line", "x0": west, "x1": end, "y0": level, "y1": level}
    layout["shapes"] = [bar | {"line": {"color": MUTED, "width": 3}}]
    words = {"text": length_text(length), "showarrow": False, "xanchor": "left", "xshift": 4}
    layout["annotations"] = [words | {"x": end, "y": level, "font": {"color": MUTED}}]
    return drawn


def _ticks(low: float, high: float, extent: float, angle: str) -> dict[str, Any]:
    """Marks for the places, and for the blank space that a wide figure has beside them."""
    step = float(_TICK_STEPS[min(int(_TICK_STEPS.searchsorted(extent / 8)), len(_TICK_STEPS) - 1)])
    marks = step * np.arange((low - extent) // step, (high + extent) // step + 1)
    middle, reach = ((low + high) / 2, 190) if angle == "longitude" else (0, 90)
    values = marks[np.abs(marks - middle) <= reach].round(6).tolist()
    return {"tickvals": values, "ticktext": [angle_text(value, angle, 6) for value in values]}
