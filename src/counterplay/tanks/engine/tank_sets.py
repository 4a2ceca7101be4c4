"""Sets of tanks, held as an integer in which bit i stands for tank i."""

from numba.cpython.unsafe.numbers import trailing_zeros

from counterplay.core.compiling import inlined


@inlined
def take_first(tanks: int) -> tuple[int, int]:
    """The lowest number in a set that is not empty, and the rest of the set."""
    return trailing_zeros(tanks), tanks & (tanks - 1)


@inlined
def without(tanks: int, number: int) -> int:
    return tanks & ~(1 << (number & 63))
