"""Checks on what callers pass in, and the stated limits."""

import math
from collections import Counter
from collections.abc import Iterable, Sized
from itertools import islice
from typing import Any

import numpy as np

from counterplay.core.errors import InputError, check_range
from counterplay.core.whole_numbers import as_whole

Arm = str | int | float | tuple[Any, ...]
Arms = int | Iterable[Any]

MAX_ARMS = 10_000_000
MAX_TABLE_CELLS = 2**27
MAX_ROUNDS = 10**15
MAX_DELAY = 2**32


def as_number(what: str, value: Any) -> float:
    try:
        if math.isfinite(value):
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{what} must be a finite number, not {value!r:.80}.")


def as_share(what: str, value: Any) -> float:
    share = as_number(what, value)
    if not 1e-12 <= share <= 1:
        raise InputError(f"{what} must be above 0 and at most 1, not {share}.")
    return share


def as_reward_range(given: Any) -> tuple[float, float]:
    try:
        low, high = (as_number("Each end of reward_range", end) for end in given)
    except (TypeError, ValueError):
        low = high = 0.0
    if not 0 < high - low < math.inf:
        raise InputError(f"reward_range must be two finite numbers, the lower first, not {given!r:.80}.")
    return low, high


def check_rounds(rounds: Any) -> None:
    check_range("The number of rounds", rounds, 0, MAX_ROUNDS)


def as_seed(seed: Any) -> int:
    """`seed`, or a fresh one from the operating system for None."""
    return as_whole("The seed", np.random.SeedSequence().entropy if seed is None else seed, 0, 2**128)


def as_name(given: Any) -> Arm:
    """`given` as a name that survives JSON."""
    if type(given) is int or type(given) is str:
        return given
    if type(given) is not tuple and isinstance(given, np.generic):
        given = given.item()
    if isinstance(given, (tuple, list)):
        return tuple(map(as_name, given))
    if isinstance(given, str | int) or (isinstance(given, float) and math.isfinite(given)):
        return given
    raise InputError(f"A name must be a string, a finite number or a tuple of those, not {given!r:.80}.")


def as_names(what: str, given: Arms) -> list[Arm]:
    """A count n stands for the names 0 to n - 1."""
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        return list(range(as_whole(f"`{what}`, unless it is a list of names,", given, 1, MAX_ARMS)))
    if isinstance(given, Sized):
        check_range(f"The number of {what}", len(given), 1, MAX_ARMS)
    names = [as_name(name) for name in islice(given, MAX_ARMS + 1)]
    check_range(f"The number of {what}", len(names), 1, MAX_ARMS)
    if len(set(names)) < len(names):
        raise InputError(f"{Counter(names).most_common(1)[0][0]!r} is among the {what} twice.")
    return names
