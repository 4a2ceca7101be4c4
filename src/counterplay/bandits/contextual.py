"""EXP3 with one set of weights for each context."""

import math
from typing import Any, Unpack

from counterplay.bandits import weights
from counterplay.bandits.base import Bandit, Options
from counterplay.bandits.checks import Arms, as_name, as_names
from counterplay.bandits.memory import Layout
from counterplay.bandits.state import Rules, State
from counterplay.core.compiling import kernel
from counterplay.core.errors import InputError

# The table has a column of losses for each context, and `work` counts each context's rounds.
CONTEXT = 0  # Its place in the memo.


@kernel
def weigh(state: State) -> None:
    head = state.head
    rate = weights.standard_rate(head.count, head.count, state.work[head.context] + 1.0)
    weights.weigh_losses(state, head.context, rate, 0.0)


@kernel
def draw(state: State) -> None:
    weigh(state)
    weights.draw_by_chance(state)
    follow(state)


@kernel
def follow(state: State) -> None:
    state.work[state.head.context] += 1.0
    state.memo[CONTEXT] = state.head.context


@kernel
def learn(state: State, plays: float, reward: float) -> None:
    context = int(state.memo[CONTEXT]) % state.head.width
    state.table[state.head.slot, context] += (plays - reward) / state.head.probability
    weights.charge_sleepers(state, context, plays - reward)


class ContextualExp3(Bandit):
    """An anytime EXP3 for each of `contexts`, a count or a list of names. A horizon changes nothing.

    >>> bandit = ContextualExp3(["app", "site"], contexts=["phone", "desktop"], seed=0)
    >>> for device, best in [("phone", "app"), ("desktop", "site")] * 200:
    ...     decision = bandit.choose(context=device)
    ...     counted = bandit.update(decision, reward=decision.arm == best)
    >>> bandit.probabilities(context="phone")["app"] > 0.8
    True
    """

    _rules = Rules(weigh, draw, learn, follow=follow)
    uses_context = True
    _uses_horizon = False

    def __init__(
        self, arms: Arms, horizon: int | None = None, *, contexts: Arms = 1, **options: Unpack[Options]
    ) -> None:
        self._columns = {name: column for column, name in enumerate(as_names("contexts", contexts))}
        count = len(self._columns)
        self._layout = Layout(width=count, loss_columns=count, work_size=count, memo_size=1)
        super().__init__(arms, horizon, **options)

    def _regret_bound(self, rounds: int) -> float | None:
        """Holds against the best arm for each context."""
        return 2 * math.sqrt(len(self._columns) * rounds * self.arm_count * math.log(self.arm_count))

    def _read_context(self, context: Any) -> int:
        if context is None and len(self._columns) == 1:
            return 0
        column = None if context is None else self._columns.get(as_name(context))
        if column is None:
            raise InputError(f"Pass context= as one of this learner's contexts, not {context!r:.80}.")
        return column

    def _enter(self, context: int | None, learns: bool) -> None:
        """The usual context is the most frequent."""
        self._memory.head["context"] = self._memory.work.argmax() if context is None else context

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | {"contexts": list(self._columns)}
