"""`counterplay.battle`, on one core unless stated. Turns are counted up to the deciding one."""

from collections.abc import Iterator

import counterplay
from counterplay.tanks.bots.programs import BOTS, PAPER_BOTS
from speed.real_game import FIELD, TEAMS, real_duel, real_rounds
from speed.runs import trained
from speed.timing import REPOSITORY, Row, Yardstick, seconds_each

MELEE = (*PAPER_BOTS, *PAPER_BOTS)
SHAPES = {
    "duel": (("Walls", "SpinBot"), 2),
    "2v2": (TEAMS, 4),
    "5v5": ((",".join(PAPER_BOTS),) * 2, 10),
    "melee of 10": (MELEE, 10),
}
PAPER_PAIRINGS = [("Walls", "Crazy", 1)] + [
    ("Surfer", other, size) for size in (1, 2) for other in ("Crazy", "Surfer")
]


def pace(*sides: object, spell: float = 0.1, threads: int = 1, **options: object) -> tuple[float, float]:
    """Seconds a round and seconds a turn."""

    def play(rounds: int) -> int:
        played.append(counterplay.battle(*sides, rounds=rounds, threads=threads, **options))
        return rounds

    played: list = []
    batch = 10 * max(1, round(spell / 10 / seconds_each(lambda: play(20), 1e-3, 1)))
    seconds = seconds_each(lambda: play(batch), spell / 2)
    return seconds, seconds * batch / played[-1].turns


def plain(name: str) -> type:
    return type(name, (BOTS[name],), {"plain_python": True})


def plain_python_rows() -> Iterator[Row]:
    duel, turns = SHAPES["duel"][0], []
    cases = {
        " v ".join(duel) + ", both plain": list(map(plain, duel)),
        "my_bot.py v SpinBot": [str(REPOSITORY / "examples/my_bot.py"), "SpinBot"],
    }
    for case, sides in cases.items():
        a_round, a_turn = pace(*sides, spell=0.5, plain_python=True)
        rates = f"{1 / a_round:,.0f} rounds a second, {1e6 * a_turn:.1f} µs a turn"
        yield Row("Bots in plain Python", case, a_round, "round", real_duel(duel, 3), rates)
        turns.append(a_turn)
    _, a_turn = pace(*map(plain, MELEE), spell=0.5)
    duels = Yardstick("five such duels' turns", 5 * turns[0])
    yield Row("Many bots in plain Python", "a melee of 10", a_turn, "turn", duels)


def rows() -> Iterator[Row]:
    one_core, usual_turn = pace(*TEAMS, field=FIELD, spell=0.5)
    rates = f"{1 / one_core:,.0f} rounds and {1 / usual_turn:,.0f} turns a second"
    yield Row("The engine", f"{' v '.join(TEAMS)}, {FIELD}", one_core, "round", real_rounds(1, 300), rates)
    two_cores, _ = pace(*TEAMS, field=FIELD, spell=0.5, threads=2)
    yield Row("The engine on two cores", "the same", two_cores, "round", Yardstick("one core", one_core, 1.7))

    def row(feature: str, case: str, tanks: int, *sides: object, **options: object) -> Row:
        a_round, a_turn = pace(*sides, **options)
        yardstick = Yardstick("that 2v2's turn, scaled by the tanks", usual_turn * tanks / 4)
        return Row(feature, case, a_turn, "turn", yardstick, f"{1 / a_round:,.0f} rounds a second")

    for shape, (sides, tanks) in SHAPES.items():
        for field in ("400x400", "800x600", "5000x5000"):
            yield row(shape.capitalize(), field, tanks, *sides, field=field)
    yield row("Short battles", "2v2, of one round each", 4, *TEAMS, field=FIELD, battle_rounds=1)
    for name in [name for name in BOTS if name != "Riposte"]:  # It has its own section.
        yield row(name, "against Crazy", 2, name, "Crazy", spell=0.05)
    for one, other, size in PAPER_PAIRINGS:
        sides, case = (f"{one}:{size}", f"{other}:{size}"), f"{size}v{size} against {other}, paper rules"
        yield row(one, case, 2 * size, *sides, field=FIELD, rules="paper")
    yield row("A user's bot", "my_bot.py against Crazy", 2, str(REPOSITORY / "examples/my_bot.py"), "Crazy")
    yield from plain_python_rows()
    yield row("A line-up", "of two teams of bots", 4, "Walls:2+Fire:2", "Crazy:2", field=FIELD)
    for controls in ("tactical", "raw"):
        for size in (2, 5):
            sides = f"{trained(controls).path}:{size}", f"Crazy:{size}"
            yield row(f"A run under {controls} controls", f"{size}v{size}", 2 * size, *sides, field=FIELD)
