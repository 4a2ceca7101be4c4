"""Playing a round one turn at a time, for watching it."""

import numpy as np

from counterplay.core.compiling import entry
from counterplay.tanks.play.arena import Arenas, address_of, begin_battle, begin_round, wake_drivers
from counterplay.tanks.play.rounds import advance

_BEGIN_BATTLE, _BEGIN_ROUND, _WAKE, _PLAY_TURN = range(4)


class Stepper:
    """Steps the first of `arenas` through the very battle that `play_rounds` plays from the same seed."""

    def __init__(self, arenas: Arenas, seed: int, rounds: int) -> None:
        self.arenas, self.arena = arenas, arenas.records[0]
        self._do(_BEGIN_BATTLE, seed, rounds)

    def begin_round(self) -> None:
        self._do(_BEGIN_ROUND)

    def restart_drivers(self) -> None:
        """For use at time 0, after placing the tanks by hand."""
        self._do(_WAKE)

    def play_turn(self) -> None:
        self._do(_PLAY_TURN)

    def _do(self, step: int, seed: int = 0, rounds: int = 0) -> None:
        self.arenas.play(_step, step, np.uint64(seed), rounds)


@entry
def _step(
    arenas: np.ndarray, memories: np.ndarray, weights: np.ndarray, step: int, seed: np.uint64, rounds: int
) -> None:
    arena, memory = arenas[0], address_of(memories, 0)
    if step == _BEGIN_BATTLE:
        begin_battle(arena, seed, rounds)
    elif step == _BEGIN_ROUND:
        begin_round(arena, memory)
    elif step == _WAKE:
        wake_drivers(arena, memory)
    else:
        advance(arena, memory, weights, arena.battle.time + 1)
