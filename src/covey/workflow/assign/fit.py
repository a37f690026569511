"""Turns the labels of a sample into a rule for every row."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from covey.kernels.patches import FITS
from covey.runtime.blas import serial_products
from covey.runtime.gate import Floats, Integers, Mask
from covey.table.source import Table
from covey.workflow.assign.assigner import Assigner, labels_of
from covey.workflow.assign.centres import Centres
from covey.workflow.assign.exemplars import Exemplars
from covey.workflow.assign.mixture import Components
from covey.workflow.assign.outliers import Outliers
from covey.workflow.assign.patching import fit_patches, with_marks
from covey.workflow.assign.pieces import cut_into_pieces
from covey.workflow.assign.refinement import refined
from covey.workflow.assign.segmentation import Assignment, Segmentation, view_of
from covey.workflow.assign.shares import fit_shares
from covey.workflow.assign.simplest import simplest_assigner
from covey.workflow.assign.space import Space
from covey.workflow.partition import Partition
from covey.workflow.prepare.encoder import Block, columns_for
from covey.workflow.prepare.order import Places
from covey.workflow.projection import Projection
from covey.workflow.summary import NOISE

Sizes = Callable[[Segmentation], Integers]

# Up to this many rows, or values, refine the clusters and show where their tails end.
_MOST_ROWS, _MOST_VALUES = 30_000, 2_000_000

# Shapes are fitted to this many of them, and to at least this many of each cluster if it has them.
_SHAPED_ROWS, _SHAPED_PER_CLUSTER = 4000, 100

# Fewer rows than this cannot show that one of them fits no cluster.
_FEWEST_FOR_NOISE = 30


class _Rows(NamedTuple):
    """Rows in the view, in plain coordinates without blanks, and which of those were blank."""

    points: Floats
    plain: Floats
    is_blank: Mask


def fit_segmentation(
    table: Table,
    partition: Partition,
    shuffled: Places,
    *,
    labels_all: bool = False,
    as_given: bool = False,
    sizes_of: Sizes | None = None,
    smooths: bool = False,
) -> tuple[Segmentation, Assignment]:
    """The model, and its answer for the table, in which clusters are numbered by size.

    With `labels_all`, no row is noise. With `as_given`, clusters keep the partition's numbers, and
    none of their rows in it becomes noise. For a sample, `sizes_of` counts all the rows.
    With `smooths`, a few rows on a border may cross it, if centres or a mixture can then stand in
    for the algorithm.
    """
    if partition.projection is not None:
        parts = (np.array(part, np.float64, order="C") for part in partition.projection)
        partition = partition._replace(projection=Projection(*parts))
    with serial_products():
        segmentation = _fit(table, partition, shuffled, labels_all, as_given, smooths)
    assignment = segmentation.assign(table)
    if as_given:
        return segmentation, assignment
    sizes: Integers = np.bincount(assignment.labels + 1, minlength=partition.k + 1)[1:]
    sizes = sizes_of(segmentation) if sizes_of else sizes
    numbers = np.argsort(np.argsort(-sizes, kind="stable"))
    # Noise, being -1, indexes the last entry.
    labels = np.append(numbers, NOISE).astype(np.int32)[assignment.labels]
    return _relabelled(segmentation, numbers), replace(assignment, labels=labels)


def _fit(
    table: Table,
    partition: Partition,
    shuffled: Places,
    labels_all: bool,
    as_given: bool,
    smooths: bool,
) -> Segmentation:
    preparation, k = partition.preparation, partition.k
    given = np.full(table.rows, NOISE - 1)
    given[partition.rows] = partition.labels
    is_taken = given >= NOISE
    is_taken[shuffled[: min(_MOST_ROWS, _MOST_VALUES // len(preparation.donors[0]))]] = True
    places = shuffled[is_taken[shuffled]]
    given, rows = given[places], _rows_at(table, partition, places)
    sampled, is_given = given >= NOISE, given > NOISE

    assigner = _own_assigner(partition, rows.points, given)
    is_own = assigner is not None
    if assigner is None and partition.eps is None:
        unsampled = 1 - len(partition.rows) / table.rows
        assigner = simplest_assigner(
            rows.points[is_given], given[is_given], unsampled, smooths=smooths
        )
    kept = is_given if labels_all else sampled
    exemplars = lambda: Exemplars.of(rows.points[kept], given[kept], partition.eps)  # noqa: E731
    assigner = assigner or exemplars()

    labels = labels_of(assigner, rows.points)
    labels[given == NOISE] = NOISE
    # A cluster that wins no row is described by those that it was given.
    emptied = is_given & ~np.isin(given, labels)
    labels[emptied] = given[emptied]
    is_fixed = as_given or partition.eps is not None or table.rows < _FEWEST_FOR_NOISE
    outliers, shares, fits = _fit_spreads(rows, labels, is_given & is_fixed)
    if not is_own and not isinstance(assigner, Exemplars) and fits[kept & ~is_given].any():
        assigner = exemplars()
    if is_own and isinstance(assigner, Components):
        shares = assigner
    parts = partition.projection, assigner, shares, outliers
    return Segmentation(preparation, *parts, labels_all, tuple(range(k)), ("",) * k, k)


def _rows_at(table: Table, partition: Partition, places: Places) -> _Rows:
    preparation, projection = partition.preparation, partition.projection
    n, width = len(places), len(preparation.donors[0])
    points = np.empty((n, len(projection.axes) if projection else preparation.width))
    rows = _Rows(points, np.empty((n, width)), np.empty((n, width), bool))

    def keep(span: slice, block: Block) -> None:
        rows.points[span] = view_of(block, projection)[:, : block.rows].T
        rows.plain[span] = preparation.encoder.without_blanks(block)
        rows.is_blank[span] = np.isnan(block.plain[:, : block.rows].T)

    preparation.encoder.map(keep, preparation.read(table.whole.take(places)))
    return rows


def _own_assigner(partition: Partition, points: Floats, given: Integers) -> Assigner | None:
    """The algorithm's own rule for other rows, if it has one that leaves no cluster empty."""
    assigner: Centres | Components
    sampled = np.flatnonzero(given > NOISE)
    if partition.centres is not None:
        assigner = Centres.at(partition.centres)
    elif partition.mixture is not None:
        assigner = Components.of(partition.mixture)
    else:
        return None
    if len(assigner.labels) > partition.k:
        # Scraps were absorbed, so only the main part of each cluster stays.
        overlaps = np.zeros((partition.k, len(assigner.labels)))
        np.add.at(overlaps, (given[sampled], labels_of(assigner, points[sampled])), 1)
        assigner = assigner.only(overlaps.argmax(axis=1))
    if len(np.unique(labels_of(assigner, points[sampled]))) < partition.k:
        return None
    # A few stray rows that were kept out of the sample are no reason to refine.
    return refined(assigner, points, sampled) if len(points) > 1.1 * len(sampled) else assigner


