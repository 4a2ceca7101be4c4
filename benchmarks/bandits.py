"""Times the learners from Python, beside river's Exp3 if it is installed (`pip install river`).

`python benchmarks/bandits.py [peer] [learners] [storage]` runs only those parts.
"""

import sys
import tempfile
import time
from collections import deque
from importlib.util import find_spec
from pathlib import Path

from counterplay import bandits

LEARNERS = [
    bandits.Exp3,
    bandits.Exp3IX,
    bandits.Exp3S,
    bandits.Exp4,
    bandits.Exp3P,
    bandits.TsallisINF,
    bandits.UCB1,
    bandits.Thompson,
    bandits.HierarchicalExp3,
    bandits.ContextualExp3,
    bandits.SharedExp3,
    bandits.HistoryBandit,
]
SIZES = (2, 9, 1000, 100_000)


def microseconds(run, seconds=0.02):
    """The median of three timings of `run(steps)`, for each step. Finding the step count warms it up."""

    def timed(steps):
        start = time.perf_counter()
        run(steps)
        return (time.perf_counter() - start) / steps

    run(1)
    steps = 1
    while timed(steps) * steps < seconds:
        steps *= 2
    return sorted(timed(steps) for _ in range(3))[1] * 1e6


def make(kind, count):
    pairs = kind is bandits.HierarchicalExp3
    return kind([divmod(arm, 3) for arm in range(count)] if pairs else count, seed=0)


def prompt(bandit, available=None):
    def run(steps):
        for step in range(steps):
            bandit.update(bandit.choose(available), 0.0 if step % 3 else 1.0)

    return run


def late(bandit, delay=50):
    waiting = deque(bandit.choose() for _ in range(delay))

    def run(steps):
        for step in range(steps):
            waiting.append(bandit.choose())
            bandit.update(waiting.popleft(), 0.0 if step % 3 else 1.0)

    return run


def river_loop(count):
    from river import bandit

    policy, arms = bandit.Exp3(gamma=0.1, seed=0), list(range(count))

    def run(steps):
        for step in range(steps):
            policy.update(policy.pull(arms), 0.0 if step % 3 else 1.0)

    return run


def peer():
    print("Exp3 choose + update, µs\n    arms     river  horizon  anytime  speed-up")
    for count in SIZES[1:]:
        theirs = microseconds(river_loop(count), 0.05) if find_spec("river") else float("nan")
        ours = [microseconds(prompt(bandits.Exp3(count, horizon, seed=0)), 0.05) for horizon in (10**7, None)]
        print(f"{count:8,} {theirs:9,.1f} {ours[0]:8.2f} {ours[1]:8.2f} {theirs / max(ours):8,.1f}x")


def learners():
    print("choose + update, µs: prompt rewards / rewards 50 decisions late / at most 10 arms available")
    print(" " * 17 + "".join(f"{count:>29,}" for count in SIZES))
    for kind in LEARNERS:
        cells = []
        for count in SIZES:
            bandit = make(kind, count)
            loops = prompt(bandit), late(bandit), prompt(bandit, bandit.arms[1:11])
            cells.append(" / ".join(f"{microseconds(loop, 0.005):,.1f}" for loop in loops))
        print(f"{kind.__name__:17}" + "".join(f"{cell:>29}" for cell in cells), flush=True)


def storage():
    print("save ms / load ms / kB")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "bandit"
        for kind in (bandits.Exp3, bandits.HistoryBandit):
            for count in SIZES[1:]:
                bandit = make(kind, count)
                save = microseconds(lambda steps, bandit=bandit: [bandit.save(path) for _ in range(steps)])
                load = microseconds(lambda steps: [bandits.load(path).rounds for _ in range(steps)])
                size = path.stat().st_size
                print(f"{kind.__name__:14}{count:8,} {save / 1e3:7.1f} {load / 1e3:7.1f} {size / 1e3:9,.0f}")


if __name__ == "__main__":
    for part in (peer, learners, storage):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
