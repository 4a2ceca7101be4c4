"""What every learner offers: decisions, answers, changing arms, and saving."""

import os
import threading
import zlib
from collections.abc import Iterable
from operator import itemgetter
from pathlib import Path
from typing import Any, ClassVar, Literal, TypedDict

from counterplay.bandits import checks, storage
from counterplay.bandits.checks import Arm, Arms
from counterplay.bandits.decision import Decision, as_decision
from counterplay.bandits.ledger import COUNTED, FOREIGN, IGNORED, SEAL_LIMIT, Ticket, issue, settle
from counterplay.bandits.memory import Layout, Memory
from counterplay.bandits.rounds import REFRESH, WEIGH, compile_rules, run
from counterplay.bandits.state import Rules
from counterplay.core.errors import InputError, match_name
from counterplay.core.files import write_atomically
from counterplay.core.streams import stream_seeds
from counterplay.core.whole_numbers import as_whole

_STREAM_PURPOSE = zlib.crc32(b"bandit")
_new_tuple = tuple.__new__
_NO_DECISION = object()
_FOREIGN = "This decision was altered or is another learner's. Pass back all of it, as it came."


class Options(TypedDict, total=False):
    """The keyword-only settings of `Bandit`, which every learner takes."""

    reward_range: tuple[float, float]
    seed: int | None
    unanswered: Literal["worst", "ignore"]
    max_delay: int


