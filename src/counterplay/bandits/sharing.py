"""One learner for many processes.

Each process keeps a copy in memory. A call takes the file's write lock, replays the events that others have
added, acts, and commits its own. Events hold outcomes, so replaying one draws nothing.
"""

import functools
import itertools
import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, Self

import numpy as np

from counterplay.bandits import checks, journal, ledger
from counterplay.bandits.base import Available, Bandit
from counterplay.bandits.checks import Arm
from counterplay.bandits.decision import Decision, Decisions
from counterplay.bandits.forks import Guarded
from counterplay.bandits.journal import ABSENT, ANSWER, DECISION, LIFE, RELOAD, Snapshot
from counterplay.bandits.life import new_life, restore
from counterplay.core.errors import InputError
from counterplay.core.paths import user_path
from counterplay.core.whole_numbers import as_whole

# A snapshot is taken once in so many events, or more for a large learner, so opening replays no more.
_LEAST_SPACING, _BYTES_AN_EVENT = 4096, 256
_WRITE, _READ = "BEGIN IMMEDIATE", "BEGIN"
_COLUMNS = ("number", "time", "arm", "probability", "reward", "answered", "available", "context")


def open_shared(path: str | os.PathLike[str], learner: Bandit | None = None) -> "SharedBandit":
    """Opens the learner kept in an SQLite file. A copy of `learner` is used only if the file is new.

    >>> import tempfile
    >>> from counterplay.bandits import Exp3
    >>> with tempfile.TemporaryDirectory() as folder, open_shared(f"{folder}/shop.db", Exp3(2)) as one:
    ...     with open_shared(f"{folder}/shop.db") as other:
    ...         other.update(one.choose(), 1.0), one.log()["reward"]
    (True, [1.0])
    """
    return SharedBandit(path, learner)


