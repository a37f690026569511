"""Explicit vectors for kernels, because Numba's auto-vectoriser is unreliable on distance loops.

A vector is one register's worth of numbers. A panel is a stack of `HEIGHT` vectors, one for each of
as many rows. Arithmetic and comparisons work on both, lane by lane, and stretch a right-hand scalar
or a vector to fit, as NumPy does. Comparisons give masks, for `where`, `&`, `|` and `lanes`.
"""

import ctypes
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, type_callable

from covey.kernels.instructions import (
    HEIGHT,
    I32,
    VECTOR_BYTES,
    Vectors,
    address,
    call_llvm,
    fetch_ahead,
    greater,
    lesser,
    registers_of,
    row_numbers,
    splat,
)


def aligned_empty(shape: tuple[int, ...], dtype: Any) -> Any:
    """An empty array whose vectors never straddle two cache lines."""
    memory = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + VECTOR_BYTES, np.uint8)
    start = ctypes.addressof(ctypes.c_char.from_buffer(memory.data))
    return np.ndarray(shape, dtype, memory, -start % VECTOR_BYTES)


@intrinsic
def keep_loops(_: Any) -> Any:
    """Stop LLVM from unrolling or vectorising the calling function, whose vectors are explicit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.function.attributes.add("optsize")

    return types.none(), emit


def loader(dtype: Any = None, width: int | None = None) -> Any:
    """Make a function that loads a vector, widened to `dtype` or of a set `width`."""

    @intrinsic
    def load(_: Any, array: Any, index: Any) -> Any:
        kind = Vectors(dtype or array.dtype, 1, width)
        stored = Vectors(array.dtype, 1, kind.width).register

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            start = address(context, builder, signature.args, args, kind.width)
            register = builder.load(builder.bitcast(start, stored.as_pointer()), align=1)
            if stored != kind.register:
                register = builder.fpext(register, kind.register)
            return cgutils.pack_array(builder, [register])

        return (kind(array, index), emit) if array.layout == "C" else None

    return load


# `load(array, index)` is the vector that starts at `array[index]`. `load_doubles` widens it to
# float64.
load = loader()
load_doubles = loader(dtype=types.float64)


@intrinsic
def store(_: Any, array: Any, index: Any, vectors: Any) -> Any:
    """Write a vector, or a panel's vectors one after another, from `array[index]` on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = address(context, builder, signature.args, args, vectors.height * vectors.width)
        start = builder.bitcast(start, vectors.register.as_pointer())
        for row, register in enumerate(cgutils.unpack_tuple(builder, args[2])):
            builder.store(register, cgutils.gep(builder, start, row), align=1)

    return (types.none(array, index, vectors), emit) if array.dtype == vectors.dtype else None


