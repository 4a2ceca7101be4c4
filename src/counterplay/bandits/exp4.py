"""EXP4, which learns whose advice to follow."""

import math
from collections.abc import Iterable
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from counterplay.bandits import exp3, vectors, weights
from counterplay.bandits.base import Bandit, Options
from counterplay.bandits.checks import Arms
from counterplay.bandits.decision import Decision
from counterplay.bandits.memory import Layout
from counterplay.bandits.scratch import chances_of
from counterplay.bandits.state import Rules, State
from counterplay.core.compiling import kernel
from counterplay.core.errors import InputError
from counterplay.core.whole_numbers import as_whole

# The table has a column of advice for each expert. `work` holds their losses, then the rate's factor.
# A memo holds each expert's advice on the chosen arm.
RATE_FACTOR = -1
MAX_EXPERTS = 1_000_000
_SUM_TOLERANCE = 1e-4


@kernel
def refresh(state: State) -> None:
    head = state.head
    head.rate = state.work[RATE_FACTOR] * weights.standard_rate(head.width, head.count, head.plan)


@kernel
def _advice_on(state: State, slot: int, expert: int, awake_mass: float) -> float:
    """An expert whose arms are all unavailable spreads its advice evenly."""
    return state.table[slot, expert] / awake_mass if awake_mass else 1.0 / len(state.awake)


@kernel
def weigh(state: State) -> None:
    """Leaves in the memo each expert's total advice on the available arms."""
    chances, least = chances_of(state), vectors.least(state.work[: state.head.width])
    for place in range(len(chances)):
        chances[place] = 0.0
    for expert in range(state.head.width):
        trust, mass = np.exp(state.head.rate * (least - state.work[expert])), 0.0
        for slot in state.awake:
            mass += state.table[slot, expert]
        for place in range(len(chances)):
            chances[place] += trust * _advice_on(state, state.awake[place], expert, mass)
        state.memo[expert] = mass
    weights.normalise(chances, 0.0)


@kernel
def draw(state: State) -> None:
    weigh(state)
    weights.draw_by_chance(state)
    for expert in range(state.head.width):
        state.memo[expert] = _advice_on(state, state.head.slot, expert, state.memo[expert])


@kernel
def learn(state: State, plays: float, reward: float) -> None:
    for expert in range(state.head.width):
        state.work[expert] += state.memo[expert] * (plays - reward) / state.head.probability


class Exp4(Bandit):
    """p = softmax(-η L) · advice, where each expert's L rises by its advice on the played arm × loss / p.

    With N `experts`, every `choose` takes their advice. Left out, each arm is its own expert.
    η = sqrt(2 ln N / (TK)) with a horizon, and sqrt(ln N / (tK)) without.
    """

    def __init__(
        self,
        arms: Arms,
        horizon: int | None = None,
        *,
        experts: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        self.experts = None if experts is None else as_whole("experts", experts, 1, MAX_EXPERTS)
        self._rules, self._layout = exp3.RULES, exp3.LAYOUT
        if count := self.experts:
            self._rules = Rules(weigh, draw, learn, refresh)
            self._layout = Layout(
                width=count, loss_columns=0, work_size=count + 1, memo_size=count, scratch_columns=count
            )
        super().__init__(arms, horizon, **options)
        self._memory.work[RATE_FACTOR if count else exp3.RATE_FACTOR] = math.sqrt(2) if self.horizon else 1

    def choose(self, available: Iterable[Any] | None = None, *, advice: ArrayLike | None = None) -> Decision:
        """`advice[n]` is expert n's probabilities, in the order of `arms`."""
        with self._lock:
            self._take(advice)
            return super().choose(available)

    def probabilities(
        self, available: Iterable[Any] | None = None, *, advice: ArrayLike | None = None
    ) -> dict[Any, float]:
        with self._lock:
            self._take(advice)
            return super().probabilities(available)

    def regret_bound(self, rounds: int) -> float | None:
        """Holds against the best expert."""
        size = self.arm_count * math.log(self.experts or self.arm_count)
        if not self.horizon:
            return 2 * exp3.EPOCH_COST * math.sqrt(rounds * size)
        return math.sqrt(2 * self.horizon * size) if rounds <= self.horizon else None

    def _take(self, advice: ArrayLike | None) -> None:
        if not self.experts:
            if advice is not None:
                raise InputError("To give advice, say how many experts there are: Exp4(arms, experts=N).")
            return
        slots = self._memory.slots
        try:
            rows = np.asarray(advice, float)
        except (TypeError, ValueError):
            rows = np.zeros(0)
        if rows.shape != (self.experts, len(slots)):
            raise InputError(f"Pass advice= as {self.experts} rows, one an expert, of {len(slots)} numbers.")
        if not (rows.min() >= 0 and abs(rows.sum(axis=1) - 1).max() < _SUM_TOLERANCE):
            raise InputError("Each expert's advice must be probabilities: none negative, and summing to 1.")
        self._memory.table[np.fromiter(slots.values(), int, len(slots))] = rows.T

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | {"experts": self.experts}
