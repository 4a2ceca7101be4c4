"""Two EXP3s that each pick one half of an arm, such as a hole and a moment."""

from typing import Any, Unpack

import numpy as np

from counterplay.bandits import vectors, weights
from counterplay.bandits.base import Bandit, Options
from counterplay.bandits.checks import Arm, Arms, as_name, as_rows, check_pairing, read_each, scale_reward
from counterplay.bandits.memory import Layout
from counterplay.bandits.scratch import CHANCES, chances_of, place_of_chosen, row_address
from counterplay.bandits.state import Rules, State
from counterplay.core.compiling import kernel
from counterplay.core.errors import InputError
from counterplay.core.jit.memory import array_at

LAYERS = 2
# Columns of the table, one for each layer: the loss of the arm's half there, and a number for that half.
LOSSES, HALVES = 0, LAYERS
# Places in `work`, one for each layer: how many halves it has.
SIZES = 0
# A memo holds the probability of each chosen half.


@kernel
def weigh(state: State) -> None:
    """The product of the layers' weights: two independent draws, when every pair is an available arm."""
    first_rate = weights.standard_rate(state.work[SIZES], state.work[SIZES], state.head.plan)
    second_rate = weights.standard_rate(state.work[SIZES + 1], state.work[SIZES + 1], state.head.plan)
    chances, table = chances_of(state), state.table
    for place, slot in enumerate(state.awake):
        chances[place] = first_rate * table[slot, LOSSES] + second_rate * table[slot, LOSSES + 1]
    weights.exponentiate(chances, 1.0, vectors.least(chances))
    weights.normalise(chances, 0.0)


@kernel
def draw(state: State) -> None:
    weigh(state)
    weights.draw_by_chance(state)
    _note_halves(state, 1.0)


@kernel
def follow(state: State) -> None:
    """The log tells only the pair's probability. Scaling both halves' to it keeps the estimates unbiased."""
    weigh(state)
    _note_halves(state, state.head.probability / max(chances_of(state)[place_of_chosen(state)], 1e-300))


@kernel
def _note_halves(state: State, scale: float) -> None:
    chances, table, first, second = chances_of(state), state.table, 0.0, 0.0
    first_half, second_half = table[state.head.slot, HALVES], table[state.head.slot, HALVES + 1]
    for place, slot in enumerate(state.awake):
        first += chances[place] * (table[slot, HALVES] == first_half)
        second += chances[place] * (table[slot, HALVES + 1] == second_half)
    state.memo[0], state.memo[1] = max(first, 1e-300) * scale, max(second, 1e-300) * scale


@kernel
def learn(state: State, plays: float, reward: float) -> None:
    head, table = state.head, state.table
    for layer in range(LAYERS):
        loss, half = plays - reward - layer * head.layer_gap, table[head.slot, HALVES + layer]
        estimate = loss / state.memo[layer]
        for slot in range(head.count):
            if table[slot, HALVES + layer] == half:
                table[slot, LOSSES + layer] += estimate
        if head.awake_count:
            _charge_sleeping_halves(state, layer, loss)


@kernel
def _charge_sleeping_halves(state: State, layer: int, loss: float) -> None:
    """A half is numbered by the first slot that has it."""
    table, last = state.table, np.uint64(state.head.count - 1)
    charges = array_at(row_address(state.head, CHANCES), (state.head.count,), np.float64)
    for slot in range(len(charges)):
        charges[slot] = loss
    for slot in state.awake:
        charges[min(np.uint64(np.int64(table[slot, HALVES + layer])), last)] = 0.0
    for slot in range(len(charges)):
        table[slot, LOSSES + layer] += charges[min(np.uint64(np.int64(table[slot, HALVES + layer])), last)]


class HierarchicalExp3(Bandit):
    """Arms are pairs. One EXP3 learns the first half and another the second, each at η = sqrt(ln K / (TK)).

    It learns from K1 + K2 numbers in place of K1 × K2, and so assumes that the best second half
    does not depend on the first. It has no regret bound where that fails. A reward is one number
    for both layers, or a pair with one for each.

    >>> from itertools import product
    >>> layers = HierarchicalExp3(product(["left", "right"], range(4)), seed=0)
    >>> layers.update(layers.choose(), 1.0), layers.update(layers.choose(), (1.0, 0.0))
    (True, True)
    """

    _rules = Rules(weigh, draw, learn, follow=follow)
    _layout = Layout(width=2 * LAYERS, loss_columns=0, work_size=LAYERS, memo_size=LAYERS)

    def __init__(self, arms: Arms, horizon: int | None = None, **options: Unpack[Options]) -> None:
        super().__init__(arms, horizon, **options)
        for name in self.arms:
            _as_pair(name)

    def add_arm(self, arm: Any) -> None:
        """A half that is new starts level with the best of its layer."""
        super().add_arm(_as_pair(as_name(arm)))

    def _read_reward(self, reward: Any) -> tuple[float, float]:
        if not isinstance(reward, tuple | list) and np.ndim(reward) != 1:
            return super()._read_reward(reward)
        if len(reward) != LAYERS:
            raise InputError(f"Give one reward, or one for each of the two layers, not {reward!r:.80}.")
        first, second = (scale_reward(each, self.reward_range) for each in reward)
        return first, second - first

    def _read_rewards(self, rewards: Any, count: int) -> tuple[np.ndarray, list[float]]:
        read = read_each("reward", self._read_reward, as_rows("rewards", rewards))
        check_pairing(count, len(read))
        return np.array([first for first, _ in read]), [gap for _, gap in read]

    def _refresh(self) -> None:
        names: list[Any] = self._memory.names
        table, is_new = self._memory.table[: len(names)], self._memory.arms["is_new"][: len(names)] > 0
        for layer in range(LAYERS):
            first_slots: dict[Arm, int] = {}
            halves = np.array([first_slots.setdefault(name[layer], slot) for slot, name in enumerate(names)])
            known = table[~is_new, LOSSES + layer]
            losses = np.full(len(names), known.min() if len(known) else 0.0)
            losses[halves[~is_new]] = known
            table[:, LOSSES + layer], table[:, HALVES + layer] = losses[halves], halves
            self._memory.work[SIZES + layer] = len(first_slots)
        super()._refresh()


def _as_pair(name: Arm) -> Arm:
    if not (isinstance(name, tuple) and len(name) == LAYERS):
        raise InputError(f"Arms must be pairs, as from itertools.product(holes, moments), not {name!r:.80}.")
    return name
