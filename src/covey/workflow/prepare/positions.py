"""Finds the pairs of columns that are a latitude and a longitude, and fits their encodings."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from covey.errors import CoveyError
from covey.runtime.gate import Floats
from covey.table.cells import Batch
from covey.table.source import Table
from covey.table.spellings import quoted
from covey.workflow.prepare.encodings import PositionEncoding
from covey.workflow.prepare.globe import BOUNDS, KM_PER_DEGREE, RADIUS, Spot, within_bounds
from covey.workflow.prepare.names import words_of
from covey.workflow.prepare.options import EMPTY, LATITUDE, LONGITUDE, Wishes
from covey.workflow.prepare.parsing import Parsing, number_parsing
from covey.workflow.prepare.roles import Finding
from covey.workflow.prepare.survey import survey_numbers

_NAMES = {
    LATITUDE: re.compile(r"\b(lat|latitud[eo]?|latitudine|lattitude|breite(ngrad)?)\b|latitude"),
    LONGITUDE: re.compile(
        r"\b(lon|long|lng|longitud[eo]?|longitudine|l(ä|ae)ngengrad)\b|longitude"
    ),
}
_NO_POSITION = re.compile(r"\b(error|err|accuracy|delta|diff|difference|change|std|sd|rad\w*)\b")

# A column with more of its numbers than this out of bounds is not in degrees.
_MOST_STRAY_SHARE = 0.1

# Past this many, values that are out of bounds are slips, not codes to list in a rule.
_MOST_CODES = 3

# The scale is set by the rows that are no farther from the middle than the second figure times the
# distance that holds the first share of them.
_BULK, _FENCE = 0.98, 4.0

# Within this many kilometres of its middle, a flat map stretches no distance by 4%.
_FLAT = 3000.0

# Longitudes are cut at the meridian that has the fewest rows within this many degrees.
_SEAM_MARGIN = 10
_SEAMS = (-180, 0, *range(-170, 0, _SEAM_MARGIN), *range(-350, -180, _SEAM_MARGIN))

# A position is scaled to match numbers that are divided by their ranges.
DEVIATIONS_IN_RANGE = 4

_ALONE = "With eps given as a distance on the ground, the position alone is used."


class Pair(NamedTuple):
    """The names of a position's columns."""

    longitude: str
    latitude: str


def find_positions(
    findings: Mapping[str, Finding], table: Table, wishes: Wishes
) -> tuple[list[Pair], dict[str, Finding]]:
    """The positions, and the findings with theirs revised."""
    pairs, revised = [], dict(findings)
    for pair in _named_pairs(findings, wishes):
        is_told = any(name in wishes.roles for name in pair)
        if _is_wanted(pair, wishes) and (parsings := _parsings(pair, table, is_told=is_told)):
            pairs.append(pair)
            for parsing, partner in zip(parsings, pair[::-1], strict=True):
                survey = survey_numbers(table.whole, parsing, find_codes=False)
                survey = replace(survey, parsing=parsing)
                reason = f'With "{partner}", it is one position on the Earth.'
                revised[parsing.name] = Finding(
                    parsing.angle, reason, parsing, survey.filled, survey.distinct, survey
                )
    for name, role in wishes.roles.items():
        if role in BOUNDS and not any(name in pair for pair in pairs):
            other = LONGITUDE if role == LATITUDE else LATITUDE
            raise CoveyError(
                f'Column "{name}" is a {role}, and needs a {other} to go with it. '
                "Give one used column that role, or make this one a number."
            )
    return pairs, revised


def _is_wanted(pair: Pair, wishes: Wishes) -> bool:
    """Half of a position is an ordinary number."""
    unwanted = {*wishes.ignore, *wishes.compare, *(n for n, w in wishes.weights.items() if not w)}
    return unwanted.isdisjoint(pair) and (wishes.use is None or set(pair) <= set(wishes.use))


def _named_pairs(findings: Mapping[str, Finding], wishes: Wishes) -> list[Pair]:
    """Columns whose names differ only in the word for the angle, or else the only two left."""
    by_stem: defaultdict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, finding in findings.items():
        words, told = words_of(name), wishes.roles.get(name)
        is_usable = finding.role != EMPTY or name in (wishes.use or ())
        is_open = not told and is_usable and finding.parsing.kind in ("number", "coded")
        for angle, pattern in _NAMES.items():
            if told == angle or (
                is_open and pattern.search(words) and not _NO_POSITION.search(words)
            ):
                by_stem[pattern.sub("", words)][angle].append(name)
    pairs: list[Pair] = []
    left: dict[str, list[str]] = {LONGITUDE: [], LATITUDE: []}
    for named in by_stem.values():
        if len(named[LONGITUDE]) == len(named[LATITUDE]) == 1:
            pairs.append(Pair(*named[LONGITUDE], *named[LATITUDE]))
        else:
            left = {angle: names + named[angle] for angle, names in left.items()}
    told_left = {angle: [n for n in names if n in wishes.roles] for angle, names in left.items()}
    if any(told_left.values()):
        last = [told_left[angle] or names for angle, names in left.items()]
        if len(last[0]) == len(last[1]) == 1:
            pairs.append(Pair(last[0][0], last[1][0]))
    return sorted(pair for pair in pairs if pair.latitude != pair.longitude)