class Bandit:
    """A learner that picks one arm at a time and hears only that arm's reward. Threads may share one.

    arms: a count, or a list of names.
    horizon: how many decisions to tune for. Without it, or beyond it, the learner retunes as it goes.
    reward_range: the worst and the best possible reward.
    seed: None takes a fresh one.
    unanswered: whether a decision counts as the "worst" reward until it is answered, or as nothing.
    max_delay: how many of the latest decisions can still be answered. Each takes one bit.
    """

    _kinds: ClassVar[dict[str, type["Bandit"]]] = {}
    _rules: Rules
    _layout = Layout()
    _uses_horizon = True

    def __init_subclass__(cls) -> None:
        Bandit._kinds.setdefault(cls.__name__, cls)

    def __init__(
        self,
        arms: Arms,
        horizon: int | None = None,
        *,
        reward_range: tuple[float, float] = (0.0, 1.0),
        seed: int | None = None,
        unanswered: Literal["worst", "ignore"] = "worst",
        max_delay: int = 2**20,
    ) -> None:
        names = checks.as_names("arms", arms)
        self.horizon = None if horizon is None else as_whole("horizon", horizon, 1, checks.MAX_ROUNDS)
        self.reward_range = checks.as_reward_range(reward_range)
        self.unanswered = match_name(
            str(unanswered), ["worst", "ignore"], "treatment of unanswered decisions"
        )
        self.max_delay = as_whole("max_delay", max_delay, 1, checks.MAX_DELAY)
        stream, key = stream_seeds(checks.as_seed(seed), 2, _STREAM_PURPOSE)
        self._lock = threading.RLock()
        self._memory = Memory(names, self._layout, self.max_delay)
        self._arms_changed = True
        # The last decision and its ticket. While memory still holds its memo and available arms, its
        # answer needs no checking.
        self._latest: object = _NO_DECISION
        self._ticket: Ticket = 0, 0, 0.0, 0, 0
        head = self._memory.head
        head["stream"], head["key"] = stream, key ^ zlib.crc32(type(self).__name__.encode())
        head["plan"] = (self._uses_horizon and self.horizon) or len(names)
        head["charges_early"] = self.unanswered == "worst"
        head["routine"] = compile_rules(self._rules).address

    @property
    def arms(self) -> list[Arm]:
        """The arms' names, in the order added."""
        with self._lock:
            return list(self._memory.slots)

    @property
    def arm_count(self) -> int:
        return len(self._memory.names)

    @property
    def rounds(self) -> int:
        """How many decisions have been made."""
        return int(self._memory.head["rounds"])

    def choose(self, available: Iterable[Any] | None = None) -> Decision:
        """Draws an arm, from among `available` if that is given."""
        memory = self._memory
        with self._lock:
            awake_count, awake, self._latest = 0, None, _NO_DECISION
            if self._arms_changed:
                self._refresh()
            if available is not None:
                slots = memory.slots_of(available)
                if awake_count := memory.wake(slots):
                    names = itemgetter(*slots)(memory.names)
                    awake = names if awake_count > 1 else (names,)
            _, slot, probability, number, seal = self._ticket = issue(memory.address, awake_count)
            memo = tuple(memory.memo.tolist()) if memory.memo_size else ()
            decision = _new_tuple(Decision, (memory.names[slot], probability, number, seal, awake, memo))
            self._latest = decision
            return decision

    def update(self, decision: Any, reward: float) -> bool:
        """Answers a decision, at any time and in any order. An error changes nothing.

        Returns False, having learnt nothing, if the decision was already answered, is more than
        `max_delay` decisions old, or chose an arm that has since been removed.
        """
        low, high = self.reward_range
        if (type(reward) is not float and type(reward) is not int) or not low <= reward <= high:
            reward = self._checked(reward)
        with self._lock:
            is_latest = decision is self._latest and not self._arms_changed
            awake_count, slot, probability, number, seal = self._ticket if is_latest else self._read(decision)
            scaled = (reward - low) / (high - low)
            outcome = settle(self._memory.address, awake_count, slot, probability, number, seal, scaled)
        if outcome <= IGNORED:
            return outcome == COUNTED
        if outcome == FOREIGN:
            raise InputError(_FOREIGN)
        raise InputError(f"Decision {number} was made after this learner was saved, so it cannot be counted.")

    def probabilities(self, available: Iterable[Any] | None = None) -> dict[Any, float]:
        """Each arm's chance in the next `choose(available)`."""
        memory = self._memory
        with self._lock:
            address = self.address()
            memory.head["awake_count"] = 0 if available is None else memory.wake(memory.slots_of(available))
            run(address, WEIGH)
            return memory.chances()

    def add_arm(self, arm: Any) -> None:
        """The new arm starts level with the best so far, so that it is tried."""
        with self._lock:
            self._memory.add(checks.as_name(arm))
            self._arms_changed = True

    def remove_arm(self, arm: Any) -> None:
        with self._lock:
            self._memory.remove(checks.as_name(arm))
            self._arms_changed = True

    def regret_bound(self, rounds: int) -> float | None:
        """The proven limit on regret after `rounds` promptly answered decisions, for rewards in [0, 1].

        None where this tuning has no such proof.
        """
        checks.check_rounds(rounds)
        return self._regret_bound(rounds)

    def to_bytes(self) -> bytes:
        """The whole state, random stream included. `from_bytes` restores it."""
        with self._lock:
            self.address()
            description = {"learner": type(self).__name__, "arms": list(self._memory.names)}
            settings, tensors = self._settings(), self._memory.export()
        return storage.encode(description | {"settings": settings}, tensors)

    def save(self, path: str | os.PathLike[str]) -> None:
        """A crash leaves the old file or the new one, never a mixture."""
        write_atomically(path, self.to_bytes())

    def address(self) -> int:
        """Where compiled code finds this learner, ready for `rounds.perform`. It takes no lock."""
        self._latest = _NO_DECISION
        if self._arms_changed:
            self._refresh()
        return self._memory.address

    def __reduce__(self) -> tuple[Any, ...]:
        return from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with {self.arm_count:,} arms after {self.rounds:,} rounds>"

    def _regret_bound(self, rounds: int) -> float | None:
        return None

    def _settings(self) -> dict[str, Any]:
        """The constructor's keywords."""
        return {name: getattr(self, name) for name in ("horizon", "reward_range", "unanswered", "max_delay")}

    def _refresh(self) -> None:
        """Put off until needed, so that changing many arms in a row costs O(K) once."""
        run(self._memory.address, REFRESH)
        self._arms_changed = False

    def _read(self, decision: Any) -> Ticket:
        """Also puts the decision's memo and available arms in memory."""
        arm, probability, number, seal, awake, memo = (
            decision if type(decision) is Decision else as_decision(decision)
        )
        memory, self._latest = self._memory, _NO_DECISION
        if self._arms_changed:
            self._refresh()
        try:
            is_plain = type(number) is type(seal) is int and type(probability) is float
            if is_plain and len(memo) == memory.memo_size and 0 <= number | seal < SEAL_LIMIT:
                if memo:
                    memory.memo[:] = memo
                awake_count = 0 if awake is None else memory.wake(memory.surviving([arm, *awake]))
                return awake_count, memory.slots.get(arm, -1), probability, number, seal
        except (TypeError, ValueError):
            pass
        if repr(tidied := as_decision(decision)) != repr(decision):
            return self._read(tidied)
        raise InputError(_FOREIGN)

    def _checked(self, reward: Any) -> float:
        low, high = self.reward_range
        value = checks.as_number("A reward", reward)
        if not low <= value <= high:
            raise InputError(f"A reward must be within reward_range, {low:g} to {high:g}, not {value}.")
        return value


def from_bytes(data: bytes) -> Any:
    """The learner that `to_bytes` described. It continues exactly as the original would."""
    return _restore(bytes(memoryview(data)), "These bytes")


def load(path: str | os.PathLike[str]) -> Any:
    """The learner that `save` wrote. It continues exactly as the original would."""
    return _restore(Path(path).read_bytes(), str(path))


def _restore(data: bytes, source: str) -> Bandit:
    try:
        description, tensors = storage.decode(data)
        kind = Bandit._kinds[match_name(str(description["learner"]), Bandit._kinds, "learner")]
        bandit = kind(description["arms"], **description["settings"])
        bandit.address()
        bandit._memory.restore(tensors)
    except (KeyError, TypeError, ValueError, RecursionError, zlib.error) as error:
        raise InputError(f"{source} cannot be read as a saved bandit: {str(error).rstrip('.')}.") from None
    return bandit
