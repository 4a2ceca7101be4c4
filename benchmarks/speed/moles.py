"""Simulated rounds on one core, for each player and each adversary."""

import random
from collections.abc import Iterator
from importlib.util import find_spec

from counterplay.moles import ADVERSARIES, PLAYERS, Game, simulate
from speed.timing import PEER_LEAD, Row, Yardstick, once, seconds_each

OWN_ADVERSARIES = {
    "a table": lambda holes: [[0.5] * holes],
    "a function": lambda holes: lambda strikes, holes, random: 0,
}


def river_round() -> Yardstick | None:
    if not find_spec("river"):
        return None
    from river import bandit

    policy, holes, mole = bandit.Exp3(gamma=0.03, seed=0), list(range(9)), random.Random(1).random

    def work() -> int:
        for _ in range(1000):
            strike = policy.pull(holes)
            policy.update(strike, float(strike == int(mole() * 9)))
        return 1000

    return Yardstick("a loop over river's Exp3", seconds_each(work), PEER_LEAD)


def round_cost(player: str, name: str, holes: int) -> float:
    adversary = OWN_ADVERSARIES[name](holes) if name in OWN_ADVERSARIES else name
    game, rounds = Game(player, adversary, holes=holes, rounds=10**5, seed=0), 5000 if holes < 100 else 500
    game.play(max(rounds, 5 * holes))  # Past the start, where all holes are alike.
    return seconds_each(once(game.play, rounds), 0.02) / rounds


def simulated_round(players: str | None, adversaries: str | None, rounds: int, repeats: int) -> float:
    def work() -> int:
        return (
            rounds * repeats * len(simulate(players, adversaries, rounds=rounds, repeats=repeats, threads=1))
        )

    return seconds_each(work, spells=3 if players else 1)


def rows() -> Iterator[Row]:
    river = river_round()
    for case, rounds, repeats in (
        ("one long game", 4_000_000, 1),
        ("200 games of 20,000 rounds", 20_000, 200),
    ):
        cost = simulated_round("exp3", "uniform", rounds, repeats)
        yield Row("simulate", f"exp3, {case}", cost, "round", river)
    whole = simulated_round(None, None, 20_000, 2)
    yield Row("simulate", "the whole table", whole, "round", Yardstick("exp3 alone", cost))
    for holes in (9, 1000):
        exp3 = Yardstick("exp3 against uniform", round_cost("exp3", "uniform", holes))
        for player in PLAYERS:
            yield Row(
                "A player", f"{player}, {holes:,} holes", round_cost(player, "uniform", holes), "round", exp3
            )
        for name in [*ADVERSARIES, *OWN_ADVERSARIES]:
            yield Row(
                "An adversary", f"{name}, {holes:,} holes", round_cost("exp3", name, holes), "round", exp3
            )
    game = Game("exp3", "uniform", seed=0)
    yield Row("Game.step", "exp3, 9 holes", seconds_each(once(game.step)), "round", river)
