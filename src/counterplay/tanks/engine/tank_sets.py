"""Sets of tanks, held as an integer in which bit i stands for tank i."""

from counterplay.core.compiling import inlined, kernel_with
from counterplay.core.jit.arithmetic import trailing_zeros


@kernel_with(forceinline=True, body=lambda bits: trailing_zeros(bits))
def lowest_bit(bits: int) -> int:
    return int(bits & -bits).bit_length() - 1


@inlined
def take_first(tanks: int) -> tuple[int, int]:
    """The lowest number in a set that is not empty, and the rest of the set."""
    return lowest_bit(tanks), tanks & (tanks - 1)


@inlined
def without(tanks: int, number: int) -> int:
    return tanks & ~(1 << (number & 63))