def _fit_spreads(
    rows: _Rows, labels: Integers, spared: Mask
) -> tuple[Outliers, Components, Floats]:
    """How odd a row is, how sure its label is, and which of these rows fit a cluster."""
    sizes, order = np.bincount(labels[labels != NOISE]), np.argsort(labels, kind="stable")
    ranks = np.empty(len(labels), np.intp)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    quotas = np.maximum(_SHAPED_PER_CLUSTER, sizes * _SHAPED_ROWS // sizes.sum())
    shaped = np.flatnonzero((labels != NOISE) & (ranks < quotas[labels]))

    space = Space.of(rows.plain[shaped])
    points = space.place(rows.plain)
    pieces = cut_into_pieces(points[shaped], labels[shaped], space.ridge(points[shaped]))
    outliers = fit_patches(space, rows.plain[shaped], points[shaped], labels[shaped], pieces)
    pieces = [piece._replace(rows=shaped[piece.rows]) for piece in pieces]

    scores = columns_for(space.width, len(labels), np.float32)
    scores[:, : len(labels)] = points.T
    if space.axes is None:
        scores[:, : len(labels)][rows.is_blank.T] = np.nan
    found = outliers.measure(scores, labels.clip(0))
    outliers = with_marks(outliers, found, labels != NOISE, pieces, sizes, spared)

    members = np.concatenate([piece.rows for piece in pieces])
    numbers = np.repeat(np.arange(len(pieces)), [len(piece.rows) for piece in pieces])
    shares = fit_shares(rows.points[members], numbers, outliers.labels)
    return outliers, shares, outliers.measure(scores, labels.clip(0))[FITS] > 0


def _relabelled(segmentation: Segmentation, numbers: Integers) -> Segmentation:
    return replace(
        segmentation,
        assigner=segmentation.assigner.relabelled(numbers),
        shares=segmentation.shares.relabelled(numbers),
        outliers=segmentation.outliers.relabelled(numbers),
    )
