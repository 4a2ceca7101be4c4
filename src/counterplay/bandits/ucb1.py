"""UCB1, for arms whose rewards do not react to the player."""

import numpy as np

from counterplay.bandits import weights
from counterplay.bandits.base import Bandit
from counterplay.bandits.memory import Layout
from counterplay.bandits.state import Rules, State
from counterplay.core.compiling import kernel

# Columns of the table. An arm's CLOCK stops while it is unavailable, so its bonus does not grow in its sleep.
PLAYS, REWARDS, CLOCK = range(3)
_SURELY = 1.0 + 1e-6  # More than rounding could make up.


@kernel
def refresh(state: State) -> None:
    for slot in range(state.head.count):
        if state.arms[slot].is_new:
            state.table[slot, CLOCK] = state.head.rounds


@kernel
def _most_promising(state: State) -> int:
    best, highest, clock, spread = state.awake[0], -np.inf, -1.0, 0.0
    for slot in state.awake:
        plays = state.table[slot, PLAYS]
        if not plays:
            return slot
        if state.table[slot, CLOCK] != clock:
            clock = state.table[slot, CLOCK]
            spread = 2.0 * np.log(clock)
        shortfall = highest * plays - state.table[slot, REWARDS]
        if shortfall > 0.0 and shortfall * shortfall > _SURELY * spread * plays:
            continue  # It cannot lead, which spares a root and two divisions.
        bound = state.table[slot, REWARDS] / plays + np.sqrt(spread / plays)
        if bound > highest:
            best, highest = slot, bound
    return best


@kernel
def weigh(state: State) -> None:
    weights.make_certain(state, _most_promising(state))


@kernel
def draw(state: State) -> None:
    state.head.slot, state.head.probability = _most_promising(state), 1.0
    follow(state)


@kernel
def follow(state: State) -> None:
    for slot in state.awake:
        state.table[slot, CLOCK] += 1.0


@kernel
def learn(state: State, plays: float, reward: float) -> None:
    state.table[state.head.slot, PLAYS] += plays
    state.table[state.head.slot, REWARDS] += reward


class UCB1(Bandit):
    """Plays the highest mean reward + sqrt(2 ln t / plays); the first wins ties (Auer et al. 2002).

    It is deterministic, so an adversary that knows it can make it miss every time.

    >>> bandit = UCB1(["a", "b"])
    >>> bandit.update(bandit.choose(), 0.0), bandit.update(bandit.choose(), 1.0)
    (True, True)
    >>> bandit.choose().arm
    'b'
    """

    _rules, _layout = Rules(weigh, draw, learn, refresh, follow), Layout(width=3, loss_columns=0)
    _divides_by_probability = False
