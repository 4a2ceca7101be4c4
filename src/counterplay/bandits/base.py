"""What every learner offers: decisions, answers, changing arms, and saving."""

import os
import zlib
from collections.abc import Iterable
from itertools import repeat
from pathlib import Path
from typing import Any, ClassVar, Literal, TypedDict

import numpy as np

from counterplay.bandits import checks, ledger, logs, storage
from counterplay.bandits.checks import Arm, Arms
from counterplay.bandits.decision import Decision, Decisions, as_decision
from counterplay.bandits.ledger import Ticket, issue, settle
from counterplay.bandits.life import OnlineLearner, restore
from counterplay.bandits.memory import Layout, Memory
from counterplay.bandits.rounds import REFRESH, compile_rules, run, weigh
from counterplay.bandits.seals import seal_of
from counterplay.bandits.state import Rules
from counterplay.bandits.summary import summarise
from counterplay.core.errors import InputError, match_name
from counterplay.core.streams import stream_seeds
from counterplay.core.whole_numbers import as_whole

_STREAM_PURPOSE = zlib.crc32(b"bandit")
_new_tuple = tuple.__new__
_NO_DECISION = object()
Available = Iterable[Any] | None


class Options(TypedDict, total=False):
    """The keyword-only settings of `Bandit`, which every learner takes."""

    reward_range: tuple[float, float]
    seed: int | None
    unanswered: Literal["worst", "ignore"]
    max_delay: int


