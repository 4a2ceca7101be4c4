"""Ten times the job may take ten times as long, and more rounds may take no more memory."""

from collections.abc import Callable, Iterator

from speed.runs import fresh_path
from speed.start import command
from speed.timing import Row, Yardstick, run_python

MEMORY_NOISE = 1.1
_BANDITS = """
import sys
from counterplay import bandits
for kind in (bandits.Exp3, bandits.TsallisINF, bandits.Thompson, bandits.HistoryBandit):
    bandit = kind(int(sys.argv[1]), seed=0)
    for number in range(int(sys.argv[2])):
        decision = bandit.choose()
        if number % 3:  # The rest are never answered.
            bandit.update(decision, number % 2)
"""


def moles(*options: object) -> list:
    return command("moles", "--player", "exp3,ucb1", "--adversary", "anti-frequency", *options)


def study(rounds: int, seeds: int) -> list:
    path = fresh_path(".toml")
    path.write_text('[settings]\nopponents = ["Walls"]\n[evaluation]\nunseen = ["Tracker"]\n[entries.PPO]\n')
    return command("study", path, "--rounds", rounds, "--seeds", seeds, "--out", fresh_path())


# What grows, its smaller size, and Python's arguments for a size.
JOBS: list[tuple[str, str, int, Callable[[int], list]]] = [
    ("bandits", "rounds", 10_000, lambda size: ["-c", _BANDITS, 9, size]),
    ("bandits", "arms", 10_000, lambda size: ["-c", _BANDITS, size, 100]),
    ("moles", "rounds", 200_000, lambda size: moles("--rounds", size)),
    ("moles", "holes", 90, lambda size: moles("--holes", size)),
    ("moles", "seeds", 200, lambda size: moles("--repeats", size)),
    (
        "battle",
        "rounds",
        2000,
        lambda size: command("battle", "Walls,SpinBot", "Fire,Crazy", "--rounds", size),
    ),
    ("train", "rounds", 2000, lambda size: command("train", "--rounds", size, "--out", fresh_path())),
    ("study", "rounds", 1000, lambda size: study(size, 2)),
    ("study", "seeds", 2, lambda size: study(300, size)),
]


def rows() -> Iterator[Row]:
    for job, measure, size, arguments in JOBS:
        if measure == "rounds":  # Each job's first: this compiles it.
            run_python(*arguments(100))
        small, large = (run_python(*arguments(factor * size)) for factor in (1, 10))
        case, smaller = f"{10 * size:,} {measure}", f"{size:,} {measure}"
        tenfold = Yardstick(f"ten times {smaller}", 10 * small.seconds)
        yield Row(f"Scaling of {job}: time", case, large.seconds, "run", tenfold)
        if measure == "rounds":
            allowed = Yardstick(f"{smaller}, and a tenth for noise", MEMORY_NOISE * small.megabytes)
            yield Row(f"Scaling of {job}: memory", case, large.megabytes, "MB", allowed)
