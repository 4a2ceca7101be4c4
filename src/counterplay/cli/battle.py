"""`counterplay battle`"""

import sys
from contextlib import redirect_stdout
from pathlib import Path

from counterplay.cli.display import percent, points, print_json, print_table, progress_bar


def main(
    sides: list[str],
    /,
    rounds: int = 100,
    battle_rounds: int = 10,
    field: str = "800x600",
    rules: str = "classic",
    seed: int = 0,
    threads: int | None = None,
    engine: str = "native",
    robocode: Path | None = None,
    replay: Path | None = None,
    game_version: str | None = None,
    plain_python: bool = False,
    json: bool = False,
) -> None:
    """Play bots and trained teams against each other.

    Args:
        sides: Two or more. A side is bots joined by commas (Walls,Walls or my_bot.py), a run folder (RUN:1
            for one tank), or several of those joined by +, among which a bandit picks each round.
        rounds: Rounds in all.
        battle_rounds: Rounds in each battle, through which bots and policies remember.
        field: WIDTHxHEIGHT, each from 400 to 5000.
        rules: classic, or paper (no team leader, 100 shells a tank).
        seed: The same seed gives the same result on any number of threads.
        threads: By default, one for each core.
        engine: native, or robocode for the real Java game, where a side may also be a robot jar.
        robocode: The folder of a Robocode install. By default $ROBOCODE_HOME, or Debian's package.
        replay: FILE.html for a page that replays the first rounds, or FILE.gif to animate the very first.
        game_version: An older release of Robocode, such as 1.9.3.9, whose rules our engine is to play.
        plain_python: Run your bots uncompiled, for tracebacks and debuggers.
        json: Print one JSON object.
    """
    from counterplay.training.battles import battle

    with progress_bar("Playing", rounds) as bar, redirect_stdout(sys.stderr if json else sys.stdout):
        result = battle(
            *sides,
            rounds=rounds,
            battle_rounds=battle_rounds,
            field=field,
            rules=rules,
            seed=seed,
            threads=threads,
            engine=engine,
            robocode=robocode,
            replay=replay,
            game_version=game_version,
            plain_python=plain_python,
            progress=bar.advance,
        )
    if json:
        print_json(result.to_json())
        return
    rows = [
        [
            side.name,
            *(percent(result.estimate(number, measure)) for measure in ("score_share", "win_rate")),
            *(points(result.estimate(number, measure)) for measure in ("score", "bullet_damage")),
        ]
        for number, side in enumerate(result.sides)
    ]
    played, turns = result.to_json(), result.turns / result.rounds
    title = (
        f"{played['rules'].capitalize()} rules on {played['field']}, as in Robocode "
        f"{played['game_version']}.\nRounds: {result.rounds:,}. Turns in an average round: {turns:,.0f}"
    )
    print_table(title, ["Side", "Score share %", "Rounds won %", "Score", "Bullet damage"], rows)
    for side, picks in zip(result.sides, result.picks, strict=True):
        if len(picks) > 1:
            print(f"Rounds played by each team of {side.name}: {', '.join(map(str, picks))}")
    for remark in result.remarks:
        print(remark)
    if replay:
        print(f"The replay is in {replay}.")
