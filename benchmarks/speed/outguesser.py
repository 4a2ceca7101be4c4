"""`choose` and `observe` together, against an opponent who plays at random."""

import statistics
from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np

from counterplay.outguess import Outguesser
from speed.timing import PEER_LEAD, Row, Yardstick, seconds_each


def move_cost(payoff: np.ndarray, earlier_rounds: int) -> float:
    player, generator = Outguesser(payoff, seed=0), np.random.default_rng(0)

    def work(rounds: int = 50) -> int:
        for their_move in generator.integers(payoff.shape[1], size=rounds).tolist():
            player.observe(player.choose(), their_move)
        return rounds

    work(earlier_rounds)
    return seconds_each(work)


def rows() -> Iterator[Row]:
    if find_spec("pyspiel"):
        from outguess import PLAYERS, THROWS, play_match

        matches = [[play_match(player, "randbot", seed)[1] for player in PLAYERS] for seed in range(9)]
        ours, theirs = (statistics.median(spent) / THROWS for spent in zip(*matches, strict=True))
        yield Row(
            "Outguesser", "rock-paper-scissors", ours, "move", Yardstick("Greenberg", theirs, PEER_LEAD)
        )
    smallest = move_cost(np.eye(3), 2000)
    for case, payoff, earlier_rounds in (
        ("9 holes", np.eye(9), 2000),
        ("9 holes, after 30,000 rounds", np.eye(9), 30_000),
        ("100 holes", np.eye(100), 1100),
        ("1,000 holes", np.eye(1000), 100),
        ("a random table of 40 by 300", np.random.default_rng(0).random((40, 300)), 500),
    ):
        yardstick = Yardstick("3 holes, scaled by the moves", smallest * max(payoff.shape) / 3)
        yield Row("Outguesser in other games", case, move_cost(payoff, earlier_rounds), "move", yardstick)
