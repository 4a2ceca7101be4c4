"""Why a few rounds teach a gradient step so little: how much of their gradient is noise.

    python benchmarks/gradient_noise.py RUN

RUN is a network's run, such as one under a study's runs/. Against each of its own opponents this gives the
mean cosine between the steps from separate batches of 10 rounds, which is the share of a step that is signal,
and the score share after one step on more and more rounds.
"""

from pathlib import Path

import numpy as np
import tyro

from counterplay import load_run
from counterplay.learn import Network, Request
from counterplay.learn.tuning import adapt
from counterplay.training.tank_tasks import TankTasks

REPEATS, SCORED_ROUNDS = 10, 20


def main(run: Path, /, rounds: tuple[int, ...] = (10, 30, 100, 300)) -> None:
    loaded = load_run(run)
    tasks = TankTasks(loaded.settings)
    network = Network.of(loaded.parameters, tasks.spec)

    def adapted(task: int, count: int) -> list[dict[str, np.ndarray]]:
        batches = tasks.collect([Request(task, loaded.parameters, count, seed) for seed in range(REPEATS)])
        return [adapt(loaded.parameters, batch, tasks.spec, loaded.settings) for batch in batches]

    def share(task: int, policies: list[dict[str, np.ndarray]]) -> float:
        requests = [Request(task, one, SCORED_ROUNDS, REPEATS + at) for at, one in enumerate(policies)]
        batches = tasks.collect(requests)
        own, theirs = (
            sum(one.statistics[name].sum() for one in batches) for name in ("score", "opponent_score")
        )
        return 100 * own / (own + theirs)

    rows = []
    print("opponent cosine unadapted", *rounds)
    for task, name in enumerate(tasks.names):
        steps = np.array([network.flatten(one) for one in adapted(task, 10)]) - network.flatten(
            loaded.parameters
        )
        steps /= np.linalg.norm(steps, axis=1, keepdims=True)
        cosine = (steps @ steps.T)[np.triu_indices(REPEATS, 1)].mean()
        stages = [[loaded.parameters] * REPEATS, *(adapted(task, count) for count in rounds)]
        rows.append([cosine, *(share(task, policies) for policies in stages)])
        print(name, *(f"{figure:.3g}" for figure in rows[-1]), flush=True)
    print("mean", *(f"{figure:.3g}" for figure in np.mean(rows, axis=0)))


if __name__ == "__main__":
    tyro.cli(main)
