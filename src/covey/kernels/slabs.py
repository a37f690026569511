"""One point against many, for algorithms that cannot tell which point they will ask about next.

A slab is a tile as wide as a whole panel: `slabs[s, c]` is column `c` of `SLAB` points. Meeting
them all at once keeps as many sums in flight as `HEIGHT` rows against a tile do.
"""

from functools import partial, reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from covey.kernels.instructions import DOUBLE_LANES, HEIGHT, I32, Vectors, address, lesser, shuffle
from covey.kernels.tiles import EUCLIDEAN, MANHATTAN
from covey.kernels.vectors import aligned_empty, keep_loops, maximum, multiply_add, panel_like
from covey.runtime.gate import Floats
from covey.runtime.jit import inline

SLAB = HEIGHT * DOUBLE_LANES


def whole_slabs(n: int) -> int:
    """`n` points, rounded up to whole slabs."""
    return -(-n // SLAB) * SLAB


def slabs_of(points: Floats, count: int = 0) -> Floats:
    """Lay points out as `count` float64 slabs or more. Points at infinity fill what is left."""
    n, d = points.shape
    whole, rest = divmod(n, SLAB)
    slabs = aligned_empty((max(count, whole + (rest > 0)), d, SLAB), np.float64)
    slabs[:whole] = points[: n - rest].reshape(whole, SLAB, d).transpose(0, 2, 1)
    slabs[whole:] = np.inf
    slabs[whole : whole + 1, :, :rest] = points[n - rest :].T
    return slabs


@intrinsic
def load_panel(_: Any, array: Any, index: Any) -> Any:
    """The panel of the consecutive values from `array[index]` on."""
    kind = Vectors(array.dtype, HEIGHT)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = address(context, builder, signature.args, args, HEIGHT * kind.width)
        start = builder.bitcast(start, kind.register.as_pointer())
        rows = [builder.load(cgutils.gep(builder, start, row), align=1) for row in range(HEIGHT)]
        return cgutils.pack_array(builder, rows)

    return kind(array, index), emit


@intrinsic
def least(_: Any, panel: Any) -> Any:
    """The smallest value in a panel."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        register = reduce(partial(lesser, builder), cgutils.unpack_tuple(builder, args[0]))
        for level in range(panel.width.bit_length() - 1):
            partners = [lane ^ 1 << level for lane in range(panel.width)]
            register = lesser(builder, register, shuffle(builder, register, register, partners))
        return builder.extract_element(register, I32(0))

    return panel.dtype(panel), emit


@intrinsic
def first_true(_: Any, masks: Any) -> Any:
    """The place of the first true value in a panel of `SLAB` masks."""
    word = ir.IntType(64)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = word(0)
        for row, mask in enumerate(cgutils.unpack_tuple(builder, args[0])):
            lanes = builder.zext(builder.bitcast(mask, ir.IntType(masks.width)), word)
            bits = builder.or_(bits, builder.shl(lanes, word(row * masks.width)))
        return builder.cttz(bits, ir.IntType(1)(0))

    return types.int64(masks), emit


@inline
def slab_distances(norm: int, point: Floats, slabs: Floats, s: int) -> Any:
    """The distances from `point` to slab `s` in one of the norms. Euclidean ones stay squared."""
    keep_loops()
    zeros = so_far = panel_like(slabs, 0)
    if norm == EUCLIDEAN:
        for c in range(len(point)):
            gaps = load_panel(slabs, (s, c, 0)) - point[c]
            so_far = multiply_add(gaps, gaps, so_far)
    else:
        for c in range(len(point)):
            gaps = load_panel(slabs, (s, c, 0)) - point[c]
            gaps = maximum(gaps, zeros - gaps)
            so_far = so_far + gaps if norm == MANHATTAN else maximum(so_far, gaps)
    return so_far
