"""Our engine's rounds a second beside the real game's, on one core and two, and how soon `battle` starts.

The real game plays one long battle, pinned to one core, with a warm JVM, no stall between rounds and no
skipped turn. Turns are counted up to the deciding one in both, though the game runs 150 more each round.
"""

import os
import subprocess
import sys
import tempfile
import time
from typing import Literal

import tyro

import counterplay
from counterplay.robocode.game import start_game
from counterplay.robocode.install import find_install
from counterplay.robocode.match import Contest
from counterplay.tanks.engine.setup import Conditions, parse_field
from counterplay.tanks.scoring import TURNS
from counterplay.training.entrants import parse_side

Part = Literal["peer", "cores", "shapes", "start"]

TEAMS, FIELD = ("Walls,SpinBot", "Fire,Crazy"), "1200x1200"
MELEE = ("Walls", "Fire", "SpinBot", "Crazy", "MyFirstJuniorRobot") * 2
SHAPES = {
    "Walls v SpinBot, 800x600": (("Walls", "SpinBot"), "800x600"),
    "10-tank melee, 1000x1000": (MELEE, "1000x1000"),
    "2v2, 400x400": (TEAMS, "400x400"),
    "2v2, 5000x5000": (TEAMS, "5000x5000"),
}
REPEATS = 3  # Each rate is the best of these, for the real game as for ours.


def show(label: str, rounds: float, turns: float, note: str = "") -> None:
    print(f"{label:<34}{rounds:>10,.1f} rounds/s{turns:>14,.0f} turns/s  {note}".rstrip(), flush=True)


def our_rates(sides: tuple[str, ...], field: str, threads: int, seconds: float) -> tuple[float, float]:
    def play(rounds: int) -> tuple[float, float]:
        start = time.perf_counter()
        result = counterplay.battle(*sides, rounds=rounds, field=field, threads=threads)
        spent = time.perf_counter() - start
        return result.rounds / spent, result.turns / spent

    play(1)
    rounds = max(100, round(play(100)[0] * seconds / 100) * 100)
    return max(play(rounds) for _ in range(REPEATS))


def real_rates(warm_rounds: int, rounds: int) -> tuple[float, float]:
    contest = Contest([parse_side(side) for side in TEAMS], Conditions(*parse_field(FIELD)))
    with start_game(find_install(), contest.teams) as game:
        battle = contest.play(game, 0, warm_rounds + REPEATS * rounds)

        def play(count: int) -> tuple[float, float]:
            start = time.perf_counter()
            turns = sum(next(battle)[0, 0, TURNS] for _ in range(count))
            spent = time.perf_counter() - start
            return count / spent, turns / spent

        play(warm_rounds)
        return max(play(rounds) for _ in range(REPEATS))


def start_seconds(cache: str) -> float:
    command = [sys.executable, "-m", "counterplay", "battle", *TEAMS, "--field", FIELD]
    start = time.perf_counter()
    subprocess.run(command, env=os.environ | {"COUNTERPLAY_CACHE": cache}, check=True, capture_output=True)
    return time.perf_counter() - start


def main(
    parts: tuple[Part, ...] = ("peer", "cores", "shapes", "start"),
    seconds: float = 0.5,
    warm_rounds: int = 100,
    real_rounds: int = 40,
) -> None:
    """
    Args:
        parts: Which to measure. `peer` needs the real game.
        seconds: The length of each of our timings.
        warm_rounds: Rounds that the real game plays before it is timed.
        real_rounds: Rounds in each of its timings.
    """
    if {"peer", "cores"} & set(parts):
        print(f"{' v '.join(TEAMS)}, {FIELD}")
        ours = our_rates(TEAMS, FIELD, 1, seconds)
        show("Ours, one core", *ours)
    if "peer" in parts:
        real = real_rates(warm_rounds, real_rounds)
        show("The real game, one core", *real, f"ours is {ours[0] / real[0]:.0f}x (target 100x, then 300x)")
    if "cores" in parts:
        both = our_rates(TEAMS, FIELD, 2, seconds)
        show("Ours, two cores", *both, f"{both[0] / ours[0]:.2f}x one core (target 1.7x)")
    if "shapes" in parts:
        print("Ours, one core")
        for label, (sides, field) in SHAPES.items():
            show(label, *our_rates(sides, field, 1, seconds))
    if "start" in parts:
        print("`counterplay battle`, 100 rounds, from start to exit")
        with tempfile.TemporaryDirectory() as cache:
            print(f"{'With nothing compiled':<34}{start_seconds(cache):>10.1f} s  (target 60 s)", flush=True)
            later = min(start_seconds(cache) for _ in range(REPEATS))
            print(f"{'Later':<34}{later:>10.2f} s  (target 2 s)")


if __name__ == "__main__":
    tyro.cli(main, description=__doc__)
