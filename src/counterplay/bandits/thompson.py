"""Thompson sampling with Beta posteriors, and the probability with which it picks each arm."""

import math

import numpy as np

from counterplay.bandits import weights
from counterplay.bandits.base import Bandit
from counterplay.bandits.memory import Layout
from counterplay.bandits.state import Rules, State
from counterplay.core.compiling import Record, inlined, kernel
from counterplay.core.streams import random_uniform

# Columns of the table.
PLAYS, REWARDS = range(2)

# Probabilities are integrals over log odds, on a grid of this many cells.
CELLS = 48
# Where each row of the grid starts in `work`.
LOG_RATE, LOG_MISS, WIDTH, ALL_BELOW, HAZARD, BELOW, OWN_HAZARD = range(0, 7 * CELLS, CELLS)
# The grid reaches this many standard deviations below and above an arm's mode.
_REACH_DOWN, _REACH_UP = 4.5, 5.0
_LEAST_PROBABILITY = 1e-12


@inlined
def _posterior(state: State, slot: int) -> tuple[float, float]:
    rewards = state.table[slot, REWARDS]
    return 1.0 + rewards, 1.0 + max(0.0, state.table[slot, PLAYS] - rewards)


@kernel
def _random_gamma(owner: Record, shape: float) -> float:
    """For shape ≥ 1, by Marsaglia and Tsang's squeeze on a polar-method normal."""
    centre = shape - 1.0 / 3.0
    spread = 1.0 / np.sqrt(9.0 * centre)
    while centre > 0.0:
        across, up = 2.0 * random_uniform(owner) - 1.0, 2.0 * random_uniform(owner) - 1.0
        radius = across * across + up * up
        if not 0.0 < radius < 1.0:
            continue
        normal = across * np.sqrt(-2.0 * np.log(radius) / radius)
        cube, square, test = (1.0 + spread * normal) ** 3, normal * normal, random_uniform(owner)
        if cube > 0.0 and (
            test < 1.0 - 0.0331 * square * square
            or np.log(test) < 0.5 * square + centre * (1.0 - cube + np.log(cube))
        ):
            return centre * cube
    return 0.0


@kernel
def _lay_grid(state: State) -> None:
    """Starts at the highest lower limit of any arm, where the best draw must lie above.

    Every arm that matters spans that point, so cells that widen with distance from it resolve them all.
    """
    start, end, finest = -np.inf, -np.inf, 1.0
    for slot in state.awake:
        wins, losses = _posterior(state, slot)
        mode, deviation = np.log(wins / losses), np.sqrt(1.0 / wins + 1.0 / losses)
        if mode - _REACH_DOWN * deviation > start:
            start, finest = mode - _REACH_DOWN * deviation, deviation
        end = max(end, mode + _REACH_UP * deviation + (5.0 + np.log(len(state.awake))) / losses)
    scale = 3.0 * finest
    growth = np.log1p((end - start) / scale) / CELLS
    for cell in range(CELLS):
        distance = scale * np.exp(growth * (cell + 0.5))
        odds = start + distance - scale
        state.work[LOG_MISS + cell] = -np.log1p(np.exp(odds))
        state.work[LOG_RATE + cell] = odds + state.work[LOG_MISS + cell]
        state.work[WIDTH + cell] = distance * growth
        state.work[ALL_BELOW + cell], state.work[HAZARD + cell] = 1.0, 0.0


@kernel
def _integrate(work: np.ndarray, wins: float, losses: float) -> None:
    """For one arm and each cell: the chance of a draw below the cell, and its density over that chance."""
    log_scale = math.lgamma(wins + losses) - math.lgamma(wins) - math.lgamma(losses)
    below = 1.0
    for cell in range(CELLS - 1, -1, -1):
        exponent = log_scale + wins * work[LOG_RATE + cell] + losses * work[LOG_MISS + cell]
        mass = min(below, np.exp(exponent) * work[WIDTH + cell]) if exponent > -50.0 else 0.0
        below -= mass
        work[BELOW + cell] = below
        work[OWN_HAZARD + cell] = mass / (below + 0.5 * mass) if mass else 0.0


@kernel
def weigh(state: State) -> None:
    """The chance that the best draw falls in a cell is split among the arms by their hazards there."""
    work = state.work
    _lay_grid(state)
    integrated = (0.0, 0.0)
    for slot in state.awake:
        if _posterior(state, slot) != integrated:
            integrated = _posterior(state, slot)
            _integrate(work, integrated[0], integrated[1])
        for cell in range(CELLS):
            work[ALL_BELOW + cell] *= work[BELOW + cell]
            work[HAZARD + cell] += work[OWN_HAZARD + cell]
    above = 1.0
    for cell in range(CELLS - 1, -1, -1):
        hazard = work[HAZARD + cell]
        work[HAZARD + cell] = (above - work[ALL_BELOW + cell]) / hazard if hazard else 0.0
        above = work[ALL_BELOW + cell]
    integrated, chance = (0.0, 0.0), 0.0
    for slot in state.awake:
        if _posterior(state, slot) != integrated:
            integrated, chance = _posterior(state, slot), _LEAST_PROBABILITY
            _integrate(work, integrated[0], integrated[1])
            for cell in range(CELLS):
                chance += work[OWN_HAZARD + cell] * work[HAZARD + cell]
        state.arms[slot].chance = chance
    weights.normalise(state, 0.0)


@kernel
def draw(state: State) -> None:
    head = state.head
    head.slot, highest = state.awake[0], -1.0
    for slot in state.awake:
        wins, losses = _posterior(state, slot)
        odds = _random_gamma(head, wins) / _random_gamma(head, losses)
        if odds > highest:
            head.slot, highest = slot, odds
    if not head.skips_probability:
        weigh(state)
        head.probability = state.arms[head.slot].chance


@kernel
def learn(state: State, plays: float, reward: float) -> None:
    state.table[state.head.slot, PLAYS] += plays
    state.table[state.head.slot, REWARDS] += reward


class Thompson(Bandit):
    """Plays the arm with the highest draw from Beta(1 + rewards, 1 + plays - rewards).

    Its probabilities come from numerical integration, and are right to about 0.01.
    """

    _rules = Rules(weigh, draw, learn)
    _layout = Layout(width=2, loss_columns=0, work_size=7 * CELLS, scratch_size=7 * CELLS)