def _places(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """Pointers to `array[rows]`, where `rows` is an index or `(picks, index)` as for a measure."""
    kind, rows = signature.args[:2]
    if isinstance(rows, types.Integer) or not isinstance(rows[0], types.Array):
        start = address(context, builder, signature.args, args, HEIGHT)
        return [cgutils.gep(builder, start, row) for row in range(HEIGHT)]
    array = context.make_array(kind)(context, builder, args[0])
    numbers = row_numbers(context, builder, rows, args[1], array.nitems)
    return [builder.gep(array.data, [number]) for number in numbers]


@intrinsic
def column(_: Any, array: Any, rows: Any) -> Any:
    """The panel in which each row repeats its value in `array`."""
    kind = Vectors(array.dtype, HEIGHT)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = [builder.load(place) for place in _places(context, builder, signature, args)]
        return cgutils.pack_array(builder, [splat(builder, value, kind.width) for value in values])

    return kind(array, rows), emit


@intrinsic
def gather(_: Any, array: Any, indices: Any) -> Any:
    """`array[indices]`, for a vector of integers."""
    kind = Vectors(array.dtype, 1, indices.width)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        register, numbers = kind.register(ir.Undefined), builder.extract_value(args[1], 0)
        for lane in map(I32, range(kind.width)):
            number = builder.extract_element(numbers, lane)
            place = address(context, builder, (array, types.uint32), (args[0], number))
            register = builder.insert_element(register, builder.load(place), lane)
        return cgutils.pack_array(builder, [register])

    return kind(array, indices), emit


def _filled(height: int) -> Any:
    @intrinsic
    def filled(_: Any, array: Any, value: Any) -> Any:
        kind = Vectors(array.dtype, height)

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return cgutils.pack_array(builder, registers_of(context, builder, args[1], value, kind))

        return kind(array, value), emit

    return filled


# `vector_like(array, value)` has `value` in every lane, in the number type of `array`.
vector_like = _filled(1)
panel_like = _filled(HEIGHT)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching `array[index]` from memory, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        fetch_ahead(builder, address(context, builder, signature.args, args))

    return types.none(array, index), emit


@intrinsic
def prefetch_row(_: Any, points: Any, i: Any) -> Any:
    """Start fetching the beginning of a dense row, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if isinstance(points, types.Array):
            array = context.make_array(points)(context, builder, args[0])
            row = context.cast(builder, args[1], i, types.intp)
            start = builder.mul(row, builder.extract_value(array.shape, 1))
            fetch_ahead(builder, builder.gep(array.data, [start]))

    return types.none(points, i), emit


def _lanewise(function: Any, arity: int, emit: Callable[..., Any], dtype: Any = None) -> Any:
    """Teach Numba `function`, whose last operand may be a scalar. `dtype` is the result's."""

    def shape_of(*operands: Any) -> Vectors | None:
        shaped = [kind for kind in operands if isinstance(kind, Vectors)]
        if not shaped:
            return None
        return Vectors(shaped[-1].dtype, max(kind.height for kind in shaped), shaped[-1].width)

    def result_of(*operands: Any) -> Vectors | None:
        like = shape_of(*operands)
        return like and Vectors(dtype or like.dtype, like.height, like.width)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        like: Any = shape_of(*signature.args)
        operands = [
            registers_of(context, builder, value, kind, like)
            for value, kind in zip(args, signature.args, strict=True)
        ]
        rows = [emit(builder, *row) for row in zip(*operands, strict=True)]
        return cgutils.pack_array(builder, rows)

    # Numba reads the number of operands off the typer's own signature.
    typers = [
        lambda a: result_of(a),
        lambda a, b: result_of(a, b),
        lambda a, b, c: result_of(a, b, c),
    ]
    type_callable(function)(lambda _: typers[arity - 1])
    lower_builtin(function, *[Vectors] * arity)(lower)
    if arity > 1:
        lower_builtin(function, *[Vectors] * (arity - 1), types.Number)(lower)
    return function


def _operation(arity: int, emit: Callable[..., Any]) -> Any:
    def function(*operands: Any) -> Any:
        raise TypeError("Vector operations exist only inside kernels.")

    return _lanewise(function, arity, emit)


def _is_float(register: Any) -> bool:
    return not isinstance(register.type.element, ir.IntType)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: (builder.fcmp_ordered if _is_float(a) else builder.icmp_signed)(
        sign, a, b
    )


_lanewise(
    operator.add, 2, lambda builder, a, b: (builder.fadd if _is_float(a) else builder.add)(a, b)
)
_lanewise(operator.sub, 2, ir.IRBuilder.fsub)
_lanewise(operator.neg, 1, ir.IRBuilder.fneg)
_lanewise(operator.mul, 2, ir.IRBuilder.fmul)
_lanewise(operator.truediv, 2, ir.IRBuilder.fdiv)
_lanewise(operator.and_, 2, ir.IRBuilder.and_)
_lanewise(operator.or_, 2, ir.IRBuilder.or_)
_lanewise(operator.rshift, 2, ir.IRBuilder.ashr)
_lanewise(operator.lt, 2, _comparison("<"), types.boolean)
_lanewise(operator.le, 2, _comparison("<="), types.boolean)
_lanewise(operator.eq, 2, _comparison("=="), types.boolean)
_lanewise(operator.ne, 2, _comparison("!="), types.boolean)
where = _operation(3, ir.IRBuilder.select)
minimum = _operation(2, lesser)
maximum = _operation(2, greater)
square_root = _operation(1, lambda builder, value: call_llvm(builder, "sqrt", value))
multiply_add = _operation(3, lambda builder, *values: call_llvm(builder, "fmuladd", *values))
