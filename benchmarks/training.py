"""The time and peak memory of `counterplay train`, beside the real game's time to play as many rounds."""

import json
import os
import subprocess
import sys
import tempfile
import time

import tyro
from engine import real_rates

from counterplay.learn import METHODS


def measure(label: str, *options: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "counterplay", "train", *options, "--out", folder, "--json"]
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        opponents = json.load(process.stdout)["opponents"]
        _, _, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    worst = min(one["trained"]["score_share"]["mean"] for one in opponents if one["seen"])
    print(f"{label:<22}{seconds:>7.0f} s{usage.ru_maxrss / 1024:>7.0f} MB   worst share {worst:.1%}", end="")
    return seconds


def main(default: bool = True, methods: tuple[str, ...] = tuple(METHODS), rounds: int = 50_000) -> None:
    """
    Args:
        default: Time the command with no options.
        methods: Time each of these, which needs the real game.
        rounds: Their budget.
    """
    if default:
        measure("No options")
        print("   (target: about 180 s, under 2,000 MB)", flush=True)
    if methods:
        real_seconds = rounds / real_rates(100, 40)[0]
        print(f"The real game, on one core, plays {rounds:,} rounds between bots in {real_seconds:,.0f} s")
        for method in methods:
            seconds = measure(method, "--method", method, "--rounds", str(rounds))
            print(f"   1/{real_seconds / seconds:.0f} of the game's time (target 1/25)", flush=True)


if __name__ == "__main__":
    tyro.cli(main, description=__doc__)
