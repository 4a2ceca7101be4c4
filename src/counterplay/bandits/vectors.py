"""Arithmetic that the compiler can run on many numbers at once.

A loop that calls the C library's exp or log, or that must add in order, takes one number at a time.
"""

import math

import numpy as np

from counterplay.core.compiling import kernel, kernel_with
from counterplay.core.jit.arithmetic import lesser, polynomial

# A kernel whose sums may be reordered.
summing = kernel_with(fastmath={"reassoc", "nsz", "nnan", "arcp"})
# An inlined kernel that may multiply and add in one step.
fused = kernel_with(forceinline=True, fastmath={"contract"})

_LN2 = math.log(2)
_LN2_HIGH, _LN2_LOW = 0.693145751953125, 1.4286068203094173e-06  # Multiples of the first are exact.
_EXP_TERMS = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_LOG_TERMS = tuple(2 / power for power in range(19, 0, -2))
_EXPONENT_LIMIT = 708.0
_FRACTION_BITS, _EXPONENT_BIAS = 52, 1023
_ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))


@fused
def exp(value: float) -> float:
    """Right to a few bits in the last place between ±708, and 0 below."""
    held = min(max(value, -_EXPONENT_LIMIT), _EXPONENT_LIMIT)
    doublings = np.rint(held * (1 / _LN2))
    rest = held - doublings * _LN2_HIGH - doublings * _LN2_LOW
    scale = np.int64((np.int32(doublings) + _EXPONENT_BIAS) << _FRACTION_BITS).view(np.float64)
    return polynomial(_EXP_TERMS, rest) * scale * (value >= -_EXPONENT_LIMIT)


@fused
def log(value: float) -> float:
    """Right to a few bits in the last place, from 1e-307 up."""
    bits = np.float64(value).view(np.int64)
    doublings = (bits - _ROOT_HALF_BITS) >> _FRACTION_BITS
    near_one = np.int64(bits - (doublings << _FRACTION_BITS)).view(np.float64)
    ratio = (near_one - 1.0) / (near_one + 1.0)
    return ratio * polynomial(_LOG_TERMS, ratio * ratio) + np.int32(doublings) * _LN2


@kernel
def least(values: np.ndarray) -> float:
    lowest = values[0]
    for place in range(len(values)):
        lowest = lesser(lowest, values[place])
    return lowest


@summing
def total(values: np.ndarray) -> float:
    added = 0.0
    for place in range(len(values)):
        added += values[place]
    return added
