"""Keeps a block's rows with their nearest centres, by whichever method suits its shape."""

from functools import partial

import numpy as np

from covey.algorithms.sketching import row_width
from covey.kernels.instructions import HEIGHT, LANES
from covey.kernels.membership import EXTRA_TOTALS, Membership
from covey.kernels.pruning import Bounds, prune_rows
from covey.kernels.sketch import Centres, Frame, Rows
from covey.kernels.sweeping import sweep_rows
from covey.kernels.tiles import tiles_of
from covey.runtime.gate import Points, SparseRows
from covey.runtime.progress import heed
from covey.runtime.threads import split

# Measuring every centre costs a row about this many steps for each panel of them, beside one for
# each column. Up to the second figure in all, that is less than keeping bounds costs.
_PANEL_STEPS, _MOST_SWEPT_STEPS = 5, 24

# A chunk of this many sketched values stays in the second-level cache while every centre passes.
_CHUNK_VALUES = 1 << 17
_FEWEST_CHUNK_ROWS, _MOST_CHUNK_ROWS = 128, 512

# A call to a kernel does at most about this many multiply-adds, which keeps Ctrl-C prompt.
_CALL_WORK = 1 << 32


def sweeps(points: Points, k: int, frame: Frame) -> bool:
    """Whether every centre is measured at every step, so that they need no groups."""
    steps = -(-k // HEIGHT) * (points.shape[1] + _PANEL_STEPS)
    return steps <= _MOST_SWEPT_STEPS and not frame.packed and not isinstance(points, SparseRows)


class Assignment:
    """The `labels` of a block's rows and, if asked for, the `totals` of each cluster."""

    def __init__(self, rows: Rows, centres: Centres, frame: Frame, *, totals: bool) -> None:
        (n, d), k = rows.exact.shape, len(centres.exact)
        chunk = max(_CHUNK_VALUES // row_width(rows.exact), _FEWEST_CHUNK_ROWS)
        chunk = -(-min(chunk, _MOST_CHUNK_ROWS, n) // LANES) * LANES
        state = Membership(
            labels=np.empty(n + LANES, np.int32),
            totals=np.zeros((k if totals else 0, d + EXTRA_TOTALS)),
            proposed=np.empty(chunk, np.int32),
            picks=np.empty(chunk + LANES, np.uint32),
        )
        self.labels, self.totals = state.labels[:n], state.totals
        self._frame = frame
        state.labels.fill(k)
        if sweeps(rows.exact, k, frame):
            tiles, found = tiles_of(np.asarray(rows.sketch)[:n]), np.empty((2, chunk), np.float32)
            self._steps = [partial(sweep_rows, rows, state, tiles, found)]
        else:
            groups, upper = len(centres.group_drifts), np.empty(n + LANES, np.float32)
            upper[:n], upper[n:] = np.inf, -np.inf
            lower = np.zeros((-(-n // chunk), groups, chunk), np.float32)
            bounds = Bounds(upper, lower, found=np.empty((2, groups, chunk), np.float32))
            spans = split(len(lower), 1 + _CALL_WORK // (chunk * k * row_width(rows.exact)))
            self._steps = [partial(prune_rows, rows, state, bounds, s.start, s.stop) for s in spans]

    def update(self, centres: Centres) -> int:
        """Follow the centres' last move, and return how many rows changed cluster."""
        changed = 0
        for step in self._steps:
            heed()
            changed += step(centres, self._frame)
        return changed
