"""`counterplay.battle`: bots and trained teams against each other."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from counterplay.core.errors import InputError, match_name
from counterplay.core.whole_numbers import require_whole, require_whole_or_none
from counterplay.robocode.robots import names_java_robot, parse_real_side
from counterplay.tanks.engine.setup import Conditions, Field, parse_field
from counterplay.tanks.play.match import BATTLE_ROUNDS, count_battles, play_match
from counterplay.tanks.play.scoring import BattleResult
from counterplay.tanks.play.sides import Side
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
    replay: str | os.PathLike[str] | None = None,
    progress: Callable[[int], object] = lambda rounds: None,
) -> BattleResult:
    """Plays `rounds` rounds in all, as battles of `battle_rounds`. The seed alone decides the result.

    A side is bot names joined by commas, a bot's `.py` file or class, a run or its folder, or a list of
    those, among which a bandit picks each round.

    `engine="robocode"` plays in the real game, where a side may also be a robot jar. `robocode` is the
    folder of an install, if it is not Debian's package or $ROBOCODE_HOME.

    `replay` names a .html page of the first rounds to write, or a .gif of the very first.
    """
    require_whole(rounds=rounds, battle_rounds=battle_rounds, seed=seed)
    require_whole_or_none(threads=threads)
    rounds, battle_rounds, seed = int(rounds), int(battle_rounds), int(seed)
    size = field if isinstance(field, tuple | list) else str(field)
    conditions = Conditions(*parse_field(size), rules)
    if match_name(engine, ENGINES, "engine") == "robocode":
        if replay is not None:
            raise InputError("Only the native engine records replays. Leave out --replay or --engine.")
        from counterplay.robocode.match import play_real_match

        parsed = [parse_real_side(side, parse_side) for side in sides]
        return play_real_match(parsed, conditions, rounds, battle_rounds, seed, threads, progress, robocode)
    if java := robocode or next(filter(names_java_robot, sides), None):
        raise InputError(f"Only the real game can use {java}. Add --engine robocode.")
    if replay is not None:
        from counterplay.reports.replay import check_replay_path  # Most battles need no page.

        replay = check_replay_path(replay)
    parsed = [parse_side(side) for side in sides]
    if replay is not None:  # First, so that a full disk costs no long battle its result.
        count_battles(rounds, battle_rounds)
        _write_replay(replay, parsed, conditions, rounds, battle_rounds, seed)
    return play_match(parsed, conditions, rounds, battle_rounds, seed, threads, progress)


def _write_replay(
    path: Path, sides: Sequence[Side], conditions: Conditions, rounds: int, battle_rounds: int, seed: int
) -> None:
    from counterplay.reports.replay import is_animation, write_replay
    from counterplay.tanks.recording import MAX_ROUNDS, MAX_TURNS, record_match

    most = 1 if is_animation(path) else MAX_ROUNDS
    recording = record_match(
        sides, conditions, min(rounds, most * battle_rounds), battle_rounds, seed, max_rounds=most
    )
    shown = len(recording["rounds"])
    write_replay(
        path,
        recording,
        title=" vs ".join(side.name for side in sides),
        subtitle=f"{conditions.width}×{conditions.height}, {conditions.rules} rules, seed {seed}",
        note=f"Scored rounds shown: {shown} of {rounds:,}. "
        f"A page holds the first {MAX_ROUNDS}, up to {MAX_TURNS:,} turns in all.",
    )
