"""The distance primitive that every algorithm shares: `HEIGHT` rows against a tile of points.

A tile holds one vector's worth of points column by column, so `tiles[t, c]` is the vector of column
`c` of the points of tile `t`. A row's value is repeated across a register and meets all of them in
one instruction. The result is a panel, with a row for each row and a lane for each point.

Every measure is called as `measure(points, rows, tiles, t)`. `points` is an array or `SparseRows`
of the tiles' float type. `rows` is either the first of `HEIGHT` consecutive rows, where the last
row of `points` stands in for those past it, or `(picks, at)` for the rows `picks[at : at + HEIGHT]`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic

from covey.kernels.vectors import (
    HEIGHT,
    VECTOR_BYTES,
    Vectors,
    address,
    aligned_empty,
    call_llvm,
    emit_prefetch,
    splat,
)
from covey.runtime.gate import Floats

Term = Callable[[Any, Any, Any, Any], Any]


def tile_width(dtype: Any) -> int:
    """How many points of this float type a tile holds."""
    return VECTOR_BYTES // np.dtype(dtype).itemsize


def tiles_of(points: Floats) -> Floats:
    """Lay points out as tiles. Copies of the last point fill the last tile."""
    (n, d), width = points.shape, tile_width(points.dtype)
    whole, rest = divmod(n, width)
    tiles = aligned_empty((whole + (rest > 0), d, width), points.dtype)
    tiles[:whole] = points[: n - rest].reshape(whole, width, d).transpose(0, 2, 1)
    if rest:
        tiles[whole] = points[np.minimum(np.arange(n - rest, n - rest + width), n - 1)].T
    return tiles


def _row_numbers(context: Any, builder: Any, kind: Any, rows: Any, count: Any) -> list[Any]:
    if isinstance(kind, types.Integer):
        first, last = (
            context.cast(builder, rows, kind, types.intp),
            builder.sub(count, count.type(1)),
        )
        wanted = [builder.add(first, first.type(step)) for step in range(HEIGHT)]
        return [builder.select(builder.icmp_signed("<", row, last), row, last) for row in wanted]
    picks = address(
        context, builder, types.none(*kind), cgutils.unpack_tuple(builder, rows), HEIGHT
    )
    picked = [builder.load(cgutils.gep(builder, picks, step)) for step in range(HEIGHT)]
    numbers = [context.cast(builder, row, kind[0].dtype, types.intp) for row in picked]
    if context.enable_boundscheck:
        for number in numbers:
            cgutils.do_boundscheck(context, builder, number, count)
    return numbers


def _measure(term: Term, *, skips_zeros: bool = False) -> Any:
    """Make the measure that folds `term(builder, so_far, row_value, tile_values)` over columns."""

    @intrinsic
    def measure(_: Any, points: Any, rows: Any, tiles: Any, t: Any) -> Any:
        panel = Vectors(tiles.dtype, HEIGHT)

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            laid = context.make_array(tiles)(context, builder, args[2])
            count, d, _ = cgutils.unpack_tuple(builder, laid.shape)
            index = context.cast(builder, args[3], t, types.intp)
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, index, count)
            tile = builder.bitcast(laid.data, panel.register.as_pointer())
            tile = builder.gep(tile, [builder.mul(index, d)])
            sums = [cgutils.alloca_once_value(builder, panel.register(None)) for _ in range(HEIGHT)]

            def fold(row: int, value: Any, column: Any) -> None:
                others = builder.load(builder.gep(tile, [column]), align=1)
                repeated = splat(builder, builder.load(value), panel.width)
                builder.store(term(builder, builder.load(sums[row]), repeated, others), sums[row])

            walk = _walk_dense if isinstance(points, types.Array) else _walk_sparse
            walk(context, builder, signature, args, fold)
            return cgutils.pack_array(builder, [builder.load(row) for row in sums])

        if isinstance(points, types.Array):
            fits = points.dtype == tiles.dtype and points.layout == "C"
        else:
            fits = points[0].dtype == tiles.dtype and skips_zeros
        return (panel(points, rows, tiles, t), emit) if fits else None

    return measure


def _walk_dense(context: Any, builder: Any, signature: Any, args: Any, fold: Any) -> None:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    n, d = cgutils.unpack_tuple(builder, array.shape)
    numbers = _row_numbers(context, builder, signature.args[1], args[1], n)
    starts = [builder.gep(array.data, [builder.mul(number, d)]) for number in numbers]
    with cgutils.for_range(builder, d) as loop:
        for row, start in enumerate(starts):
            fold(row, builder.gep(start, [loop.index]), loop.index)
        if isinstance(signature.args[1], types.Integer):
            # Hardware does not see that eight interleaved rows are one stream.
            ahead = builder.add(builder.mul(d, d.type(PREFETCH)), loop.index)
            emit_prefetch(builder, builder.gep(starts[0], [builder.mul(ahead, d.type(HEIGHT))]))


PREFETCH = 2


def _walk_sparse(context: Any, builder: Any, signature: Any, args: Any, fold: Any) -> None:
    *arrays, shape = cgutils.unpack_tuple(builder, args[0])
    values, columns, starts = (
        context.make_array(kind)(context, builder, array).data
        for kind, array in zip(signature.args[0], arrays, strict=False)
    )
    n = builder.extract_value(shape, 0)
    for row, number in enumerate(_row_numbers(context, builder, signature.args[1], args[1], n)):
        bounds = builder.gep(starts, [number])
        start, stop = (builder.load(cgutils.gep(builder, bounds, side)) for side in (0, 1))
        with cgutils.for_range(builder, stop, start=start) as loop:
            column = builder.zext(builder.load(builder.gep(columns, [loop.index])), n.type)
            fold(row, builder.gep(values, [loop.index]), column)


def _product(builder: Any, so_far: Any, a: Any, b: Any) -> Any:
    return call_llvm(builder, "fmuladd", a, b, so_far)


def _squared_difference(builder: Any, so_far: Any, a: Any, b: Any) -> Any:
    difference = builder.fsub(a, b)
    return _product(builder, so_far, difference, difference)


products = _measure(_product, skips_zeros=True)
squared_distances = _measure(_squared_difference)