class SharedBandit(Guarded):
    """What `open_shared` returns. It is used as a `Bandit` is, from any thread, and survives a fork.

    >>> from counterplay.bandits import Exp3, open_shared
    >>> with open_shared("shop.db", Exp3(["a", "b"])) as bandit:
    ...     bandit.update(bandit.choose(), 1.0), bandit.rounds
    (True, 1)
    """

    def __init__(self, path: str | os.PathLike[str], learner: Bandit | None = None) -> None:
        if learner is not None and not isinstance(learner, Bandit):
            raise InputError(f"open_shared takes a learner, such as Exp3(3), not {learner!r:.80}.")
        self.path = user_path(path).absolute()
        self._database: Any = None
        self._learner: Any = None
        self._event = -1  # The last event in this copy; -1 if it must be reloaded.
        self._spacing = _LEAST_SPACING
        self._unwritten: list[tuple[Any, ...]] = []  # This turn's events.
        super().__init__()
        with self._lock:
            first = None if learner is None else Snapshot(0, new_life(), learner.to_bytes())
            self._database = journal.connect(self.path, first)
            self._turn(_WRITE, self._begin_life)

    @property
    def arms(self) -> list[Arm]:
        return self._turn(_READ, lambda: self._learner.arms)

    @property
    def rounds(self) -> int:
        """How many decisions all processes have made."""
        return self._turn(_READ, lambda: self._learner.rounds)

    def choose(self, available: Available = None, *, context: Any = None, advice: Any = None) -> Decision:
        """A learner that takes no context still logs it."""
        context = context if advice is None else advice
        return self._turn(_WRITE, self._choose, available, context, _encode(context))

    def update(self, decision: Any, reward: Any) -> bool:
        """Answers any process's decision, once."""
        return self._turn(_WRITE, self._update, decision, reward)

    def choose_many(
        self, count: int | None = None, available: Available = None, *, contexts: Any = None
    ) -> Any:
        count, rows = checks.as_batch(count, contexts)
        details = checks.read_each("context", _encode, rows) if rows else [ABSENT] * count

        def act() -> Any:
            learner = self._learner
            given = contexts if type(contexts) is np.ndarray else rows
            decisions = learner.choose_many(count, available, contexts=self._own(given))
            columns = decisions.arms, decisions.probabilities.tolist(), details
            self._log_decisions(decisions._first, decisions._available, zip(*columns, strict=True))
            return decisions

        return self._turn(_WRITE, act)

    def update_many(self, decisions: Any, rewards: Any) -> np.ndarray:
        def act() -> Any:
            if self._learner._is_own(decisions):
                return self._answer_own(decisions, given)
            answers = self._learner._read_answers(decisions, given)
            return [self._answer(reward, *answer) for answer, reward in zip(answers, given, strict=True)]

        given = checks.as_rows("rewards", rewards)
        return np.array(self._turn(_WRITE, act), bool)

    def probabilities(self, available: Available = None, *, context: Any = None, advice: Any = None) -> Any:
        context = context if advice is None else advice
        return self._turn(_READ, lambda: self._learner.probabilities(available, context=self._own(context)))

    def summary(self, *, context: Any = None) -> list[dict[str, Any]]:
        return self._turn(_READ, lambda: self._learner.summary(context=self._own(context)))

    def add_arm(self, arm: Any, *more: Any, **settings: Any) -> None:
        self._replace(lambda: self._learner.add_arm(arm, *more, **settings))

    def remove_arm(self, arm: Any) -> None:
        self._replace(lambda: self._learner.remove_arm(arm))

    def learn_from(self, log: Any) -> None:
        """The rows do not join this bandit's own log."""
        self._replace(lambda: self._learner.learn_from(log))

    def copy(self) -> Any:
        """The learner as it stands, for this process alone: to save, or to try things on."""
        return restore(Bandit._from_parts, self._turn(_READ, lambda: self._learner.to_bytes()), "", "bandit")

    def log(self) -> dict[str, list[Any]]:
        """Columns with a row for each decision, oldest first.

        Until it is `answered`, its `reward` is the worst, or None if the learner ignores such decisions.
        """
        events = self._turn(_READ, lambda: self._database.execute(journal.ROWS).fetchall())
        rewards = {number: reward for kind, number, _, _, _, reward, *_ in events if kind == ANSWER}
        assumed = self._learner.reward_range[0] if self._learner.unanswered == "worst" else None
        rows = [
            (
                number,
                when,
                _name(arm),
                chance,
                rewards.get(number, assumed),
                number in rewards,
                offer and _name(offer),
                _decode(context).tolist() if isinstance(context, bytes) else _decode(context),
            )
            for kind, number, when, arm, chance, _, offer, context in events
            if kind == DECISION
        ]
        return {name: [row[place] for row in rows] for place, name in enumerate(_COLUMNS)}

    def prune(self, *, keep: int | None = None, before: float | datetime | None = None) -> int:
        """Deletes from the log all but the latest `keep` decisions, or those made `before` a time.

        Returns how many. What was learnt stays, and they can still be answered.
        """
        if (keep is None) == (before is None):
            raise InputError("Say what to prune, with either keep= or before=.")
        query = (
            f"SELECT id FROM events WHERE kind = {DECISION} AND time < ? ORDER BY id DESC LIMIT 1 OFFSET ?"
        )
        when = before.timestamp() if isinstance(before, datetime) else before
        limits = (
            np.inf if when is None else checks.as_number("before", when),
            0 if keep is None else as_whole("keep", keep, 0, checks.MAX_ROUNDS),
        )

        def act() -> int:
            last = self._database.execute(query, limits).fetchone() or (0,)
            pruned = self._database.execute(
                f"DELETE FROM events WHERE id <= ? AND kind = {DECISION}", last
            ).rowcount
            self._database.execute("DELETE FROM events WHERE id <= ?", last)
            return pruned

        return self._replace(act)

    def close(self) -> None:
        """Nothing is lost without it, and a later call opens the file again."""
        with self._lock:
            if self._database is not None:
                self._database.close()
                self._database = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return open_shared, (self.path,)

    def __repr__(self) -> str:
        return f"<{type(self._learner).__name__} shared through {self.path}>"

    def _before_fork(self) -> None:
        """A child that inherits a connection believes that it holds the parent's file locks."""
        self.close()

    def _turn(self, begin: str, act: Callable[..., Any], *arguments: Any) -> Any:
        """Acts, in one transaction, on a copy that is up to date."""
        with self._lock:
            if self._database is None:
                self._reconnect()
            database, start = self._database, None
            try:
                database.execute(begin)
                self._catch_up()
                start = self._event
                outcome = act(*arguments)
                if self._unwritten:
                    database.executemany(journal.APPEND, self._unwritten)
                if start // self._spacing != self._event // self._spacing:
                    self._take_snapshot()
                database.execute("COMMIT")
            except BaseException as error:
                if not (isinstance(error, InputError) and start == self._event):
                    self._event = -1  # The copy may hold what the file does not.
                database.rollback()
                if isinstance(error, sqlite3.Error):
                    raise journal.explained(error, self.path) from error
                raise
            finally:
                self._unwritten.clear()
            return outcome

    def _reconnect(self) -> None:
        """Meanwhile the file may have been replaced, as by a backup."""
        self._database, self._event = journal.connect(self.path, None), -1
        self._turn(_WRITE, self._begin_life)

    def _catch_up(self) -> None:
        if self._event >= 0:
            news = self._database.execute(journal.NEWS, (self._event,)).fetchmany(self._spacing)
            if not news or (len(news) < self._spacing and self._replay(news)):
                return
        snapshot = journal.read_snapshot(self._database)
        self._learner = restore(Bandit._from_parts, snapshot.learner, str(self.path), "bandit")
        self._learner._begin_life(snapshot.life)
        self._event, self._spacing = snapshot.event, _spacing(snapshot)
        if not self._replay(self._database.execute(journal.NEWS, (self._event,)).fetchall()):
            raise InputError(f"{self.path} is damaged: its events do not follow from its snapshot.")

    def _replay(self, events: list[Any]) -> bool:
        """Returns False where only the snapshot can take the copy further."""
        learner = self._learner
        memory, address, last = learner._memory, learner.address(), self._event
        slots, stream = range(learner.arm_count), None
        for event, kind, number, slot, probability, offer, detail, value, gap in events:
            last += 1
            if event != last or kind == RELOAD or (kind != LIFE and slot not in slots):
                return False
            if kind == LIFE:
                learner._begin_life(number)
            elif kind == DECISION:
                awake_count, stream = memory.offer(_name(offer))[0] if offer else 0, value
                if learner.uses_context:
                    learner._take(_decode(detail), learns=True)
                ledger.follow(address, awake_count, slot, probability)
            elif offer:
                decision = Decision(None, probability, number, 0, _name(offer), _decode(detail or b""))
                learner._credit(slot, decision, value, gap)
            else:
                if detail or memory.memo_size:
                    memory.hold(_decode(detail or b""))
                ledger.settle(address, 0, slot, probability, number, value, gap)
        if stream is not None:
            memory.head["stream"] = stream % 2**64
        self._event = last
        return True

    def _append(self, kind: int, *fields: Any) -> None:
        self._event += 1
        self._unwritten.append((self._event, kind, *fields, time.time()))

    def _take_snapshot(self) -> None:
        snapshot = Snapshot(self._event, self._learner._life, self._learner.to_bytes())
        journal.write_snapshot(self._database, snapshot)
        self._spacing = _spacing(snapshot)

    def _replace(self, change: Callable[[], Any]) -> Any:
        """For a rare change, which other processes get by loading a new snapshot."""

        def act() -> Any:
            outcome = change()
            self._append(RELOAD, *[ABSENT] * 9)
            self._take_snapshot()
            return outcome

        return self._turn(_WRITE, act)

    def _begin_life(self) -> None:
        """Decisions that a power cut or an old backup lost must not pass for those made from now on."""
        self._learner._begin_life(life := new_life())
        self._append(LIFE, life, *[ABSENT] * 8)

    def _own(self, context: Any) -> Any:
        return context if self._learner.uses_context else None

    def _choose(self, available: Available, context: Any, detail: Any) -> Decision:
        decision = self._learner.choose(available, context=self._own(context))
        self._log_decisions(decision.number, decision.available, [(*decision[:2], detail)])
        return decision

    def _log_decisions(self, first: int, offer: Any, rows: Iterable[tuple[Any, ...]]) -> None:
        """Each row is an arm, its probability and the encoded context."""
        learner, offer = self._learner, json.dumps(offer) if offer else ABSENT
        # Seeded copies must carry on one stream. Others each have their own.
        stream = learner._memory.head["stream"].view(np.int64).item() if learner._is_seeded else ABSENT
        for number, (arm, probability, detail) in enumerate(rows, first):
            slot = learner._memory.slots[arm]
            self._append(
                DECISION, number, slot, probability, offer, detail, stream, ABSENT, _text(arm), ABSENT
            )

    def _update(self, decision: Any, reward: Any) -> bool:
        return self._answer(reward, *self._learner._recognise(decision), *self._learner._read_reward(reward))

    def _answer(self, reward: Any, slot: int, decision: Decision, scaled: float, gap: float) -> bool:
        if counted := self._learner._credit(slot, decision, scaled, gap):
            row = decision.number, slot, decision.probability, self._learner._memory.memo, scaled, gap, reward
            self._log_answers(decision.available, [row])
        return counted

    def _answer_own(self, decisions: Decisions, rewards: list[Any]) -> np.ndarray:
        counted = self._learner.update_many(decisions, rewards)
        scaled, gaps = self._learner._read_rewards(rewards, len(decisions))
        columns = decisions._slots.tolist(), decisions._probabilities.tolist(), decisions._memos
        rows = zip(itertools.count(decisions._first), *columns, scaled.tolist(), gaps, rewards, strict=False)
        self._log_answers(decisions._available, itertools.compress(rows, counted.tolist()))
        return counted

    def _log_answers(self, offer: Any, rows: Iterable[tuple[Any, ...]]) -> None:
        offer = json.dumps(offer) if offer else ABSENT
        for number, slot, probability, memo, scaled, gap, reward in rows:
            first = float(reward[0] if type(reward) not in (float, int) and np.ndim(reward) else reward)
            detail = _blob(memo) if len(memo) else ABSENT
            self._append(ANSWER, number, slot, probability, offer, detail, scaled, gap, ABSENT, first)


