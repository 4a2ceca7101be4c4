"""`counterplay.battle`: bots and trained teams against each other."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from counterplay.core.errors import InputError, match_name
from counterplay.robocode.robots import names_java_robot, parse_real_side
from counterplay.tanks.engine.setup import Conditions, Field, parse_field
from counterplay.tanks.match import BATTLE_ROUNDS, play_match
from counterplay.tanks.scoring import BattleResult
from counterplay.training.entrants import parse_side

if TYPE_CHECKING:
    from counterplay.training.entrants import Entrant

ENGINES = ("native", "robocode")


def battle(
    *sides: "Entrant",
    rounds: int = 100,
    battle_rounds: int = BATTLE_ROUNDS,
    field: Field = "800x600",
    rules: str = "classic",
    seed: int = 0,
    threads: int | None = None,
    engine: str = "native",
    robocode: str | os.PathLike[str] | None = None,
    progress: Callable[[int], object] = lambda rounds: None,
) -> BattleResult:
    """Plays `rounds` rounds in all, as battles of `battle_rounds`. The seed alone decides the result.

    A side is bot names joined by commas, a bot's `.py` file or class, a run or its folder, or a list of
    those, among which a bandit picks each round.

    `engine="robocode"` plays in the real game, where a side may also be a robot jar. `robocode` is the
    folder of an install, if it is not Debian's package or $ROBOCODE_HOME.
    """
    conditions = Conditions(*parse_field(field), rules)
    if match_name(engine, ENGINES, "engine") == "robocode":
        from counterplay.robocode.match import play_real_match

        parsed = [parse_real_side(side, parse_side) for side in sides]
        return play_real_match(parsed, conditions, rounds, battle_rounds, seed, threads, progress, robocode)
    if java := robocode or next(filter(names_java_robot, sides), None):
        raise InputError(f"Only the real game can use {java}. Add --engine robocode.")
    parsed = [parse_side(side) for side in sides]
    return play_match(parsed, conditions, rounds, battle_rounds, seed, threads, progress)
