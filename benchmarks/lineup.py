"""A bandit's line-up of runs beside each run alone, against Surfer and against an opponent that changes."""

import tyro

import counterplay


def main(runs: list[str], /, battle_rounds: int = 400, battles: int = 10) -> None:
    opponents = {
        "Surfer": "Surfer:2",
        "Surfer, then TrackFire": counterplay.in_turns("Surfer:2", "TrackFire:2"),
        "TrackFire, then Surfer": counterplay.in_turns("TrackFire:2", "Surfer:2"),
    }
    game = {"rules": "paper", "field": "1200x1200", "battle_rounds": battle_rounds}
    print("| Score share % against |", *(f"{run} |" for run in runs), "Line-up | Its picks % |")
    for name, opponent in opponents.items():
        cells = []
        for side in [*runs, runs]:
            result = counterplay.battle(side, opponent, rounds=battles * battle_rounds, **game)
            mean, _, high = result.estimate(0, "score_share")
            cells.append(f"{100 * mean:.1f} ±{100 * (high - mean):.1f} |")
        picks = ", ".join(f"{100 * count / result.rounds:.0f}" for count in result.picks[0])
        print(f"| {name} |", *cells, picks, "|", flush=True)


if __name__ == "__main__":
    tyro.cli(main, description=__doc__)
