"""Kernels that several learners share: exponential weights, sampling, and a tree of partial sums."""

import numpy as np

from counterplay.bandits.state import State
from counterplay.core.compiling import inlined, kernel
from counterplay.core.streams import random_below, random_uniform

# Weights are renormalised when their sum leaves [1 / WEIGHT_LIMIT, WEIGHT_LIMIT].
WEIGHT_LIMIT = 1e100


@inlined
def standard_rate(choices: float, arms: float, rounds: float) -> float:
    """sqrt(ln N / (KT)), which most tunings are a multiple of."""
    return np.sqrt(np.log(choices) / (arms * rounds))


@kernel
def least_loss(state: State, column: int) -> float:
    least = np.inf
    for slot in state.awake:
        least = min(least, state.table[slot, column])
    return least


@kernel
def weigh_losses(state: State, column: int, rate: float, exploration: float) -> None:
    """chance = (1 - γ) softmax(-η loss) + γ / K, over the available arms."""
    least = least_loss(state, column)
    for slot in state.awake:
        state.arms[slot].chance = np.exp(rate * (least - state.table[slot, column]))
    normalise(state, exploration)


@kernel
def normalise(state: State, exploration: float) -> None:
    total = 0.0
    for slot in state.awake:
        total += state.arms[slot].chance
    scale, floor = (1.0 - exploration) / total, exploration / len(state.awake)
    for slot in state.awake:
        state.arms[slot].chance = min(1.0, state.arms[slot].chance * scale + floor)


@kernel
def draw_by_chance(state: State) -> None:
    remaining = random_uniform(state.head)
    chosen = state.awake[0]
    for slot in state.awake:
        if state.arms[slot].chance > 0.0:
            chosen = slot
            remaining -= state.arms[slot].chance
            if remaining < 0.0:
                break
    state.head.slot, state.head.probability = chosen, state.arms[chosen].chance


@kernel
def make_certain(state: State, chosen: int) -> None:
    for slot in state.awake:
        state.arms[slot].chance = 1.0 if slot == chosen else 0.0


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
    node = leaf_of(state, slot)
    state.tree[node] = weight
    while node > 1:
        weight += state.tree[node ^ 1]  # Summed afresh, so rounding errors never build up.
        node >>= 1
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
        head.slot = random_below(head, head.count)
    else:
        remaining, node = random_uniform(head) * tree[1], 1
        while node < leaf_of(state, 0):
            left = tree[2 * node]
            goes_right = (remaining >= left) & (tree[2 * node + 1] > 0.0)
            remaining -= left * goes_right
            node = 2 * node + goes_right
        head.slot = min(node - leaf_of(state, 0), head.count - 1)
    share = tree[leaf_of(state, head.slot)] / tree[1] if tree[1] > 0.0 else 0.0
    head.probability = min(1.0, (1.0 - uniform_share) * share + uniform_share / head.count)
