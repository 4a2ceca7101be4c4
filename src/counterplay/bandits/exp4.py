"""EXP4, which learns whose advice to follow."""

import math
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from counterplay.bandits import exp3, vectors, weights
from counterplay.bandits.base import Bandit, Options
from counterplay.bandits.checks import Arms
from counterplay.bandits.memory import Layout
from counterplay.bandits.scratch import chances_of, read_column, row_of
from counterplay.bandits.state import Rules, State
from counterplay.core.compiling import entry, kernel
from counterplay.core.errors import InputError
from counterplay.core.whole_numbers import as_whole

# The table has a column of advice for each expert. `work` holds their losses, then the rate's factor.
# A memo holds each expert's advice on the chosen arm.
RATE_FACTOR = -1
ADVICE = 1  # A scratch row.
MAX_EXPERTS = 1_000_000
_SUM_TOLERANCE = 1e-4
_LEAST_MASS = 1e-308  # The inverse of less would overflow.


@kernel
def refresh(state: State) -> None:
    head = state.head
    head.rate = state.work[RATE_FACTOR] * weights.standard_rate(head.width, head.count, head.plan)


@kernel
def _scaling(state: State, awake_mass: float) -> tuple[float, float]:
    """What to multiply advice by, and add. An expert whose arms are all unavailable spreads it evenly."""
    return (1.0 / awake_mass, 0.0) if awake_mass > _LEAST_MASS else (0.0, 1.0 / len(state.awake))


@kernel
def weigh(state: State) -> None:
    """Leaves in the memo each expert's total advice on the available arms."""
    chances, advice = chances_of(state), row_of(state, ADVICE)
    least = vectors.least(state.work[: state.head.width])
    for place in range(len(chances)):
        chances[place] = 0.0
    for expert in range(state.head.width):
        read_column(state, expert, advice)
        state.memo[expert] = vectors.total(advice)
        trust = np.exp(state.head.rate * (least - state.work[expert]))
        scale, floor = _scaling(state, state.memo[expert])
        for place in range(len(chances)):
            chances[place] += trust * (advice[place] * scale + floor)
    weights.normalise(chances, 0.0)


@kernel
def draw(state: State) -> None:
    weigh(state)
    weights.draw_by_chance(state)
    _note_advice(state)


@kernel
def follow(state: State) -> None:
    weigh(state)
    _note_advice(state)


@kernel
def _note_advice(state: State) -> None:
    for expert in range(state.head.width):
        scale, floor = _scaling(state, state.memo[expert])
        state.memo[expert] = state.table[state.head.slot, expert] * scale + floor


@kernel
def learn(state: State, plays: float, reward: float) -> None:
    for expert in range(state.head.width):
        state.work[expert] += state.memo[expert] * (plays - reward) / state.head.probability


@entry
def _are_probabilities(rows: np.ndarray) -> bool:
    for expert in range(len(rows)):
        if not (vectors.least(rows[expert]) >= 0 and abs(rows[expert].sum() - 1) < _SUM_TOLERANCE):
            return False
    return True


@entry
def _store_advice(rows: np.ndarray, slots: np.ndarray, table: np.ndarray) -> None:
    for place, slot in enumerate(slots):
        for expert in range(len(rows)):
            table[slot, expert] = rows[expert, place]


class Exp4(Bandit):
    """p = softmax(-η L) · advice, where each expert's L rises by its advice on the played arm × loss / p.

    With N `experts`, every `choose` takes their advice: `advice[n]` is expert n's probabilities, in the
    order of `arms`. Left out, each arm is its own expert.
    η = sqrt(2 ln N / (TK)) with a horizon, and sqrt(ln N / (tK)) without.

    >>> panel = Exp4(arms=3, experts=2, seed=0)
    >>> decision = panel.choose(advice=[[1, 0, 0], [0, 0, 1]])
    >>> decision.arm in (0, 2), decision.probability, panel.update(decision, 1.0)
    (True, 0.5, True)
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
            self._rules = Rules(weigh, draw, learn, refresh, follow)
            self.uses_context = True
            self._layout = Layout(
                width=count,
                loss_columns=0,
                work_size=count + 1,
                memo_size=count,
                scratch_columns=count,
                scratch_rows=2,
            )
        super().__init__(arms, horizon, **options)
        self._memory.work[RATE_FACTOR if count else exp3.RATE_FACTOR] = math.sqrt(2) if self.horizon else 1

    def _regret_bound(self, rounds: int) -> float | None:
        """Holds against the best expert."""
        size = self.arm_count * math.log(self.experts or self.arm_count)
        if not self.horizon:
            return 2 * exp3.EPOCH_COST * math.sqrt(rounds * size)
        return math.sqrt(2 * self.horizon * size) if rounds <= self.horizon else None

    def _read_context(self, advice: ArrayLike | None) -> np.ndarray | None:
        if not self.experts:
            if advice is not None:
                raise InputError("To give advice, say how many experts there are: Exp4(arms, experts=N).")
            return None
        try:
            rows = np.ascontiguousarray(advice, float)
        except (TypeError, ValueError):
            rows = np.zeros(0)
        if rows.shape != (self.experts, self.arm_count):
            raise InputError(
                f"Pass advice= as {self.experts} rows, one an expert, of {self.arm_count} numbers."
            )
        if not _are_probabilities(rows):
            raise InputError("Each expert's advice must be probabilities: none negative, and summing to 1.")
        return rows

    def _enter(self, context: np.ndarray | None, learns: bool) -> None:
        """The usual advice is the latest."""
        if context is not None:
            _store_advice(context, self._memory.slots_in_order(), self._memory.table)

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | {"experts": self.experts}
