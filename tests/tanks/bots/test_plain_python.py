import copy
import random
import signal
import threading
import time
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import counterplay
import counterplay.tanks
from counterplay.core.threads import map_in_threads
from counterplay.tanks.bots import AdvancedRobot, kept, watchdog
from counterplay.tanks.bots.build import build
from counterplay.tanks.bots.catalogue import find_robot, forcing_plain_python
from counterplay.tanks.bots.plain import PlainBot
from counterplay.tanks.bots.programs import SAMPLE_BOTS
from counterplay.tanks.bots.robot import given
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play.arena import Arenas
from counterplay.tanks.play.rounds import play_rounds
from counterplay.tanks.play.stepping import Stepper

ORDINARY = """
import random
import numpy as np
from counterplay.tanks.bots import AdvancedRobot

class Hunter(AdvancedRobot):
    def __init__(self):
        self.scans, self.target = [], None

    async def run(self):
        while True:
            await self.swing_gun(360)

    def on_scan(self, event):
        self.scans.append(event)
        self.set_drive(random.uniform(-100, 100) + np.random.normal())
        self.set_shot({True: 3, False: 1}[event.distance < 200])
"""


def bot_file(folder, *lines, top=""):
    """The first of `lines` is line 7 of the file."""
    head = f"import random, statistics\nimport numpy as np\nfrom counterplay.tanks.bots import *\n{top}\n"
    body = "".join(f"        {line}\n" for line in lines)
    (folder / "bot.py").write_text(f"{head}class Bot(Robot):\n    async def run(self):\n{body}")
    return str(folder / "bot.py")


@pytest.fixture
def hunter(tmp_path):
    (tmp_path / "hunter.py").write_text(ORDINARY)
    return str(tmp_path / "hunter.py")


def results(robot, rounds=3, seed=5):
    arenas = Arenas([[robot], [SAMPLE_BOTS["Crazy"]], [SAMPLE_BOTS["RamFire"]]], Conditions())
    return play_rounds(arenas, np.array([seed], np.uint64), rounds, rounds)


@pytest.mark.parametrize("name", SAMPLE_BOTS)
def test_a_bot_plays_the_same_battle_compiled_or_not(name):
    plain = type(name, (SAMPLE_BOTS[name],), {"plain_python": True})
    assert isinstance(build(plain), PlainBot)
    assert results(plain).tobytes() == results(SAMPLE_BOTS[name]).tobytes()


@pytest.mark.parametrize(
    ("lines", "why", "printed"),
    [
        (["print(f'{self.energy / 8}')"], "line 7: an f-string", "12.5"),
        (["print('e' + str(self.energy))"], "line 7: `str`", "e100.0"),
        (["self.foe = None", "print(self.foe)"], "line 7: self.foe is not declared", "None"),
        (["pass", "print(random.randrange(4, 5))"], "line 8: `random`", "4"),
        (["print(statistics.mean([1, 2]))"], "line 7: ", "1.5"),
        (["print(max([1, -2], key=lambda n: -n))"], "line 7: `lambda`", "-2"),
        (["print(await self.wait())"], "line 7: an async method returns no value", "None"),
        (["try: 1 / 0", "except Exception as error: print(error)"], "line 8: ", "division by zero"),
        (["spot = (1, 'a')", "await self.wait()", "print(spot[1])"], "spot is used after", "a"),
    ],
)
def test_what_cannot_be_compiled_is_run_and_named_once(lines, why, printed, tmp_path, capsys, caplog):
    path = bot_file(tmp_path, *lines)
    counterplay.battle(path, path, rounds=1)
    assert capsys.readouterr().out.splitlines() == [printed] * 2
    (note,) = caplog.messages
    assert "runs as plain Python, which is slower: bot.py, line" in note and why in note


def test_the_library_serves_a_users_bot_in_plain_python():
    with forcing_plain_python():
        robot = find_robot(str(Path(__file__).parents[3] / "examples/library_bot.py"))
    assert counterplay.battle(robot, "SpinBot", rounds=2).sides[0].score_share > 0.7


def test_plain_python_can_be_forced_on_users_bots(tmp_path, caplog):
    with forcing_plain_python():
        mine, built_in = find_robot(bot_file(tmp_path, "await self.drive(5)")), find_robot("Fire")
    assert isinstance(build(mine), PlainBot) and not isinstance(build(built_in), PlainBot)
    assert not caplog.messages


