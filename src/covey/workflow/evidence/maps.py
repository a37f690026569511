"""Maps of a sample of the rows, under the chosen labels and those of each runner-up."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from covey.runtime.gate import Floats, Integers
from covey.workflow.evidence.axes import Directions, cluster_axis, column_axis
from covey.workflow.evidence.directions import principal_places, separating_places
from covey.workflow.evidence.neighbour_map import neighbour_axes
from covey.workflow.evidence.runners_up import departure_of, in_like_ids
from covey.workflow.grouping import Grouping
from covey.workflow.prepare.embedding import VectorPreparation
from covey.workflow.sampling import Stratified, stratified
from covey.workflow.summary import NOISE
from covey.workflow.summary.evidence import Axis, Map, Patch, View

# The silhouette is quadratic in the rows, and more points than this only blot the map.
_MAPPED_ROWS = 3_000

# More levels than this cannot be named along an axis.
_MOST_LEVELS = 30

# The centre and outline of fewer rows than this would give those rows away.
FEWEST_HIDDEN_ROWS = 5

# An outline is an ellipse around this share of a cluster's rows, drawn through so many points.
OUTLINED_SHARE, _OUTLINE_POINTS = 0.8, 32

_Layout = tuple[Any, Axis, Axis]


def mapped_rows(grouping: Grouping) -> Stratified:
    return stratified(grouping.shuffled, grouping.labels, _MAPPED_ROWS)


def map_of(
    grouping: Grouping, sample: Stratified, X: Floats, points: Floats, others: Sequence[Integers]
) -> Map:
    """`X` holds the sample's prepared rows, and `points` the same where clusters were found."""
    departures = tuple(departure_of(other, sample.labels, grouping.ids) for other in others)
    others = [in_like_ids(other, sample.labels, grouping.ids) for other in others]
    drawn = _map(grouping, sample, list(_layouts(grouping, sample, X, points)), others)
    return replace(drawn, departures=departures)


def map_on_columns(
    grouping: Grouping, columns: Sequence[str], others: Sequence[Sequence[int]]
) -> Map:
    """The same rows on one or two columns of the user's choice, with the map's other labels."""
    sample = mapped_rows(grouping)
    layout = _on_columns(grouping, sample, *columns)
    return _map(grouping, sample, [layout], [np.array(labels) for labels in others if labels])


def _on_columns(grouping: Grouping, sample: Stratified, x: str, y: str | None = None) -> _Layout:
    across = column_axis(grouping, sample.indices, x)
    if y is None:
        return "columns", across, cluster_axis(grouping, sample.labels)
    return "columns", across, column_axis(grouping, sample.indices, y)


def _layouts(
    grouping: Grouping, sample: Stratified, X: Floats, points: Floats
) -> Iterator[_Layout]:
    if isinstance(grouping.preparation, VectorPreparation):
        yield "neighbours", *neighbour_axes(X, grouping.seed)
        return
    used = [column.name for column in grouping.preparation.columns if column.used]
    for position in grouping.preparation.positions[:1]:
        sides = (
            column_axis(grouping, sample.indices, p.name)
            for p in (position.parsing, position.partner)
        )
        yield "places", *(replace(side, scale="linear") for side in sides)  # type: ignore[misc]
        if len(used) == 2:
            return
    if len(used) <= 2:
        kind, x, y = _on_columns(grouping, sample, *used)
        if all(len(axis.levels) <= _MOST_LEVELS for axis in (x, y) if axis.column):
            yield kind, x, y
            return
    directions = Directions(grouping, sample.indices)
    places, shares = principal_places(X)
    axes = [directions.axis(*pair) for pair in zip(places.T, shares.tolist(), strict=True)]
    if len(axes) == 1:
        yield "principal", axes[0], cluster_axis(grouping, sample.labels)
        return
    yield "principal", axes[0], axes[1]
    if (parted := separating_places(points, sample.labels)) is not None:
        yield "separating", directions.axis(parted[:, 0]), directions.axis(parted[:, 1])


def _map(
    grouping: Grouping, sample: Stratified, layouts: list[_Layout], others: Sequence[Integers]
) -> Map:
    rows, shown = sample.indices, grouping.shows_rows
    labellings = [np.array([*grouping.ids, NOISE])[sample.labels], *others]
    views = []
    for kind, x, y in layouts:
        places = np.array([x.values, y.values], float).T
        is_log = np.array([x.scale == "log", y.scale == "log"])
        patches = tuple(tuple(_patches(places, is_log, labels, shown)) for labels in labellings)
        sides = (axis if shown else replace(axis, values=()) for axis in (x, y))
        views.append(View(kind, next(sides), next(sides), patches))
    return Map(
        views=tuple(views),
        labels=tuple(tuple(labels.tolist()) if shown else () for labels in labellings),
        row_numbers=tuple(grouping.row_numbers(rows)) if shown else (),
        row_labels=tuple(grouping.row_labels(rows)) if shown and grouping.row_label else (),
        rows=len(rows),
        sampled=len(rows) < grouping.table.rows,
    )


def _patches(places: Floats, is_log: Any, labels: Integers, shows_rows: bool) -> Iterator[Patch]:
    drawn = np.isfinite(places).all(axis=1) & (labels != NOISE)
    places, labels = places[drawn], labels[drawn]
    places[:, is_log] = np.log(places[:, is_log])
    for cluster in np.unique(labels).tolist():
        own = places[labels == cluster]
        if shows_rows:
            marks = np.median(own, axis=0, keepdims=True)
        elif len(own) >= FEWEST_HIDDEN_ROWS:
            marks = np.vstack([own.mean(axis=0), _outline(own)])
        else:
            continue
        marks[:, is_log] = np.exp(marks[:, is_log])
        centre, *outline = ((x, y) for x, y in marks.tolist())
        yield Patch(cluster, centre, tuple(outline))


def _outline(own: Floats) -> Floats:
    """An ellipse of the rows' own shape, just large enough to hold `OUTLINED_SHARE` of them."""
    centre = own.mean(axis=0)
    units = np.abs(own - centre).max(axis=0).clip(1e-300)
    whitened, lengths, axes = np.linalg.svd((own - centre) / units, full_matrices=False)
    # Along a direction with no length, the whitened rows are rounding error.
    radii = np.linalg.norm(whitened[:, lengths > 1e-9], axis=1)
    angles = np.linspace(0, 2 * np.pi, _OUTLINE_POINTS, endpoint=False)
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return centre + np.quantile(radii, OUTLINED_SHARE) * (circle * lengths) @ axes * units
