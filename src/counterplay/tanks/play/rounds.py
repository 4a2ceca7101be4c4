"""The one loop that plays turns; whole rounds played by it; and a log of what the learners saw and did.

Whatever drives a tank gets that tank's record alone: it reads status and events there, and writes orders.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from counterplay.core.compiling import entry, inlined, keep_out_of_line, kernel, shared
from counterplay.core.records import Ints32, Record, Records, UInts8
from counterplay.tanks.bots.runtime import continue_program, end_program
from counterplay.tanks.brain.pilot.driving import give_orders, perceive
from counterplay.tanks.brain.pilot.observation import observe
from counterplay.tanks.brain.pilot.state import RAW_ORDERS
from counterplay.tanks.engine.rules import MAX_TANKS
from counterplay.tanks.engine.state import Score
from counterplay.tanks.engine.tank_sets import take_first
from counterplay.tanks.engine.turn import play_turn
from counterplay.tanks.play.arena import Arena, Arenas, address_of, begin_battle, begin_round, take_points
from counterplay.tanks.play.rewards import update_account

NO_LIMIT = 2**31 - 1


class RoundResult(Record):
    turns: int
    winner: int  # a side, or NOBODY
    scores: Annotated[Records[Score], MAX_TANKS]
    steps: Annotated[Ints32, MAX_TANKS]  # decisions logged for each tank
    truncated: Annotated[UInts8, MAX_TANKS]  # alive when the turn limit cut the round short


ROUND = RoundResult.dtype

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
    arenas.play(_play_rounds, seeds, battle_rounds, limit, results, log.rows, log.final_observations)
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
    battle = arena.battle
    for index in range(len(rows)):
        arena.logged[index] = 0
    for number in range(len(results)):
        result = results[number]
        if arena.rounds_left == 0:
            begin_battle(arena, seeds[battles], battle_rounds)
            battles += 1
        begin_round(arena, memory)
        for index in range(len(rows)):
            result.steps[index] = -arena.logged[index]
        _advance_logging(arena, memory, weights, limit, rows)
        if arena.failed:
            return
        result.turns, result.winner = battle.time, battle.winner
        for index in range(battle.tank_count):
            result.scores[index] = battle.scores[index]
        for index in range(len(rows)):
            result.steps[index] += arena.logged[index]
            _log_points(rows, arena, index)
            if battle.tanks[index].alive and not battle.decided:
                result.truncated[index] = True
                observe(arena.pilots[index], battle.tanks[index])
                for place in range(final_observations.shape[2]):
                    final_observations[index, number, place] = arena.pilots[index].observation.vector[place]


@inlined
def advance(arena: Arena, memory: int, weights: np.ndarray, until: int) -> None:
    """Plays on to turn `until`, or until the round is decided or a bot fails."""
    no_rows = weights[:0].reshape((0, 0, 0))
    _advance_logging(arena, memory, weights, until, no_rows)


@shared
def _advance_logging(arena: Arena, memory: int, weights: np.ndarray, until: int, rows: np.ndarray) -> None:
    battle, piloted = arena.battle, arena.piloted
    while battle.time < until and not battle.decided and not arena.failed:
        if piloted:
            _take_pilots_orders(arena, weights, rows)
        play_turn(battle)
        if piloted:
            _inform_pilots(arena)
        waiting = battle.living & ~piloted
        while waiting:
            index, waiting = take_first(waiting)
            if not continue_program(arena.programs[index], battle.tanks[index], memory):
                arena.failed = True
        if battle.died:
            _close_accounts(arena, memory)


@shared
def _take_pilots_orders(arena: Arena, weights: np.ndarray, rows: np.ndarray) -> None:
    waiting = arena.battle.living & arena.piloted
    while waiting:
        index, waiting = take_first(waiting)
        pilot, tank = arena.pilots[index], arena.battle.tanks[index]
        if give_orders(pilot, tank, arena.networks[index], weights, arena.activations) and index < len(rows):
            _log_decision(rows, arena, index)


@shared
def _inform_pilots(arena: Arena) -> None:
    waiting = arena.battle.living & arena.piloted
    while waiting:
        index, waiting = take_first(waiting)
        perceive(arena.pilots[index], arena.battle.tanks[index])


@kernel
def _close_accounts(arena: Arena, memory: int) -> None:
    keep_out_of_line()
    waiting = arena.battle.died
    while waiting:
        index, waiting = take_first(waiting)
        update_account(arena.accounts[index], arena.battle, index)
        end_program(arena.programs[index], arena.battle.tanks[index], memory)
        arena.failed |= arena.programs[index].failed


@shared
def _log_points(rows: np.ndarray, arena: Arena, index: int) -> None:
    """Credits a tank's last decision with what has followed it."""
    row = rows[index, arena.logged[index] - 1]
    row[WON], row[GIVEN] = take_points(arena, index, arena.team_spirit)


@shared
def _log_decision(rows: np.ndarray, arena: Arena, index: int) -> None:
    if arena.battle.time > 0:
        _log_points(rows, arena, index)
    row, pilot = rows[index, arena.logged[index]], arena.pilots[index]
    arena.logged[index] += 1
    row[LOG_PROBABILITY] = pilot.log_probability
    for place in range(RAW_ORDERS):
        row[FIRST_ACTION + place] = pilot.action[place]
    for place in range(len(row) - FIRST_OBSERVATION):
        row[FIRST_OBSERVATION + place] = pilot.observation.vector[place]
