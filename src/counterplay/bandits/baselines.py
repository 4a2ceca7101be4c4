"""Players that learn nothing, to measure the others against."""

from counterplay.bandits import weights
from counterplay.bandits.base import Bandit
from counterplay.bandits.scratch import chances_of
from counterplay.bandits.state import Rules, State
from counterplay.core.compiling import kernel
from counterplay.core.streams import random_below


@kernel
def weigh_evenly(state: State) -> None:
    chances = chances_of(state)
    for place in range(len(chances)):
        chances[place] = 1.0 / len(chances)


@kernel
def draw_evenly(state: State) -> None:
    state.head.slot = state.awake[random_below(state.head, len(state.awake))]
    state.head.probability = 1.0 / len(state.awake)


@kernel
def weigh_in_turn(state: State) -> None:
    weights.make_certain(state, state.awake[state.head.rounds % len(state.awake)])


@kernel
def draw_in_turn(state: State) -> None:
    state.head.slot, state.head.probability = state.awake[state.head.rounds % len(state.awake)], 1.0


@kernel
def learn_nothing(state: State, plays: float, reward: float) -> None:
    pass


class UniformRandom(Bandit):
    """Plays each available arm with the same probability.

    >>> UniformRandom(["a", "b", "c"]).choose(available=["a", "c"]).probability
    0.5
    """

    _rules = Rules(weigh_evenly, draw_evenly, learn_nothing)


class RoundRobin(Bandit):
    """Plays the available arms in turn.

    >>> RoundRobin(["a", "b", "c"]).choose_many(4).arms
    ['a', 'b', 'c', 'a']
    """

    _rules = Rules(weigh_in_turn, draw_in_turn, learn_nothing)
