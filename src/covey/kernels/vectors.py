"""Explicit vectors for kernels, because Numba's auto-vectoriser is unreliable on distance loops.

A vector is one register's worth of floats. A panel is a stack of `HEIGHT` vectors, one for each of
as many rows. Arithmetic works on both, and stretches scalars and vectors to fit, as NumPy does.
Only LLVM's portable operations are used, so the same source serves every processor.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, codegen, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


def _register_bytes() -> int:
    features = numba.config.CPU_FEATURES
    if features is None:
        features = codegen.get_host_cpu_features()
    # Processors with 16-byte registers work on pairs of them, which LLVM arranges.
    return 64 if "+avx512f" in features.split(",") else 32


VECTOR_BYTES = _register_bytes()
LANES = VECTOR_BYTES // 4  # in float32

# Eight sums in flight cover the latency of two multiply-add units, and fit in 16 registers.
HEIGHT = 8

I32 = ir.IntType(32)


class Vectors(types.Type):
    """Numba's type for a vector (height 1) or a panel."""

    def __init__(self, dtype: Any, height: int = 1, width: int | None = None) -> None:
        self.dtype, self.height = dtype, height
        self.width = width or VECTOR_BYTES * 8 // dtype.bitwidth
        super().__init__(f"Vectors({dtype}, {height}, {self.width})")

    @property
    def register(self) -> Any:
        return ir.VectorType(
            ir.FloatType() if self.dtype.bitwidth == 32 else ir.DoubleType(), self.width
        )


@register_model(Vectors)
class _VectorsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vectors) -> None:
        super().__init__(manager, kind, ir.ArrayType(kind.register, kind.height))


# These few functions write LLVM instructions, for the operations below and in `tiles`.


def shuffle(builder: Any, left: Any, right: Any, lanes: Any) -> Any:
    """Pick `lanes` from two registers laid end to end."""
    lanes = list(lanes)
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(I32, len(lanes)), lanes))


def splat(builder: Any, scalar: Any, width: int) -> Any:
    """A register with `scalar` in every lane."""
    empty = ir.Constant(ir.VectorType(scalar.type, width), ir.Undefined)
    return shuffle(builder, builder.insert_element(empty, scalar, I32(0)), empty, [0] * width)


def call_llvm(builder: Any, name: str, *registers: Any) -> Any:
    """Apply one of LLVM's own lane-by-lane functions."""
    kind = registers[0].type
    suffix = f"v{kind.count}{kind.element.intrinsic_name}"
    signature = ir.FunctionType(kind, [kind] * len(registers))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, registers)


