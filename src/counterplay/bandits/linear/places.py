"""Where the regression keeps its numbers.

The first features are *joint*: with a constant before them they make the n *terms* of an exact ridge
regression. Any others are *lone*: each has a weight and a precision for each arm, and no covariances.

An arm's row: weights [n], moments Σ x r [n], then the covariance and Σ x x' as triangles.
`work`: the scalars below, a row [n] for each statistic, a row for each lone feature, then scratch. A lone
feature's row is its largest square, weights [lanes] and precisions [lanes], with a lane for each slot.
A memo holds a vector's values, or for named features their numbers and then their values.
One of a length that neither can have (0, or 1 for named features) stands for the average context.
"""

import numpy as np

from counterplay.bandits.checks import MAX_TABLE_CELLS
from counterplay.bandits.linear.triangles import triangle
from counterplay.bandits.memory import Layout, Memory
from counterplay.core.errors import InputError

SCALARS = 13
TERMS, LONE_ROOM, LANES, FEATURES, IS_NAMED, EXPLORATION, RIDGE, CONTEXTS, LAST_FIT = range(9)
PLAYS, REWARDS, REWARD_SQUARES, IS_OPTIMISTIC = range(9, SCALARS)
VARIANCES = 1  # A scratch row.
# Of each term: what is taken off it, so that an offset costs no precision; then, of what is left, the mean,
# squared deviations and range; and its prior precision at the last fit.
STATISTICS = 6
SHIFT, MEAN, DEVIATIONS, LOWEST, HIGHEST, PENALTY = range(STATISTICS)


def layout_for(terms: int, lone_room: int, lanes: int) -> Layout:
    scratch, lone = 2 * terms + triangle(terms), lone_room * (1 + 2 * lanes)
    if lone > 2 * MAX_TABLE_CELLS:
        raise InputError(
            f"{lone_room:,} features for each of {lanes:,} arms are more than a learner can hold."
        )
    return Layout(
        width=2 * (terms + triangle(terms)),
        loss_columns=0,
        work_size=SCALARS + STATISTICS * terms + lone + scratch,
        memo_varies=True,
        scratch_size=scratch,
        scratch_rows=2,
    )


def sizes_of(work: np.ndarray) -> tuple[int, int, int]:
    return int(work[TERMS]), int(work[LONE_ROOM]), int(work[LANES])


def grow(memory: Memory, *sizes: int) -> None:
    """New features have no weight and no variance, so they change no prediction until they are fitted."""
    table, work = memory.lay_out(layout_for(*sizes))
    before, after = _parts(table, work, *sizes_of(work)), _parts(memory.table, memory.work, *sizes)
    for old, new in zip(before, after, strict=True):
        new[tuple(map(slice, old.shape))] = old
    memory.work[TERMS : LANES + 1] = sizes


def move_lane(memory: Memory, source: int, target: int) -> None:
    for part in _parts(memory.table, memory.work, *sizes_of(memory.work))[-2:]:
        part[:, target] = part[:, source]
        part[:, source] = 0.0


def _parts(table: np.ndarray, work: np.ndarray, terms: int, lone_room: int, lanes: int) -> list[np.ndarray]:
    of_row = np.split(table, np.cumsum([terms, terms, triangle(terms)]), axis=1)
    *of_work, lone, _ = np.split(
        work, np.cumsum([SCALARS, *[terms] * STATISTICS, lone_room * (1 + 2 * lanes)])
    )
    return of_row + of_work + np.split(lone.reshape(lone_room, 1 + 2 * lanes), [1, 1 + lanes], axis=1)
