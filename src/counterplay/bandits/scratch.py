"""Rows with a number for each available arm, side by side so that loops over them are quick.

An arm's *place* is its index in `state.awake` and in these rows. They follow `work` in memory and are not
saved. Every learner has the row of chances, and its `Layout` says how many it has in all.
"""

import numpy as np

from counterplay.bandits.state import Head, State
from counterplay.core.compiling import inlined, kernel, kernel_with
from counterplay.core.jit.memory import array_at

CHANCES = 0
# An `inlined` kernel that may return an array. These own no memory, so their reference counts compile away.
viewing = kernel_with(allocates=True, forceinline=True)


@inlined
def row_address(head: Head, row: int) -> int:
    """A row has room for every arm, available or not."""
    return head.work_at + 8 * (head.work_size + row * head.count)


@viewing
def row_of(state: State, row: int) -> np.ndarray:
    return array_at(row_address(state.head, row), (len(state.awake),), np.float64)


@viewing
def chances_of(state: State) -> np.ndarray:
    """What `weigh` last gave each available arm."""
    return row_of(state, CHANCES)


@kernel
def read_column(state: State, column: int, values: np.ndarray) -> None:
    if state.head.awake_count:
        for place in range(len(values)):
            values[place] = state.table[state.awake[place], column]
    else:
        for slot in range(len(values)):
            values[slot] = state.table[slot, column]


@kernel
def add_to_column(state: State, column: int, values: np.ndarray) -> None:
    if state.head.awake_count:
        for place in range(len(values)):
            state.table[state.awake[place], column] += values[place]
    else:
        for slot in range(len(values)):
            state.table[slot, column] += values[slot]


@kernel
def place_of_chosen(state: State) -> int:
    for place in range(state.head.awake_count):
        if state.awake[place] == state.head.slot:
            return place
    return state.head.slot
