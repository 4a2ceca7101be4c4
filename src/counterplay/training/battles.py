"""`counterplay.battle`: bots and trained teams against each other."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from counterplay.core.errors import match_name
from counterplay.core.whole_numbers import require_whole, require_whole_or_none
from counterplay.tanks.engine.setup import Field
from counterplay.tanks.play.match import BATTLE_ROUNDS, count_battles, play_match
from counterplay.tanks.play.scoring import BattleResult
from counterplay.training.entrants import ENGINES, parse_conditions, parse_sides, unfamiliar_conditions

if TYPE_CHECKING:
    from counterplay.robocode.contest import RealRound
    from counterplay.training.entrants import Entrant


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
    replay: str | os.PathLike[str] | None = None,
    game_version: str | None = None,
    plain_python: bool = False,
    progress: Callable[[int], object] = lambda rounds: None,
) -> BattleResult:
    """Plays `rounds` rounds in all, as battles of `battle_rounds`. The seed alone decides the result.

    A side is bot names joined by commas, a bot's `.py` file or class, a run or its folder, or a list of
    those, among which a bandit picks each round.

    `engine="robocode"` plays in the real game, where a side may also be a robot jar. `robocode` is the
    folder of an install, if it is not Debian's package or $ROBOCODE_HOME.

    `replay` names a .html page of the first rounds to write, or a .gif of the very first.
    `game_version` names an older release of Robocode for our engine to follow. `plain_python` runs users'
    bots uncompiled, for tracebacks and debuggers.
    """
    require_whole(rounds=rounds, battle_rounds=battle_rounds, seed=seed)
    require_whole_or_none(threads=threads)
    rounds, battle_rounds, seed = int(rounds), int(battle_rounds), int(seed)
    engine = match_name(engine, ENGINES, "engine")
    conditions = parse_conditions(field, rules, game_version, engine, robocode)
    count_battles(rounds, battle_rounds)
    page = None
    if replay is not None:
        from counterplay.training.replays import Replay  # Most battles need no page.

        page = Replay(replay, conditions, rounds, seed)
    parsed = parse_sides(sides, engine, robocode, plain_python)
    if engine == "robocode":
        from counterplay.robocode.match import play_real_match

        def watch(number: int, played: "RealRound") -> None:
            progress(1)
            if page:
                page.take(parsed, number, played)

        result = play_real_match(parsed, conditions, rounds, battle_rounds, seed, threads, watch, robocode)
    else:
        if page:  # First, so that a full disk costs no long battle its result.
            page.record(parsed, battle_rounds)
        result = play_match(parsed, conditions, rounds, battle_rounds, seed, threads, progress)
    return replace(result, remarks=[*result.remarks, *unfamiliar_conditions(parsed, conditions, engine)])
