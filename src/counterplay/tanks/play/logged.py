"""Playing a battle in our engine while compiled code writes its log."""

import math

import numpy as np

from counterplay.core.compiling import entry, inlined, kernel
from counterplay.tanks.engine.state import ENDED_AT_BULLET, ENDED_AT_TANK, FLYING, Battle, Bullet
from counterplay.tanks.play.arena import Arenas, address_of, begin_battle, begin_round
from counterplay.tanks.play.battle_log import NO_VICTIM, STILL_FLYING, RoundLog, Shot, TankState, joined
from counterplay.tanks.play.rounds import ROUND, advance

_TURNS_PER_CALL = 2048


class Logger:
    """Plays, in the first of `arenas`, the very battle that `play_rounds` plays from the same seed."""

    def __init__(self, arenas: Arenas, seed: int, rounds: int) -> None:
        self.arenas, self._seed, self._rounds = arenas, np.uint64(seed), rounds
        self._battle = arenas.records[0].battle
        self._shots = np.empty(0, Shot.dtype)

    def play_round(self) -> tuple[np.ndarray, RoundLog]:
        """One ROUND, and its log."""
        arenas, battle, tanks = self.arenas, self._battle, len(self.arenas.sides)
        parts: list[np.ndarray] = []
        while not (parts and battle.decided):
            room = battle.bullets_fired + tanks * _TURNS_PER_CALL
            if len(self._shots) < room:
                self._shots = joined([self._shots, np.empty(2 * room, Shot.dtype)])
            states = np.empty((_TURNS_PER_CALL, tanks), TankState.dtype)
            frames = arenas.play(_log_turns, self._seed, self._rounds, not parts, states, self._shots)
            parts.append(states[:frames])
        result = np.zeros(1, ROUND)
        result["turns"], result["winner"], result["scores"] = battle.time, battle.winner, battle.scores
        return result, (joined(parts), joined([self._shots[: battle.bullets_fired]]))


@entry
def _log_turns(
    arenas: np.ndarray,
    memories: np.ndarray,
    weights: np.ndarray,
    seed: np.uint64,
    rounds: int,
    new_round: bool,
    states: np.ndarray,
    shots: np.ndarray,
) -> int:
    """Plays until the round is decided or `states` is full. Gives the frames filled, or 0 if a bot fails."""
    arena, memory = arenas[0], address_of(memories, 0)
    battle = arena.battle
    for frame in range(len(states)):
        if new_round and frame == 0:
            if arena.rounds_left == 0:
                begin_battle(arena, seed, rounds)
            begin_round(arena, memory)
        else:
            fired_before = battle.bullets_fired
            advance(arena, memory, weights, battle.time + 1)
            if battle.ended_count or battle.bullets_fired > fired_before:
                _log_shots(battle, shots, fired_before)
        if arena.failed:
            return 0
        for index in range(battle.tank_count):
            state, tank = states[frame, index], battle.tanks[index]
            state.x, state.y, state.velocity, state.heading = tank.x, tank.y, tank.velocity, tank.heading
            state.gun_heading, state.radar_heading = tank.gun_heading, tank.radar_heading
            state.energy, state.heat, state.alive = tank.energy, tank.heat, tank.alive
        if battle.decided:
            return frame + 1
    return len(states)


@kernel
def _log_shots(battle: Battle, shots: np.ndarray, fired_before: int) -> None:
    for index in range(battle.bullet_count + battle.ended_count):
        bullet = battle.bullets[index]
        shot: Shot = shots[bullet.serial]
        if bullet.serial >= fired_before:
            shot.owner, shot.heading, shot.power = bullet.owner, bullet.heading, bullet.power
            shot.fired, shot.ended, shot.fate, shot.victim = battle.time, STILL_FLYING, FLYING, NO_VICTIM
        if bullet.fate != FLYING:
            shot.ended, shot.fate = battle.time, bullet.fate
        if bullet.fate == ENDED_AT_TANK:
            shot.victim = bullet.victim
        elif bullet.fate == ENDED_AT_BULLET:
            shot.victim = _serial_met(battle, bullet)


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
