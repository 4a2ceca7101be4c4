"""Each learner and peer as a `step(context, rewards)` that chooses, learns and gives the reward."""

import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Step = Callable[[Any, Sequence[float]], float]
# With --cb_explore each arm has its own weights. With --cb_explore_adf, -q gives it them.
VOWPAL_OPTIONS = {
    "epsilon": "--cb_explore {arms}",
    "cover": "--cb_explore {arms} --cover 3",
    "bag": "--cb_explore {arms} --bag 5",
    "adf": "--cb_explore_adf -q ua",
    "squarecb": "--cb_explore_adf --squarecb -q ua",
}
MABWISER_POLICIES = ("LinUCB", "LinTS", "LinGreedy")


def ours(kind: type, arms: int, seed: int = 0) -> Step:
    bandit = kind(arms, seed=seed)

    def step(context: Any, rewards: Sequence[float]) -> float:
        decision = bandit.choose(context=context)
        bandit.update(decision, rewards[decision.arm])
        return rewards[decision.arm]

    return step


def as_text(context: Any) -> str:
    """Vowpal Wabbit's form of a context. Timings leave out making it."""
    pairs = context.items() if isinstance(context, dict) else enumerate(context.tolist())
    return " ".join(f"f{name}:{value:.6g}" for name, value in pairs if value)


def vowpal(options: str, arms: int, seed: int = 0) -> Step:
    from vowpalwabbit import Workspace

    model = Workspace(f"{options.format(arms=arms)} --quiet --random_seed {seed}")
    pick, numbers = random.Random(seed).choices, range(arms)
    actions = [f"|a arm{arm}" for arm in numbers]

    def step(text: str, rewards: Sequence[float]) -> float:
        chances = model.predict(f"| {text}")
        (arm,) = pick(numbers, chances)
        model.learn(f"{arm + 1}:{-rewards[arm]}:{chances[arm]} | {text}")
        return rewards[arm]

    def step_with_actions(text: str, rewards: Sequence[float]) -> float:
        lines = [f"shared |u {text}", *actions]
        chances = model.predict(lines)
        (arm,) = pick(numbers, chances)
        lines[arm + 1] = f"0:{-rewards[arm]}:{chances[arm]} {actions[arm]}"
        model.learn(lines)
        return rewards[arm]

    return step_with_actions if "adf" in options else step


def mabwiser(policy: str, arms: int, features: int, seed: int = 0) -> Step:
    from mabwiser.mab import MAB, LearningPolicy

    model = MAB(list(range(arms)), getattr(LearningPolicy, policy)(), seed=seed)
    model.fit(np.zeros(0, int), np.zeros(0), np.zeros((0, features)))

    def step(context: np.ndarray, rewards: Sequence[float]) -> float:
        arm = model.predict(context[None])
        model.partial_fit([arm], [rewards[arm]], context[None])
        return rewards[arm]

    return step
