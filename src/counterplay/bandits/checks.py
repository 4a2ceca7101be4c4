"""Checks on what callers pass in, and the stated limits."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sized
from contextlib import suppress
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
MAX_BATCH = 10**8
MASK_REFUSAL = (
    "`available` must name the arms, and is not a mask. For numbered arms, pass np.flatnonzero(mask)."
)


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
    refuse_table(what, given)
    if isinstance(given, Sized):
        check_range(f"The number of {what}", len(given), 1, MAX_ARMS)
    names = [as_name(name) for name in islice(given, MAX_ARMS + 1)]
    check_range(f"The number of {what}", len(names), 1, MAX_ARMS)
    if len(set(names)) < len(names):
        raise InputError(f"{Counter(names).most_common(1)[0][0]!r} is among the {what} twice.")
    return names


def refuse_table(what: str, given: Any) -> None:
    """Looping over a data frame gives the names of its columns."""
    if hasattr(given, "columns"):
        raise InputError(
            f"`{what}` must be a list, not a whole DataFrame. Pass one column, as in table['id']."
        )


def as_rows(what: str, given: Any) -> list[Any]:
    """The items of a list, an array or a column, or the rows of a data frame as dicts."""
    if hasattr(given, "columns") and hasattr(given, "to_dict"):
        return given.to_dict("records")
    if (
        isinstance(given, str | bytes | Mapping)
        or not isinstance(given, Iterable)
        or not getattr(given, "ndim", 1)
    ):
        raise InputError(f"{what} must be a list, not {given!r:.80}.")
    return given.tolist() if hasattr(given, "tolist") and getattr(given, "ndim", 1) == 1 else list(given)


def read_each(what: str, read: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """An error says which item it is about."""
    done: list[Any] = []
    try:
        done.extend(map(read, items))
    except InputError as error:
        raise InputError(f"At {what} {len(done)}: {error}") from None
    return done


def counts_from_zero(labels: Any) -> bool:
    """Whether a data frame's columns, or a row's labels, were never named."""
    return list(labels) == list(range(len(labels)))


def as_batch(count: Any, contexts: Any) -> tuple[int, list[Any] | None]:
    if contexts is None:
        return as_whole("The number of decisions, unless `contexts` is given,", count, 0, MAX_BATCH), None
    is_unnamed = hasattr(contexts, "iloc") and counts_from_zero(getattr(contexts, "columns", [None]))
    rows = as_rows("`contexts`", contexts.to_numpy() if is_unnamed else contexts)
    if count is not None and as_whole("The number of decisions", count, 0, MAX_BATCH) != len(rows):
        raise InputError(f"{count} decisions were asked for, but {len(rows):,} contexts were given.")
    return len(rows), rows


def check_pairing(decisions: int, rewards: int) -> None:
    if decisions != rewards:
        raise InputError(f"Give a reward for each decision, not {rewards:,} rewards for {decisions:,}.")


def scale_reward(reward: Any, reward_range: tuple[float, float]) -> float:
    (low, high), value = reward_range, as_number("A reward", reward)
    if not low <= value <= high:
        raise InputError(f"A reward must be within reward_range, {low:g} to {high:g}, not {value}.")
    return (value - low) / (high - low)


def scale_rewards(rewards: Any, count: int, reward_range: tuple[float, float]) -> np.ndarray:
    rewards = rewards if type(rewards) in (list, np.ndarray) else as_rows("rewards", rewards)
    low, high = reward_range
    with suppress(ValueError):  # Lists within the list.
        values = np.asarray(rewards)
        is_plain = values.shape == (count,) and values.dtype.kind in "biuf"
        if is_plain and count and low <= values.min() and values.max() <= high:
            return (values.astype(float) - low) / (high - low)
    scaled = read_each(
        "reward", lambda reward: scale_reward(reward, reward_range), as_rows("rewards", rewards)
    )
    check_pairing(count, len(scaled))
    return np.array(scaled, float)


def as_offer(available: Any) -> list[Any]:
    if isinstance(available, str | bytes) or not hasattr(available, "__iter__"):
        raise InputError(f"`available` must be a list of arms, not {available!r:.80}.")
    refuse_table("available", available)
    if isinstance(available, Mapping) and any(np.isscalar(flag) and not flag for flag in available.values()):
        raise InputError(MASK_REFUSAL)
    return as_rows("`available`", available) if isinstance(available, np.ndarray) else list(available)
