"""The real game as a yardstick, at its best: one long battle, pinned to one core, with a warm JVM."""

import functools
from typing import NamedTuple

from counterplay import InputError
from counterplay.robocode.contest import Contest
from counterplay.robocode.game import start_game
from counterplay.robocode.install import find_install
from counterplay.tanks.engine.setup import Conditions, parse_field
from counterplay.tanks.play.scoring import TURNS
from counterplay.training.entrants import parse_side
from speed.timing import Yardstick, seconds_each

TEAMS, FIELD = ("Walls,SpinBot", "Fire,Crazy"), "1200x1200"
ROUNDS, SPELLS = 50, 3  # Two more spells go first, to warm it up.
TURNS_AFTER_A_ROUND = 150


class Pace(NamedTuple):
    round: float
    turn: float  # The turns that it plays after a round is decided count for it.


def has_real_game() -> bool:
    try:
        return bool(find_install())
    except InputError:
        return False


@functools.cache
def _pace(teams: tuple[str, ...] = TEAMS, field: str = FIELD, rounds: int = ROUNDS) -> Pace | None:
    if not has_real_game():
        return None
    contest, turns = Contest([parse_side(side) for side in teams], Conditions(*parse_field(field))), []
    with start_game(find_install(), contest.teams) as game:
        battle = contest.play(game, 0, (2 + SPELLS) * rounds)

        def work() -> int:
            turns.extend(next(battle).tally[0, TURNS] + TURNS_AFTER_A_ROUND for _ in range(rounds))
            return rounds

        work()
        seconds = seconds_each(work, 1e-3, SPELLS)
    return Pace(seconds, seconds * len(turns) / float(sum(turns)))


def real_rounds(count: int, lead: float) -> Yardstick | None:
    return (pace := _pace()) and Yardstick("the real game", count * pace.round, lead)


def real_duel(bots: tuple[str, ...], lead: float, rounds: int = ROUNDS) -> Yardstick | None:
    return (pace := _pace(bots, "800x600", rounds)) and Yardstick("the real game", pace.round, lead)


def real_turn(lead: float) -> Yardstick | None:
    return (pace := _pace()) and Yardstick("the real game's turn", pace.turn, lead)
