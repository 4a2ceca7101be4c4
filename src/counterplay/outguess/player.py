"""The Outguesser as callers see it: decisions, observations and saving."""

import functools
import hashlib
import math
import os
import struct
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numpy.typing import ArrayLike

from counterplay.bandits import checks
from counterplay.bandits.decision import Decision, as_decision, table_form
from counterplay.bandits.life import OnlineLearner, restore
from counterplay.bandits.seals import seal_of
from counterplay.core.errors import InputError
from counterplay.core.streams import stream_seeds
from counterplay.core.whole_numbers import as_whole
from counterplay.outguess import mixing
from counterplay.outguess.game import analyse, checked_payoff, solve_minimax

_STREAM_PURPOSE = zlib.crc32(b"outguesser")
_KIND = "Outguesser"
_BITS = 52  # Any JSON reader keeps this many exact.
_pack_message = struct.Struct("<Qqqd").pack


class Outguesser(OnlineLearner):
    """Plays a repeated game in which the other side's move is seen afterwards. Threads may share one.

    payoff: `payoff[my move][their move]`, higher being better. Moves are numbered from 0.
    seed: None takes a fresh one, and so does each copy that is loaded or forked.
    max_delay: how many of the latest decisions can still be observed.

    >>> hammer = Outguesser([[1, 0], [0, 1]], seed=0)
    >>> for _ in range(20):
    ...     counted = hammer.observe(hammer.choose(), their_move=1)
    >>> hammer.choose().arm
    1
    """

    def __init__(self, payoff: ArrayLike, seed: int | None = None, *, max_delay: int = 2**14) -> None:
        table = checked_payoff(payoff)
        self._set_up(table, solve_minimax(table), _stream_key(checks.as_seed(seed), table), max_delay)
        self._is_seeded = seed is not None

    def _set_up(self, payoff: np.ndarray, minimax: np.ndarray, key: int, max_delay: int) -> None:
        self.max_delay = as_whole("max_delay", max_delay, 1, checks.MAX_DELAY)
        self._payoff = payoff
        self._first_stream = self._stream = key
        self._game = analyse(payoff, minimax)
        self._mind = mixing.new_mind(self._game)
        self._parts = mixing.unnamed((self._game, self._mind, mixing.new_scratch(self._game)))
        self._strategy = minimax  # Replaced, never changed, so waiting decisions can share it.
        self._waiting: dict[int, np.ndarray] = {}  # The strategy behind each decision not yet observed.
        self._latest: Any = object()  # The last decision, which needs no checking if it comes back itself.
        self._rounds = self._observed = 0
        super().__init__(key, is_seeded=True)

    @property
    def rounds(self) -> int:
        """How many decisions have been made."""
        return self._rounds

    @property
    def observed(self) -> int:
        """How many of them have been observed."""
        return self._observed

    @property
    def minimax(self) -> dict[int, float]:
        """The strategy that it falls back on."""
        return dict(enumerate(self._game.minimax.tolist()))

    def probabilities(self) -> dict[int, float]:
        """Each move's chance in the next `choose()`."""
        return dict(enumerate(self._strategy.tolist()))

    def choose(self) -> Decision:
        """Draws a move, which is the decision's `arm`."""
        with self._lock:
            number, chances = self._rounds, self._strategy.tolist()
            running = list(accumulate(chances))
            move = bisect_right(running, _random_bits(self._stream, number, -1, 0.0) / 2**_BITS * running[-1])
            self._waiting[number] = self._strategy
            self._waiting.pop(number - self.max_delay, None)
            self._rounds += 1
        seal = seal_of(self._key, self._life, number, chances[move], 0, 0, move)
        self._latest = decision = tuple.__new__(Decision, (move, chances[move], number, seal, None, ()))
        return decision

    def observe(self, decision: Any, their_move: int) -> bool:
        """Learns what the other side played against a decision. An error changes nothing.

        Rounds join the history in the order observed. Returns False, having learnt nothing, if the
        decision was already observed or is more than `max_delay` decisions old.
        """
        their_move = as_whole("Their move", their_move, 0, self._payoff.shape[1] - 1)
        with self._lock:
            move, number = (
                (decision[0], decision[2]) if decision is self._latest else self._recognise(decision)
            )
            if number not in self._waiting:
                return False
            played, count = self._waiting[number], self._observed + 1
            self._learn(self._parts, played, move, their_move, count)
            del self._waiting[number]
            self._observed, self._strategy = count, self._mind.strategy.copy()
        return True

    def loss_bound(self, rounds: int) -> float:
        """The most that any opponent can hold it below the minimax strategy's total, in expectation.

        Holds over the first `rounds` rounds, if each is observed before the next is chosen.
        """
        checks.check_rounds(rounds)
        allowed = mixing.OPENING_BALANCE + 2 * mixing.ALLOWANCE * math.sqrt(rounds)
        return allowed * (float(self._payoff.max()) - float(self._payoff.min()))

    def __repr__(self) -> str:
        mine, theirs = self._payoff.shape
        return f"<Outguesser of a {mine} x {theirs} game after {self._rounds:,} rounds>"

    @functools.cached_property
    def _learn(self) -> Callable[..., None]:
        return mixing.compile_learn(numba.typeof(self._parts))

    def _recognise(self, given: Any) -> tuple[int, int]:
        decision = as_decision(given)
        move, _ = self._unseal(decision, len(self._payoff))
        if move >= 0 and move != decision.arm and move != table_form(decision.arm):
            raise InputError(f"This decision's `arm` was altered: it was not {decision.arm!r:.80}.")
        return move, decision.number

    def _start_stream(self, seed: int) -> None:
        self._stream = _stream_key(seed, self._payoff)

    def _awaits_answers(self, bounds: np.ndarray) -> np.ndarray:
        return np.diff(np.searchsorted(sorted(self._waiting), bounds)) > 0

    def _serial_in_version_1(self, decision: Decision) -> int:
        move, probability, number, seal, *_ = decision
        is_move = move in range(len(self._payoff))
        is_sealed = is_move and seal == _random_bits(self._first_stream, number, int(move), probability)
        return int(move) if is_sealed else -1

    def _export(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        tensors = {name: array.copy() for name, array in _arrays(self._mind)}
        tensors["waiting"] = np.array(list(self._waiting), np.int64)
        tensors["waiting_strategies"] = np.array(list(self._waiting.values()), float).ravel()
        description = {"learner": _KIND, "key": self._first_stream, "stream": self._stream}
        description |= {"max_delay": self.max_delay, "rounds": self._rounds, "observed": self._observed}
        return description, tensors | {"payoff": self._payoff, "minimax": self._game.minimax}

    @staticmethod
    def _from_parts(description: dict[str, Any], tensors: dict[str, np.ndarray]) -> "Outguesser":
        if description["learner"] != _KIND:
            raise ValueError(f"it holds a {description['learner']}, which counterplay.bandits.load opens")
        player = Outguesser.__new__(Outguesser)
        player._resume(description, tensors)
        return player

    def _resume(self, description: dict[str, Any], tensors: dict[str, np.ndarray]) -> None:
        payoff = checked_payoff(tensors["payoff"])
        (minimax,) = _as_strategies(tensors["minimax"], len(payoff))
        key = as_whole("its key", description["key"], 0, 2**64 - 1)
        self._set_up(payoff, minimax, key, description["max_delay"])
        self._stream = as_whole("its stream", description.get("stream", key), 0, 2**64 - 1)
        for name, array in _arrays(self._mind):
            array[...] = tensors[name].reshape(array.shape)
            if not np.isfinite(array).all():
                raise ValueError(f"its {name} is not finite")
        if self._mind.earnings_variance.min() < 0 or self._mind.boldness.min() < 0:
            raise ValueError("it has a negative variance")
        (self._strategy,) = _as_strategies(self._mind.strategy, len(payoff))
        strategies = _as_strategies(tensors["waiting_strategies"], len(payoff))
        self._waiting = dict(zip(tensors["waiting"].tolist(), strategies, strict=True))
        self._rounds = as_whole("its count of rounds", description["rounds"], 0, checks.MAX_ROUNDS)
        self._observed = as_whole("its count of observations", description["observed"], 0, self._rounds)


def from_bytes(data: bytes) -> Outguesser:
    """The player that `to_bytes` described. If it was seeded, it draws exactly as the original would."""
    return restore(Outguesser._from_parts, bytes(memoryview(data)), "These bytes", _KIND)


def load(path: str | os.PathLike[str]) -> Outguesser:
    """The player that `save` wrote. If it was seeded, it draws exactly as the original would."""
    return restore(Outguesser._from_parts, Path(path).read_bytes(), str(path), _KIND)


def _stream_key(seed: int, payoff: np.ndarray) -> int:
    """A hammer and a mole given the same seed must not draw the same holes."""
    return int(stream_seeds(seed, 1, _STREAM_PURPOSE, zlib.crc32(payoff.tobytes()))[0])


def _random_bits(key: int, number: int, move: int, probability: float) -> int:
    """A keyed hash, so that the stream has no state to save."""
    message = _pack_message(key, number, move, probability)
    return int.from_bytes(hashlib.blake2s(message, digest_size=8).digest()) % 2**_BITS


def _arrays(record: Any, prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    for name, part in record._asdict().items():
        if isinstance(part, tuple):
            yield from _arrays(part, f"{name}.")
        else:
            yield prefix + name, part


def _as_strategies(chances: np.ndarray, moves: int) -> np.ndarray:
    strategies = chances.astype(float).reshape(-1, moves)
    if not ((strategies >= 0).all() and np.allclose(strategies.sum(axis=1), 1)):
        raise ValueError("its probabilities do not sum to 1")
    return strategies
