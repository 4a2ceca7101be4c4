"""Riposte in `counterplay.battle` on one core, beside its jar in the real game. `train` has its training."""

from collections.abc import Iterator

import counterplay
from counterplay.tanks.bots.programs import PAPER_BOTS
from speed.real_game import real_duel
from speed.timing import PEER_LEAD, Row, Yardstick, seconds_each

ROUNDS = 3
# The sides, how many of their tanks are Ripostes, and `battle`'s options.
CASES = {
    "against Surfer": (("Riposte", "Surfer"), 1, {}),
    "against itself": (("Riposte", "Riposte"), 2, {}),
    "against Surfer, 400x400": (("Riposte", "Surfer"), 1, {"field": "400x400"}),
    "against Surfer, 5000x5000": (("Riposte", "Surfer"), 1, {"field": "5000x5000"}),
    "2v2 against Surfers, paper rules": (
        ("Riposte:2", "Surfer:2"),
        2,
        {"field": "1200x1200", "rules": "paper"},
    ),
    "5v5 against sample bots": (("Riposte:5", ",".join(PAPER_BOTS)), 5, {"field": "1200x1200"}),
    "in a melee of 10": (("Riposte", *PAPER_BOTS, *PAPER_BOTS)[:10], 1, {"field": "1000x1000"}),
}


def pace(sides: tuple[str, ...], **options: object) -> tuple[float, float]:
    """Seconds a round and seconds a turn."""

    def play() -> int:
        turns.append(counterplay.battle(*sides, rounds=ROUNDS, threads=1, **options).turns)
        return ROUNDS

    turns: list[int] = []
    seconds = seconds_each(play, spells=1)
    return seconds, seconds * ROUNDS / turns[-1]


def rows() -> Iterator[Row]:
    duel = ("Riposte", "Crazy")
    a_round, usual_turn = pace(duel)
    real = real_duel(duel, PEER_LEAD, rounds=ROUNDS)
    yield Row("Riposte", "against Crazy", a_round, "round", real, f"{1e6 * usual_turn:.0f} µs a turn")
    for case, (sides, ripostes, options) in CASES.items():
        a_round, a_turn = pace(sides, **options)
        yardstick = Yardstick("that duel's turn, for each Riposte", usual_turn * ripostes)
        yield Row(
            "Riposte in other battles", case, a_turn, "turn", yardstick, f"{1 / a_round:,.1f} rounds a second"
        )
