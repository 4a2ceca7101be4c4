"""What a learner hands out when it chooses."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from counterplay.bandits.checks import Arm, as_name
from counterplay.core.errors import InputError


class Decision(NamedTuple):
    """Plain data. `update` also takes it as the list or the mapping that JSON gives back."""

    arm: Any
    probability: float  # With which `arm` was drawn.
    number: int  # How many decisions came before.
    seal: int  # Lets the learner recognise the decision as its own and unaltered.
    available: tuple[Arm, ...] | None = None  # None if every arm was.
    memo: tuple[float, ...] = ()  # What else the learner needs to use a late answer.


def as_decision(given: Any) -> Decision:
    try:
        arm, probability, number, seal, available, memo = (
            Decision(**given) if isinstance(given, Mapping) else Decision(*given)
        )
        awake = None if available is None else tuple(map(as_name, available))
        return Decision(
            as_name(arm), float(probability), int(number), int(seal), awake, tuple(map(float, memo))
        )
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"Expected the whole decision that choose() returned, or its JSON form, not {given!r:.80}."
        ) from None
