"""What an adversary is: a compiled rule that places moles, knowing only earlier rounds."""

import functools
import zlib
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from counterplay.bandits.addresses import compile_routine
from counterplay.bandits.checks import as_seed
from counterplay.core.compiling import inlined
from counterplay.core.jit.memory import array_at
from counterplay.core.records import Record, UInt64
from counterplay.core.streams import stream_seeds
from counterplay.moles.setup import Setup

_STREAM_PURPOSE = zlib.crc32(b"mole")
_SIZES = ("holes", "rounds", "segments", "slots", "delay", "arms", "columns")


class Head(Record):
    stream: UInt64
    # As in the `Setup`.
    holes: int
    rounds: int
    segments: int
    slots: int
    delay: int
    arms: int
    columns: int
    round: int  # Rounds played.
    last_strike: int  # -1 before the first.
    last_hole: int  # Where the last mole was, or `holes` if there was none.
    mole_count: int
    # Where the compiled rule and the arrays are.
    routine: int
    moles_at: int
    chances_at: int
    memory_at: int
    memory_size: int


class Mole(Record):
    arm: int
    reward: float


# Without np.record, whose fields Python reads several times more slowly.
HEAD, MOLE = np.dtype(Head.dtype.descr), np.dtype(Mole.dtype.descr)


class Board(NamedTuple):
    head: Head
    moles: np.ndarray  # Mole [arms]; the first `mole_count` are this round's.
    chances: np.ndarray  # [arms] how likely the player is to strike each, if the adversary `reads_player`.
    memory: np.ndarray  # The adversary's own.


@inlined
def head_at(address: int) -> Head:
    return array_at(address, (1,), HEAD)[0]


@inlined
def arrays_of(head: Head) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return (
        array_at(head.moles_at, (head.arms,), MOLE),
        array_at(head.chances_at, (head.arms,), np.float64),
        array_at(head.memory_at, (head.memory_size,), np.float64),
    )


@inlined
def place_mole(board: Board, arm: int, reward: float) -> None:
    """At most once an arm each round. The reward is 1 less the loss."""
    mole = board.moles[board.head.mole_count]
    mole.arm, mole.reward = arm, reward
    board.head.mole_count += 1


@functools.cache
def _compile_rule(hide: Callable[[Board], None]) -> Any:
    def routine(address: int, _: int) -> None:
        head = head_at(address)
        head.mole_count = 0
        hide(Board(head, *arrays_of(head)))

    return compile_routine(routine, hide)


class Adversary:
    """Subclasses give `rule`, a kernel that calls `place_mole`, and the memory that it needs."""

    rule: ClassVar[Callable[[Board], None]]
    reads_player: ClassVar[bool] = False
    sizes: ClassVar[dict[str, int]] = {}  # Its own defaults for a `Setup`. Only with `slots` has it several.
    # Called before each round with the earlier strikes, by an adversary that thinks in Python.
    prepare: Callable[[list[int]], None] | None = None

    def __init__(self, setup: Setup, seed: int | None) -> None:
        self.setup = setup
        self.moles, self.chances = np.zeros(setup.arms, MOLE), np.zeros(setup.arms)
        self.memory = self.new_memory()
        heads = np.zeros(1, HEAD)
        self.head: Any = heads[0]
        self.address = heads.ctypes.data
        for name in _SIZES:
            self.head[name] = getattr(setup, name)
        for name in ("moles", "chances", "memory"):
            self.head[f"{name}_at"] = getattr(self, name).ctypes.data
        self.head["stream"] = stream_seeds(as_seed(seed), 1, _STREAM_PURPOSE)[0]
        self.head["last_strike"], self.head["last_hole"] = -1, setup.holes
        self.head["memory_size"] = len(self.memory)
        self.head["routine"] = _compile_rule(type(self).rule).address

    def new_memory(self) -> np.ndarray:
        return np.zeros(0)

    def arms_to_replay(self) -> range:
        """Where the best arm to strike throughout must be. Empty if the adversary ignores the player."""
        return range(0)

    def __reduce__(self) -> Any:
        raise TypeError("A game cannot be copied or pickled. Start another with the same seed.")
