"""The roundest number or date that divides the rows nearly as well as the best one does."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from covey.runtime.gate import Floats

MILLISECONDS_A_DAY = 86_400_000

# Each step from 100 to 50 to 10 to 5, or from years to months to days, must add this much to F1.
_STEP_COST = 0.004

# In a wide gap, the middle is worth one step but not two.
_OFF_CENTRE_COST = 0.006

# A threshold that loses more F1 than this is no answer, however many digits the right one has.
_MOST_LOST = 0.015

_CALENDAR_STEPS = ("Y", "M", "D", "h", "10m", "m", "s", "ms")


class Scale(NamedTuple):
    """What thresholds a column allows. Values within `blur` of one, as a share, could fall on
    either side of it, by how an engine rounds.
    """

    is_date: bool
    is_whole: bool
    blur: float


class Threshold(NamedTuple):
    """`cut` of the values lie below. One equal to `value` is among them if `holds_equal`."""

    value: float
    holds_equal: bool
    cut: int


def milliseconds(days: Floats) -> Floats:
    """Dates as whole numbers, which compare exactly however they were read."""
    return np.rint(days * MILLISECONDS_A_DAY)


def round_threshold(numbers: Floats, scores: Floats, scale: Scale, is_lower: bool) -> Threshold:
    """`scores[i]` is the F1 with i of the rising `numbers` below. Dates become milliseconds."""
    numbers = milliseconds(numbers) if scale.is_date else numbers
    first = 1 + int(scores[1:-1].argmax())
    worse = scores[first:-1] < scores[first]
    last = first + (int(worse.argmax()) if worse.any() else len(worse)) - 1
    low, high = float(numbers[first - 1]), float(numbers[last])
    middle, reach = low / 2 + high / 2, high / 2 - low / 2

    best, best_worth = Threshold(high, False, last), -math.inf
    ladder = _dates_near(middle) if scale.is_date else _numbers_near(middle, reach, scale.is_whole)
    for step, values in enumerate(ladder):
        if scores[first] - step * _STEP_COST <= best_worth:
            break
        for value in values:
            off_centre = min(1.0, abs(value - middle) / reach) if reach else 1.0
            cost = step * _STEP_COST + off_centre * _OFF_CENTRE_COST
            # Other things being equal, it is "above 2" and "below 2.5", but "at most 2".
            options = list(_options(numbers, value, scale))
            for option in options if is_lower or scale.is_whole else options[::-1]:
                is_close = scores[option.cut] >= scores[first] - _MOST_LOST
                if is_close and scores[option.cut] - cost > best_worth + 1e-12:
                    best, best_worth = option, float(scores[option.cut] - cost)
    return best


def _options(numbers: Floats, value: float, scale: Scale) -> Iterator[Threshold]:
    blur = abs(value) * scale.blur
    below, upto = int(numbers.searchsorted(value)), int(numbers.searchsorted(value, "right"))
    is_blurred = (below > 0 and value - numbers[below - 1] < blur) or (
        upto < len(numbers) and numbers[upto] - value < blur
    )
    if is_blurred:
        return
    # "Up to 1 May" would leave unclear what becomes of that day's afternoon.
    if not scale.is_date and 0 < upto < len(numbers):
        yield Threshold(value, True, upto)
    if 0 < below < len(numbers):
        yield Threshold(value, False, below)


def _numbers_near(middle: float, reach: float, is_whole: bool) -> Iterator[list[float]]:
    """The multiples on each side, of ever smaller steps: 100, 50, 10, 5, 1 and so on."""
    top = math.floor(math.log10(max(abs(middle), reach))) + 1
    for power in range(top, max(top - 17, -1 if is_whole else -300), -1):
        for digit in (5, 1)[power == top :]:
            below = math.floor(middle / float(f"{digit}e{power}"))
            yield [float(f"{times * digit}e{power}") for times in (below, below + 1)]


def _dates_near(middle: float) -> Iterator[list[float]]:
    for step in _CALENDAR_STEPS:
        start = np.array([int(middle)], "M8[ms]").astype(f"M8[{step}]")
        yield (start + np.arange(2)).astype("M8[ms]").astype(np.float64).tolist()
