"""An exported jar in the real game, under its limit on thinking time, beside the same side in our engine.

Run it on an idle machine: a busy one makes robots skip turns.
"""

import tempfile
import time

import tyro

import counterplay
from counterplay.robocode.install import find_install


def main(
    side: str,
    opponent: str,
    /,
    battles: int = 2,
    battle_rounds: int = 35,
    our_battles: int = 20,
    thinking_ms: float = 1.9,
    seed: int = 0,
) -> None:
    """
    Args:
        side: What to export, as in `counterplay battle`.
        opponent: A side that both engines can field.
        battles: In the real game.
        battle_rounds: Rounds in each battle.
        our_battles: In our engine.
        thinking_ms: The limit on a turn. The game measures its own as robocode.cpu.constant.
        seed: For both engines.
    """
    shared = {"against": opponent, "battle_rounds": battle_rounds, "seed": seed, "threads": 1}
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        jar = counterplay.export(side, "benchmark.Exported", out=folder)
        print(f"Exported {jar.stat().st_size / 1000:.0f} kB in {time.perf_counter() - start:.1f} s.")
        options = {"engine": "robocode", "thinking_ms": thinking_ms, "battles": battles}
        real = counterplay.tournament(jar, **options, **shared).standings[0]
    ours = counterplay.tournament(side, battles=our_battles, game_version=find_install().version, **shared)
    for place, result in (("Real game", real), ("Our engine", ours.standings[0])):
        interval = " (95% interval {:.1f} to {:.1f})".format(*result.interval) if result.interval else ""
        print(f"{place}: {result.aps:.1f}% of the score over {result.rounds} rounds{interval}.")
    print(f"{real.skipped_turns} skipped turns, and {real.thinking_ms:.3f} ms of CPU time a turn.")


if __name__ == "__main__":
    tyro.cli(main, description=__doc__)
