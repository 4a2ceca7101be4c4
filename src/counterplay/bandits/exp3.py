"""Exponential weights on importance-weighted losses, in O(log K) a step: EXP3 and EXP3-IX."""

import math
from typing import Any, Unpack

import numpy as np

from counterplay.bandits import vectors, weights
from counterplay.bandits.base import Bandit, Options
from counterplay.bandits.checks import Arms, as_share, check_rounds
from counterplay.bandits.memory import Layout
from counterplay.bandits.state import LOSS, Rules, State
from counterplay.core.compiling import inlined, kernel

# Places in `work`.
GAMMA, EXPLORES, RATE_FACTOR, IMPLICIT_FROM = range(4)
LAYOUT = Layout(work_size=4, has_tree=True)
# Holding the rate through an epoch multiplies an anytime bound by at most this.
EPOCH_COST = 1.05
# Above one available arm in this many, summing the tree afresh beats changing each leaf.
_REBUILD_SHARE = 16
_MOST_EXPLORATION = 0.4  # Where the tuning asks for more, its bound exceeds the rounds.
_LOG2_E = math.log2(math.e)  # exp2 is quicker than exp.


@kernel
def refresh(state: State) -> None:
    head, work = state.head, state.work
    head.rate = work[RATE_FACTOR] * weights.standard_rate(head.count, head.count, head.plan)
    if work[EXPLORES]:
        head.exploration = work[GAMMA] if work[GAMMA] else min(1.0, head.rate * head.count)
        head.rate = head.exploration / head.count
        if not work[GAMMA]:
            head.exploration = min(head.exploration, _MOST_EXPLORATION)
    _renormalise(state)


@kernel
def weigh(state: State) -> None:
    weights.weigh_losses(state, LOSS, state.head.rate, state.head.exploration)


@inlined
def draw(state: State) -> None:
    if state.head.awake_count:
        weigh(state)
        weights.draw_by_chance(state)
    else:
        weights.draw_from_tree(state, state.head.exploration)


@inlined
def learn(state: State, plays: float, reward: float) -> None:
    head, table = state.head, state.table
    divisor = head.probability
    if state.work[IMPLICIT_FROM]:
        rounds = max(state.work[IMPLICIT_FROM], head.number + 1.0)
        divisor += 0.5 * state.work[RATE_FACTOR] * weights.standard_rate(head.count, head.count, rounds)
    estimate = (plays - reward) / divisor
    table[np.uint64(head.slot), LOSS] += estimate
    if head.awake_count:
        _spare_sleepers(state, estimate * head.probability)
    else:
        weights.set_weight(state, head.slot, _weight(state, head.slot))
    if not 1.0 / weights.WEIGHT_LIMIT < state.tree[1] < weights.WEIGHT_LIMIT:
        _renormalise(state)


@inlined
def _weight(state: State, slot: int) -> float:
    return np.exp2(-state.head.rate * _LOG2_E * state.table[np.uint64(slot), LOSS])


@kernel
def _spare_sleepers(state: State, loss: float) -> None:
    weights.charge_sleepers(state, LOSS, loss)
    if len(state.awake) * _REBUILD_SHARE > state.head.count:
        _renormalise(state)
        return
    for slot in state.awake:
        weights.set_weight(state, slot, _weight(state, slot))


@kernel
def _renormalise(state: State) -> None:
    """Gives the leader weight 1. Others may underflow to 0, but their losses are kept whole."""
    losses, leaves = state.table[:, LOSS], state.tree[weights.leaf_of(state, 0) :][: state.head.count]
    least = vectors.least(losses)
    for slot in range(len(leaves)):
        leaves[slot] = losses[slot] = losses[slot] - least
    weights.exponentiate(leaves, state.head.rate, 0.0)
    weights.sum_tree(state)


RULES = Rules(weigh, draw, learn, refresh)


class Exp3(Bandit):
    """p = (1 - γ) softmax(-η L) + γ/K, where the played arm's L rises by loss / p.

    With a horizon T: γ = min(1, sqrt(K ln K / T)) and η = γ/K, after which γ is held to 0.4.
    `gamma` fixes γ instead.
    With neither: γ = 0 and η = sqrt(ln K / (tK)), held through each epoch.

    >>> bandit = Exp3(["a", "b"], seed=0)
    >>> for _ in range(500):
    ...     decision = bandit.choose()
    ...     counted = bandit.update(decision, reward=decision.arm == "b")
    >>> bandit.probabilities()["b"] > 0.8
    True
    """

    _rules, _layout = RULES, LAYOUT

    def __init__(
        self,
        arms: Arms,
        horizon: int | None = None,
        *,
        gamma: float | None = None,
        **options: Unpack[Options],
    ) -> None:
        self.gamma = None if gamma is None else as_share("gamma", gamma)
        super().__init__(arms, horizon, **options)
        self._memory.head["rate_is_fixed"] = bool(self.gamma)
        work = self._memory.work
        work[GAMMA], work[EXPLORES], work[RATE_FACTOR] = self.gamma or 0, bool(self.gamma or self.horizon), 1

    def _regret_bound(self, rounds: int) -> float | None:
        count = self.arm_count
        if self.gamma:
            return count * math.log(count) / self.gamma + 1.5 * self.gamma * rounds
        if not self.horizon:
            return 2 * EPOCH_COST * math.sqrt(rounds * count * math.log(count))
        if rounds > self.horizon:
            return None
        return math.sqrt(self.horizon * count * math.log(count)) * (1 + 1.5 * rounds / self.horizon)

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | {"gamma": self.gamma}


class Exp3IX(Bandit):
    """EXP3 with implicit exploration (Neu 2015): p = softmax(-η L), and L rises by loss / (p + γ).

    η = 2γ = sqrt(2 ln K / (TK)) with a horizon, and sqrt(ln K / (tK)) without.

    >>> bandit = Exp3IX(["a", "b"], horizon=500, seed=0)
    >>> for _ in range(500):
    ...     decision = bandit.choose()
    ...     counted = bandit.update(decision, reward=decision.arm == "b")
    >>> bandit.probabilities()["b"] > 0.8
    True
    """

    _rules, _layout = RULES, LAYOUT

    def __init__(self, arms: Arms, horizon: int | None = None, **options: Unpack[Options]) -> None:
        super().__init__(arms, horizon, **options)
        self._memory.work[RATE_FACTOR] = math.sqrt(2) if self.horizon else 1
        self._memory.work[IMPLICIT_FROM] = self._memory.head["plan"]

    def regret_bound(self, rounds: int, delta: float = 0.05) -> float | None:
        """Holds with probability 1 - `delta`."""
        check_rounds(rounds)
        count, delta = self.arm_count, as_share("delta", delta)
        if self.horizon and rounds > self.horizon:
            return None
        size = 2 * self.horizon * count if self.horizon else 4 * EPOCH_COST**2 * rounds * count
        log_count = math.log(max(count, 2))
        return 2 * math.sqrt(size * log_count) + (math.sqrt(size / log_count) + 1) * math.log(2 / delta)
