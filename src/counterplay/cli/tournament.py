"""`counterplay tournament`"""

import sys
from contextlib import redirect_stdout
from pathlib import Path

from counterplay.cli.display import points, print_json, print_table, progress_bar
from counterplay.core.intervals import Estimate


def main(
    sides: list[str],
    /,
    against: tuple[str, ...] = (),
    battles: int | None = None,
    battle_rounds: int | None = None,
    field: str = "800x600",
    rules: str = "classic",
    rumble: bool = False,
    thinking_ms: float | None = None,
    engine: str | None = None,
    robocode: Path | None = None,
    seed: int = 0,
    threads: int | None = None,
    out: Path | None = None,
    keep: Path | None = None,
    game_version: str | None = None,
    plain_python: bool = False,
    json: bool = False,
) -> None:
    """Rank bots, runs and robot jars against each other. The same command resumes an interrupted tournament.

    Args:
        sides: As in `battle`. Each plays each of the others.
        against: Each side plays each of these instead. They are not ranked.
        battles: In each pairing. By default 10, or 3 in the real game.
        battle_rounds: Rounds in each battle. By default 10.
        field: WIDTHxHEIGHT, each from 400 to 5000.
        rules: classic, or paper (no team leader, 100 shells a tank).
        rumble: As the RoboRumble: the real game, 800x600, 35 rounds, and its limit on thinking time.
        thinking_ms: The real game's limit on a turn. By default none; --rumble has the game measure it.
        engine: native (the default), or robocode for the real Java game, where a side may be a robot jar.
        robocode: The folder of a Robocode install. By default $ROBOCODE_HOME, or Debian's package.
        seed: In our engine, the same seed gives the same result on any number of threads.
        threads: By default, one for each core; under a limit on thinking time, one for every two.
        out: A folder for the results and their page. Battles that it already holds are not played again.
        keep: A folder for a log of every battle.
        game_version: An older release of Robocode, such as 1.9.3.9, whose rules our engine is to play.
        plain_python: Run your bots uncompiled, for tracebacks and debuggers.
        json: Print one JSON object.
    """
    from counterplay.training.tournaments.running import PAGE, tournament
    from counterplay.training.tournaments.tables import pairings_table, standings_table

    with progress_bar("Rounds", 0) as bar, redirect_stdout(sys.stderr if json else sys.stdout):
        result = tournament(
            *sides,
            against=against,
            battles=battles,
            battle_rounds=battle_rounds,
            field=field,
            rules=rules,
            rumble=rumble,
            thinking_ms=thinking_ms,
            engine=engine,
            robocode=robocode,
            seed=seed,
            threads=threads,
            out=out,
            keep=keep,
            game_version=game_version,
            plain_python=plain_python,
            progress=bar.show,
        )
    if json:
        print_json(result.to_json())
        return
    print_table(result.summary, *standings_table(result, _cell))
    for standing in result.standings if against else ():
        print()
        print_table(f"{standing.name} : opponent", *pairings_table(result, standing, _cell))
    for remark in result.remarks:
        print(remark)
    if out:
        print(f"Standings and pairings are in {out / PAGE}.")


def _cell(estimate: Estimate) -> str:
    return points(estimate, digits=1)
