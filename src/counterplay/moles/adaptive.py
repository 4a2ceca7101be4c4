"""Adversaries that answer the player."""

import numpy as np

from counterplay.bandits import vectors
from counterplay.core.compiling import kernel
from counterplay.core.streams import random_below
from counterplay.moles.board import Adversary, Board, place_mole

# Memory holds the strikes of this many rounds, then how many of them each hole took.
WINDOW = 30


@kernel
def hide_from_recent_strikes(board: Board) -> None:
    head, memory = board.head, board.memory
    if head.round:
        oldest = (head.round - 1) % WINDOW
        if head.round > WINDOW:
            memory[WINDOW + int(memory[oldest])] -= 1.0
        memory[oldest] = head.last_strike
        memory[WINDOW + head.last_strike] += 1.0
    quietest, fewest = 0, np.inf
    for hole in range(min(head.holes, WINDOW + 1)):  # One of these is unstruck, however many holes follow.
        quietest = hole if memory[WINDOW + hole] < fewest else quietest
        fewest = min(fewest, memory[WINDOW + hole])
    place_mole(board, quietest, 1.0)


@kernel
def hide_from_likely_strikes(board: Board) -> None:
    least, ties = vectors.least(board.chances), 0
    for hole in range(board.head.holes):
        ties += board.chances[hole] == least
    skips = random_below(board.head, ties)
    for hole in range(board.head.holes):
        skips -= board.chances[hole] == least
        if skips < 0:
            place_mole(board, hole, 1.0)
            return


class AntiFrequency(Adversary):
    """The mole is in the hole struck least in the last 30 rounds; the lowest wins ties."""

    rule = hide_from_recent_strikes

    def new_memory(self) -> np.ndarray:
        return np.zeros(WINDOW + self.setup.holes)

    def arms_to_replay(self) -> range:
        return range(min(self.setup.holes, 2))  # It treats a player of any later hole as it does one of 1.


class MindReader(Adversary):
    """Works out the player's next probabilities from the history, and hides where it is least likely.

    It cannot see the player's random draw. Against a person it goes by how often each hole was struck.
    """

    rule = hide_from_likely_strikes
    reads_player = True

    def arms_to_replay(self) -> range:
        return range(1)  # It treats all holes alike.
