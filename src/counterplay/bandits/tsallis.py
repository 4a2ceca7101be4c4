"""Tsallis-INF, near the best possible on both adversarial and stochastic arms."""

import math

import numpy as np

from counterplay.bandits import weights
from counterplay.bandits.base import Bandit
from counterplay.bandits.state import LOSS, Rules, State
from counterplay.core.compiling import kernel

_TOLERANCE = 1e-9
_MOST_STEPS = 50


@kernel
def weigh(state: State) -> None:
    """Newton's method on (Σp)^(-1/2) = 1, which is concave and nearly straight in the offset."""
    least = weights.least_loss(state, LOSS)
    root = np.sqrt(state.head.rounds + 1.0)
    offset = root
    for _ in range(_MOST_STEPS):
        total = slope = 0.0
        for slot in state.awake:
            ratio = root / (state.table[slot, LOSS] - least + offset)
            state.arms[slot].chance = ratio * ratio
            total += ratio * ratio
            slope += ratio * ratio * ratio
        if total < 1.0 + _TOLERANCE:
            break
        offset += root * total * (np.sqrt(total) - 1.0) / slope
    weights.normalise(state, 0.0)


@kernel
def draw(state: State) -> None:
    weigh(state)
    weights.draw_by_chance(state)


@kernel
def learn(state: State, plays: float, reward: float) -> None:
    state.table[state.head.slot, LOSS] += (plays - reward) / state.head.probability
    weights.charge_sleepers(state, LOSS, plays - reward)


class TsallisINF(Bandit):
    """p = 4 / (η (L - x))², with x such that they sum to 1, and η = 2 / sqrt(t) (Zimmert and Seldin 2021).

    The played arm's L rises by loss / p. A horizon changes nothing.
    """

    _rules = Rules(weigh, draw, learn)
    _uses_horizon = False

    def regret_bound(self, rounds: int) -> float | None:
        return 4 * math.sqrt(self.arm_count * rounds) + 1
