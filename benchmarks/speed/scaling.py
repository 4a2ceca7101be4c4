"""Ten times the job may take ten times as long, and more rounds may take no more memory."""

from collections.abc import Callable, Iterator

from speed.runs import fresh_path
from speed.start import command
from speed.timing import Row, Yardstick, run_python

TIME_NOISE, MEMORY_NOISE = 1.25, 1.1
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


def battle(rounds: int) -> list:
    return command("battle", "Walls,SpinBot", "Fire,Crazy", "--rounds", rounds)


# What grows, a size that is nearly all start-up, one a second or so longer, and arguments for a size.
JOBS: list[tuple[str, str, int, int, Callable[[int], list]]] = [
    ("bandits", "rounds", 100, 100_000, lambda size: ["-c", _BANDITS, 9, size]),
    ("bandits", "arms", 10, 10_000, lambda size: ["-c", _BANDITS, size, 2000]),
    ("moles", "rounds", 100, 200_000, lambda size: moles("--rounds", size)),
    ("moles", "holes", 2, 100, lambda size: moles("--holes", size, "--rounds", 100_000)),
    ("moles", "seeds", 2, 500, lambda size: moles("--repeats", size)),
    ("battle", "rounds", 100, 10_000, battle),
    (
        "train",
        "rounds",
        100,
        10_000,
        lambda size: command("train", "--method", "ppo", "--rounds", size, "--out", fresh_path()),
    ),
    ("study", "rounds", 300, 3000, lambda size: study(size, 2)),
    ("study", "seeds", 2, 6, lambda size: study(1000, size)),
]


def rows() -> Iterator[Row]:
    for job, measure, least, size, arguments in JOBS:
        run_python(*arguments(least))  # This compiles it.
        tiny, small, large = (run_python(*arguments(each)) for each in (least, size, 10 * size))
        case, smaller = f"{10 * size:,} {measure}", f"{size:,} {measure}"
        # Ten times a whole small run would count start-up ten times, and hide almost any growth.
        slope = (small.seconds - tiny.seconds) / (size - least)
        linear = small.seconds + TIME_NOISE * slope * 9 * size
        line = Yardstick(f"the line through {least:,} and {smaller}, and a quarter for noise", linear)
        yield Row(f"Scaling of {job}: time", case, large.seconds, "run", line)
        if measure == "rounds":
            allowed = Yardstick(f"{smaller}, and a tenth for noise", MEMORY_NOISE * small.megabytes)
            yield Row(f"Scaling of {job}: memory", case, large.megabytes, "MB", allowed)
