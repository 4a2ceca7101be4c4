"""Kernels that several learners share: exponential weights, sampling, and a tree of partial sums."""

from typing import Any

import numpy as np

from counterplay.bandits import vectors
from counterplay.bandits.scratch import chances_of, read_column
from counterplay.bandits.state import State
from counterplay.core.compiling import inlined, kernel
from counterplay.core.streams import random_below, random_uniform

# Weights are renormalised when their sum leaves [1 / WEIGHT_LIMIT, WEIGHT_LIMIT].
WEIGHT_LIMIT = 1e100
# At short horizons a tuning may ask to explore more than this, but its bound then exceeds the rounds.
MOST_EXPLORATION = 0.3
# Tree nodes are unsigned, which spares each look-up Numba's test for a negative index.
_ONE = np.uint64(1)
_FEW_ARMS = 32
_BLOCK = 128  # Arms that a draw passes over at a time.
_JUST_UNDER_ONE = 1.0 - 2.0**-46  # Keeps rounding from carrying a scan on to an arm of no weight.


@inlined
def standard_rate(choices: float, arms: float, rounds: float) -> float:
    """sqrt(ln N / (KT)), which most tunings are a multiple of."""
    return np.sqrt(np.log(choices) / (arms * rounds))


@kernel
def weigh_losses(state: State, column: int, rate: float, exploration: float) -> None:
    """chance = (1 - γ) softmax(-η loss) + γ / K, over the available arms."""
    chances = chances_of(state)
    read_column(state, column, chances)
    exponentiate(chances, rate, vectors.least(chances))
    normalise(chances, exploration)


@kernel
def exponentiate(losses: np.ndarray, rate: float, least: float) -> None:
    """Turns losses into weights, of 1 for a loss of `least`."""
    for place in range(len(losses)):
        losses[place] = vectors.exp(rate * (least - losses[place]))


@kernel
def normalise(chances: np.ndarray, exploration: float) -> None:
    scale, floor = (1.0 - exploration) / vectors.total(chances), exploration / len(chances)
    for place in range(len(chances)):
        chances[place] = min(1.0, chances[place] * scale + floor)


@kernel
def draw_by_chance(state: State) -> int:
    """Returns the arm's place among the available ones."""
    chances, remaining, place = chances_of(state), random_uniform(state.head), 0
    while place + _BLOCK < len(chances):
        block = vectors.total(chances[place : place + _BLOCK])
        if remaining < block:
            break
        remaining, place = remaining - block, place + _BLOCK
    while place + 1 < len(chances) and remaining >= chances[place]:
        remaining, place = remaining - chances[place], place + 1
    while place and not chances[place] > 0.0:  # Rounding carried it past the last arm with a chance.
        place -= 1
    state.head.slot, state.head.probability = state.awake[place], chances[place]
    return place


# The `draw` of a learner that has no quicker way: `rounds` calls its `weigh`, and then this.
WEIGH_THEN_DRAW: Any = draw_by_chance


@kernel
def make_certain(state: State, chosen: int) -> None:
    chances = chances_of(state)
    for place in range(len(chances)):
        chances[place] = state.awake[place] == chosen


@inlined
def charge_sleepers(state: State, column: int, loss: float) -> None:
    """Unavailable arms share the learner's own loss, so that sleeping is neither gain nor harm.

    Only differences matter, so the loss is taken off the available arms instead.
    """
    if state.head.awake_count:
        for slot in state.awake:
            state.table[slot, column] -= loss


@inlined
def leaf_of(state: State, slot: int) -> int:
    """Node n of the tree holds the sum of nodes 2n and 2n + 1; its second half holds the weights."""
    return (len(state.tree) >> 1) + slot


@inlined
def set_weight(state: State, slot: int, weight: float) -> None:
    node = np.uint64(leaf_of(state, slot))
    state.tree[node] = weight
    while node > _ONE:
        weight += state.tree[node ^ _ONE]  # Summed afresh, so rounding errors never build up.
        node >>= _ONE
        state.tree[node] = weight


@kernel
def sum_tree(state: State) -> None:
    tree = state.tree
    for node in range(leaf_of(state, state.head.count), len(tree)):
        tree[node] = 0.0
    for node in range(leaf_of(state, -1), 0, -1):
        tree[node] = tree[2 * node] + tree[2 * node + 1]


@inlined
def draw_from_tree(state: State, uniform_share: float) -> None:
    """Draws uniformly with probability `uniform_share`, and otherwise in proportion to the weights."""
    head, tree = state.head, state.tree
    if uniform_share > 0.0 and random_uniform(head) < uniform_share:
        slot = random_below(head, head.count)
    elif head.count <= _FEW_ARMS:
        slot = _scan(state, random_uniform(head) * _JUST_UNDER_ONE * tree[1])
    else:
        slot = _descend(state, random_uniform(head) * tree[1])
    scale = (1.0 - uniform_share) / tree[1] if tree[1] > 0.0 else 0.0
    chance = scale * tree[np.uint64(leaf_of(state, slot))] + uniform_share / head.count
    head.slot, head.probability = slot, min(1.0, chance)


@inlined
def _scan(state: State, target: float) -> int:
    """Among few arms this beats `_descend`, whose every look-up waits for the one before."""
    slot, total = 0, 0.0
    for node in range(leaf_of(state, 0), leaf_of(state, state.head.count - 1)):
        total += state.tree[np.uint64(node)]
        slot += total <= target
    return slot


@inlined
def _descend(state: State, remaining: float) -> int:
    node = _ONE
    while node < np.uint64(leaf_of(state, 0)):
        node <<= _ONE
        left = state.tree[node]
        goes_right = (remaining >= left) & (state.tree[node + _ONE] > 0.0)
        remaining -= left * goes_right
        node += np.uint64(goes_right)
    return min(int(np.int64(node)) - leaf_of(state, 0), state.head.count - 1)
