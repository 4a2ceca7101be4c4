"""The Outguesser beside Greenberg against OpenSpiel's rock-paper-scissors bots.

Needs `pip install open_spiel`. The Outguesser's constants were chosen on the even half of the bots alone.
"""

import ctypes
import time

import numpy as np
import pyspiel
import tyro

from counterplay.core.intervals import mean_interval
from counterplay.outguess import Outguesser

THROWS = 1000
ROCK_PAPER_SCISSORS = [[0, -1, 1], [1, 0, -1], [-1, 1, 0]]
GAME = pyspiel.load_game(f"repeated_game(stage_game=matrix_rps(),num_repetitions={THROWS})")
BOTS = sorted(pyspiel.roshambo_bot_names())
PLAYERS = ["outguesser", "greenberg"]


def play_match(player: str, bot: str, seed: int) -> tuple[float, float]:
    """The player's return, and the seconds it spent."""
    ctypes.CDLL(None).srandom(seed + 1)  # The bots draw from the C library's stream.
    state, opponent = GAME.new_initial_state(), pyspiel.make_roshambo_bot(1, bot)
    ours = Outguesser(ROCK_PAPER_SCISSORS, seed) if player == "outguesser" else None
    peer = None if ours else pyspiel.make_roshambo_bot(0, player)
    spent = 0.0
    for _ in range(THROWS):
        their_move = opponent.step(state)
        start = time.perf_counter()
        if ours:
            decision = ours.choose()
            ours.observe(decision, their_move)
            move = decision.arm
        else:
            move = peer.step(state)
        spent += time.perf_counter() - start
        state.apply_actions([move, their_move])
    return state.returns()[0], spent


def with_margin(samples: np.ndarray) -> str:
    mean, _, high = mean_interval(samples)
    return f"{mean:7.1f} ± {high - mean:4.1f}"


def report_returns(matches: int = 20) -> None:
    seeds = np.arange(len(BOTS) * matches).reshape(len(BOTS), matches).tolist()
    returns = np.array(
        [
            [[play_match(player, bot, seed)[0] for seed in row] for bot, row in zip(BOTS, seeds, strict=True)]
            for player in PLAYERS
        ]
    )
    print(f"Return over {THROWS:,} throws, {matches} matches a bot, with 95% intervals")
    print(" " * 22 + "".join(f"{player:>16}" for player in PLAYERS))
    rows = {f"{index:2} {bot}": slice(index, index + 1) for index, bot in enumerate(BOTS)}
    rows |= {"even half (tuned on)": slice(0, None, 2), "odd half (held out)": slice(1, None, 2)}
    for label, bots in (rows | {"all": slice(None)}).items():
        print(f"{label:22}" + "".join(f"{with_margin(each[bots].mean(axis=0)):>16}" for each in returns))
    for player, table in zip(PLAYERS, returns, strict=True):
        lost_to = [bot for bot, row in zip(BOTS, table, strict=True) if mean_interval(row).high < 0]
        print(f"{player} loses beyond noise to: {', '.join(lost_to) or 'none'}")


if __name__ == "__main__":
    tyro.cli(report_returns, description=__doc__)
