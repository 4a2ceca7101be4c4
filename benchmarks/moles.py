"""Times simulated rounds on one core, beside a loop over river's Exp3 if it is installed.

`python benchmarks/moles.py [memory] [peer] [pairings]` runs only those parts.
"""

import random
import resource
import sys
import time
from importlib.util import find_spec

from counterplay.moles import ADVERSARIES, PLAYERS, Game, simulate


def millions_a_second(run, rounds):
    """The median of three timings, after one to load the compiled code."""
    run(100)
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        run(rounds)
        seconds.append(time.perf_counter() - start)
    return rounds / sorted(seconds)[1] / 1e6


def river_game(rounds):
    from river import bandit

    policy, holes, mole = bandit.Exp3(gamma=0.03, seed=0), list(range(9)), random.Random(1).random
    for _ in range(rounds):
        strike = policy.pull(holes)
        policy.update(strike, float(strike == int(mole() * 9)))


def peer():
    theirs = millions_a_second(river_game, 20_000) if find_spec("river") else float("nan")
    print(f"Exp3 against uniform, 9 holes, millions of rounds a second\nriver loop          {theirs:6.2f}")
    for label, repeats in (("one long game", 1), ("games of 20,000", 200)):

        def run(rounds, repeats=repeats):
            simulate("exp3", "uniform", rounds=max(1, rounds // repeats), repeats=repeats, threads=1)

        ours = millions_a_second(run, 4_000_000)
        print(f"{label:20}{ours:6.2f} {ours / theirs:5.0f}x")


def pairings():
    print(f"Millions of rounds a second\n{'holes':38}{9:>9}{1000:>9}")
    games = [(player, "uniform") for player in PLAYERS] + [("exp3", name) for name in list(ADVERSARIES)[1:]]
    games += [("exp3", "a table"), ("exp3", "a function")]
    for player, name in games:
        speeds = []
        for holes, rounds in ((9, 20_000), (1000, 300)):
            custom = {"a table": [[0.5] * holes], "a function": lambda strikes, holes, random: 0}
            game = Game(player, custom.get(name, name), holes=holes, rounds=10**5, seed=0)
            speeds.append(millions_a_second(game.play, rounds))
        print(f"{player:22}{name:16}" + "".join(f"{speed:9.3f}" for speed in speeds), flush=True)


def memory():
    for rounds in (10**5, 10**7, 10**8):
        simulate("exp3", "anti-frequency", rounds=rounds, repeats=1, threads=1)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
            2**20 if sys.platform == "darwin" else 2**10
        )
        print(f"{rounds:12,} rounds: peak memory {peak:.1f} MB")


if __name__ == "__main__":
    for part in (memory, peer, pairings):  # Memory first, before anything else raises the peak.
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
