import os
import re
import textwrap
from pathlib import Path

import pytest

import counterplay
from counterplay.tanks.bots.catalogue import find_robot
from counterplay.tanks.bots.robot import EVENT_FIELDS, Robot
from counterplay.tanks.bots.runtime import HANDLERS
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play.arena import Arenas
from counterplay.tanks.play.stepping import Stepper

ROOT = Path(__file__).parents[3]
IMPORTS = "import math, random\nimport numpy as np\nfrom counterplay.tanks.bots import *\n"
# A bot shows a number by ordering a drive of that length, with its speed capped at 0.
SHOWING = """
class Showing(AdvancedRobot):
    async def show(self, number):
        self.set_speed_cap(0)
        self.set_drive(number)
        await self.wait()
"""


def write(folder, source, name="bot.py"):
    (folder / name).write_text(IMPORTS + SHOWING + textwrap.dedent(source))
    return folder / name


def shown(path, turns, rounds=1):
    stepper = Stepper(Arenas([[find_robot(str(path))], [find_robot("SittingDuck")]], Conditions()), 0, rounds)
    numbers = []
    for _ in range(rounds):
        stepper.begin_round()
        for _ in range(turns):
            numbers.append(float(stepper.arena.battle.tanks[0].distance_left))
            stepper.play_turn()
    return numbers


def shown_in_python(path):
    """The same program, run by Python itself."""
    scope, numbers = {}, []
    exec(path.read_text(), scope)

    async def show(self, number):
        numbers.append(float(number))

    scope["Showing"].show = show
    with pytest.raises(StopIteration):
        scope["Bot"]().run().send(None)
    return numbers


