"""Cuts points into blocks, and builds the sketches that the centre-based kernels work on."""

import math
from typing import Any

import numpy as np

from covey.kernels.instructions import LANES
from covey.kernels.rows import PACKED_LENGTH
from covey.kernels.seeding import RUN
from covey.kernels.sketch import FAR, Centres, Frame, Rows, move_centres, sketch_rows
from covey.kernels.tiles import whole_panels
from covey.kernels.vectors import aligned_empty
from covey.runtime.gate import Floats, Points, SparseRows, frozen, largest_magnitude
from covey.runtime.threads import split

# The largest value is scaled to about 2**40: its square is far from both ends of float32.
_SKETCH_EXPONENT = 40

# Packing pays from about here, and beyond these widths it would blur too much.
_PACKED_WIDTHS = range(32, 1 << 16)

# The origin need only lie among the rows, so a median of this many will do.
_ORIGIN_ROWS = 63

# Searching a block in full takes between these many multiply-adds: about a millisecond, which
# pays for a thread, and a tenth of a second, which keeps Ctrl-C prompt. Between the two, more than
# a few blocks only make threads queue for the interpreter's lock.
_LEAST_WORK, _MOST_WORK = 1 << 26, 1 << 32
_AMPLE_BLOCKS = 16

# A row's bookkeeping costs as much as this many columns, and fewer centres than this save nothing.
_ROW_OVERHEAD = 14
_FEWEST_CENTRES = 32

# Each block has its own sums for every centre. This many rows a centre keep those a small share.
_ROWS_PER_CENTRE = 16

# A group's bound costs about as much to keep as this many columns of one tile cost to search.
_COLUMNS_PER_GROUP = 8

# Picking rows for a group pays only if its tiles have this many columns among them.
_GROUP_COLUMNS = 64


def row_width(points: Points) -> int:
    """How many values a row stores, on average."""
    if isinstance(points, SparseRows):
        return max(1, len(points.values) // points.shape[0])
    return points.shape[1]


def block_spans(points: Points, k: int) -> list[slice]:
    """The rows of each block. They depend on the shape of the work, never on the threads."""
    (n, d), width = points.shape, row_width(points)
    row_work = (width + _ROW_OVERHEAD) * max(k, _FEWEST_CENTRES)
    by_work = min(max(_LEAST_WORK // row_work, -(-n // _AMPLE_BLOCKS)), _MOST_WORK // row_work)
    by_sums = k * max(_ROWS_PER_CENTRE, 2 * d // width)
    return split(n, max(by_work, by_sums), RUN)


def rows_in(points: Points, span: slice) -> Points:
    """A span of rows, without copying their values."""
    if not isinstance(points, SparseRows):
        return points[span]
    starts = points.starts[span.start : span.stop + 1]
    stored = slice(starts[0], starts[-1])
    shape = (len(starts) - 1, points.shape[1])
    return SparseRows(
        points.values[stored], points.columns[stored], frozen(starts - starts[0]), shape
    )


def dense_row(points: Points, i: int) -> Floats:
    """One row, with its zeros written out."""
    if not isinstance(points, SparseRows):
        return points[i]
    stored = slice(points.starts[i], points.starts[i + 1])
    row = np.zeros(points.shape[1], points.dtype)
    row[points.columns[stored]] = points.values[stored]
    return row


def frame_for(points: Points, centres: Floats | None = None) -> Frame:
    """A frame that suits the points, and any centres that may lie outside their range."""
    n, d = points.shape
    magnitude = largest_magnitude(points)
    if centres is not None:
        magnitude = max(magnitude, largest_magnitude(centres))
    if isinstance(points, SparseRows):
        origin, terms = np.zeros(d), int(np.diff(points.starts).max())
    else:
        sample = np.sort(points[:: n // _ORIGIN_ROWS + 1], axis=0)
        origin, terms = sample[len(sample) // 2].astype(np.float64), d
    scale = math.ldexp(1.0, _SKETCH_EXPONENT - math.frexp(magnitude)[1])
    if not isinstance(points, SparseRows) and d in _PACKED_WIDTHS:
        return packed_frame(d)._replace(origin=origin, scale=scale)
    # One rounding for each term of a product, and a dozen for the inputs, lengths and sums.
    rounding = min((terms + 12) * 2.0**-24, 1 - 2.0**-24)
    return Frame(origin, scale, rounding, 2 * rounding / (1 - rounding), packed=False)


def packed_frame(d: int) -> Frame:
    """The frame that packs rows of `d` values without shifting or scaling them."""
    # Packed products are exact, but each value of either side is off by up to half a unit.
    blur = 0.5 * math.sqrt(d) / PACKED_LENGTH
    rounding = blur * (2 + blur) + 16 * 2.0**-24
    return Frame(np.zeros(d), 1.0, rounding, 2 * rounding / (1 - rounding), packed=True)


def padded(n: int) -> int:
    """`n`, rounded up to whole runs."""
    return -(-n // RUN) * RUN


def _dense_sketch(n: int, frame: Frame) -> Any:
    d = len(frame.origin)
    width, dtype = ((d + 1) // 2 + 1, np.int32) if frame.packed else (d, np.float32)
    sketch = np.empty((whole_panels(n), width), dtype)
    sketch[n:] = 0
    return sketch


def sketched(points: Points, weights: Floats, frame: Frame) -> tuple[Rows, Floats]:
    """Sketch a block. Also return the sketch's column sums, followed by its sum of squares."""
    n, d = points.shape
    sketch: Points
    if isinstance(points, SparseRows):
        sketch = points._replace(values=np.empty(len(points.values), np.float32))
    else:
        sketch = _dense_sketch(n, frame)
    rows = Rows(points, sketch, np.empty(n + LANES, np.float32), weights)
    rows.lengths[n:] = FAR
    moments = np.zeros(d + 1)
    moments[d] = sketch_rows(rows, frame, moments)
    return rows, moments


def new_centres(k: int, frame: Frame, width: int = 0) -> Centres:
    """Room for `k` centres, grouped to suit rows that store `width` values."""
    tiles = -(-k // LANES)
    tiles_per_group = -(-tiles // max(1, width // _COLUMNS_PER_GROUP))
    tiles_per_group = max(tiles_per_group, min(tiles, _GROUP_COLUMNS // max(1, width)))
    group_bits = (tiles_per_group * LANES - 1).bit_length()
    d, sketch = len(frame.origin), _dense_sketch(k, frame)
    laid = aligned_empty((tiles, sketch.shape[1], LANES), sketch.dtype)
    laid[-1] = 0
    lengths = np.empty(tiles * LANES, np.float32)
    lengths[k:] = FAR
    blur = ((1 << group_bits) + 8) * 2.0**-23  # the tag, and a few roundings
    drifts = np.zeros(k + 1, np.float32), np.empty(((k - 1) >> group_bits) + 1, np.float32)
    return Centres(
        np.zeros((k, d)),
        np.empty(k),
        sketch,
        np.zeros(d),
        laid,
        lengths,
        *drifts,
        np.empty(1, np.float32),
        group_bits,
        blur,
    )


def centres_at(positions: Floats, frame: Frame, width: int = 0) -> Centres:
    """Centres at `positions`, grouped to suit rows that store `width` values."""
    centres = new_centres(len(positions), frame, width)
    move_centres(centres, np.array(positions, np.float64, order="C"), frame)
    return centres
