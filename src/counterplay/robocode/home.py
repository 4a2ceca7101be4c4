"""The scratch folder in which the game runs: its settings, and the robots and teams it may field."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from counterplay.core.errors import InputError, match_name
from counterplay.robocode.install import Install
from counterplay.robocode.robots import SAMPLE_PACKAGES, JavaRobot

RELAY = JavaRobot(name="relay.Relay")
PUPPETS = tuple(
    JavaRobot(name=f"puppet.{name}") for name in ("Fuzzer", "Duelist", "Rammer", "Banger", "Spender", "Idler")
)
Team = Sequence[JavaRobot]
# The names by which the game knows a team. It takes two entries under one name for a single team.
Entrants = dict[tuple[JavaRobot, ...], list[str]]

_KEY_PLACE = b"--------the key goes here-------"
KEY_LENGTH = len(_KEY_PLACE)
# The game gives a robot this many nanoseconds a turn, and 300 times as many to start a round. It often
# misses the signal that a robot has started, and then sits that second wait out. This value is two
# years, so no turn is skipped, and 300 times it overflows a Java long to 2 ms, so no round stalls.
_UNLIMITED = (2**64 + 2_000_000) // 300
_SETTINGS, _LIMIT_SETTING = Path("config", "robocode.properties"), "robocode.cpu.constant"
TO_BE_MEASURED = 0.0


def furnish(
    home: Path, install: Install, teams: Sequence[Team], key: str, thinking_time: float | None
) -> Entrants:
    """A team of one is a robot on its own. `thinking_time` is in seconds a turn, or TO_BE_MEASURED."""
    robots = home / "robots"
    robots.mkdir()
    limit = _UNLIMITED if thinking_time is None else round(thinking_time * 1e9)
    _write(home / _SETTINGS, "" if thinking_time == TO_BE_MEASURED else f"{_LIMIT_SETTING}={limit}")
    names: dict[JavaRobot, str] = {}
    sources: dict[str, Path | str] = {}
    for robot in dict.fromkeys(robot for team in teams for robot in team):
        names[robot] = _add_robot(robots, install, robot, key)
        source = robot.jar or "the game"
        if sources.setdefault(names[robot], source) != source:
            raise clash(robot.name, sources[names[robot]], source)
    entrants: Entrants = {}
    for number, team in enumerate(teams):
        name = names[team[0]] + "*" * (team[0] in (RELAY, *PUPPETS))
        if len(team) > 1:
            name, members = f"teams.Side{number}*", ",".join(names[robot] for robot in team)
            _write(robots / "teams" / f"Side{number}.team", f"team.members={members}")
        entrants.setdefault(tuple(team), []).append(name)
    return entrants


def clash(robot: str, one: Path | str, other: Path | str) -> InputError:
    return InputError(
        f"Both {one} and {other} hold {robot}, and the game cannot tell them apart. "
        "Package one with another version."
    )


def stored_thinking_time(home: Path) -> float:
    settings = dict(line.partition("=")[::2] for line in (home / _SETTINGS).read_text("latin-1").splitlines())
    return int(settings[_LIMIT_SETTING]) / 1e9


def add_jar(robots: Path, jar: Path) -> Path:
    """Each jar gets a name of its own, because two may share one."""
    return shutil.copyfile(jar, robots / f"robot{hash(jar) % 2**64}.jar")


def _add_robot(robots: Path, install: Install, robot: JavaRobot, key: str) -> str:
    if robot.jar:
        add_jar(robots, robot.jar)
        return robot.name
    if robot not in (RELAY, *PUPPETS):
        name = match_name(robot.name, _samples(install), "sample robot")
        package = name.partition(".")[0]
        if not (robots / package).exists():
            shutil.copytree(install.robots / package, robots / package, copy_function=shutil.copyfile)
        return name
    package, _, short = robot.name.partition(".")
    (robots / package).mkdir(exist_ok=True)
    for compiled in (install.classes() / package).iterdir():
        (robots / package / compiled.name).write_bytes(
            compiled.read_bytes().replace(_KEY_PLACE, key.encode())
        )
    _write(robots / package / f"{short}.properties", f"robot.classname={robot.name}")
    return robot.name


def _samples(install: Install) -> list[str]:
    found = [path for package in SAMPLE_PACKAGES for path in (install.robots / package).glob("*.class")]
    if not found:
        raise InputError(f"The game's sample robots are missing from {install.robots}.")
    described = [
        path for path in found if path.with_suffix(".properties").exists() or "team" in path.parent.name
    ]
    return sorted(f"{path.parent.name}.{path.stem}" for path in described)


def _write(path: Path, setting: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    escaped = "".join(sign if sign.isascii() and sign != "\\" else f"\\u{ord(sign):04x}" for sign in setting)
    path.write_text(f"{escaped}\nrobocode.version=1.9.3.9\n", "latin-1")
