"""The columns that make a row odd, in the table's own units."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from covey.kernels.patches import HANDICAP, ODDITY, PATCH
from covey.runtime.gate import Floats
from covey.table.cells import Batch, Labels
from covey.workflow.assign.segmentation import Segmentation
from covey.workflow.describe.phrasing import listed, percent, shortened, told_apart
from covey.workflow.lengths import length_text, spot_text
from covey.workflow.prepare.encoder import Block, Parsed
from covey.workflow.prepare.encodings import Encoding, LevelEncoding, PositionEncoding
from covey.workflow.prepare.globe import on_ground
from covey.workflow.topics.segmentation import TopicSegmentation

_MOST_REASONS = 3

# A reason is given if it weighs this share of the weightiest.
_WORTH_TELLING = 0.3

# A level is unusual in a cluster where it has less than this share.
_UNUSUAL_LEVEL = 0.05

# A value is told of from this many of its cluster's deviations, or those left by the other columns.
_FAR = 2.5

# Most of a Gaussian's values, as `Outliers.usual` counts them, span this many deviations.
_USUAL_SPAN = 4.65


class _Cell(NamedTuple):
    """One column of a row: its `value`, the `coordinates` that hold it, and its `unit`."""

    encoding: Encoding
    coordinates: slice
    value: float | str
    unit: str


def reasons_for(segmentation: Segmentation, batch: Batch) -> list[tuple[str, ...]]:
    """For each row, up to three phrases, weightiest first. An ordinary row has none."""
    if isinstance(segmentation, TopicSegmentation):
        return segmentation.reasons(batch)
    preparation = segmentation.preparation
    columns, reasons = preparation.read(batch), [tuple[str, ...]()] * len(batch)
    units = [
        each.parsing.unit or batch.cells.symbol(each.parsing.find(batch.cells))
        for each in preparation.encodings
    ]

    def explain(span: slice, block: Block) -> None:
        placed = segmentation.place(block)
        plain = preparation.encoder.without_blanks(block)
        for row in np.flatnonzero((placed.found[ODDITY] > 1) | placed.is_noise).tolist():
            cells = list(_cells(segmentation, columns, units, span.start + row))
            group = "the nearest group" if placed.is_noise[row] else "this group"
            patch = int(placed.found[PATCH, row])
            reasons[span.start + row] = _reasons(segmentation, cells, plain[row], patch, group)

    preparation.encoder.map(explain, columns)
    return reasons


def _cells(
    segmentation: Segmentation, columns: Parsed, units: list[str], row: int
) -> Iterator[_Cell]:
    """The row's cells that are not blank."""
    at = 0
    for place, (encoding, column, unit) in enumerate(
        zip(segmentation.preparation.encodings, columns, units, strict=True)
    ):
        coordinates, at = slice(at, at + encoding.width), at + encoding.width
        if isinstance(column, Labels):
            if column.codes[row] >= 0:
                yield _Cell(encoding, coordinates, column.levels[column.codes[row]], unit)
        elif isinstance(encoding, PositionEncoding):
            longitude = np.nan if encoding.is_longitude else np.asarray(columns[place - 1])[row]
            if np.isfinite(longitude + column[row]):
                spot = spot_text(column[row], longitude, 4)
                yield _Cell(encoding, slice(coordinates.start - 1, at), spot, "")
        elif np.isfinite(column[row]):
            yield _Cell(encoding, coordinates, float(column[row]), unit)


