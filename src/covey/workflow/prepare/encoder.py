"""Turns parsed columns into coordinates, a block of rows at a time."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from covey.kernels.columns import Scaling, scale_columns
from covey.kernels.instructions import HEIGHT
from covey.kernels.slabs import whole_slabs
from covey.runtime.blas import serial_products
from covey.runtime.gate import Floats
from covey.runtime.threads import map_threads, split
from covey.table.cells import Labels
from covey.workflow.prepare.donors import fill_blanks
from covey.workflow.prepare.encodings import Encoding, LevelEncoding, PositionEncoding

Parsed = Sequence[Floats | Labels]

# A block of this many coordinates stays in the processor's cache, with what is made from it. In
# smaller ones NumPy's calls are so short that threads mostly wait for the interpreter's lock.
_BLOCK_VALUES = 1 << 18
_BLOCK_ROWS = (512, 32_768)

# Adding and subtracting this rounds to multiples of 2^-24. A change of unit disturbs only the last
# bits of a scaled value, so after rounding it cannot even settle a tie differently.
ROUNDER = 1.5 * 2.0**28


class Block(NamedTuple):
    """Some `rows`, stored by column and padded for the kernels.

    `plain` has the coordinates before any cap, scale or weight, with NaN for blanks. `filled` has
    them after, with blanks filled. `prepared` is that on the components, if there are any.
    """

    rows: int
    plain: Floats
    filled: Floats
    prepared: Floats


def columns_for(width: int, rows: int, dtype: Any = np.float64) -> Floats:
    """Room for a block. Columns are an odd number of cache lines, so as not to evict each other."""
    block = np.empty((width, whole_slabs(rows) + HEIGHT * 8 // np.dtype(dtype).itemsize), dtype)
    block[:, rows:] = 0
    return block


def as_columns(X: Floats) -> Floats:
    """These rows, laid out as a block."""
    block = columns_for(X.shape[1], len(X))
    block[:, : len(X)] = X.T
    return block


class Encoder:
    """Encodes rows, then fills and projects them if the means are given.

    The latitude of a position comes straight after its longitude.
    """

    def __init__(
        self,
        encodings: Sequence[Encoding],
        scale: str,
        donors: Floats | None = None,
        components: Floats | None = None,
    ) -> None:
        self._encodings, self._donors, self._components = encodings, donors, components
        widths = [encoding.width for encoding in encodings]
        self._starts = np.cumsum([0, *widths]).tolist()
        scalings = [
            e.ground_scaling if isinstance(e, PositionEncoding) else e.scaling for e in encodings
        ]
        steps = np.repeat(scalings, widths, axis=0)
        rounder = ROUNDER if scale != "none" and components is None else 0.0
        low, high, shift, factor = np.ascontiguousarray(steps.T)
        self._scaling = Scaling(low, high, shift, factor, rounder)

    def map(self, step: Callable[[slice, Block], Any], columns: Parsed) -> None:
        """Call `step` with each span of the rows and its block, on several threads."""
        sources = [
            (column.codes, encoding.coordinates(column))  # type: ignore[union-attr]
            if isinstance(column, Labels)
            else (column, None)
            for encoding, column in zip(self._encodings, columns, strict=True)
        ]
        most = min(max(_BLOCK_ROWS[0], _BLOCK_VALUES // self._starts[-1]), _BLOCK_ROWS[1])
        spans = split(len(sources[0][0]), most)
        map_threads(lambda span: step(span, self._block(sources, span)), spans)

    def matrix(self, columns: Parsed) -> Floats:
        """The prepared rows."""
        width = self._starts[-1] if self._components is None else len(self._components)
        matrix = np.empty((row_count(columns), width))

        def keep(span: slice, block: Block) -> None:
            matrix[span] = block.prepared[:, : block.rows].T

        self.map(keep, columns)
        return matrix

    def without_blanks(self, block: Block) -> Floats:
        """The block's plain rows, with blanks filled as they were for clustering."""
        plain, filled = block.plain[:, : block.rows].T, block.filled[:, : block.rows].T
        factor = self._scaling.factor
        restored = filled / np.where(factor == 0, 1, factor) + self._scaling.shift
        return np.where(np.isnan(plain), restored, plain)

    def _block(self, sources: Sequence[tuple[Any, Any]], span: slice) -> Block:
        rows, width = span.stop - span.start, self._starts[-1]
        plain, filled = columns_for(width, rows), columns_for(width, rows)
        held = plain[:, :rows]
        for place, (encoding, at, (values, table)) in enumerate(
            zip(self._encodings, self._starts, sources, strict=False)
        ):
            if isinstance(encoding, LevelEncoding):
                held[at : at + len(table)] = table.take(values[span], axis=1, mode="wrap")
            elif isinstance(encoding, PositionEncoding):
                if encoding.is_longitude:
                    axes = encoding.coordinates(values[span], sources[place + 1][0][span])
                    held[at : at + len(axes)] = axes
            else:
                held[at] = encoding.straightened(values[span]) if encoding.bend else values[span]
        if scale_columns(plain, rows, self._scaling, filled) and self._donors is not None:
            with serial_products():
                fill_blanks(filled[:, :rows].T, self._donors)
        if self._components is None:
            return Block(rows, plain, filled, filled)
        prepared = columns_for(len(self._components), rows)
        with serial_products():
            round_off(np.matmul(self._components, filled[:, :rows], out=prepared[:, :rows]))
        return Block(rows, plain, filled, prepared)


def row_count(columns: Parsed) -> int:
    first = columns[0]
    return len(first.codes if isinstance(first, Labels) else first)


def round_off(values: Floats) -> Floats:
    values += ROUNDER
    values -= ROUNDER
    return values
