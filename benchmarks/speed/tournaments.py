"""`counterplay.tournament` and battle logs, beside `battle` on the same pairings. One core unless stated."""

import itertools
from collections.abc import Iterator

import counterplay
from counterplay.tanks.bots.programs import PAPER_BOTS
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play.match import play_logged
from counterplay.training.entrants import parse_sides
from speed.timing import Row, Yardstick, once, seconds_each


def round_robin(sides: tuple[str, ...], battles: int, threads: int = 1) -> float:
    """Seconds a round."""
    play = once(counterplay.tournament, *sides, battles=battles, threads=threads)
    return seconds_each(play) / (10 * battles * len(sides) * (len(sides) - 1) / 2)


def matches(sides: tuple[str, ...], battles: int) -> float:
    def play() -> int:
        pairs = itertools.combinations(sides, 2)
        return sum(counterplay.battle(*pair, rounds=10 * battles, threads=1).rounds for pair in pairs)

    return seconds_each(play)


def rows() -> Iterator[Row]:
    for case, sides, battles in [
        ("five sample bots", tuple(PAPER_BOTS), 10),
        ("five sample bots, 1 battle a pairing", tuple(PAPER_BOTS), 1),
        ("Surfer and two sample bots", ("Surfer", "Walls", "Crazy"), 10),
    ]:
        cost = round_robin(sides, battles)
        yield Row("A tournament", case, cost, "round", Yardstick("battle", matches(sides, battles)))
    two_cores = round_robin(sides, battles, threads=2)
    yield Row("A tournament on two cores", case, two_cores, "round", Yardstick("one core", cost, 1.7))
    for names in (("Walls", "SpinBot"), ("Surfer", "Surfer")):
        cost = seconds_each(once(play_logged, parse_sides(names), Conditions(), 35))
        plain = seconds_each(once(counterplay.battle, *names, rounds=35, battle_rounds=35, threads=1))
        yield Row("A battle's log", " v ".join(names), cost, "battle", Yardstick("battle", plain))