class Bandit(OnlineLearner):
    """A learner that picks one arm at a time and hears only that arm's reward. Threads may share one.

    arms: a count, or a list of names.
    horizon: how many decisions to tune for. Without it, or beyond it, the learner retunes as it goes.
    reward_range: the worst and the best possible reward.
    seed: None takes a fresh one, and so does each copy that is loaded or forked.
    unanswered: whether a decision counts as the "worst" reward until it is answered, or as nothing.
    max_delay: how many of the latest decisions can still be answered. Each takes one bit.

    >>> from counterplay.bandits import Exp3
    >>> bandit = Exp3(["a", "b"], seed=0)
    >>> decision = bandit.choose()
    >>> bandit.update(decision, 1.0), bandit.update(decision, 1.0)
    (True, False)
    """

    _kinds: ClassVar[dict[str, type["Bandit"]]] = {}
    _rules: Rules
    _layout = Layout()
    _uses_horizon = True
    _divides_by_probability = True
    uses_context = False

    def __init_subclass__(cls) -> None:
        if not cls.__name__.startswith("_"):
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
        self._memory = Memory(names, self._layout, self.max_delay)
        self._arms_changed = True
        # The last decision and its ticket. While memory still holds its memo and available arms, its
        # answer needs no checking.
        self._latest: Any = _NO_DECISION
        self._ticket: Ticket = 0, 0, 0.0, 0, 0
        head = self._memory.head
        head["stream"], head["key"] = stream, key ^ zlib.crc32(type(self).__name__.encode())
        head["plan"] = (self._uses_horizon and self.horizon) or len(names)
        head["charges_early"] = self.unanswered == "worst"
        head["routine"] = compile_rules(self._rules).address
        super().__init__(int(head["key"]), seed is not None)
        head["life"] = self._life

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
        """How many decisions have been made, or taken from a log."""
        return int(self._memory.head["rounds"])

    def choose(self, available: Available = None, *, context: Any = None, advice: Any = None) -> Decision:
        """Draws an arm, from among `available` if that is given. `advice` is Exp4's word for `context`."""
        memory = self._memory
        with self._lock:
            self._latest = _NO_DECISION
            if self._arms_changed:
                self._refresh()
            awake_count, awake = (0, None) if available is None else memory.offer(available)
            if self.uses_context or context is not None or advice is not None:
                self._take(context if advice is None else advice, learns=True)
            _, slot, probability, number, seal = self._ticket = issue(memory.address, awake_count)
            memo = tuple(memory.memo.tolist()) if memory.memo_size else ()
            decision = _new_tuple(Decision, (memory.names[slot], probability, number, seal, awake, memo))
            self._latest = decision
            return decision

    def update(self, decision: Any, reward: Any) -> bool:
        """Answers a decision, at any time and in any order. An error changes nothing.

        Returns False, having learnt nothing, if the decision was already answered, is more than
        `max_delay` decisions old, or chose an arm that has since been removed.
        """
        low, high = self.reward_range
        if (type(reward) is float or type(reward) is int) and low <= reward <= high:
            scaled, gap = (reward - low) / (high - low), 0.0
        else:
            scaled, gap = self._read_reward(reward)
        with self._lock:
            if decision is not self._latest or self._arms_changed:
                return self._credit(*self._recognise(decision), scaled, gap)
            awake_count, slot, probability, number, _ = self._ticket
            return settle(self._memory.address, awake_count, slot, probability, number, scaled, gap)

    def choose_many(
        self, count: int | None = None, available: Available = None, *, contexts: Any = None
    ) -> Decisions:
        """The decisions that `count` calls of `choose` would give, or a call for each of `contexts`."""
        count, rows = checks.as_batch(count, contexts)
        memory = self._memory
        with self._lock:
            address, first = self.address(), self.rounds
            awake_count, awake = (0, None) if available is None else memory.offer(available)
            has_memos = rows is not None or self.uses_context or memory.memo_size
            memos: Any = self._as_memos(contexts) if has_memos else np.empty((count, 0))
            columns = slots, chances, seals = (
                np.empty(count, np.int64),
                np.empty(count),
                np.empty(count, np.int64),
            )
            if memos is not None:
                ledger.issue_many(address, awake_count, memos, *columns)
            else:
                memos = []
                for place, context in enumerate(self._read_contexts(rows or [None] * count)):
                    self._enter(context, learns=True)
                    _, slots[place], chances[place], _, seals[place] = issue(address, awake_count)
                    memos.append(memory.memo.copy())
            return Decisions(memory.roster(), first, columns, awake, memos)

    def update_many(self, decisions: Any, rewards: Any) -> np.ndarray:
        """Answers each decision in turn, and returns whether each counted. An error changes nothing."""
        with self._lock:
            memory, address = self._memory, self.address()
            if not self._is_own(decisions):
                return np.array(
                    [self._credit(*each) for each in self._read_answers(decisions, rewards)], bool
                )
            scaled, gaps = self._read_rewards(rewards, len(decisions))
            awake_count = 0 if decisions._available is None else memory.offer(decisions._available)[0]
            slots, chances, first = decisions._slots, decisions._probabilities, decisions._first
            if type(memos := decisions._memos) is np.ndarray:
                if memos.size:
                    memory.hold(memos[0])
                return ledger.settle_many(address, awake_count, memos, slots, chances, first, scaled)
            counted = np.empty(len(decisions), bool)
            rows = zip(memos, slots.tolist(), chances.tolist(), scaled.tolist(), gaps, strict=False)
            for place, (memo, slot, chance, reward, gap) in enumerate(rows):
                memory.hold(memo)
                counted[place] = settle(address, awake_count, slot, chance, first + place, reward, gap)
            return counted

    def learn_from(self, log: Any) -> None:
        """Learns from each row of another system's log as from its own decision. An error changes nothing.

        log: columns or rows with `arm`, `probability` and `reward`, and perhaps `context` and `available`.
        """
        memory = self._memory
        with self._lock:
            address, rows = self.address(), logs.read_log(log).for_arms(self.arms)
            if self._divides_by_probability and self.arm_count > 1 and (rows.probabilities == 1).all():
                raise InputError(
                    f"Every probability in this log is 1, so it does not tell {type(self).__name__} how the"
                    " arms compare. Thompson, UCB1, LinUCB and SquareCB can learn from it."
                )
            rewards = checks.scale_rewards(rows.rewards, len(rows.arms), self.reward_range).tolist()
            contexts = self._read_contexts(rows.contexts if self.uses_context else [None] * len(rewards))
            columns = rows.arms, rows.probabilities.tolist(), rewards, contexts, rows.available
            for arm, probability, reward, context, available in zip(*columns, strict=True):
                ticket = memory.offer(available)[0] if available else 0, memory.slots[arm], probability
                self._enter(context, learns=True)
                settle(address, *ticket, ledger.follow(address, *ticket), reward, 0.0)

    def probabilities(
        self, available: Available = None, *, context: Any = None, advice: Any = None
    ) -> dict[Any, float]:
        """Each arm's chance in the next `choose` with these arguments."""
        with self._lock:
            self.address()
            self._take(context if advice is None else advice, learns=False)
            return self._weigh(available)

    def summary(self, *, context: Any = None) -> list[dict[str, Any]]:
        """A row for each arm: `arm`, `plays`, `answered`, `mean_reward`, `low`, `high` and `probability`."""
        with self._lock:
            self.address()
            self._enter(None if context is None else self._read_context(context), learns=False)
            tallies = self._memory.tallies[self._memory.slots_in_order()]
            return summarise(self._weigh(None), tallies, self.reward_range, self.unanswered == "worst")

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

    def address(self) -> int:
        """Where compiled code finds this learner, ready for `rounds.perform`. It takes no lock."""
        self._latest = _NO_DECISION
        if self._arms_changed:
            self._refresh()
        return self._memory.address

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with {self.arm_count:,} arms after {self.rounds:,} rounds>"

    # What a learner may add to or replace.

    def _regret_bound(self, rounds: int) -> float | None:
        return None

    def _settings(self) -> dict[str, Any]:
        """The constructor's keywords."""
        return {name: getattr(self, name) for name in ("horizon", "reward_range", "unanswered", "max_delay")}

    def _read_context(self, context: Any) -> Any:
        """Checks it, changing nothing, and returns what `_enter` takes."""
        if context is not None:
            raise InputError(f"{type(self).__name__} takes no context. LinUCB and SquareCB take features.")

    def _read_contexts(self, contexts: list[Any]) -> list[Any]:
        return checks.read_each("context", self._read_context, contexts)

    def _enter(self, context: Any, learns: bool) -> None:
        """Puts a context in memory, for a decision if it `learns`. None stands for a usual one."""

    def _take(self, context: Any, learns: bool) -> None:
        self._enter(self._read_context(context), learns)

    def _as_memos(self, contexts: Any) -> np.ndarray | None:
        """A table of sound contexts as a memo for each, with memory ready for them. None for any others."""

    def _read_reward(self, reward: Any) -> tuple[float, float]:
        """Scaled to [0, 1], and the head's `layer_gap`."""
        return checks.scale_reward(reward, self.reward_range), 0.0

    def _read_rewards(self, rewards: Any, count: int) -> tuple[np.ndarray, Iterable[float]]:
        return checks.scale_rewards(rewards, count, self.reward_range), repeat(0.0)

    def _refresh(self) -> None:
        """Put off until needed, so that changing many arms in a row costs O(K) once."""
        run(self._memory.address, REFRESH)
        self._arms_changed = False

    def _resume(self, description: dict[str, Any], tensors: dict[str, np.ndarray]) -> None:
        self._memory.restore(tensors, has_tallies=description["version"] > 1)
        self._key = int(self._memory.head["key"]) >> 1

    # The same for all.

    def _weigh(self, available: Available) -> dict[Any, float]:
        awake_count = 0 if available is None else self._memory.offer(available)[0]
        weigh(self._memory.address, awake_count)
        return self._memory.chances(awake_count)

    def _is_own(self, decisions: Any) -> bool:
        """This learner's own batch, with the same arms as then, needs no checking."""
        return type(decisions) is Decisions and decisions._names is self._memory.roster()

    def _recognise(self, given: Any) -> tuple[int, Decision]:
        """The arm's slot, or -1 if the answer comes too late, and the decision as it was made."""
        if given is self._latest and not self._arms_changed:
            return self._ticket[1], given
        arm, probability, number, seal, offer, memo = decision = as_decision(given)
        slot = self._memory.slots.get(arm, -1)
        if slot >= 0 and not memo:  # The usual case: it is of this life, and came back unrounded.
            serial = self._memory.serial_of(slot)
            if seal == seal_of(self._key, self._life, number, probability, len(offer or ()), 0, serial):
                return slot, decision
        serial, probability = self._unseal(decision, self._memory.serials)
        if probability != decision.probability:
            decision = decision._replace(probability=probability)
        return self._memory.slot_with(serial, arm), decision

    def _read_answers(self, decisions: Any, rewards: Any) -> list[tuple[int, Decision, float, float]]:
        known = checks.read_each("decision", self._recognise, checks.as_rows("decisions", decisions))
        scaled, gaps = self._read_rewards(rewards, len(known))
        rows = zip(known, scaled.tolist(), gaps, strict=False)
        return [(slot, decision, reward, gap) for (slot, decision), reward, gap in rows]

    def _credit(self, slot: int, decision: Decision, reward: float, gap: float) -> bool:
        if slot < 0:
            return False
        is_held = decision is self._latest and not self._arms_changed
        memory, address, (_, probability, number, _, awake, memo) = self._memory, self.address(), decision
        if not is_held and (memory.memo_size or len(memo)):
            memory.hold(memo)
        awake_count = 0 if awake is None else memory.wake(memory.surviving([memory.names[slot], *awake]))
        return settle(address, awake_count, slot, probability, number, reward, gap)

    def _begin_life(self, key: int) -> None:
        super()._begin_life(key)
        self._memory.head["life"] = key

    def _start_stream(self, seed: int) -> None:
        self._memory.head["stream"] = stream_seeds(seed, 1, _STREAM_PURPOSE)[0]

    def _awaits_answers(self, bounds: np.ndarray) -> np.ndarray:
        return ledger.find_unanswered(self._memory.address, bounds)

    def _serial_in_version_1(self, decision: Decision) -> int:
        return storage.serial_in_version_1(int(self._memory.head["key"]), decision)

    def _export(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        self.address()
        description = {"learner": type(self).__name__, "arms": list(self._memory.names)}
        return description | {"settings": self._settings()}, self._memory.export()

    @staticmethod
    def _from_parts(description: dict[str, Any], tensors: dict[str, np.ndarray]) -> "Bandit":
        kind = Bandit._kinds[match_name(str(description["learner"]), Bandit._kinds, "learner")]
        bandit = kind(description["arms"], **description["settings"])
        bandit.address()
        bandit._resume(description, tensors)
        return bandit


def from_bytes(data: bytes) -> Any:
    """The learner that `to_bytes` described. If it was seeded, it draws exactly as the original would."""
    return restore(Bandit._from_parts, bytes(memoryview(data)), "These bytes", "bandit")


def load(path: str | os.PathLike[str]) -> Any:
    """The learner that `save` wrote. If it was seeded, it draws exactly as the original would."""
    return restore(Bandit._from_parts, Path(path).read_bytes(), str(path), "bandit")
