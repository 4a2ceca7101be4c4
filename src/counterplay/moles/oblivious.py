"""Adversaries that ignore the player."""

import numpy as np

from counterplay.core.compiling import inlined, kernel
from counterplay.core.streams import random_below, random_uniform
from counterplay.moles.board import Adversary, Board, place_mole

RARE_MOLE_CHANCE = 0.25
# The chance that the mole goes to its favourite hole rather than to a random one.
STOCHASTIC_LOYALTY, SWITCHING_LOYALTY = 0.2, 0.5
FAVOURITE = 0  # Its place in memory.


@kernel
def hide_anywhere(board: Board) -> None:
    place_mole(board, random_below(board.head, board.head.holes), 1.0)


@kernel
def hide_rarely(board: Board) -> None:
    if random_uniform(board.head) < RARE_MOLE_CHANCE:
        hide_anywhere(board)


@inlined
def _favour(board: Board, loyalty: float) -> None:
    if not board.head.round:
        board.memory[FAVOURITE] = random_below(board.head, board.head.holes)
    if random_uniform(board.head) < loyalty:
        place_mole(board, int(board.memory[FAVOURITE]), 1.0)
    else:
        hide_anywhere(board)


@kernel
def hide_in_favourite(board: Board) -> None:
    _favour(board, STOCHASTIC_LOYALTY)


@kernel
def hide_in_changing_favourite(board: Board) -> None:
    head = board.head
    if head.round % -(-head.rounds // head.segments) == 0:
        board.memory[FAVOURITE] = (
            board.memory[FAVOURITE] + 1 + random_below(head, head.holes - 1)
        ) % head.holes
    _favour(board, SWITCHING_LOYALTY)


class Uniform(Adversary):
    """The mole is in a uniformly random hole."""

    rule = hide_anywhere


class WorstCase(Adversary):
    """One round in four a mole is in a random hole; otherwise there is none."""

    rule = hide_rarely


class Stochastic(Adversary):
    """One round in five the mole goes to its favourite hole; otherwise to a random one."""

    rule = hide_in_favourite

    def new_memory(self) -> np.ndarray:
        return np.zeros(1)


class Switching(Stochastic):
    """Half the time the mole goes to its favourite hole, which changes with each segment of the game."""

    rule = hide_in_changing_favourite
