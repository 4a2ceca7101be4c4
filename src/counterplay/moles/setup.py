"""The size of a game."""

import math
from dataclasses import dataclass

from counterplay.core.whole_numbers import as_whole

DEFAULT_HOLES, DEFAULT_ROUNDS = 9, 20_000
_LIMITS = {
    "holes": (1, 100_000),
    "rounds": (1, 10**11),
    "segments": (1, 1000),
    "slots": (1, 100),
    "delay": (0, 100),
}


@dataclass(frozen=True)
class Setup:
    """An arm is a hole and a time slot, numbered hole × slots + slot.

    >>> Setup(holes=9, slots=6).arms
    54
    """

    holes: int = DEFAULT_HOLES
    rounds: int = DEFAULT_ROUNDS  # What players are tuned for. A game may run on.
    segments: int = 5  # Of the switching adversary, of EXP3.S, and of the plan behind switching regret.
    slots: int = 1
    delay: int = 1  # How many slots after it starts a strike lands.

    def __post_init__(self) -> None:
        for name, limits in _LIMITS.items():
            object.__setattr__(self, name, as_whole(f"`{name}`", getattr(self, name), *limits))
        as_whole("holes × slots × segments", self.arms * self.segments, 1, 10**7)

    @property
    def arms(self) -> int:
        return self.holes * self.slots

    @property
    def columns(self) -> int:
        """The holes lie in rows of this many."""
        return math.isqrt(self.holes - 1) + 1
