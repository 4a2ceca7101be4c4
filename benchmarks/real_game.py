"""A trained team's score share in the real game beside ours, against each of the five bots.

The target is a gap of 3 points at most. Ours plays more rounds, so most sampling error is the real game's.
"""

import time
from pathlib import Path

import tyro

import counterplay
from counterplay.cli.display import percent
from counterplay.robocode.install import find_install
from counterplay.tanks.bots.programs import PAPER_BOTS

TARGET = 3.0


def main(
    run: Path,
    /,
    rounds: int = 200,
    our_rounds: int = 2000,
    field: str | None = None,
    tanks: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> None:
    """
    Args:
        run: A run folder.
        rounds: Against each bot, in the real game.
        our_rounds: Against each bot, in our engine.
        field: By default, the one that the run was trained on.
        tanks: On each side. By default, the run's team size.
        seed: For both engines.
        threads: By default, one for each core.
    """
    settings = counterplay.load_run(run).settings
    field, tanks = field or settings.field, tanks or settings.team_size
    print(f"{tanks}v{tanks} on {field}, classic rules: {rounds} real rounds and {our_rounds} of ours.")
    print("Figures are percentages, and ± is a 95% interval.\n")
    print("| Opponent | Share, real game | Share, ours | Gap | Won, real game | Won, ours |")
    print("|---|--:|--:|--:|--:|--:|")
    gaps, start = [], time.perf_counter()
    for bot in PAPER_BOTS:
        sides, shared = (
            (f"{run}:{tanks}", f"{bot}:{tanks}"),
            {"field": field, "seed": seed, "threads": threads},
        )
        real = counterplay.battle(*sides, rounds=rounds, engine="robocode", **shared)
        ours = counterplay.battle(*sides, rounds=our_rounds, game_version=find_install().version, **shared)
        gaps.append(100 * (real.sides[0].score_share - ours.sides[0].score_share))
        shares = [percent(result.estimate(0, "score_share")) for result in (real, ours)]
        wins = [f"{100 * result.sides[0].win_rate:.1f}" for result in (real, ours)]
        print("|", " | ".join([bot, *shares, f"{gaps[-1]:+.1f}", *wins]), "|", flush=True)
    worst = max(map(abs, gaps))
    verdict = "met" if worst <= TARGET else "MISSED"
    print(f"\nLargest gap {worst:.1f} points: the target of {TARGET:.0f} is {verdict}.")
    print(f"Took {time.perf_counter() - start:.0f} s.")


if __name__ == "__main__":
    tyro.cli(main, description=__doc__)