def _parsings(pair: Pair, table: Table, *, is_told: bool) -> list[Parsing] | None:
    """How to read the pair, if it holds degrees and more than one place."""
    parsings, columns = [], []
    for name, angle in zip(pair, (LONGITUDE, LATITUDE), strict=True):
        parsing, _ = number_parsing(table.whole.cells, name)
        values = np.asarray(parsing.read(table.whole))
        columns.append(bounded := within_bounds(values, angle))
        strays = values[np.isnan(bounded) & np.isfinite(values)]
        codes = np.unique(strays) if len(np.unique(strays)) <= _MOST_CODES else strays[:0]
        is_coded = len(codes) and np.abs(codes).min() >= 999
        if np.isnan(bounded).all() or (
            len(strays) > _MOST_STRAY_SHARE * len(values) and not is_coded
        ):
            if is_told:
                raise CoveyError(
                    f'Column "{name}" of {table.whole.cells.source} is no {angle}, which runs from '
                    "{:g} to {:g} degrees. Give it another role.".format(*BOUNDS[angle])
                )
            return None
        parsings.append(replace(parsing, angle=angle, missing_codes=tuple(codes.tolist())))  # type: ignore[arg-type]
    longitudes, latitudes = _whole_positions(*columns)
    if not len(latitudes) or not (np.ptp(latitudes) or np.ptp(longitudes % 360)):
        return None
    is_origin = (longitudes == 0) & (latitudes == 0)
    if is_origin.any() and _is_far_from_origin(latitudes[~is_origin], longitudes[~is_origin]):
        longitudes, latitudes = longitudes[~is_origin], latitudes[~is_origin]
        # One blank angle blanks the position, so a town on the prime meridian keeps its zeros.
        at = int(np.abs(latitudes).min() > np.abs(longitudes).min())
        parsings[at] = replace(parsings[at], missing_codes=(*parsings[at].missing_codes, 0.0))
    return [replace(parsings[0], west=_seam(longitudes)), parsings[1]]


def _whole_positions(longitudes: Floats, latitudes: Floats) -> tuple[Floats, Floats]:
    known = ~np.isnan(longitudes + latitudes)
    return longitudes[known], latitudes[known]


def _is_far_from_origin(latitudes: Floats, longitudes: Floats) -> bool:
    """Whether 0, 0, which is open sea, stands for an unknown place."""
    return bool(Spot(0.0, 0.0).distances(latitudes, longitudes).min() > _FLAT / 10)


def _seam(longitudes: Floats) -> float:
    """Where the numbering of meridians starts. The table's own convention wins a tie."""
    counts = np.bincount((longitudes % 360 // _SEAM_MARGIN).astype(np.intp) % 36, minlength=36)
    seams = sorted(_SEAMS[:2], reverse=bool(longitudes.max() > 180)) + list(_SEAMS[2:])
    near = [counts[west // _SEAM_MARGIN] + counts[west // _SEAM_MARGIN - 1] for west in seams]
    return float(seams[np.argmin(near)])


def position_alone(
    pairs: list[Pair], findings: Mapping[str, Finding], left_out: Mapping[str, str]
) -> dict[str, str]:
    """What is left out when eps is in metres, each column with its reason."""
    if not pairs:
        raise CoveyError(
            "eps is a distance on the ground, but no latitude and longitude are in use. Name them, "
            'as in --role "y=latitude" --role "x=longitude", or give eps as a plain number.'
        )
    if pairs[1:]:
        raise CoveyError(
            f"eps is a distance on the ground, and there are {len(pairs)} positions. "
            f"Choose one, by naming only its columns in use, such as {quoted(pairs[0][::-1])}."
        )
    return {name: left_out.get(name, _ALONE) for name in findings if name not in pairs[0]}


def fit_position(
    parsings: list[Parsing], batch: Batch, scale: str, *, exact: bool
) -> list[PositionEncoding]:
    """The longitude's encoding and the latitude's. With `exact`, coordinates are in kilometres."""
    longitudes, latitudes = _whole_positions(*(np.asarray(p.read(batch)) for p in parsings))
    middle = Spot.amid(latitudes, longitudes)
    distances = middle.distances(latitudes, longitudes)
    reach = _FENCE * float(np.quantile(distances, _BULK, method="higher"))
    if not (usual := distances <= reach).all() and np.ptp(distances[usual]):
        latitudes, longitudes = latitudes[usual], longitudes[usual]
        middle = Spot.amid(latitudes, longitudes)
        distances = middle.distances(latitudes, longitudes)
    reach = _FENCE * float(distances.max())
    is_flat = bool(distances.max() <= _FLAT) and not exact
    points = (middle.flattened if is_flat else middle.in_space)(latitudes, longitudes)
    radius = float(f"{np.sqrt(sum(np.sort(axis).var() for axis in points)):.7g}") or 1.0
    unit = (
        1.0
        if exact or scale == "none"
        else radius * (DEVIATIONS_IN_RANGE if scale == "range" else 1)
    )
    is_capped = not exact and scale in ("auto", "range") and reach < RADIUS
    shared: dict[str, Any] = {"middle": middle, "is_flat": is_flat, "unit": unit}
    shared["reach"] = float(f"{reach:.7g}") if is_capped else None
    squeezes = max(float(np.cos(np.radians(middle.latitude))), 0.1), 1.0
    encodings = []
    for parsing, partner, values, squeeze in zip(
        parsings, parsings[::-1], (longitudes, latitudes), squeezes, strict=True
    ):
        centre, degree = float(np.median(values)), KM_PER_DEGREE * squeeze
        ends = (centre - reach / degree, centre + reach / degree) if is_capped else (None, None)
        encodings.append(
            PositionEncoding(parsing, centre, radius / degree, *ends, partner=partner, **shared)
        )
    return encodings
