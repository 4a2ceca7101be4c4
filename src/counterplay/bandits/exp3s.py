"""EXP3.S, which follows a best arm that changes."""

import math
from typing import Any, Unpack

import numpy as np

from counterplay.bandits import weights
from counterplay.bandits.base import Bandit, Options
from counterplay.bandits.checks import MAX_ROUNDS, Arms
from counterplay.bandits.memory import Layout
from counterplay.bandits.scratch import chances_of, read_column
from counterplay.bandits.state import Rules, State
from counterplay.core.compiling import inlined, kernel
from counterplay.core.whole_numbers import as_whole

# An arm's weight is its OWN column plus the COMMON part, so sharing touches one number.
OWN = 0
# Places in `work`.
SEGMENTS, COMMON, LAST_SHARE = range(3)


@kernel
def refresh(state: State) -> None:
    head = state.head
    hardness = state.work[SEGMENTS] * np.log(float(head.count) * head.plan) + math.e
    gamma = min(1.0, np.sqrt(head.count * hardness / ((math.e - 1) * head.plan)))
    head.rate, head.exploration = gamma / head.count, min(gamma, weights.MOST_EXPLORATION)
    most = 0.0
    for slot in range(head.count):
        most = max(most, state.table[slot, OWN])
    for slot in range(head.count):
        if state.arms[slot].is_new:
            state.table[slot, OWN] = most if most + state.work[COMMON] > 0.0 else 1.0
    _rescale(state, 1.0)


@kernel
def weigh(state: State) -> None:
    chances, common = chances_of(state), state.work[COMMON]
    read_column(state, OWN, chances)
    for place in range(len(chances)):
        chances[place] += common
    weights.normalise(chances, state.head.exploration)


@inlined
def draw(state: State) -> None:
    head = state.head
    if head.awake_count:
        weigh(state)
        weights.draw_by_chance(state)
    else:
        weights.draw_from_tree(state, 1.0 - (1.0 - head.exploration) * state.tree[1] / _total(state))


@inlined
def learn(state: State, plays: float, reward: float) -> None:
    head, work = state.head, state.work
    # The exponent passes 1 only at short horizons, or if arms were removed since the decision.
    growth = np.expm1(min(1.0, head.rate * reward / head.probability)) if reward else 0.0
    if head.awake_count:
        _learn_among_awake(state, plays * math.e / head.plan, growth)
        return
    if plays:
        work[LAST_SHARE] = math.e / head.plan * _total(state) / head.count
        work[COMMON] += work[LAST_SHARE]
    if reward:
        own = state.table[head.slot, OWN]
        state.table[head.slot, OWN] = own + (own + work[COMMON] - work[LAST_SHARE]) * growth
        weights.set_weight(state, head.slot, state.table[head.slot, OWN])
    if _total(state) > weights.WEIGHT_LIMIT:
        _rescale(state, 1.0 / _total(state))


@kernel
def _learn_among_awake(state: State, share: float, growth: float) -> None:
    """Moves weight among the available arms and keeps their total, so sleepers keep their standing."""
    table, work = state.table, state.work
    if work[COMMON]:
        for slot in range(state.head.count):
            table[slot, OWN] += work[COMMON]
        work[COMMON] = work[LAST_SHARE] = 0.0
        _rescale(state, 1.0)
    total = 0.0
    for slot in state.awake:
        total += table[slot, OWN]
    gained = table[state.head.slot, OWN] * growth
    table[state.head.slot, OWN] += gained
    scale = total / (total * (1.0 + share) + gained)
    for slot in state.awake:
        table[slot, OWN] = (table[slot, OWN] + total * share / len(state.awake)) * scale
        weights.set_weight(state, slot, table[slot, OWN])


@inlined
def _total(state: State) -> float:
    return state.tree[1] + state.work[COMMON] * state.head.count


@kernel
def _rescale(state: State, scale: float) -> None:
    state.work[COMMON] *= scale
    state.work[LAST_SHARE] *= scale
    for slot in range(state.head.count):
        state.table[slot, OWN] *= scale
        state.tree[weights.leaf_of(state, slot)] = state.table[slot, OWN]
    weights.sum_tree(state)


class Exp3S(Bandit):
    """p = (1 - γ) w/W + γ/K. The played arm's w grows by exp(γ reward / (Kp)), and every w by eαW/K.

    α = 1/T and γ = min(1, sqrt(K (S ln(KT) + e) / ((e - 1) T))) for S `segments` (Auer et al. 2002).
    At most 0.3 of play is uniform. Without a horizon, T is the end of the current epoch.

    >>> bandit = Exp3S(["a", "b"], horizon=2000, segments=2, seed=0)
    >>> for best in ["a"] * 1000 + ["b"] * 1000:
    ...     decision = bandit.choose()
    ...     counted = bandit.update(decision, reward=decision.arm == best)
    >>> bandit.probabilities()["b"] > 0.8
    True
    """

    _rules, _layout = Rules(weigh, draw, learn, refresh), Layout(loss_columns=0, work_size=3, has_tree=True)

    def __init__(
        self, arms: Arms, horizon: int | None = None, *, segments: int = 5, **options: Unpack[Options]
    ) -> None:
        self.segments = as_whole("segments", segments, 1, MAX_ROUNDS)
        super().__init__(arms, horizon, **options)
        self._memory.work[SEGMENTS] = self.segments

    def _regret_bound(self, rounds: int) -> float | None:
        """Holds against the best plan of `segments` stretches, each on one arm."""
        if not self.horizon or rounds > self.horizon:
            return None
        size = self.arm_count * self.horizon
        return 2 * math.sqrt((math.e - 1) * size * (self.segments * math.log(size) + math.e))

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | {"segments": self.segments}
