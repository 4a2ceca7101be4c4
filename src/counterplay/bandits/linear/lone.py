"""Features beyond the joint ones, fitted by a Kalman filter with a diagonal covariance.

A step costs only as much as the context has entries.
"""

from typing import NamedTuple

import numpy as np

from counterplay.bandits.linear import places as at
from counterplay.bandits.linear.entries import count_entries, entry_at
from counterplay.bandits.scratch import viewing
from counterplay.bandits.state import State
from counterplay.core.compiling import inlined, kernel
from counterplay.core.jit.memory import array_at

PENALTY = 3.0  # Times the feature's largest square.
_LEAST_PENALTY = 1e-250


class Lone(NamedTuple):
    """One entry of the context. Its arrays are empty if its feature is not a lone one."""

    value: float
    largest_square: np.ndarray  # [1]
    weights: np.ndarray  # [lanes], by slot.
    precisions: np.ndarray


@viewing
def _lone_at(state: State, place: int) -> Lone:
    (term, value), terms, lanes = entry_at(state, place), int(state.work[at.TERMS]), int(state.work[at.LANES])
    start = state.head.work_at + 8 * (at.SCALARS + at.STATISTICS * terms + (term - terms) * (1 + 2 * lanes))
    is_lone = int(term >= terms)
    return Lone(
        value,
        array_at(start, (is_lone,), np.float64),
        array_at(start + 8, (lanes * is_lone,), np.float64),
        array_at(start + 8 + 8 * lanes, (lanes * is_lone,), np.float64),
    )


@inlined
def _places(state: State) -> range:
    first = 0 if state.work[at.IS_NAMED] else int(state.work[at.TERMS]) - 1
    return range(first, count_entries(state) if state.work[at.LONE_ROOM] else 0)


@inlined
def _penalty(state: State, lone: Lone) -> float:
    """Infinite, so that it is left out, for an entry that is not lone or has never been other than 0."""
    penalty = PENALTY * state.work[at.RIDGE] * lone.largest_square[0] if len(lone.weights) else 0.0
    return penalty if penalty > _LEAST_PENALTY else np.inf


@kernel
def note_scales(state: State) -> None:
    for place in _places(state):
        lone = _lone_at(state, place)
        if len(lone.weights):
            lone.largest_square[0] = max(lone.largest_square[0], lone.value * lone.value)


@kernel
def predict_all(state: State, means: np.ndarray, variances: np.ndarray) -> None:
    """Their part of each available arm's prediction."""
    for place in range(len(means)):
        means[place] = variances[place] = 0.0
    for place in _places(state):
        lone = _lone_at(state, place)
        penalty, square = _penalty(state, lone), lone.value * lone.value
        if penalty == np.inf:
            continue
        for rank in range(len(means)):
            slot = np.uint64(state.awake[rank]) if state.head.awake_count else np.uint64(rank)
            means[rank] += lone.weights[slot] * lone.value
            variances[rank] += square / (lone.precisions[slot] + penalty)


@kernel
def predict_chosen(state: State) -> tuple[float, float]:
    slot, mean, variance = state.head.slot, 0.0, 0.0
    for place in _places(state):
        lone = _lone_at(state, place)
        if len(lone.weights):
            mean += lone.weights[slot] * lone.value
            variance += lone.value * lone.value / (lone.precisions[slot] + _penalty(state, lone))
    return mean, variance


@kernel
def correct(state: State, plays: float, error: float) -> None:
    """The gain comes from the precisions after the play, so that it is the same for a prompt answer."""
    slot = state.head.slot
    if plays:
        noise = 1.0 + predict_chosen(state)[1]
        for place in _places(state):
            lone = _lone_at(state, place)
            if len(lone.weights):
                lone.precisions[slot] += lone.value * lone.value / noise
    step = error / (1.0 + predict_chosen(state)[1])
    for place in _places(state):
        lone = _lone_at(state, place)
        if len(lone.weights):
            lone.weights[slot] += step * lone.value / (lone.precisions[slot] + _penalty(state, lone))
