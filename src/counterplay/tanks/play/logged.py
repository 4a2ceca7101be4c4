"""Playing a battle in our engine while compiled code writes its log."""

import math
from collections.abc import Sequence

import numpy as np

from counterplay.core.compiling import entry, inlined, kernel
from counterplay.core.records import Record
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.engine.state import ENDED_AT_BULLET, ENDED_AT_TANK, FLYING, Battle, Bullet
from counterplay.tanks.play.arena import Arenas, address_of, begin_battle, begin_round
from counterplay.tanks.play.battle_log import NO_VICTIM, STILL_FLYING, BattleLog, Shot, TankState, joined
from counterplay.tanks.play.rounds import RoundResult, advance

_TURNS_PER_CALL = 10_000  # Few enough that Ctrl-C is prompt.
_USUAL_TURNS = 1500


class Cursor(Record):
    """How far a log has got."""

    rounds: int  # that are over
    frames: int
    shots: int  # of the rounds that are over


class Logger:
    """Plays, in the first of `arenas`, the very battle that `play_rounds` plays from the same seed."""

    def __init__(self, arenas: Arenas, seed: int, rounds: int) -> None:
        self.arenas, self._seed = arenas, np.uint64(seed)
        self._cursor, self._results = np.zeros(1, Cursor.dtype), np.zeros(rounds, RoundResult.dtype)
        self._starts = np.zeros(rounds + 1, np.int64)
        self._states = np.empty((min(rounds, 100) * _USUAL_TURNS, len(arenas.sides)), TankState.dtype)
        self._shots = np.empty(self._states.size // 10, Shot.dtype)

    def play(self, rounds: int) -> np.ndarray:
        """A RoundResult for each of the next `rounds`."""
        first = self._cursor["rounds"][0]
        while self._cursor["rounds"][0] < first + rounds:
            wanted = self._results[: first + rounds]
            arrays = (self._cursor, wanted, self._starts, self._states, self._shots)
            if self.arenas.play(_log_turns, self._seed, *arrays):
                self._states, self._shots = (joined([full, full]) for full in (self._states, self._shots))
        return self._results[first : first + rounds]

    def log(self, conditions: Conditions, names: Sequence[str]) -> BattleLog:
        """Once every round has been played."""
        states, shots = self._states[: self._starts[-1]], self._shots[: self._cursor["shots"][0]]
        return BattleLog.of_arrays(conditions, names, self.arenas.sides, states, self._starts, shots)


@entry
def _log_turns(
    arenas: np.ndarray,
    memories: np.ndarray,
    weights: np.ndarray,
    seed: np.uint64,
    cursors: np.ndarray,
    results: np.ndarray,
    starts: np.ndarray,
    states: np.ndarray,
    shots: np.ndarray,
) -> bool:
    """Plays a while, and no further than the last of `results`. True if it needs more room."""
    arena, memory, cursor = arenas[0], address_of(memories, 0), cursors[0]
    battle = arena.battle
    for _ in range(_TURNS_PER_CALL):
        fired_before = battle.bullets_fired
        if cursor.frames == len(states) or cursor.shots + fired_before + battle.tank_count > len(shots):
            return True
        if cursor.frames == starts[cursor.rounds]:
            if cursor.rounds == 0:
                begin_battle(arena, seed, len(starts) - 1)
            begin_round(arena, memory)
        else:
            advance(arena, memory, weights, battle.time + 1)
            if battle.ended_count or battle.bullets_fired > fired_before:
                _log_shots(battle, shots, cursor, fired_before)
        if arena.failed:
            break
        for index in range(battle.tank_count):
            state, tank = states[cursor.frames, index], battle.tanks[index]
            state.x, state.y, state.velocity, state.heading = tank.x, tank.y, tank.velocity, tank.heading
            state.gun_heading, state.radar_heading = tank.gun_heading, tank.radar_heading
            state.energy, state.heat, state.alive = tank.energy, tank.heat, tank.alive
        cursor.frames += 1
        if battle.decided:
            result = results[cursor.rounds]
            result.turns, result.winner = battle.time, battle.winner
            for index in range(battle.tank_count):
                result.scores[index] = battle.scores[index]
            cursor.rounds += 1
            cursor.shots += battle.bullets_fired
            starts[cursor.rounds] = cursor.frames
            if cursor.rounds == len(results):
                break
    return False


@kernel
def _log_shots(battle: Battle, shots: np.ndarray, cursor: Cursor, fired_before: int) -> None:
    for index in range(battle.bullet_count + battle.ended_count):
        bullet = battle.bullets[index]
        shot: Shot = shots[cursor.shots + bullet.serial]
        if bullet.serial >= fired_before:
            shot.round, shot.owner = cursor.rounds, bullet.owner
            shot.heading, shot.power = bullet.heading, bullet.power
            shot.fired, shot.ended, shot.fate, shot.victim = battle.time, STILL_FLYING, FLYING, NO_VICTIM
        if bullet.fate != FLYING:
            shot.ended, shot.fate = battle.time, bullet.fate
        if bullet.fate == ENDED_AT_TANK:
            shot.victim = bullet.victim
        elif bullet.fate == ENDED_AT_BULLET:
            shot.victim = cursor.shots + _serial_met(battle, bullet)


@inlined
def _serial_met(battle: Battle, bullet: Bullet) -> int:
    """The nearest of those that stopped as this one did, since the engine does not keep which it was."""
    serial, nearest = NO_VICTIM, math.inf
    for index in range(battle.bullet_count, battle.bullet_count + battle.ended_count):
        other = battle.bullets[index]
        distance = math.hypot(other.x - bullet.x, other.y - bullet.y)
        if other.fate == ENDED_AT_BULLET and other.owner != bullet.owner and distance < nearest:
            serial, nearest = other.serial, distance
    return serial
