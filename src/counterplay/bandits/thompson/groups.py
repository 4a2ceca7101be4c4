"""Arms with the same posterior are drawn from and integrated together.

With rewards of 0 and 1, a hundred thousand arms fall into a few hundred groups.
"""

import math
from typing import NamedTuple

import numpy as np

from counterplay.bandits.scratch import row_address, row_of
from counterplay.bandits.state import State
from counterplay.core.compiling import inlined, kernel
from counterplay.core.jit.memory import array_at

# Columns of the table.
PLAYS, REWARDS = range(2)
# Scratch rows. The hash table takes two.
_OF_ARM, _WINS, _LOSSES, _SIZES, _HASH_TABLE = range(1, 6)
SCRATCH_ROWS = _HASH_TABLE + 2
_EMPTY = -1


class Groups(NamedTuple):
    of_arm: np.ndarray  # [available arms]
    wins: np.ndarray  # [groups], in order of their first arms. The posterior is Beta(wins, losses).
    losses: np.ndarray
    sizes: np.ndarray


@kernel
def group_arms(state: State) -> Groups:
    head, table, count = state.head, state.table, 0
    of_arm = array_at(row_address(head, _OF_ARM), (len(state.awake),), np.int64)
    buckets = array_at(row_address(head, _HASH_TABLE), (4 * len(state.awake),), np.int32)
    wins, losses, sizes = row_of(state, _WINS), row_of(state, _LOSSES), row_of(state, _SIZES)
    for bucket in range(len(buckets)):
        buckets[bucket] = _EMPTY
    for place, slot in enumerate(state.awake):
        won, lost = 1.0 + table[slot, REWARDS], 1.0 + max(0.0, table[slot, PLAYS] - table[slot, REWARDS])
        bucket = _hash(won, lost, len(buckets))
        group = buckets[bucket]
        while group != _EMPTY and (wins[group] != won or losses[group] != lost):
            bucket = (bucket or len(buckets)) - 1
            group = buckets[bucket]
        if group == _EMPTY:
            group, count = count, count + 1
            buckets[bucket], wins[group], losses[group], sizes[group] = group, won, lost, 0.0
        of_arm[place] = group
        sizes[group] += 1.0
    return Groups(of_arm, wins[:count], losses[:count], sizes[:count])


@inlined
def _hash(wins: float, losses: float, limit: int) -> int:
    bits = np.float64(wins * math.pi + losses * math.e).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(bits >> np.uint64(32))) * limit >> 32


@kernel
def find_member(groups: Groups, group: int, rank: int) -> int:
    """The place of the group's arm that has `rank` others before it."""
    for place in range(len(groups.of_arm)):
        rank -= groups.of_arm[place] == group
        if rank < 0:
            return place
    return 0


@inlined
def log_scale(wins: float, losses: float) -> float:
    """The density of log odds is exp(log_scale) × rate^wins × (1 - rate)^losses."""
    return math.lgamma(wins + losses) - math.lgamma(wins) - math.lgamma(losses)
