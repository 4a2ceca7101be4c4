"""EXP3.P, whose bound holds with high probability."""

import math
from typing import Any, Unpack

import numpy as np

from counterplay.bandits import weights
from counterplay.bandits.base import Bandit, Options
from counterplay.bandits.checks import Arms, as_share
from counterplay.bandits.memory import Layout
from counterplay.bandits.scratch import add_to_column, chances_of
from counterplay.bandits.state import LOSS, Rules, State
from counterplay.core.compiling import kernel

# Places in `work`.
DELTA, BONUS = range(2)


@kernel
def refresh(state: State) -> None:
    head = state.head
    rate = weights.standard_rate(head.count, head.count, head.plan)
    head.rate, head.exploration = 0.95 * rate, min(weights.MOST_EXPLORATION, 1.05 * rate * head.count)
    state.work[BONUS] = np.sqrt(np.log(head.count / state.work[DELTA]) / (head.plan * head.count))


@kernel
def weigh(state: State) -> None:
    weights.weigh_losses(state, LOSS, state.head.rate, state.head.exploration)


@kernel
def draw(state: State) -> None:
    weigh(state)
    weights.draw_by_chance(state)
    _add_bonuses(state)


@kernel
def follow(state: State) -> None:
    weigh(state)
    _add_bonuses(state)


@kernel
def _add_bonuses(state: State) -> None:
    bonuses, bonus = chances_of(state), state.work[BONUS]
    for place in range(len(bonuses)):
        bonuses[place] = -bonus / bonuses[place]
    add_to_column(state, LOSS, bonuses)
    weights.charge_sleepers(state, LOSS, -bonus * len(bonuses))


@kernel
def learn(state: State, plays: float, reward: float) -> None:
    """Gains are kept as negative losses, so a decision without a reward already counts as the worst."""
    state.table[state.head.slot, LOSS] -= reward / state.head.probability
    weights.charge_sleepers(state, LOSS, -reward)


class Exp3P(Bandit):
    """p = (1 - γ) softmax(η G) + γ/K, where every arm's G rises by (its reward if played + β) / p.

    β = sqrt(ln(K/δ) / (TK)), η = 0.95 sqrt(ln K / (TK)), γ = min(0.3, 1.05 sqrt(K ln K / T))
    (Bubeck and Cesa-Bianchi 2012). Without a horizon, T is the end of the current epoch.

    >>> bandit = Exp3P(["a", "b"], horizon=500, delta=0.05, seed=0)
    >>> for _ in range(500):
    ...     decision = bandit.choose()
    ...     counted = bandit.update(decision, reward=decision.arm == "b")
    >>> bandit.probabilities()["b"] > 0.8
    True
    """

    _rules, _layout = Rules(weigh, draw, learn, refresh, follow), Layout(work_size=2)

    def __init__(
        self, arms: Arms, horizon: int | None = None, *, delta: float = 0.05, **options: Unpack[Options]
    ) -> None:
        self.delta = as_share("delta", delta)
        super().__init__(arms, horizon, **options)
        self._memory.work[DELTA] = self.delta

    def _regret_bound(self, rounds: int) -> float | None:
        """Holds with probability 1 - `delta`."""
        if not self.horizon or rounds > self.horizon:
            return None
        return 5.15 * math.sqrt(self.horizon * self.arm_count * math.log(self.arm_count / self.delta))

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | {"delta": self.delta}
