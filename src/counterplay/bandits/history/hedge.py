"""EXP4 over the history model and one expert for each arm, so a wrong model costs only sqrt(T)."""

import math
from typing import Any, Unpack

import numpy as np

from counterplay.bandits import vectors, weights
from counterplay.bandits.base import Bandit, Options
from counterplay.bandits.checks import MAX_ARMS, Arms, as_names
from counterplay.bandits.exp3 import EPOCH_COST
from counterplay.bandits.history import places as at
from counterplay.bandits.history.model import FIRST_TRUST, score_arms, train
from counterplay.bandits.history.past import ring_place
from counterplay.bandits.scratch import chances_of, place_of_chosen, read_column, row_of
from counterplay.bandits.state import LOSS, Rules, State
from counterplay.core.compiling import kernel
from counterplay.core.whole_numbers import as_whole

MODEL_ODDS = 9.0  # The model's prior weight over that of all the arms together.
SHARPNESS = 10.0  # Of the softmax over the model's scores.
EXPLORATION = 0.04  # The model plays uniformly with this chance times sqrt(K / t).
ADVICE = 0  # The memo holds the model's probability of the chosen arm.


@kernel
def refresh(state: State) -> None:
    count = state.head.count
    state.head.rate = weights.standard_rate((MODEL_ODDS + 1.0) * count, count, state.head.plan)


@kernel
def weigh(state: State) -> None:
    head, chances, model = state.head, chances_of(state), row_of(state, at.MODEL_CHANCES)
    score_arms(state, model)
    weights.exponentiate(model, SHARPNESS, vectors.least(model))
    weights.normalise(model, min(1.0, EXPLORATION * np.sqrt(len(model) / (head.rounds + 1))))
    read_column(state, LOSS, chances)
    least = min(vectors.least(chances), state.work[at.MODEL_LOSS])
    trust = MODEL_ODDS * head.count * np.exp(head.rate * (least - state.work[at.MODEL_LOSS]))
    weights.exponentiate(chances, head.rate, least)
    for place in range(len(chances)):
        chances[place] += trust * model[place]
    weights.normalise(chances, 0.0)


@kernel
def draw(state: State) -> None:
    weigh(state)
    _remember(state, weights.draw_by_chance(state))


@kernel
def follow(state: State) -> None:
    weigh(state)
    _remember(state, place_of_chosen(state))


@kernel
def _remember(state: State, chosen: int) -> None:
    place = ring_place(state.head.number)
    state.work[at.MOVES + place], state.work[at.OUTCOMES + place] = state.head.slot, 0.0
    state.memo[ADVICE] = row_of(state, at.MODEL_CHANCES)[chosen]


@kernel
def learn(state: State, plays: float, reward: float) -> None:
    loss = plays - reward
    state.table[state.head.slot, LOSS] += loss / state.head.probability
    state.work[at.MODEL_LOSS] += loss * state.memo[ADVICE] / state.head.probability
    if state.head.awake_count:
        weights.charge_sleepers(state, LOSS, loss)
        state.work[at.MODEL_LOSS] -= loss
    train(state, plays, reward)


class HistoryBandit(Bandit):
    """Learns, from rewards alone, how an opponent answers its recent moves and outcomes, or cycles.

    `sized_for` is how many arms its tables are laid out for: by default those it starts with, or 8
    if they are fewer. A horizon changes nothing.

    A logistic model predicts each arm's reward from the last 128 rounds, from the arm's mean reward after the
    same one to three moves or outcomes, and from cycles of up to 128 rounds. EXP4 at η = sqrt(ln 10K / (tK))
    hedges between that model, which starts with 90% of the weight, and each single arm: hence the bound.
    A reward more than 896 decisions late reaches the hedge but not the model. The tables take up to 400 kB an
    arm, and less when it starts with many.

    >>> bandit, hits = HistoryBandit(3, seed=0), 0
    >>> for mole in [0, 1, 2] * 200:
    ...     decision = bandit.choose()
    ...     counted = bandit.update(decision, reward=decision.arm == mole)
    ...     hits += decision.arm == mole
    >>> hits > 400  # No single hole holds more than 200.
    True
    """

    _rules = Rules(weigh, draw, learn, refresh, follow)
    _uses_horizon = False

    def __init__(
        self,
        arms: Arms,
        horizon: int | None = None,
        *,
        sized_for: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        names = as_names("arms", arms)
        self.sized_for = as_whole(
            "sized_for", max(8, len(names)) if sized_for is None else sized_for, 1, MAX_ARMS
        )
        self._layout, rows, periods = at.plan_memory(self.sized_for)
        super().__init__(names, horizon, **options)
        work = self._memory.work
        work[at.RADIX], work[at.ROWS], work[at.PERIODS] = self.sized_for + 1, rows, periods
        for first in (at.WEIGHTS, at.WEIGHTS + at.PLAIN):
            work[first : first + at.CELL_INPUTS] = FIRST_TRUST

    def remove_arm(self, arm: Any) -> None:
        with self._lock:
            freed = self._memory.slot_of(arm)
            super().remove_arm(arm)
            moves = self._memory.work[at.MOVES : at.MOVES + at.RING]
            moves[moves == freed] = -1
            moves[moves == len(self._memory.names)] = freed

    def _regret_bound(self, rounds: int) -> float | None:
        count = self.arm_count
        return 2 * EPOCH_COST * math.sqrt(rounds * count * math.log((MODEL_ODDS + 1) * count))

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | {"sized_for": self.sized_for}
