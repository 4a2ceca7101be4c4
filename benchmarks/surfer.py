"""Surfer's share of the score against each sample bot."""

import counterplay
from counterplay.tanks.bots.programs import PAPER_BOTS, SAMPLE_BOTS

PAPER = {"rules": "paper", "field": "1200x1200"}


def main():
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


if __name__ == "__main__":
    main()
