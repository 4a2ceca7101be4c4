"""Playing whole rounds in compiled code, and logging what the learners saw and did."""

from dataclasses import dataclass

import numpy as np

from counterplay.core.compiling import Record, entry, inlined, kernel, shared
from counterplay.core.records import record
from counterplay.tanks.brain.pilot.controls import act
from counterplay.tanks.brain.pilot.network import choose
from counterplay.tanks.brain.pilot.observation import observe
from counterplay.tanks.brain.pilot.state import NO_PILOT, RAW_ORDERS
from counterplay.tanks.engine.rules import MAX_TANKS
from counterplay.tanks.engine.state import Score
from counterplay.tanks.play.arena import Arenas, address_of, advance, begin_battle, begin_round, take_points

NO_LIMIT = 2**31 - 1

ROUND = record(
    turns="i8",
    winner="i8",  # a side, or NOBODY
    scores=(Score.dtype, MAX_TANKS),
    steps=("i4", MAX_TANKS),  # decisions logged for each tank
    truncated=("u1", MAX_TANKS),  # alive when the turn limit cut the round short
)

# The columns of a log's row. The observation takes all the rest.
WON, GIVEN, LOG_PROBABILITY, FIRST_ACTION = range(4)
FIRST_OBSERVATION = FIRST_ACTION + RAW_ORDERS


@dataclass(frozen=True)
class Log:
    """Room for the decisions of the first few tanks, each tank's rounds laid end to end."""

    rows: np.ndarray  # [tanks, decisions, columns]
    final_observations: np.ndarray  # [tanks, rounds, observation]

    @classmethod
    def with_room(cls, tanks: int, rounds: int, decisions_per_round: int, observation_size: int) -> "Log":
        rows = np.empty(
            (tanks, rounds * decisions_per_round, FIRST_OBSERVATION + observation_size), np.float32
        )
        return cls(rows, np.zeros((tanks, rounds, observation_size), np.float32))


_NO_LOG = Log.with_room(0, 0, 0, 0)


def play_rounds(
    arenas: Arenas,
    seeds: np.ndarray,
    rounds: int,
    battle_rounds: int,
    limit: int = NO_LIMIT,
    log: Log = _NO_LOG,
) -> np.ndarray:
    """Plays on in the first arena, giving a ROUND for each round. Each new battle takes the next seed."""
    results = np.zeros(rounds, ROUND)
    _play_rounds(
        arenas.records, arenas.memory, arenas.weights, seeds, battle_rounds, limit,
        results, log.rows, log.final_observations,
    )  # fmt: skip
    arenas.raise_if_failed()
    return results


@entry
def _play_rounds(
    arenas: np.ndarray,
    memories: np.ndarray,
    weights: np.ndarray,
    seeds: np.ndarray,
    battle_rounds: int,
    limit: int,
    results: np.ndarray,
    rows: np.ndarray,
    final_observations: np.ndarray,
) -> None:
    arena, memory, battles = arenas[0], address_of(memories, 0), 0
    battle, logged = arena.battle, np.zeros(MAX_TANKS, np.int64)
    for number in range(len(results)):
        result = results[number]
        if arena.rounds_left == 0:
            begin_battle(arena, seeds[battles], battle_rounds)
            battles += 1
        begin_round(arena, memory)
        while battle.time < limit and not battle.decided:
            next_stop = limit
            for index in range(battle.tank_count):
                pilot = arena.pilots[index]
                if is_due(arena, index):
                    log_probability = decide(arena, index, weights)
                    if index < len(rows):
                        if result.steps[index]:
                            _log_points(rows[index, logged[index] - 1], arena, index)
                        _log_decision(rows[index, logged[index]], pilot, log_probability)
                        logged[index] += 1
                        result.steps[index] += 1
                if pilot.controls != NO_PILOT and battle.tanks[index].alive:
                    next_stop = min(next_stop, pilot.next_decision)
            advance(arena, memory, next_stop)
            if arena.failed:
                return
        result.turns, result.winner = battle.time, battle.winner
        for index in range(battle.tank_count):
            result.scores[index] = battle.scores[index]
        for index in range(len(rows)):
            _log_points(rows[index, logged[index] - 1], arena, index)
            if battle.tanks[index].alive and not battle.decided:
                result.truncated[index] = True
                observe(arena.pilots[index], battle.tanks[index])
                for place in range(final_observations.shape[2]):
                    final_observations[index, number, place] = arena.pilots[index].observation.vector[place]


@inlined
def is_due(arena: Record, index: int) -> bool:
    """Whether this tank is alive, has a policy, and must decide now."""
    due = arena.networks[index].layers > 0 and arena.battle.time >= arena.pilots[index].next_decision
    return due and arena.battle.tanks[index].alive


@shared
def decide(arena: Record, index: int, weights: np.ndarray) -> float:
    pilot, tank = arena.pilots[index], arena.battle.tanks[index]
    observe(pilot, tank)
    log_probability = choose(pilot, arena.networks[index], weights, arena.activations)
    act(pilot, tank)
    return log_probability


@kernel
def _log_points(row: np.ndarray, arena: Record, index: int) -> None:
    row[WON], row[GIVEN] = take_points(arena, index, arena.team_spirit)


@kernel
def _log_decision(row: np.ndarray, pilot: Record, log_probability: float) -> None:
    row[LOG_PROBABILITY] = log_probability
    for place in range(RAW_ORDERS):
        row[FIRST_ACTION + place] = pilot.action[place]
    for place in range(len(row) - FIRST_OBSERVATION):
        row[FIRST_OBSERVATION + place] = pilot.observation.vector[place]
