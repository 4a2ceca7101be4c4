"""`counterplay.battle`: bots and trained teams against each other."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from counterplay.tanks.engine.setup import Conditions, Field, parse_field
from counterplay.tanks.match import BATTLE_ROUNDS, play_match
from counterplay.tanks.scoring import BattleResult
from counterplay.training.entrants import parse_side

if TYPE_CHECKING:
    from counterplay.training.entrants import Entrant


def battle(
    *sides: "Entrant",
    rounds: int = 100,
    battle_rounds: int = BATTLE_ROUNDS,
    field: Field = "800x600",
    rules: str = "classic",
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[int], object] = lambda rounds: None,
) -> BattleResult:
    """Plays `rounds` rounds in all, as battles of `battle_rounds`. The seed alone decides the result.

    A side is bot names joined by commas, a bot's `.py` file or class, a run or its folder, or a list of
    those, among which a bandit picks each round.
    """
    conditions = Conditions(*parse_field(field), rules)
    parsed = [parse_side(side) for side in sides]
    return play_match(parsed, conditions, rounds, battle_rounds, seed, threads, progress)
