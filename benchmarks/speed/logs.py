"""Battle logs: making them beside `battle`, and saving and loading them beside the bare file."""

from collections.abc import Iterator

from safetensors.numpy import load_file

import counterplay
from counterplay.core.files import write_atomically
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play.battle_log import SUFFIX, BattleLog
from counterplay.tanks.play.match import play_logged
from counterplay.training.entrants import parse_sides
from speed.engine import MELEE
from speed.runs import fresh_path
from speed.timing import Row, Yardstick, once, seconds_each

CASES = {
    "Walls v SpinBot, 1 round": (("Walls", "SpinBot"), 1),
    "Walls v SpinBot, 35 rounds": (("Walls", "SpinBot"), 35),
    "Surfer v Surfer, 35 rounds": (("Surfer", "Surfer"), 35),
    "a melee of 10, 35 rounds": (MELEE, 35),
}


def rows() -> Iterator[Row]:
    for case, (names, rounds) in CASES.items():
        sides, path = parse_sides(names), fresh_path(SUFFIX)
        cost = seconds_each(once(play_logged, sides, Conditions(), rounds))
        plain = seconds_each(once(counterplay.battle, *names, rounds=rounds, battle_rounds=rounds, threads=1))
        yield Row("A battle's log", case, cost, "battle", Yardstick("battle", plain))
        cost = seconds_each(once(play_logged(sides, Conditions(), rounds)[0].save, path))
        plain = seconds_each(once(write_atomically, fresh_path(), path.read_bytes()))
        size = f"{path.stat().st_size / 1000:,.0f} kB"
        yield Row("Saving a battle's log", case, cost, "file", Yardstick("writing its bytes", plain), size)
        cost, plain = seconds_each(once(BattleLog.load, path)), seconds_each(once(load_file, path))
        yield Row("Loading a battle's log", case, cost, "file", Yardstick("safetensors alone", plain))
