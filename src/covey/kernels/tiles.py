"""The distance primitive that every algorithm shares: `HEIGHT` rows against a tile of points.

A tile holds one vector's worth of points column by column, so `tiles[t, c]` is the vector of column
`c` of the points of tile `t`. A row's value is repeated across a register and meets all of them in
one instruction. The result is a panel, with a row for each row and a lane for each point.

Every measure is called as `measure(points, rows, tiles, t)`, where `points` has the tiles' number
type. `rows` is the first of `HEIGHT` consecutive rows, or `(picks, index)` for those numbered from
`picks[index]` on. All must exist, so dense points are padded; sparse ones repeat their last row.

`products` also takes `SparseRows`, and packed rows, which halve the memory and the instructions.
A packed row is int32: pairs of 16-bit integers, then the float32 unit that they count in.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from covey.kernels.instructions import (
    HEIGHT,
    I32,
    VECTOR_BYTES,
    Vectors,
    call_llvm,
    fetch_ahead,
    greater,
    row_numbers,
    shuffle,
    splat,
)
from covey.kernels.vectors import aligned_empty
from covey.runtime.gate import Floats
from covey.runtime.jit import inline

Term = Callable[[Any, Any, Any, Any], Any]
Fold = Callable[[int, Any, Any], None]

# Consecutive rows are fetched from memory this many panels before their turn.
_PANELS_AHEAD = 4


def tile_width(dtype: Any) -> int:
    """How many points of this float type a tile holds."""
    return VECTOR_BYTES // np.dtype(dtype).itemsize


def whole_panels(n: int) -> int:
    """`n` rows, rounded up to whole panels."""
    return -(-n // HEIGHT) * HEIGHT


def tiles_of(points: Floats) -> Floats:
    """Lay points out as tiles. Copies of the last point fill the last tile."""
    (n, d), width = points.shape, tile_width(points.dtype)
    whole, rest = divmod(n, width)
    tiles = aligned_empty((whole + (rest > 0), d, width), points.dtype)
    tiles[:whole] = points[: n - rest].reshape(whole, width, d).transpose(0, 2, 1)
    if rest:
        tiles[whole] = points[-1:].T
        tiles[whole, :, :rest] = points[-rest:].T
    return tiles


def _measure(term: Term, *, linear: bool = False) -> Any:
    """Make the measure that folds `term(builder, so_far, row_value, tile_values)` over columns.

    Only a `linear` term can skip zeros or take a factor out, as sparse and packed rows need.
    """

    @intrinsic
    def measure(_: Any, points: Any, rows: Any, tiles: Any, t: Any) -> Any:
        packed = tiles.dtype == types.int32
        register = Vectors(tiles.dtype).register

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            laid = context.make_array(tiles)(context, builder, args[2])
            count, d, _ = cgutils.unpack_tuple(builder, laid.shape)
            index = context.cast(builder, args[3], t, types.intp)
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, index, count)
            tile = builder.bitcast(laid.data, register.as_pointer())
            tile = builder.gep(tile, [builder.mul(index, d)])
            sums = [cgutils.alloca_once_value(builder, register(None)) for _ in range(HEIGHT)]

            def folding(step: Term) -> Fold:
                def fold(row: int, value: Any, column: Any) -> None:
                    others = builder.load(builder.gep(tile, [column]), align=1)
                    repeated = splat(builder, builder.load(value), register.count)
                    so_far = builder.load(sums[row])
                    builder.store(step(builder, so_far, repeated, others), sums[row])

                return fold

            if not isinstance(points, types.Array):
                _walk_sparse(context, builder, signature, args, folding(term))
            elif packed:
                _walk_dense(context, builder, signature, args, folding(_pairs), folding(_unit))
            else:
                _walk_dense(context, builder, signature, args, folding(term))
            kind = signature.return_type.register
            return cgutils.pack_array(
                builder, [builder.bitcast(builder.load(s), kind) for s in sums]
            )

        if isinstance(points, types.Array):
            fits = points.dtype == tiles.dtype and points.layout == "C" and (linear or not packed)
        else:
            fits = points[0].dtype == tiles.dtype and linear
        panel = Vectors(types.float32 if packed else tiles.dtype, HEIGHT)
        return (panel(points, rows, tiles, t), emit) if fits else None

    return measure


def _walk_dense(
    context: Any, builder: Any, signature: Any, args: Any, fold: Fold, last: Fold | None = None
) -> None:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    n, d = cgutils.unpack_tuple(builder, array.shape)
    numbers = row_numbers(context, builder, signature.args[1], args[1], n)
    starts = [builder.gep(array.data, [builder.mul(number, d)]) for number in numbers]
    stop = builder.sub(d, d.type(1)) if last else d
    with cgutils.for_range(builder, stop) as loop:
        for row, start in enumerate(starts):
            fold(row, builder.gep(start, [loop.index]), loop.index)
        if isinstance(signature.args[1], types.Integer):
            # The processor does not see that the interleaved rows are one stream.
            ahead = builder.add(builder.mul(d, d.type(_PANELS_AHEAD)), loop.index)
            fetch_ahead(builder, builder.gep(starts[0], [builder.mul(ahead, d.type(HEIGHT))]))
    if last:
        for row, start in enumerate(starts):
            last(row, builder.gep(start, [stop]), stop)


def _walk_sparse(context: Any, builder: Any, signature: Any, args: Any, fold: Fold) -> None:
    *arrays, shape = cgutils.unpack_tuple(builder, args[0])
    values, columns, starts = (
        context.make_array(kind)(context, builder, array).data
        for kind, array in zip(signature.args[0], arrays, strict=False)
    )
    n = builder.extract_value(shape, 0)
    for row, number in enumerate(row_numbers(context, builder, signature.args[1], args[1])):
        inside = builder.icmp_signed("<", number, n)
        bounds = builder.gep(starts, [builder.select(inside, number, builder.sub(n, n.type(1)))])
        start, stop = (builder.load(cgutils.gep(builder, bounds, side)) for side in (0, 1))
        with cgutils.for_range(builder, stop, start=start) as loop:
            column = builder.zext(builder.load(builder.gep(columns, [loop.index])), n.type)
            fold(row, builder.gep(values, [loop.index]), column)


def _product(builder: Any, so_far: Any, a: Any, b: Any) -> Any:
    return call_llvm(builder, "fmuladd", a, b, so_far)


def _pairs(builder: Any, so_far: Any, a: Any, b: Any) -> Any:
    """Add the products of both 16-bit halves. On x86, LLVM makes one instruction of them."""
    count = 2 * so_far.type.count
    halves, wide = ir.VectorType(ir.IntType(16), count), ir.VectorType(I32, count)
    found = builder.mul(*(builder.sext(builder.bitcast(side, halves), wide) for side in (a, b)))
    low, high = (shuffle(builder, found, found, range(half, count, 2)) for half in (0, 1))
    return builder.add(so_far, builder.add(low, high))


def _unit(builder: Any, so_far: Any, a: Any, b: Any) -> Any:
    """Scale a sum of `_pairs` by both units, leaving the bits of a float32."""
    floats = ir.VectorType(ir.FloatType(), so_far.type.count)
    units = builder.fmul(builder.bitcast(a, floats), builder.bitcast(b, floats))
    return builder.bitcast(builder.fmul(builder.sitofp(so_far, floats), units), so_far.type)


def _squared_difference(builder: Any, so_far: Any, a: Any, b: Any) -> Any:
    difference = builder.fsub(a, b)
    return _product(builder, so_far, difference, difference)


def _absolute_difference(builder: Any, so_far: Any, a: Any, b: Any) -> Any:
    return builder.fadd(so_far, call_llvm(builder, "fabs", builder.fsub(a, b)))


def _largest_difference(builder: Any, so_far: Any, a: Any, b: Any) -> Any:
    return greater(builder, so_far, call_llvm(builder, "fabs", builder.fsub(a, b)))


products = _measure(_product, linear=True)
squared_distances = _measure(_squared_difference)
manhattan_distances = _measure(_absolute_difference)
chebyshev_distances = _measure(_largest_difference)

EUCLIDEAN, MANHATTAN, CHEBYSHEV = range(3)


@inline
def reduced_distances(norm: int, points: Floats, rows: Any, tiles: Floats, t: int) -> Any:
    """The measure of one of the three norms. The Euclidean one is left squared."""
    if norm == EUCLIDEAN:
        return squared_distances(points, rows, tiles, t)
    if norm == MANHATTAN:
        return manhattan_distances(points, rows, tiles, t)
    return chebyshev_distances(points, rows, tiles, t)
