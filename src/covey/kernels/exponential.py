"""The exponential of float64 vectors, right to about one unit in the last place."""

import math
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from covey.kernels.instructions import call_llvm

# Below this the result is 0, so that neither it nor a share of it is subnormal, which is slow.
_LEAST_EXPONENT = -690.0

# Adding this rounds a float to a whole number, which is left in its lowest bits.
_ROUNDER = 1.5 * 2**52

# What the float nearest to ln 2 lacks. Whole multiples of its first 32 bits are exact.
_LN2_HEAD = math.floor(math.log(2) * 2**32) / 2**32
_LN2_TAIL = (math.log(2) - _LN2_HEAD) + 2.3190468138462996e-17

# Taylor's series to this power is exact in float64 within (ln 2) / 2 of zero.
_DEGREE = 13


@intrinsic
def exponential(_: Any, vector: Any) -> Any:
    """e to the power of each lane, none of which is positive."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        x, integers = builder.extract_value(args[0], 0), ir.VectorType(ir.IntType(64), vector.width)

        def multiply_add(*values: Any) -> Any:
            operands = (x.type(v) if isinstance(v, float) else v for v in values)
            return call_llvm(builder, "fmuladd", *operands)

        rounded = multiply_add(x, 1 / math.log(2), _ROUNDER)
        doublings = builder.fsub(rounded, x.type(_ROUNDER))
        rest = multiply_add(doublings, -_LN2_TAIL, multiply_add(doublings, -_LN2_HEAD, x))

        # The even and the odd powers are summed side by side, which halves the wait.
        square, halves = builder.fmul(rest, rest), []
        for top in (_DEGREE, _DEGREE - 1):
            series: Any = 1 / math.factorial(top)
            for power in range(top - 2, -1, -2):
                series = multiply_add(series, square, 1 / math.factorial(power))
            halves.append(series)
        series = multiply_add(halves[0], rest, halves[1])

        exponent = builder.shl(builder.bitcast(rounded, integers), integers(52))
        scaled = builder.bitcast(builder.add(builder.bitcast(series, integers), exponent), x.type)
        in_range = builder.fcmp_ordered(">", x, x.type(_LEAST_EXPONENT))
        return cgutils.pack_array(builder, [builder.select(in_range, scaled, x.type(None))])

    return (vector(vector), emit) if (vector.dtype, vector.height) == (types.float64, 1) else None
