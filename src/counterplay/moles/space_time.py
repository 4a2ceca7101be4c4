"""The game in which a strike must pick a moment as well as a hole, and lands after a reaction delay."""

from typing import ClassVar

import numpy as np

from counterplay.core.compiling import inlined, kernel
from counterplay.core.streams import random_below, random_uniform
from counterplay.moles.board import Adversary, Board, place_mole

STAY = 2  # Slots for which the mole is up.
ROUTE_CHANCE = 0.5
# Places in memory.
HOME, STRIDE, HOLE = range(3)


@inlined
def _near_home(board: Board) -> int:
    """Home, or a step from it along the grid. A step off the edge stays at home."""
    head, home = board.head, int(board.memory[HOME])
    rows, columns = ((0, 0), (0, 1), (0, -1), (1, 0), (-1, 0))[random_below(head, 5)]
    hole = home + rows * head.columns + columns
    return hole if 0 <= home % head.columns + columns < head.columns and 0 <= hole < head.holes else home


@kernel
def hide_in_space_and_time(board: Board) -> None:
    head, memory = board.head, board.memory
    if not head.round:
        memory[HOME], memory[STRIDE] = random_below(head, head.holes), 1 + random_below(head, head.holes - 1)
    on_route = random_uniform(head) < ROUTE_CHANCE
    hole = int(memory[HOLE] + memory[STRIDE]) % head.holes if on_route else _near_home(board)
    memory[HOLE] = hole
    rises = head.slots // 2 - 1 + random_below(head, 2) + random_below(head, 2)
    for slot in range(max(0, rises - head.delay), min(head.slots, rises + STAY - head.delay)):
        place_mole(board, hole * head.slots + slot, 1.0)


class SpaceTime(Adversary):
    """Half the time the mole moves on a fixed stride from its last hole; otherwise it comes up near home.

    It rises within a slot of the middle one and stays up for two. A strike hits if it lands in that time.
    """

    rule = hide_in_space_and_time
    sizes: ClassVar[dict[str, int]] = {"slots": 6}

    def new_memory(self) -> np.ndarray:
        return np.zeros(3)
