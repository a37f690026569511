"""Fits each column's encoding, so that one step in any column means about as much."""

from collections.abc import Sequence

import numpy as np

from covey.runtime.gate import Floats
from covey.workflow.prepare.encodings import LevelEncoding, NumberEncoding
from covey.workflow.prepare.survey import LevelSurvey, NumberSurvey
from covey.workflow.prepare.valleys import has_valley

# Values this many standard deviations out count as no farther, so none earns a cluster alone.
_CAP = 4.0

# The bulk of a column leaves out this share at each end, and at least one value.
_TAIL = 0.02
_FEWEST_TO_TRIM = 10

# Values more than this many times the bulk's range beyond it have no part in setting the scale.
_FENCE = 3.0

# Skew above the first figure is corrected to below the second, by the gentlest offset that can.
_SKEWED, _UNSKEWED = 1.0, 0.75
_OFFSETS = (3.0, 1.0, 0.3, 0.1)

# An array's columns plainly have different units if their spreads differ by more than this.
_LIKE_SPREADS = 10.0

# A level with a smaller share of the rows is rare, and so is any after the commonest few dozen.
_RARE = 0.01
_MOST_KEPT_LEVELS = 40


def fit_number(survey: NumberSurvey, scale: str) -> NumberEncoding:
    parsing, sketch = survey.parsing, survey.sketch
    if scale == "none":
        return NumberEncoding(parsing)
    if scale == "standard":
        return NumberEncoding(parsing, survey.mean, survey.deviation)
    if scale == "range":
        low, high = _bulk(sketch, 0.005)
        return NumberEncoding(parsing, low, high - low, 2 * low - high, 2 * high - low)
    usual = _usual(sketch)
    bend, origin = _unskewing(usual)
    centre, spread = _moments(bend * np.log(bend * (usual - origin)) if bend else usual)
    ends = centre + _CAP * spread * np.array([-1, 1])
    low, high = (origin + bend * np.exp(bend * ends) if bend else ends).tolist()
    if bend:
        # Far from zero, the end next to the origin may round onto it.
        low, high = (
            max(low, np.nextafter(origin, np.inf) if bend > 0 else low),
            min(high, np.nextafter(origin, -np.inf) if bend < 0 else high),
        )
    return NumberEncoding(parsing, centre, spread, float(low), float(high), bend, origin)  # type: ignore[arg-type]


def fit_shared_unit(surveys: Sequence[NumberSurvey]) -> list[NumberEncoding] | None:
    """One scale for all the columns, which keeps their geometry, unless their spreads forbid it."""
    centres, spreads = np.array([_moments(_usual(survey.sketch)) for survey in surveys]).T
    if spreads.max() > _LIKE_SPREADS * np.quantile(spreads, 0.25, method="lower"):
        return None
    bulks = np.array([_bulk(survey.sketch, _TAIL) for survey in surveys])
    reach = float(np.diff(bulks).max())
    return [
        NumberEncoding(survey.parsing, centre, float(spreads.max()), low - reach, high + reach)
        for survey, centre, (low, high) in zip(
            surveys, centres.tolist(), bulks.tolist(), strict=True
        )
    ]


def _bulk(ordered: Floats, tail: float) -> tuple[float, float]:
    trim = max(1, int(tail * len(ordered))) if len(ordered) >= _FEWEST_TO_TRIM else 0
    trim = trim if ordered[trim] < ordered[-1 - trim] else 0
    return float(ordered[trim]), float(ordered[-1 - trim])


def _usual(ordered: Floats) -> Floats:
    low, high = _bulk(ordered, _TAIL)
    # The margin keeps rounding from deciding about whole numbers that lie on the fence.
    reach = (_FENCE + 1e-6) * (high - low)
    return ordered[(ordered >= low - reach) & (ordered <= high + reach)]


def _moments(ordered: Floats) -> tuple[float, float]:
    span = ordered[-1] - ordered[0]
    fractions = (ordered - ordered[0]) / span
    return float(ordered[0] + span * fractions.mean()), float(span * fractions.std())


def _skew(ordered: Floats) -> float:
    centre, spread = _moments(ordered)
    scores = (ordered - centre) / spread
    return round(float((scores * scores * scores).mean()), 9)


def _unskewing(ordered: Floats) -> tuple[int, float]:
    """The bend and origin of the logarithm that corrects the skew, or a bend of 0."""
    skew = _skew(ordered)
    if abs(skew) <= _SKEWED or len(ordered) < _FEWEST_TO_TRIM:
        return 0, 0.0
    bend = 1 if skew > 0 else -1
    rising = (bend * ordered)[::bend]
    first, median, third = np.quantile(rising, [0.25, 0.5, 0.75])
    # A symmetric group and a smaller one far off are not skew, and a logarithm would blur them.
    if first < median and third - median < 1.499 * (median - first) and has_valley(rising):
        return 0, 0.0
    spread = _moments(rising)[1]
    for offset in _OFFSETS:
        origin = rising[0] - offset * spread
        if origin < rising[0] and _skew(np.log(rising - origin)) < _UNSKEWED:
            break
    return (bend, float(bend * origin)) if origin < rising[0] else (0, 0.0)


def fit_levels(survey: LevelSurvey, order: Sequence[str]) -> LevelEncoding:
    """Ranks as standard scores, or else centred indicators.

    Two different levels are then √2 apart, as two random standard scores are on average.
    """
    if order:
        seen = dict(zip(survey.keys, survey.counts.tolist(), strict=True))
        shares = np.array([seen.get(key, 0) for key in order]) / survey.filled
        ranks = np.arange(len(order)) - shares @ np.arange(len(order))
        scores = np.clip(ranks / np.sqrt(shares @ ranks**2), -_CAP, _CAP)
        return _levels(survey, order, scores[:, None])
    commonest = np.sort(survey.counts)[::-1]
    crowded_out = commonest[_MOST_KEPT_LEVELS] if len(commonest) > _MOST_KEPT_LEVELS else 0
    rare = (survey.counts < _RARE * survey.filled) | (survey.counts <= crowded_out)
    if rare.all():
        rare[np.argsort(-survey.counts, kind="stable")[:_MOST_KEPT_LEVELS]] = False
    rare &= rare.sum() > 1
    counts = np.append(survey.counts[~rare], [survey.counts[rare].sum()] * int(rare.any()))
    points = np.eye(len(counts)) - counts / survey.filled
    if len(counts) == 2:
        points = np.sqrt(2) * points[:, 1:]
    return _levels(
        survey, [k for k, pooled in zip(survey.keys, rare, strict=True) if not pooled], points
    )


def _levels(survey: LevelSurvey, keys: Sequence[str], points: Floats) -> LevelEncoding:
    return LevelEncoding(survey.parsing, tuple(keys), tuple(map(tuple, points.tolist())))
