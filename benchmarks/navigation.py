"""MAML on 2D navigation, beside the published returns. Exits 1 if a target is missed.

python benchmarks/navigation.py [--method maml] [--seed 1]
"""

import math
import time

import numpy as np
import tyro

from counterplay.core.intervals import mean_interval
from counterplay.learn import LearnSettings, Parameters, Request, initial_parameters
from counterplay.learn.learner import make_learner
from counterplay.learn.navigation import STEPS, Navigation
from counterplay.learn.tuning import adapt

GOALS = 400
TEST_SAMPLES = 4000
TEST_STEP_SIZES = (0.5, 0.25, 0.25)
TARGETS = {1: -12, 3: -4}
# From the result files of cbfinn/maml_rl.
PUBLISHED = {"MAML": (-40.4, -11.7, -3.3, -3.2), "random": (-82.7, -58.0, -53.8, -46.8)}


def returns_by_step(parameters: Parameters, settings: LearnSettings, goals: int) -> np.ndarray:
    """[goals, steps + 1] mean returns, on goals that training never drew."""
    tasks, random = Navigation(), np.random.default_rng([settings.seed, 1])
    returns = np.empty((goals, len(TEST_STEP_SIZES) + 1))
    for goal in range(goals):
        policy, task = parameters, int(random.integers(2**63))
        for step in range(len(TEST_STEP_SIZES) + 1):
            episodes = TEST_SAMPLES // STEPS
            [batch] = tasks.collect([Request(task, policy, episodes, int(random.integers(2**63)))])
            returns[goal, step] = batch.episode_returns(episodes).mean()
            if step == len(TEST_STEP_SIZES):
                break
            # The published test gives each update 4,000 steps, however early the episodes end.
            if (needed := math.floor(TEST_SAMPLES / batch.lengths.mean())) > episodes:
                [batch] = tasks.collect([Request(task, policy, needed, int(random.integers(2**63)))])
            stepping = settings.model_copy(update={"inner_step_size": TEST_STEP_SIZES[step]})
            policy = adapt(policy, batch, tasks.spec, stepping)
    return returns


def main(method: str = "maml", seed: int = 1, updates: int = 200) -> int:
    settings = LearnSettings(
        method=method,
        seed=seed,
        episodes=updates * 800,
        episodes_per_update=800,  # 20 before adapting and 20 after, for each task.
        tasks_per_update=20,
        hidden_sizes=(100, 100),
        gae_lambda=1,
        entropy_weight=0,
        value_weight=0,
        inner_kl_limit=None,
        outer_learning_rate=0.012,
        outer_minibatches=2,
    )
    started = time.process_time()
    learner = make_learner(Navigation(), settings)
    state = learner.start()
    while state.episodes < settings.episodes:
        state, _ = learner.step(state)
    print(f"Trained on {state.samples:,} samples in {time.process_time() - started:.0f} CPU seconds.")

    trained = returns_by_step(state.parameters, settings, GOALS)
    untrained = initial_parameters(Navigation.spec, settings.hidden_sizes, seed)
    print(f"{'Gradient steps':20}" + "".join(f"{step:>15}" for step in range(trained.shape[1])))
    for name, returns in {
        method: trained,
        "random": returns_by_step(untrained, settings, GOALS // 4),
    }.items():
        estimates = [mean_interval(column) for column in returns.T]
        print(
            f"{name:20}" + "".join(f"{f'{mean:.1f} ± {high - mean:.1f}':>15}" for mean, _, high in estimates)
        )
    for name, published in PUBLISHED.items():
        print(f"{'published ' + name:20}" + "".join(f"{value:>15}" for value in published))
    missed = [step for step, target in TARGETS.items() if trained[:, step].mean() < target]
    print(f"Missed the target after steps {missed}." if missed else "Both targets met.")
    return 1 if missed else 0


if __name__ == "__main__":
    raise SystemExit(tyro.cli(main))