PROGRAMS = {
    "loops": """
        WAYPOINTS = ((1, 2.5), (3, 4))

        class Bot(Showing):
            async def run(self):
                for outer in range(5, 0, -2):
                    inner = 0
                    while True:
                        inner += 1
                        if inner == 2:
                            continue
                        elif inner > 3:
                            break
                        await self.show(10 * outer + inner)
                    await self.first_over(outer)
                for x, y in WAYPOINTS:
                    await self.show(x * y)
                for size in (inner, 7.5, -inner):
                    inner += 1
                    await self.show(size)
                else:
                    await self.show(99)
                count = 0
                while count < 3:
                    if count > 0:
                        total = previous + count
                    else:
                        total = 100
                    previous = total
                    count += 1
                    await self.show(total)

            async def first_over(self, limit):
                for number in [1, 2, 4]:
                    if number > limit:
                        await self.show(number)
                        return
                await self.show(-1)
    """,
    "indexes": """
        TABLE = [3, 1, 4, 1, 5]

        class Bot(Showing):
            slot = 1
            cells = np.zeros((2, 3))
            history = [0, 0, 0]

            async def run(self):
                cells, mask = self.cells, 0
                for index in range(3):
                    await self.show(TABLE[index])
                    cells[self.slot, index] = TABLE[index + self.slot]
                    self.history[index] = index / 2
                    mask |= 1 << index
                    pair = (index, 2.5)
                    if pair[0] > 0:
                        await self.show(pair[1])
                self.cells *= 2
                await self.show_all(self.history)
                for _ in range(self.slot):
                    await self.show(cells[1, self.slot :].sum() + (mask & 6))

            async def show_all(self, numbers):
                for number in numbers:
                    await self.show(number)
    """,
    "calls": """
        class Settings:
            BONUS = 0.25

        def scaled(number, by=2, *, limit=math.inf):
            return min(number * by, limit)

        def bump(bot, amount=1):
            bot.count += amount

        async def show_count(bot):
            await bot.show(bot.count)

        class Base(Showing):
            count = 0

            async def run(self):
                await self.show(self.power())

            def power(self):
                return 1

        class Bot(Base):
            on_target = False

            async def run(self):
                await super().run()
                await Base.run(self)
                power = constant = self.power()
                await self.twice(second=scaled(power, limit=5), first=scaled(constant))
                await self.twice(self.half(7) + Settings.BONUS)
                bump(self, amount=3)
                self.on_target = self.doubled > 5
                await show_count(self)
                await self.show(self.on_target)

            def power(self):
                extra: float = 10
                return super().power() + extra

            async def twice(self, first, second=-3):
                await self.show(first)
                await self.show(second)

            @staticmethod
            def half(number):
                return number / 2

            @property
            def doubled(self):
                return 2 * self.count
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_compiled_program_does_what_python_does(name, tmp_path):
    path = write(tmp_path, PROGRAMS[name])
    expected = shown_in_python(path)
    assert len(expected) >= 8
    assert shown(path, len(expected)) == expected


def test_waits_count_turns_and_only_kept_variables_outlast_a_round(tmp_path):
    path = write(
        tmp_path,
        """
        class Bot(Showing):
            rounds, fresh = kept([0, 5]), np.array([1, 2])

            async def run(self):
                self.rounds[1] += 1
                self.fresh[1] += 1
                await self.show(100 * self.round_number + 10 * self.rounds[1] + self.fresh[1])
                await self.wait(2)
                await self.show(self.time)
        """,
    )
    assert shown(path, 4, rounds=2) == [63, 63, 63, 3, 173, 173, 173, 3]


def test_edits_count_at_once_in_the_file_and_in_those_it_imports(tmp_path):
    def edit(path, old, new):
        before = path.stat()
        path.write_text(path.read_text().replace(old, new))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    helper = tmp_path / "my_settings.py"
    helper.write_text("STEP = 10\ndef plus(number):\n    return number + 1\n")
    path = write(
        tmp_path,
        """
        import my_settings
        from my_settings import STEP

        class Bot(Showing):
            async def run(self):
                await self.show(my_settings.plus(STEP) + 100)
        """,
    )
    assert shown(path, 1) == [111]
    edit(helper, "= 10", "= 20")
    assert shown(path, 1) == [121]
    edit(helper, "+ 1", "+ 2")
    edit(path, "+ 100", "+ 300")
    assert shown(path, 1) == [322]


def test_a_file_saved_on_windows_with_a_comment_at_the_margin(tmp_path):
    source = "class Bot(Showing):\n\tasync def run(self):\n# café\n\t\tawait self.show(7)"
    path = tmp_path / "My Bot.PY"
    path.write_text(IMPORTS + SHOWING + source, "utf-8-sig", newline="\r\n")
    assert shown(path, 1) == [7]


def running(*lines):
    return "class Bot(Robot):\n    cells = np.zeros(3)\n    async def run(self):\n" + "".join(
        f"        {line}\n" for line in lines
    )


# The first line of `running` is line 13 of the file.
MISTAKES = [
    (running("await self.driv(5)"), "bot.py, line 13: there is no self.driv. Did you mean drive?"),
    (
        running("step = 1", "await self.drive(stepp)"),
        "line 14: the name stepp is not defined. Did you mean step?",
    ),
    (running("await drive(5)"), "line 13: the name drive is not defined. Did you mean self.drive?"),
    (running("self.set_drive(energy)"), "Did you mean self.energy?"),
    (running("self.drive(5)"), "line 13: drive takes turns, so write `await self.drive(...)`"),
    (running("await self.set_drive(5)"), "leave out the `await`"),
    (running("await self.drive()"), "missing a required argument: 'distance'"),
    (running("self.energy = 500"), "self.energy can only be read"),
    (running("self.set_drive(self.x())"), "self.x is not a method"),
    (running("self.free_gun"), "write self.free_gun(...)"),
    (running("self.set_drive(math.sine(1))"), "there is no math.sine. Did you mean sin"),
    (running("await super().run()"), "there is no super().run"),
    (running("while True:", "    self.set_drive(5)"), "times without an `await`, on turn 0"),
    (running("for _ in range(10**15):", "    self.set_drive(self.random())"), "times without an `await`"),
    (
        running("for i in range(9):", "    await self.wait()", "    self.cells[i] = 1"),
        "out of range, on turn 4. It had last reached bot.py, line 15.",
    ),
    (running("self.cells[self.x / 1000] = 1"), "raised an error"),
    (
        running("pass") + "    def on_status(self):\n        while True: self.cells[0] += 1\n"
        "    def on_scan(self): self.cells[1] = 1",
        "without an `await`, on turn 1. It had last reached bot.py, line 15.",
    ),
    (running("self.cells = np.ones(5000)"), "raised an error"),
    (running("await self.drive(5"), "fails to load: SyntaxError"),
    ("import nowhere_to_be_found", "fails to load at line 10: ModuleNotFoundError"),
    (
        "class Bot(Robot):\n    def on_scanned(self): pass",
        "on_scanned is not a handler. Did you mean on_scan?",
    ),
    ("class Bot(Robot):\n    def onHitWall(self): pass", "onHitWall is not a handler"),
    ("class Bot(Robot):\n    async def main(self): pass", "The main routine is `async def run(self)`"),
    ("class Bot(Robot):\n    def on_scan(self, a, b): pass", "written on_scan(self, event)"),
    ("class Bot(Robot):\n    def on_hit_wall(self, e): e.distance", "has no distance. It has time, bearing."),
    ("class Bot(Robot):\n    def on_scanned_robot(self): pass", "Did you mean on_scan?"),
    ("class Bot(Robot):\n    def onScannedRobot(self): pass", "Did you mean on_scan?"),
    ("class Bot(Robot):\n    def run(self): yield", "run cannot `yield`"),
    (running("self.fire(3)"), "there is no self.fire. Did you mean shoot?"),
    (running("await self.ahead(3)"), "Did you mean drive?"),
    (running("self.setTurnGunRightRadians(3)"), "Did you mean set_gun?"),
    (running("self.set_drive(self.getEnergy())"), "Did you mean energy?"),
    (running("self.turn_left(3)"), "takes no brackets. Did you mean turn?"),
    (
        running("print(f'{self.x}')", "if random.random() < 0:", "    self.drive(5)"),
        "line 15: drive takes turns",
    ),
    ("class One(Showing): pass\nclass Two(Showing): pass", "and defines 2"),
]


@pytest.mark.parametrize(("source", "message"), MISTAKES, ids=[message[-40:] for _, message in MISTAKES])
def test_a_mistake_gets_a_short_message(source, message, cli, tmp_path):
    path = write(tmp_path, source.replace("Bot(Robot)", "Bot(Showing)"))
    outcome = cli("battle", path, "SittingDuck", "--rounds", 1)
    assert outcome.code == 2
    assert message in outcome.err
    assert "Traceback" not in outcome.err and len(outcome.err.replace(str(path), "")) < 400


def test_the_example_beats_a_sample_bot():
    assert counterplay.battle(ROOT / "examples/my_bot.py", "Fire", rounds=50).sides[0].score_share > 0.7


def test_the_manual_lists_the_whole_api():
    manual = (ROOT / "docs/bots.md").read_text()
    assert {"run", *EVENT_FIELDS} == set(HANDLERS)
    public = {name for name in vars(Robot) if name[0] != "_"} - {"advanced", "shares_scans"}
    assert public <= set(re.findall(r"`(\w+)[`(]", manual))
    for handler, fields in EVENT_FIELDS.items():
        row = next(line for line in manual.splitlines() if line.startswith(f"| `{handler}`"))
        assert tuple(re.findall(r"`(\w+)`", row.split("|")[3])) == fields


@pytest.mark.parametrize("reading", ["event.bearing", "bearing_of(event)"])
def test_a_scan_has_its_bearing_however_the_bot_reads_it(tmp_path, reading):
    source = f"""
        def bearing_of(sighting):
            return sighting.bearing

        class Bot(Showing):
            async def run(self):
                await self.swing_radar(360)

            async def on_scan(self, event):
                direction = math.degrees(math.atan2(event.x - self.x, event.y - self.y))
                await self.show(1000 + wrap({reading} + self.heading - direction))
    """
    assert max(shown(write(tmp_path, source), 9)) == pytest.approx(1000)