def test_variables_start_afresh_each_round_and_kept_ones_each_battle():
    seen = []

    class Counter(AdvancedRobot):
        fresh, lasting = [], kept([])

        def __init__(self):
            self.own, self.own_lasting = [], kept([])

        async def run(self):
            for log in (lists := (self.fresh, self.own, self.lasting, self.own_lasting)):
                log.append(self.time)
            seen.append([len(log) for log in lists])
            try:
                await self.wait(10**6)
            finally:
                self.set_drive(500)

        def on_status(self):
            assert self.distance_left == 0

    counterplay.battle(Counter, "Fire", rounds=3, battle_rounds=2, threads=1)
    assert seen == [[1, 1, 1, 1], [1, 1, 2, 2], [1, 1, 1, 1]]


def test_the_seed_decides_the_random_modules_and_leaves_the_callers_alone(hunter):
    robot = find_robot(hunter)
    random.seed(1), np.random.seed(1)
    expected = random.random(), np.random.rand()
    random.seed(1), np.random.seed(1)
    played = results(robot)
    assert (random.random(), np.random.rand()) == expected

    stepper = Stepper(Arenas([[robot], [SAMPLE_BOTS["Crazy"]], [SAMPLE_BOTS["RamFire"]]], Conditions()), 5, 3)
    stepper.begin_round()
    while not stepper.arena.battle.decided:
        stepper.play_turn()
    assert stepper.arena.battle.scores.tobytes() == played[0].scores.tobytes()


def test_it_is_an_opponent_in_environments_and_each_battle_has_its_own(hunter):
    def views(count):
        envs = gymnasium.make_vec("counterplay/Tanks-v0", count, team_size=1, opponents=[hunter])
        envs.reset(seed=3)
        for _ in range(40):
            observations = envs.step(np.ones((count, 4), int))[0]
        return envs, observations

    (_, alone), (envs, several) = views(1), views(3)
    assert np.array_equal(alone[0], several[0]) and not np.array_equal(several[0], several[1])
    with pytest.raises(counterplay.InputError, match="cannot be copied in mid-battle"):
        copy.deepcopy(envs).step(np.ones((3, 4), int))


class Reader(AdvancedRobot):
    table = given(np.array([3.0, 7.0]))

    async def run(self):
        await self.drive(self.table[1])


def test_given_arrays_reach_a_compiled_opponent_in_an_environment():
    env = gymnasium.make("counterplay/Tanks-v0", team_size=1, opponents=[Reader])
    env.reset(seed=0)
    assert env.unwrapped.battles.arenas[0].battle.tanks[1].distance_left == 7


def test_a_runs_digest_of_it_follows_the_code_and_not_the_comments(tmp_path):
    def digest(*lines):
        return build(find_robot(bot_file(tmp_path, *lines))).authors_digest()

    assert digest("f'{1}'") == digest("f'{1}'  # one") != digest("f'{2}'")


def test_an_error_comes_with_the_bots_own_traceback(tmp_path, cli):
    path = bot_file(tmp_path, "await self.wait(3)", "first({})", top="def first(seen): return seen['foe']")
    outcome = cli("battle", path, "Fire", "--rounds", 1)
    assert outcome.code == 2
    assert "raised an error on turn 3" in outcome.err and "KeyError: 'foe'" in outcome.err
    frames = [line.split(", ", 1)[1] for line in outcome.err.splitlines() if line.startswith("  File")]
    assert frames == ["line 8, in run", "line 4, in first"]


def test_a_java_name_that_only_running_finds_gets_its_hint(tmp_path):
    with pytest.raises(counterplay.InputError, match="Did you mean shoot"):
        counterplay.battle(bot_file(tmp_path, "(lambda: self.fire(1))()"), "Fire")


def test_a_loop_without_an_await_is_stopped_at_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr(watchdog, "SECONDS_PER_TURN", 0.1)
    path = bot_file(tmp_path, "while True:", "    try: f'{self.x}'", "    except Exception: pass")
    with pytest.raises(counterplay.InputError, match=r"(?s)line [789], in run.*without an `await`"):
        counterplay.battle(path, "Fire")


class Thinker(AdvancedRobot):
    table = given(np.zeros(20_000))

    async def run(self):
        while self.energy > 0:
            self.set_drive(self.table.sum())


class PlainThinker(Thinker):
    plain_python = True


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("robot", [Thinker, PlainThinker])
def test_ctrl_c_reaches_a_busy_loop(robot, threads):
    results(SAMPLE_BOTS["Fire"], 1)
    arenas = Arenas([[robot], [SAMPLE_BOTS["Fire"]]], Conditions())

    def press():
        while arenas.records[0].battle.round_number != 0 or not arenas.records[0].battle.living:
            time.sleep(0.01)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            map_in_threads(lambda seed: play_rounds(arenas, seed, 1, 1), [np.zeros(1, np.uint64)], threads)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert arenas.records[0].programs[0].failed and arenas.records[0].programs[0].fuel > 0
