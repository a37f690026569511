"""The type of explicit vectors, and the LLVM instructions that operations on them are made of.

Only LLVM's portable operations are used, so the same source serves every processor.
"""

from collections.abc import Iterable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, codegen, types
from numba.extending import models, register_model


def _register_bytes() -> int:
    features = numba.config.CPU_FEATURES
    if features is None:
        features = codegen.get_host_cpu_features()
    # Processors with 16-byte registers work on pairs of them, which LLVM arranges.
    return 64 if "+avx512f" in features.split(",") else 32


VECTOR_BYTES = _register_bytes()
LANES = VECTOR_BYTES // 4  # of 32 bits
DOUBLE_LANES = VECTOR_BYTES // 8

# Eight sums in flight cover the latency of two multiply-add units, and fit in 16 registers.
HEIGHT = 8

I32 = ir.IntType(32)

_ELEMENTS = {
    types.float32: ir.FloatType(),
    types.float64: ir.DoubleType(),
    types.int32: I32,
    types.uint32: I32,
    types.boolean: ir.IntType(1),
}


class Vectors(types.Type):
    """Numba's type for a vector (height 1) or a panel."""

    def __init__(self, dtype: Any, height: int = 1, width: int | None = None) -> None:
        self.dtype, self.height = dtype, height
        self.width = width or VECTOR_BYTES * 8 // dtype.bitwidth
        super().__init__(f"Vectors({dtype}, {height}, {self.width})")

    @property
    def register(self) -> Any:
        return ir.VectorType(_ELEMENTS[self.dtype], self.width)


@register_model(Vectors)
class _VectorsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vectors) -> None:
        super().__init__(manager, kind, ir.ArrayType(kind.register, kind.height))


def shuffle(builder: Any, left: Any, right: Any, lanes: Iterable[int]) -> Any:
    """Pick `lanes` from two registers laid end to end."""
    lanes = list(lanes)
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(I32, len(lanes)), lanes))


def splat(builder: Any, scalar: Any, width: int) -> Any:
    """A register with `scalar` in every lane."""
    empty = ir.Constant(ir.VectorType(scalar.type, width), ir.Undefined)
    return shuffle(builder, builder.insert_element(empty, scalar, I32(0)), empty, [0] * width)


def call_llvm(builder: Any, name: str, *registers: Any, assume: tuple[str, ...] = ()) -> Any:
    """Apply one of LLVM's own lane-by-lane functions."""
    kind = registers[0].type
    suffix = f"v{kind.count}{kind.element.intrinsic_name}"
    signature = ir.FunctionType(kind, [kind] * len(registers))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, registers, fastmath=assume)


# Kernels never compare NaN. Saying so makes a minimum one instruction rather than three.
_ORDERED = ("nnan", "nsz")


def lesser(builder: Any, left: Any, right: Any) -> Any:
    return call_llvm(builder, "minnum", left, right, assume=_ORDERED)


def greater(builder: Any, left: Any, right: Any) -> Any:
    return call_llvm(builder, "maxnum", left, right, assume=_ORDERED)


def fetch_ahead(builder: Any, pointer: Any) -> None:
    """Start reading memory without waiting for it. Any address is safe."""
    signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, I32, I32, I32])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    read, keep_close, data = I32(0), I32(3), I32(1)
    builder.call(function, [builder.bitcast(pointer, cgutils.voidptr_t), read, keep_close, data])


def registers_of(context: Any, builder: Any, value: Any, kind: Any, like: Vectors) -> list[Any]:
    """The registers of a scalar, vector or panel, stretched to the shape of `like`."""
    if not isinstance(kind, Vectors):
        scalar = context.cast(builder, value, kind, like.dtype)
        return [splat(builder, scalar, like.width)] * like.height
    return cgutils.unpack_tuple(builder, value, kind.height) * (like.height // kind.height)


def address(context: Any, builder: Any, kinds: Any, args: Any, count: int = 1) -> Any:
    """Point at `count` values from `array[index]`, the first two `args`. No index is negative."""
    kind, index_kind = kinds[0], kinds[1]
    array = context.make_array(kind)(context, builder, args[0])
    if isinstance(index_kind, types.BaseTuple):
        given = zip(cgutils.unpack_tuple(builder, args[1]), index_kind, strict=True)
    else:
        given = zip([args[1]], [index_kind], strict=True)
    index = [context.cast(builder, value, source, types.intp) for value, source in given]
    checked = context.enable_boundscheck
    if checked:
        last = [*index[:-1], builder.add(index[-1], index[-1].type(count - 1))]
        cgutils.get_item_pointer(context, builder, kind, array, last, boundscheck=True)
    return cgutils.get_item_pointer(context, builder, kind, array, index, boundscheck=checked)


def row_numbers(context: Any, builder: Any, kind: Any, rows: Any, count: Any = None) -> list[Any]:
    """The `HEIGHT` row numbers that `rows` stands for. All must be under `count`, if it is given.

    An integer stands for consecutive rows, and `(picks, index)` for those from `picks[index]` on.
    """
    if isinstance(kind, types.Integer):
        first = context.cast(builder, rows, kind, types.intp)
        numbers = [builder.add(first, first.type(step)) for step in range(HEIGHT)]
    else:
        picks = address(context, builder, kind, cgutils.unpack_tuple(builder, rows), HEIGHT)
        picked = [builder.load(cgutils.gep(builder, picks, step)) for step in range(HEIGHT)]
        numbers = [context.cast(builder, row, kind[0].dtype, types.intp) for row in picked]
    if context.enable_boundscheck and count is not None:
        for number in numbers:
            cgutils.do_boundscheck(context, builder, number, count)
    return numbers
