"""From masks of lanes to bits and to lists of rows."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from covey.kernels.instructions import HEIGHT, I32, address, splat

# How many stored masks `rows_with_bit` reads at once.
WORD = 64

_I64 = ir.IntType(64)


def _bits(builder: Any, register: Any, kind: Any) -> Any:
    return builder.zext(builder.bitcast(register, ir.IntType(register.type.count)), kind)


@intrinsic
def append_lanes(_: Any, picks: Any, index: Any, mask: Any, first: Any) -> Any:
    """List the true lanes of a mask, counted from `first`, at `picks[index]`. Return how many.

    A whole vector is written, so `picks` needs that much room to spare. What lies past the list is
    from `first` to the last lane.
    """
    eight = ir.VectorType(ir.IntType(8), 8)
    lists = [[lane for lane in range(8) if bits >> lane & 1] for bits in range(256)]
    # Little-endian words, a byte for each lane listed.
    words = [sum(lane << 8 * at for at, lane in enumerate(lanes)) for lanes in lists]

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        table = ir.Constant(ir.ArrayType(_I64, len(words)), words)
        table = context.insert_unique_const(builder.module, "lane_lists", table)
        start = address(context, builder, signature.args, args, mask.width)
        bits, count = _bits(builder, builder.extract_value(args[2], 0), _I64), _I64(0)
        base = context.cast(builder, args[3], first, types.int32)
        for offset in range(0, mask.width, 8):
            byte = builder.and_(builder.lshr(bits, _I64(offset)), _I64(255))
            lanes = builder.bitcast(builder.load(builder.gep(table, [I32(0), byte])), eight)
            rows = splat(builder, builder.add(base, I32(offset)), 8)
            rows = builder.add(rows, builder.zext(lanes, rows.type))
            place = builder.bitcast(builder.gep(start, [count]), rows.type.as_pointer())
            builder.store(rows, place, align=1)
            count = builder.add(count, builder.ctpop(byte))
        return count

    return types.int64(picks, index, mask, first), emit


@intrinsic
def store_masks(_: Any, masks: Any, index: Any, panel: Any) -> Any:
    """From `masks[index]` on, write an integer for each row, with a bit for each true lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = address(context, builder, signature.args, args, HEIGHT)
        for row, register in enumerate(cgutils.unpack_tuple(builder, args[2])):
            builder.store(
                _bits(builder, register, start.type.pointee), cgutils.gep(builder, start, row)
            )

    return types.none(masks, index, panel), emit


@intrinsic
def rows_with_bit(_: Any, masks: Any, index: Any, lane: Any) -> Any:
    """A bit for each of the `WORD` masks from `masks[index]` on, set if it has `lane`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = address(context, builder, signature.args, args, WORD)
        kind = ir.VectorType(start.type.pointee, WORD)
        stored = builder.load(builder.bitcast(start, kind.as_pointer()), align=1)
        bit = builder.shl(kind.element(1), context.cast(builder, args[2], lane, masks.dtype))
        found = builder.icmp_unsigned(
            "!=", builder.and_(stored, splat(builder, bit, WORD)), kind(None)
        )
        return _bits(builder, found, _I64)

    return types.int64(masks, index, lane), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(1))

    return types.int64(types.int64), emit


@intrinsic
def bits_of(_: Any, mask: Any) -> Any:
    """An integer with a bit for each true lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _bits(builder, builder.extract_value(args[0], 0), _I64)

    return types.int64(mask), emit
