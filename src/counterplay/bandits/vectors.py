"""Arithmetic that the compiler can run on many numbers at once.

A loop that calls the C library's exp or log, or that must add in order, takes one number at a time.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

from counterplay.core.compiling import KERNEL_OPTIONS, kernel

# A kernel whose sums may be reordered.
summing = register_jitable(**KERNEL_OPTIONS, forceinline=False, fastmath={"reassoc", "nsz", "nnan", "arcp"})
# An inlined kernel that keeps its own order, even when a summing one calls it.
in_order = register_jitable(**KERNEL_OPTIONS, forceinline=True, fastmath={"contract"})

_LN2 = math.log(2)
_LN2_HIGH, _LN2_LOW = 0.693145751953125, 1.4286068203094173e-06  # Multiples of the first are exact.
_EXP_TERMS = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_LOG_TERMS = tuple(2 / power for power in range(19, 0, -2))
_EXPONENT_LIMIT = 708.0
_FRACTION_BITS, _EXPONENT_BIAS = 52, 1023
_ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))


@intrinsic
def _polynomial(_: Any, terms: Any, value: Any) -> Any:
    """Highest power first, and written out without a loop. Summing odd and even apart halves the wait."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def multiply_add(one: Any, other: Any, added: Any) -> Any:
            return builder.fadd(builder.fmul(one, other, flags=["contract"]), added, flags=["contract"])

        parts, square = cgutils.unpack_tuple(builder, arguments[0]), builder.fmul(arguments[1], arguments[1])
        for index in range(2, len(parts)):
            parts[index] = multiply_add(parts[index - 2], square, parts[index])
        return multiply_add(parts[-2], arguments[1], parts[-1])

    return value(terms, value), generate


@in_order
def exp(value: float) -> float:
    """Right to a few bits in the last place between ±708, and 0 below."""
    held = min(max(value, -_EXPONENT_LIMIT), _EXPONENT_LIMIT)
    doublings = np.rint(held * (1 / _LN2))
    rest = held - doublings * _LN2_HIGH - doublings * _LN2_LOW
    scale = np.int64((np.int32(doublings) + _EXPONENT_BIAS) << _FRACTION_BITS).view(np.float64)
    return _polynomial(_EXP_TERMS, rest) * scale * (value >= -_EXPONENT_LIMIT)


@in_order
def log(value: float) -> float:
    """Right to a few bits in the last place, from 1e-307 up."""
    bits = np.float64(value).view(np.int64)
    doublings = (bits - _ROOT_HALF_BITS) >> _FRACTION_BITS
    near_one = np.int64(bits - (doublings << _FRACTION_BITS)).view(np.float64)
    ratio = (near_one - 1.0) / (near_one + 1.0)
    return ratio * _polynomial(_LOG_TERMS, ratio * ratio) + np.int32(doublings) * _LN2


@intrinsic
def _lesser(_: Any, one: Any, other: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        minimum = builder.module.declare_intrinsic("llvm.minnum", [kind], ir.FunctionType(kind, [kind] * 2))
        return builder.call(minimum, arguments, fastmath=("nnan", "nsz"))

    return one(one, other), generate


@kernel
def least(values: np.ndarray) -> float:
    lowest = values[0]
    for place in range(len(values)):
        lowest = _lesser(lowest, values[place])
    return lowest


@summing
def total(values: np.ndarray) -> float:
    added = 0.0
    for place in range(len(values)):
        added += values[place]
    return added
