"""Each command on a tiny job once compiled, from start to exit, beside importing its libraries."""

import functools
from collections.abc import Callable, Iterator

from counterplay.cli import COMMANDS
from speed.real_game import has_real_game
from speed.runs import fresh_path
from speed.timing import REPOSITORY, Row, Yardstick, run_python

_BANDIT = "from counterplay.bandits import Exp3; b = Exp3(9); b.update(b.choose(), 1.0)"
_FEATURES = "from counterplay.bandits import LinUCB; b = LinUCB(9); b.update(b.choose(context=[1, 2]), 1.0)"
_OUTGUESSER = """
from counterplay.outguess import Outguesser
player = Outguesser([[1, 0], [0, 1]])
player.observe(player.choose(), 0)
"""
_ENVIRONMENT = """
import gymnasium, counterplay.tanks
env = gymnasium.make("counterplay/Tanks-v0")
env.reset()
env.step(env.action_space.sample())
"""
# The command serves until it is stopped, so this asks its application for a first game instead.
_PLAY = """
import sys
from counterplay.web.app import create_app
assert create_app().test_client().post("/api/games", json={"hammer": sys.argv[1], "mole": "human"}).json["id"]
"""
NUMBA, JAX = "numba", "numba, jax, optax"
RUN = REPOSITORY / "tests/cli/data/team-format-1"
TRACE = REPOSITORY / "tests/tanks/data/traces/03-bullet-duel.json.gz"


def command(*arguments: object) -> list:
    return ["-m", "counterplay", *arguments]


def _study() -> list:
    path = fresh_path(".toml")
    path.write_text("rounds = 100\nseeds = 1\n[entries.PPO]\n")
    return command("study", path, "--out", fresh_path())


# What each needs, and a maker of Python's arguments.
PROGRAMS: dict[str, tuple[str, Callable[[], list]]] = {
    "a bandit's first step": (NUMBA, lambda: ["-c", _BANDIT]),
    "LinUCB's first step": (NUMBA, lambda: ["-c", _FEATURES]),
    "the Outguesser's first move": (NUMBA, lambda: ["-c", _OUTGUESSER]),
    "an environment's first step": (NUMBA, lambda: ["-c", _ENVIRONMENT]),
    "moles": (NUMBA, lambda: command("moles", "--rounds", 100, "--repeats", 2)),
    "play, its first game": (NUMBA, lambda: ["-c", _PLAY, "outguesser"]),
    "play, against Exp3": (NUMBA, lambda: ["-c", _PLAY, "exp3"]),
    "verify": (NUMBA, lambda: command("verify", TRACE)),
    "battle": (NUMBA, lambda: command("battle", "Walls,SpinBot", "Fire,Crazy")),
    "battle with Riposte": (NUMBA, lambda: command("battle", "Riposte", "Walls", "--rounds", 1)),
    "tournament": (NUMBA, lambda: command("tournament", "Walls", "Fire", "Crazy", "--battles", 1)),
    "evaluate": (
        JAX,
        lambda: command("evaluate", RUN, "--rounds", 10, "--opponents", "Walls", "--repeats", 2),
    ),
    "train": (
        JAX,
        lambda: command(
            "train", "--method", "ppo", "--rounds", 100, "--opponents", "Walls", "--out", fresh_path()
        ),
    ),
    "study": (JAX, _study),
}
if has_real_game():
    PROGRAMS["export"] = (
        NUMBA,
        lambda: command("export", "Walls", "--name", "me.Walls", "--out", fresh_path()),
    )


def warm_seconds(arguments: Callable[[], list]) -> float:
    return min(run_python(*arguments()).seconds for _ in range(2))


@functools.cache
def importing(libraries: str) -> Yardstick:
    return Yardstick(f"import {libraries}", warm_seconds(lambda: ["-c", f"import {libraries}"]))


def rows() -> Iterator[Row]:
    for name in COMMANDS:
        cost = warm_seconds(functools.partial(command, name, "--help"))
        yield Row("--help", name, cost, "start", importing("tyro"))
    for name, (libraries, arguments) in PROGRAMS.items():
        yield Row(f"Warm start: {name}", "tiny job", warm_seconds(arguments), "start", importing(libraries))