def _reasons(
    segmentation: Segmentation, cells: list[_Cell], plain: Floats, patch: int, group: str
) -> tuple[str, ...]:
    outliers = segmentation.outliers
    usual = outliers.usual[outliers.labels[patch]]
    found = [_alone(cell, plain, usual, outliers.space.unit, group) for cell in cells]
    weighed = [reason for reason in found if reason and reason[0] >= _FAR]
    surprises = outliers.surprises(plain, patch)
    ranked = sorted(cells, key=lambda cell: -surprises[cell.coordinates].max())[:_MOST_REASONS]
    weights = [float(surprises[cell.coordinates].max()) for cell in ranked]
    alone = max((weight for weight, _ in weighed), default=0.0)
    together = [c for c, w in zip(ranked, weights, strict=True) if w >= 0.6 * weights[0]]
    if len(ranked) > 1 and weights[0] >= max(_FAR, 2 * alone) and not (alone and len(together) < 2):
        values = listed([_told(cell)[0] for cell in ranked[: max(2, len(together))]])
        weighed.append((weights[0], f"{values}, which seldom go together in {group}"))
    weighed.sort(key=lambda reason: -reason[0])
    told = [text for weight, text in weighed if weight >= _WORTH_TELLING * weighed[0][0]]
    if told:
        return tuple(told[:_MOST_REASONS])
    if not cells:
        return ()
    if outliers.marks[patch, HANDICAP] > 0:
        scores = np.abs(outliers.space.standard(plain))
        marked = sorted(cells, key=lambda cell: -scores[cell.coordinates].max())[:_MOST_REASONS]
        values = listed([_told(cell)[0] for cell in marked])
        return (f"one of a small group that lies apart, with {values}",)
    values = listed([_told(cell)[0] for cell in ranked])
    return (f"no one value is far out, but {values} put it at the edge of {group}",)


def _alone(
    cell: _Cell, plain: Floats, usual: Floats, unit: Floats, group: str
) -> tuple[float, str] | None:
    """How far out this one value is in its cluster, in about deviations, and the words for it."""
    encoding, at = cell.encoding, cell.coordinates.start
    low, high = usual[:2, at].tolist()
    if isinstance(encoding, LevelEncoding):
        return _level_alone(cell, encoding, usual[:, cell.coordinates], group)
    if isinstance(encoding, PositionEncoding):
        return _position_alone(
            cell, encoding, plain[cell.coordinates], usual[:, cell.coordinates], group
        )
    if low <= plain[at] <= high:
        return None
    deviation = max((high - low) / _USUAL_SPAN, 0.1 * unit[at])
    told, *ends = _told(cell, encoding.unstraightened(low), encoding.unstraightened(high))
    span = ends[0] if ends[0] == ends[1] else " to ".join(ends)
    weight = _FAR + max(low - plain[at], plain[at] - high) / deviation
    return weight, f"{told}, where most of {group}'s rows are {span}"


def _position_alone(
    cell: _Cell, encoding: PositionEncoding, point: Floats, usual: Floats, group: str
) -> tuple[float, str] | None:
    if not (beyond := np.linalg.norm(point - point.clip(usual[0], usual[1]))):
        return None
    deviation = max((usual[1] - usual[0]).max() / _USUAL_SPAN, 1e-3)
    away = np.linalg.norm(point - usual[2], axis=None, keepdims=True)
    length = length_text((away if encoding.is_flat else on_ground(away))[0])
    return _FAR + beyond / deviation, f"{_told(cell)[0]}, {length} from the middle of {group}"


def _level_alone(
    cell: _Cell, encoding: LevelEncoding, usual: Floats, group: str
) -> tuple[float, str] | None:
    points, place = np.array(encoding.points), encoding.place_of(str(cell.value))
    if place == len(points):
        return None
    if encoding.width == 1 and len(points) > 2:
        is_usual = usual[0, 0] <= points[place, 0] <= usual[1, 0]
        return None if is_usual else (_FAR, f"{_told(cell)[0]}, which is rare in {group}")
    # A mean of indicators is the shares of the levels.
    shares = np.linalg.lstsq(np.vstack([points.T, np.ones(len(points))]), [*usual[2], 1])[0]
    if (share := round(float(shares[place]), 6)) >= _UNUSUAL_LEVEL:
        return None
    having = f"at most {percent(share)}" if place == len(encoding.keys) else percent(share)
    having = "next to none" if share < 0.005 else having
    weight = _FAR + 2 * (1 - share / _UNUSUAL_LEVEL)
    return weight, f"{_told(cell)[0]}, which {having} of {group}'s rows have"


def _told(cell: _Cell, *others: float) -> list[str]:
    """The column's name with the value, then the other values in the same way."""
    name = shortened(cell.encoding.parsing.name, 60)
    if isinstance(cell.encoding, PositionEncoding):
        return [f"position {cell.value}"]
    if isinstance(cell.value, str):
        return [f'{name} "{shortened(cell.value, 40)}"']
    value, *rest = told_apart([cell.value, *others], cell.encoding.parsing.kind, cell.unit)
    return [f"{name} {value}", *rest]