def _spacing(snapshot: Snapshot) -> int:
    return max(_LEAST_SPACING, 1 << (len(snapshot.learner) // _BYTES_AN_EVENT).bit_length())


_text = functools.lru_cache(4096, typed=True)(json.dumps)


@functools.lru_cache(4096)
def _name(text: str) -> Any:
    return checks.as_name(json.loads(text))


def _blob(vector: np.ndarray) -> bytearray:
    """SQLite's module binds this faster than bytes."""
    return bytearray(np.ascontiguousarray(vector, "<f8").data)


def _encode(context: Any) -> bytearray | str:
    if context is None:
        return ABSENT
    if type(context) is np.ndarray and context.ndim == 1 and context.dtype.kind == "f":
        return _blob(context)
    try:
        return json.dumps(context, default=_plain)
    except (TypeError, ValueError) as error:
        raise InputError(f"A shared bandit logs each context, so it must suit JSON: {error}.") from None


def _plain(value: Any) -> Any:
    if hasattr(value, "keys") and not (hasattr(value, "iloc") and checks.counts_from_zero(value.keys())):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"{value!r:.80} does not")


def _decode(detail: bytes | str | None) -> Any:
    if isinstance(detail, bytes):
        return np.frombuffer(detail, "<f8")
    return detail and json.loads(detail)
