"""Whether learning is the cause of Riposte's strength: it beside its untrained self, and with adapting off.

    python benchmarks/riposte.py Surfer
    python benchmarks/riposte.py robots/*.jar --plot learning.png

All three meet each opponent from the same starts, with the bullet shield off. Jars play in the real game.
"""

import argparse
import itertools

import numpy as np

from counterplay.core.intervals import ratio_interval
from counterplay.core.threads import map_in_threads
from counterplay.reports.style import save_figure, styled_figure
from counterplay.robocode.match import play_real_logged
from counterplay.tanks.bots.programs.riposte import riposte_with
from counterplay.tanks.brain.riposte.weights import initial_weights, load_weights
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.engine.state import ENDED_AT_TANK
from counterplay.tanks.play.match import play_logged
from counterplay.tanks.play.scoring import POINTS
from counterplay.training.entrants import parse_sides

ROUNDS = 35
BLOCKS = (0, 1, 3, 7, 15, ROUNDS)  # of rounds, pooled for the plot


def play(robot, opponent: str, seed: int) -> tuple[float, np.ndarray]:
    """The score share, and [hits or shots, side, block]."""
    real = opponent.lower().endswith(".jar")
    sides = parse_sides([robot, opponent], "robocode" if real else "native")
    log, tally = (play_real_logged if real else play_logged)(sides, Conditions(), ROUNDS, seed)
    shots, points = log.shots, tally[:, :, POINTS].sum(axis=0)
    counts = [
        np.histogram2d(some["owner"], some["round"] + 0.5, ((0, 1, 2), BLOCKS))[0]
        for some in (shots[shots["fate"] == ENDED_AT_TANK], shots)
    ]
    return points[0] / points.sum(), np.array(counts)


def plot(counts: dict[str, np.ndarray], path: str) -> None:
    labels = [f"{a + 1}–{b}" if b > a + 1 else str(b) for a, b in itertools.pairwise(BLOCKS)]
    with styled_figure(9, 3.4) as figure:
        for side, panel in enumerate(figure.subplots(1, 2, sharey=True)):
            for name, battles in counts.items():
                blocks = [ratio_interval(*battles[:, :, side, block].T) for block in range(len(labels))]
                mean, low, high = 100 * np.array(blocks, float).T
                panel.plot(labels, mean, marker="o", label=name)
                panel.fill_between(labels, low, high, alpha=0.15)
            panel.set(
                title=("Riposte's shots that hit", "Its opponents' shots that hit")[side], xlabel="Rounds"
            )
        figure.axes[0].set(ylabel="%", ylim=(0, None))
        figure.axes[1].legend()
        save_figure(figure, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opponents", nargs="+")
    parser.add_argument("--battles", type=int, default=1)
    parser.add_argument("--plot")
    given = parser.parse_args()
    robots = {
        "Trained": riposte_with(load_weights(), shields=False),
        "Untrained": riposte_with(initial_weights(), shields=False),
        "Trained, not adapting": riposte_with(load_weights(), shields=False, adapts=False),
    }
    fixtures, shares, counts = list(itertools.product(given.opponents, range(given.battles))), {}, {}
    print("| Riposte | Score share % | Difference | Its hits % | Hits on it % |\n|---|--:|--:|--:|--:|")
    for name, robot in robots.items():
        played = map_in_threads(lambda fixture, robot=robot: play(robot, *fixture), fixtures, None)
        shares[name], counts[name] = map(np.array, zip(*played, strict=True))
        gap, low, _ = ratio_interval(100 * (shares[name] - shares["Trained"]), np.ones(len(fixtures)))
        hits, shots = counts[name].sum(axis=(0, 3))
        interval = "" if low is None else f" ±{gap - low:.1f}"
        rates = " | ".join(f"{rate:.1f}" for rate in 100 * hits / shots)
        print(f"| {name} | {100 * shares[name].mean():.1f} | {gap:+.1f}{interval} | {rates} |", flush=True)
    if given.plot:
        plot(counts, given.plot)


if __name__ == "__main__":
    main()
