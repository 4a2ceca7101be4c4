"""Sets of tanks, held as an integer in which bit i stands for tank i."""

from typing import Any

from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import overload

from counterplay.core.compiling import KERNEL_OPTIONS, inlined


def lowest_bit(bits: int) -> int:
    return int(bits & -bits).bit_length() - 1


@overload(lowest_bit, strict=False, jit_options=KERNEL_OPTIONS | {"forceinline": True})
def _compiled_lowest_bit(bits: Any) -> Any:
    return lambda bits: trailing_zeros(bits)


@inlined
def take_first(tanks: int) -> tuple[int, int]:
    """The lowest number in a set that is not empty, and the rest of the set."""
    return lowest_bit(tanks), tanks & (tanks - 1)


@inlined
def without(tanks: int, number: int) -> int:
    return tanks & ~(1 << (number & 63))