def lesser(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


def greater(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def registers_of(context: Any, builder: Any, value: Any, kind: Any, like: Vectors) -> list[Any]:
    """The registers of a scalar, vector or panel, stretched to the shape of `like`."""
    if not isinstance(kind, Vectors):
        scalar = context.cast(builder, value, kind, like.dtype)
        return [splat(builder, scalar, like.width)] * like.height
    return cgutils.unpack_tuple(builder, value, kind.height) * (like.height // kind.height)


def address(context: Any, builder: Any, signature: Any, args: Any, count: int = 1) -> Any:
    """Point at `array[index]`, the first two arguments. No index is taken to be negative."""
    kind, index_kind = signature.args[:2]
    array = context.make_array(kind)(context, builder, args[0])
    if isinstance(index_kind, types.BaseTuple):
        given = zip(cgutils.unpack_tuple(builder, args[1]), index_kind, strict=True)
    else:
        given = zip([args[1]], [index_kind], strict=True)
    index = [context.cast(builder, value, source, types.intp) for value, source in given]
    if context.enable_boundscheck:
        last = [*index[:-1], builder.add(index[-1], index[-1].type(count - 1))]
        cgutils.get_item_pointer(context, builder, kind, array, last, boundscheck=True)
    return cgutils.get_item_pointer(
        context, builder, kind, array, index, boundscheck=context.enable_boundscheck
    )


# Moving data.


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The vector that starts at `array[index]`."""
    kind = Vectors(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = address(context, builder, signature, args, kind.width)
        register = builder.load(builder.bitcast(start, kind.register.as_pointer()), align=1)
        return cgutils.pack_array(builder, [register])

    return kind(array, index), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vectors: Any) -> Any:
    """Write a vector, or a panel's vectors one after another, from `array[index]` on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = address(context, builder, signature, args, vectors.height * vectors.width)
        start = builder.bitcast(start, vectors.register.as_pointer())
        for row, register in enumerate(cgutils.unpack_tuple(builder, args[2])):
            builder.store(register, cgutils.gep(builder, start, row), align=1)

    return (types.none(array, index, vectors), emit) if array.dtype == vectors.dtype else None


@intrinsic
def column(_: Any, array: Any, index: Any) -> Any:
    """The panel whose rows repeat the `HEIGHT` values that start at `array[index]`."""
    kind = Vectors(array.dtype, HEIGHT)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = address(context, builder, signature, args, HEIGHT)
        values = [builder.load(cgutils.gep(builder, start, row)) for row in range(HEIGHT)]
        return cgutils.pack_array(builder, [splat(builder, value, kind.width) for value in values])

    return kind(array, index), emit


def _filled(height: int) -> Any:
    @intrinsic
    def filled(_: Any, array: Any, value: Any) -> Any:
        kind = Vectors(array.dtype, height)

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return cgutils.pack_array(builder, registers_of(context, builder, args[1], value, kind))

        return kind(array, value), emit

    return filled


# `vector_like(array, value)` has `value` in every lane, in the float type of `array`.
vector_like = _filled(1)
panel_like = _filled(HEIGHT)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching `array[index]` from memory, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit_prefetch(builder, address(context, builder, signature, args))

    return types.none(array, index), emit


def emit_prefetch(builder: Any, pointer: Any) -> None:
    signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, I32, I32, I32])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    read, keep_close, data = I32(0), I32(3), I32(1)
    builder.call(function, [builder.bitcast(pointer, cgutils.voidptr_t), read, keep_close, data])


def aligned_empty(shape: tuple[int, ...], dtype: Any) -> Any:
    """An empty array whose vectors never straddle two cache lines."""
    size = np.dtype(dtype).itemsize
    for length in shape:
        size *= length
    memory = np.empty(size + VECTOR_BYTES, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % VECTOR_BYTES)


# Arithmetic, lane by lane.


def _lanewise(function: Any, arity: int, emit: Callable[..., Any]) -> Any:
    def result_type(*operands: Any) -> Vectors | None:
        shaped = [kind for kind in operands if isinstance(kind, Vectors)]
        return max(shaped, key=lambda kind: kind.height, default=None)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = [
            registers_of(context, builder, value, kind, signature.return_type)
            for value, kind in zip(args, signature.args, strict=True)
        ]
        rows = [emit(builder, *row) for row in zip(*operands, strict=True)]
        return cgutils.pack_array(builder, rows)

    # Numba reads the number of operands off the typer's own signature.
    typers = {
        1: lambda a: result_type(a),
        2: lambda a, b: result_type(a, b),
        3: lambda a, b, c: result_type(a, b, c),
    }
    type_callable(function)(lambda _: typers[arity])
    lower_builtin(function, *[Vectors] * arity)(lower)
    if arity > 1:
        lower_builtin(function, *[Vectors] * (arity - 1), types.Number)(lower)
    return function


def _operation(arity: int, emit: Callable[..., Any]) -> Any:
    def function(*operands: Any) -> Any:
        raise TypeError("Vector operations exist only inside kernels.")

    return _lanewise(function, arity, emit)


_lanewise(operator.add, 2, ir.IRBuilder.fadd)
_lanewise(operator.sub, 2, ir.IRBuilder.fsub)
_lanewise(operator.mul, 2, ir.IRBuilder.fmul)
minimum = _operation(2, lesser)
maximum = _operation(2, greater)
square_root = _operation(1, lambda builder, value: call_llvm(builder, "sqrt", value))
multiply_add = _operation(3, lambda builder, *values: call_llvm(builder, "fmuladd", *values))
