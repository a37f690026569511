"""Operations across the lanes or the rows of a panel: sums, and the smallest with its place."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from covey.kernels.instructions import (
    HEIGHT,
    I32,
    Vectors,
    greater,
    lesser,
    registers_of,
    shuffle,
)


def _across_lanes(
    builder: Any, panels: list[list[Any]], merge: Callable[[list[Any], list[Any]], list[Any]]
) -> list[Any]:
    """Merge the lanes of every row at once, giving a register of `HEIGHT` values for each panel.

    Each round merges neighbouring lanes of two registers into one register, which takes a third
    of the steps of reducing each row alone.
    """
    width = panels[0][0].type.count
    # Shuffles within 16 bytes are the cheap ones, so the first rounds keep to those.
    cheap = 4 if isinstance(panels[0][0].type.element, ir.FloatType) else 2
    rows = [([panel[row] for panel in panels], [row] * width) for row in range(HEIGHT)]
    for level in range(width.bit_length() - 1):
        span, unit = (cheap, 1) if 1 << level < cheap else (width, cheap)
        evens = [
            side + start + lane
            for start in range(0, width, span)
            for side in (0, width)
            for lane in range(span)
            if lane // unit % 2 == 0
        ]
        odds = [lane + unit for lane in evens]
        merged = []
        pairs = zip(rows[::2], rows[1::2] or rows, strict=True)
        for (left, left_rows), (right, right_rows) in pairs:
            halves = [
                [shuffle(builder, a, b, lanes) for a, b in zip(left, right, strict=True)]
                for lanes in (evens, odds)
            ]
            merged.append((merge(*halves), [(left_rows + right_rows)[lane] for lane in evens]))
        rows = merged
    (first, first_rows), (last, last_rows) = rows[0], rows[-1]
    order = [(first_rows + last_rows).index(row) for row in range(HEIGHT)]
    return [shuffle(builder, a, b, order) for a, b in zip(first, last, strict=True)]


def _two_smallest(builder: Any, a: list[Any], b: list[Any]) -> list[Any]:
    """The smallest and second smallest of two sorted lists of one or two registers."""
    beaten = [greater(builder, a[0], b[0]), *a[1:], *b[1:]]
    return [lesser(builder, a[0], b[0]), reduce(partial(lesser, builder), reversed(beaten))]


@intrinsic
def two_smallest_by_lane(_: Any, panel: Any) -> Any:
    """The smallest and second smallest value in each lane of a panel."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows = [[register] for register in cgutils.unpack_tuple(builder, args[0])]
        while len(rows) > 1:
            rows = [
                _two_smallest(builder, a, b) for a, b in zip(rows[::2], rows[1::2], strict=True)
            ]
        vectors = [cgutils.pack_array(builder, [register]) for register in rows[0]]
        return context.make_tuple(builder, signature.return_type, vectors)

    return types.UniTuple(Vectors(panel.dtype), 2)(panel), emit


@intrinsic
def two_smallest(_: Any, smallest: Any, next_smallest: Any) -> Any:
    """Each row's smallest and second smallest value, given the same for each of its lanes."""
    kind = Vectors(smallest.dtype, 1, HEIGHT)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        merge = partial(_two_smallest, builder)
        found = _across_lanes(builder, [cgutils.unpack_tuple(builder, arg) for arg in args], merge)
        vectors = [cgutils.pack_array(builder, [register]) for register in found]
        return context.make_tuple(builder, signature.return_type, vectors)

    return types.UniTuple(kind, 2)(smallest, next_smallest), emit


@intrinsic
def row_sums(_: Any, panel: Any) -> Any:
    """The vector of each row's sum, `HEIGHT` lanes wide."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows = cgutils.unpack_tuple(builder, args[0])
        sums = _across_lanes(builder, [rows], lambda a, b: [builder.fadd(a[0], b[0])])
        return cgutils.pack_array(builder, sums)

    return Vectors(panel.dtype, 1, HEIGHT)(panel), emit


@intrinsic
def lane_sums(_: Any, panel: Any) -> Any:
    """The sum of a panel's vectors."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows = cgutils.unpack_tuple(builder, args[0])
        while len(rows) > 1:
            rows = [builder.fadd(a, b) for a, b in zip(rows[::2], rows[1::2], strict=True)]
        return cgutils.pack_array(builder, rows)

    return Vectors(panel.dtype)(panel), emit


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of a vector's lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        register = builder.extract_value(args[0], 0)
        for level in reversed(range(vector.width.bit_length() - 1)):
            partners = [lane ^ 1 << level for lane in range(vector.width)]
            register = builder.fadd(register, shuffle(builder, register, register, partners))
        return builder.extract_element(register, I32(0))

    return vector.dtype(vector), emit


@intrinsic
def lane_of(_: Any, vector: Any, lane: Any) -> Any:
    """The value in one lane of a vector."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(builder.extract_value(args[0], 0), args[1])

    return vector.dtype(vector, lane), emit


def _tagging(place: Callable[[int, int], int]) -> Any:
    @intrinsic
    def tagged(_: Any, panel: Any, first: Any, mask: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            kind = Vectors(types.int32)
            (start,) = registers_of(context, builder, args[1], first, kind)
            (bits,) = registers_of(context, builder, args[2], mask, kind)
            rows = []
            for row, register in enumerate(cgutils.unpack_tuple(builder, args[0])):
                tags = builder.add(
                    start, kind.register([place(row, lane) for lane in range(kind.width)])
                )
                kept = builder.and_(builder.bitcast(register, kind.register), builder.not_(bits))
                rows.append(builder.bitcast(builder.or_(kept, tags), panel.register))
            return cgutils.pack_array(builder, rows)

        return panel(panel, first, mask), emit

    return tagged


# `tagged(panel, first, mask)` overwrites the bits of `mask` in each float32 with the number of its
# lane, counted from `first`. The smallest value then carries its own place, at a relative error of
# `mask` / 2**23. `tagged_by_row` numbers the rows instead.
tagged = _tagging(lambda row, lane: lane)
tagged_by_row = _tagging(lambda row, lane: row)


@intrinsic
def tags_of(_: Any, vector: Any, mask: Any) -> Any:
    """The positions that `tagged` wrote into a vector."""
    kind = Vectors(types.int32, 1, vector.width)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.extract_value(args[0], 0), kind.register)
        (kept,) = registers_of(context, builder, args[1], mask, kind)
        return cgutils.pack_array(builder, [builder.and_(bits, kept)])

    return kind(vector, mask), emit
