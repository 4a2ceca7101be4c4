"""Tsallis-INF, near the best possible on both adversarial and stochastic arms."""

import math

import numpy as np

from counterplay.bandits import vectors, weights
from counterplay.bandits.base import Bandit
from counterplay.bandits.scratch import chances_of, read_column
from counterplay.bandits.state import LOSS, Rules, State
from counterplay.core.compiling import kernel

_TOLERANCE = 1e-9
_MOST_STEPS = 50


@vectors.summing
def _moments(losses: np.ndarray, least: float, offset: float, root: float) -> tuple[float, float]:
    total = slope = 0.0
    for place in range(len(losses)):
        ratio = _ratio(losses[place], least, offset, root)
        total += ratio * ratio
        slope += ratio * ratio * ratio
    return total, slope


@vectors.fused
def _ratio(loss: float, least: float, offset: float, root: float) -> float:
    return root / (loss - least + offset)


@kernel
def weigh(state: State) -> None:
    """Newton's method on (Σp)^(-1/2) = 1, which is concave and nearly straight in the offset."""
    chances, root = chances_of(state), np.sqrt(state.head.rounds + 1.0)
    read_column(state, LOSS, chances)
    least, offset = vectors.least(chances), root
    for _ in range(_MOST_STEPS):
        total, slope = _moments(chances, least, offset, root)
        if total < 1.0 + _TOLERANCE:
            break
        offset += root * total * (np.sqrt(total) - 1.0) / slope
    for place in range(len(chances)):
        chances[place] = _ratio(chances[place], least, offset, root) ** 2
    weights.normalise(chances, 0.0)


@kernel
def learn(state: State, plays: float, reward: float) -> None:
    state.table[state.head.slot, LOSS] += (plays - reward) / state.head.probability
    weights.charge_sleepers(state, LOSS, plays - reward)


class TsallisINF(Bandit):
    """p = 4 / (η (L - x))², with x such that they sum to 1, and η = 2 / sqrt(t) (Zimmert and Seldin 2021).

    The played arm's L rises by loss / p. A horizon changes nothing.

    >>> bandit = TsallisINF(["a", "b"], seed=0)
    >>> for _ in range(500):
    ...     decision = bandit.choose()
    ...     counted = bandit.update(decision, reward=decision.arm == "b")
    >>> bandit.probabilities()["b"] > 0.8
    True
    """

    _rules = Rules(weigh, weights.WEIGH_THEN_DRAW, learn)
    _uses_horizon = False

    def _regret_bound(self, rounds: int) -> float | None:
        return 4 * math.sqrt(self.arm_count * rounds) + 1
