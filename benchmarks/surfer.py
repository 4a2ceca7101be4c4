"""Surfer's share of the score against each sample bot, and the time that a turn takes.

`python benchmarks/surfer.py [scores] [speed]` runs only those parts.
"""

import sys
import time

import counterplay
from counterplay.tanks.bots.programs import PAPER_BOTS, SAMPLE_BOTS

PAPER = {"rules": "paper", "field": "1200x1200"}


def scores():
    print("| Opponent | 1v1 classic | 1v1 paper | 2v2 classic | 2v2 paper |")
    for name in SAMPLE_BOTS:
        results = [
            counterplay.battle(f"Surfer:{size}", f"{name}:{size}", rounds=500, **options)
            for size in (1, 2)
            for options in ({}, PAPER)
        ]
        print(f"| {name} |", *(f"{100 * result.sides[0].score_share:.1f} |" for result in results))
    melee = counterplay.battle("Surfer", *PAPER_BOTS, rounds=500).sides[0]
    print(f"Melee with the paper's five: {melee.win_rate:.1%} of rounds won")
    for field in ("400x400", "2500x2500", "5000x5000"):
        won = counterplay.battle("Surfer", "Walls", rounds=200, field=field).sides[0].win_rate
        print(f"Against Walls on {field}: {won:.1%} of rounds won")


def speed():
    print("| Battle, paper rules | µs a turn, whole game | Turns a round |")
    for sides in (
        ("Walls", "Crazy"),
        ("Surfer", "Crazy"),
        ("Surfer", "Surfer"),
        ("Surfer:2", "Crazy:2"),
        ("Surfer:2", "Surfer:2"),
    ):
        counterplay.battle(*sides, rounds=1, **PAPER)
        start = time.perf_counter()
        result = counterplay.battle(*sides, rounds=200, threads=1, **PAPER)
        each = (time.perf_counter() - start) / result.turns
        print(f"| {' v '.join(sides)} | {each * 1e6:.2f} | {result.turns / result.rounds:,.0f} |")


if __name__ == "__main__":
    for part in (scores, speed):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
