"""`counterplay.tournament`, beside `battle` on the same pairings. One core unless stated."""

import itertools
from collections.abc import Iterator

import counterplay
from counterplay.tanks.bots.programs import PAPER_BOTS, SAMPLE_BOTS
from speed.real_game import has_real_game
from speed.runs import fresh_path
from speed.timing import Row, Yardstick, once, seconds_each


def round_robin(sides: tuple[str, ...], battles: int, threads: int = 1, **options: object) -> float:
    """Seconds a round."""
    play = once(counterplay.tournament, *sides, battles=battles, threads=threads, **options)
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
        ("twelve sample bots", tuple(SAMPLE_BOTS), 3),
        ("Surfer and two sample bots", ("Surfer", "Walls", "Crazy"), 10),
    ]:
        cost = round_robin(sides, battles)
        yield Row("A tournament", case, cost, "round", Yardstick("battle", matches(sides, battles)))
    two_cores = round_robin(sides, battles, threads=2)
    yield Row("A tournament on two cores", case, two_cores, "round", Yardstick("one core", cost, 1.7))
    saving = round_robin(sides, battles, keep=fresh_path())
    yield Row("A tournament that keeps logs", case, saving, "round", Yardstick("without", cost))
    if has_real_game():
        duel, options = ("Walls", "SpinBot"), {"engine": "robocode", "threads": 1}
        cost = seconds_each(once(counterplay.tournament, *duel, battles=3, **options), spells=1)
        plain = seconds_each(once(counterplay.battle, *duel, rounds=30, **options), spells=1)
        yield Row("A tournament in the real game", "3 battles", cost, "call", Yardstick("battle", plain))
