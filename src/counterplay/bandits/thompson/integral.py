"""The chance that an arm's draw is the highest, as an integral over log odds.

The chance that the best draw falls in a cell of the grid is split among the arms by their hazards there.
"""

import numpy as np

from counterplay.bandits import vectors
from counterplay.bandits.thompson.groups import Groups, log_scale
from counterplay.core.compiling import inlined, kernel

CELLS = 48
WORK_SIZE = 7 * CELLS
# Where each row of the grid starts in `work`.
LOG_RATE, LOG_MISS, WIDTH, ALL_BELOW, HAZARD, BELOW, OWN_HAZARD = range(0, WORK_SIZE, CELLS)
# The grid reaches this many standard deviations below and above an arm's mode.
_REACH_DOWN, _REACH_UP = 4.5, 5.0
_LEAST_PROBABILITY = 1e-12


@kernel
def share_cells(work: np.ndarray, groups: Groups, arms: int) -> float:
    """Leaves in HAZARD each cell's chance for a unit of hazard. Returns what makes all chances sum to 1."""
    _lay_grid(work, groups, arms)
    for group in range(len(groups.sizes)):
        _integrate(work, groups.wins[group], groups.losses[group])
        _include(work, groups.sizes[group])
    above, total = 1.0, arms * _LEAST_PROBABILITY
    for cell in range(CELLS - 1, -1, -1):
        if work[HAZARD + cell]:
            total += above - work[ALL_BELOW + cell]
            work[HAZARD + cell] = (above - work[ALL_BELOW + cell]) / work[HAZARD + cell]
        above = work[ALL_BELOW + cell]
    return 1.0 / total


@kernel
def chance_of(work: np.ndarray, groups: Groups, group: int, scale: float) -> float:
    """That of each arm in the group, after `share_cells`."""
    _integrate(work, groups.wins[group], groups.losses[group])
    chance = _LEAST_PROBABILITY
    for cell in range(CELLS):
        chance += work[OWN_HAZARD + cell] * work[HAZARD + cell]
    return min(1.0, chance * scale)


@kernel
def _lay_grid(work: np.ndarray, groups: Groups, arms: int) -> None:
    """Starts at the highest lower limit of any arm, where the best draw must lie above.

    Every arm that matters spans that point, so cells that widen with distance from it resolve them all.
    """
    start, end, finest, tail = -np.inf, -np.inf, 1.0, 5.0 + np.log(arms)
    for group in range(len(groups.sizes)):
        wins, losses = groups.wins[group], groups.losses[group]
        mode, deviation = np.log(wins / losses), np.sqrt(1.0 / wins + 1.0 / losses)
        if mode - _REACH_DOWN * deviation > start:
            start, finest = mode - _REACH_DOWN * deviation, deviation
        end = max(end, mode + _REACH_UP * deviation + tail / losses)
    scale = 3.0 * finest
    growth = np.log1p((end - start) / scale) / CELLS
    for cell in range(CELLS):
        distance = scale * vectors.exp(growth * (cell + 0.5))
        odds = start + distance - scale
        work[LOG_MISS + cell] = -vectors.log(1.0 + vectors.exp(odds))
        work[LOG_RATE + cell] = odds + work[LOG_MISS + cell]
        work[WIDTH + cell] = distance * growth
        work[ALL_BELOW + cell], work[HAZARD + cell] = 1.0, 0.0


@kernel
def _integrate(work: np.ndarray, wins: float, losses: float) -> None:
    """For one arm and each cell: the chance of a draw below the cell, and its density over that chance."""
    scale, left = log_scale(wins, losses), 1.0
    for cell in range(CELLS):  # OWN_HAZARD first holds the cell's mass,
        exponent = scale + wins * work[LOG_RATE + cell] + losses * work[LOG_MISS + cell]
        work[OWN_HAZARD + cell] = vectors.exp(exponent) * work[WIDTH + cell] * (exponent > -50.0)
    for cell in range(CELLS - 1, -1, -1):  # and BELOW what the cells above it leave.
        work[BELOW + cell] = left
        left -= work[OWN_HAZARD + cell]
    for cell in range(CELLS):
        left = max(0.0, work[BELOW + cell])
        mass = min(left, work[OWN_HAZARD + cell])
        work[BELOW + cell] = left - mass
        work[OWN_HAZARD + cell] = mass / (left - 0.5 * mass) if mass else 0.0


@inlined
def _include(work: np.ndarray, arms: float) -> None:
    """Counts that many of the arm just integrated, raising its BELOW to their power by squaring."""
    for cell in range(CELLS):
        work[HAZARD + cell] += arms * work[OWN_HAZARD + cell]
    power = int(arms)
    while power:
        for cell in range(CELLS):
            below = work[BELOW + cell]
            work[ALL_BELOW + cell] *= below if power & 1 else 1.0
            work[BELOW + cell] = below * below
        power >>= 1
