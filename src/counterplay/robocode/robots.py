"""Java robots as users name them: `sample.Target`, `my.Bot.jar`, `many.jar:my.Bot` or `my.Bot.jar:2`."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from counterplay.core.errors import InputError, check_range, match_name
from counterplay.core.paths import user_path
from counterplay.tanks.bots.programs import SAMPLE_BOTS
from counterplay.tanks.brain.pilot.policy import Controls
from counterplay.tanks.engine.rules import MAX_TANKS
from counterplay.tanks.play.arena import Driver
from counterplay.tanks.play.sides import Side

SAMPLE_PACKAGES = ("sample", "sampleex", "sampleteam")

_CLASS = r"[\w$]+(?:\.[\w$]+)*"
_IN_JAR = re.compile(rf"(?P<jar>.+\.jar)(?::(?P<name>(?!\d){_CLASS}))?(?::(?P<count>\d{{1,9}}))?", re.I)
_SAMPLE = re.compile(
    rf"(?P<name>(?:{'|'.join(SAMPLE_PACKAGES)})\.(?!py\b)(?P<short>\w+))(?::(?P<count>\d{{1,9}}))?", re.I
)
_PROPERTY = re.compile(r"^[ \t]*([\w.]+)[ \t]*[=:][ \t]*(.*?)[ \t\r]*$", re.MULTILINE)
_LONGEST_DESCRIPTION = 2**16


@dataclass(frozen=True)
class JavaRobot(Controls):
    """A tank that the real game drives. To our arena it is one whose orders come from outside."""

    name: str = ""  # its class, then a space and its version if it has one
    jar: Path | None = None  # None for a robot that comes with the game


def names_java_robot(entrant: object) -> bool:
    return any(map(_match, _members(entrant)))


def parse_real_side(entrant: Any, parse_side: Callable[[Any], Side]) -> Side:
    """Reads the Java robots in `entrant`, and leaves bots and runs to `parse_side`."""
    if not names_java_robot(entrant):
        return parse_side(entrant)
    team: list[Driver] = []
    for member in _members(entrant):
        if not (match := _match(member)):
            team += parse_side(member).teams[0]
            continue
        count = int(match["count"] or 1)
        check_range(f"The number of tanks in {member}", count, 1, MAX_TANKS - 1)
        if match.re is _SAMPLE:
            team += [JavaRobot(name=match["name"])] * count
        else:
            team += _read_jar(user_path(match["jar"]), match["name"]) * count
    return Side(",".join(_members(entrant)), [team])


def _members(entrant: object) -> list[str]:
    if not isinstance(entrant, str | os.PathLike):
        return []
    text = os.fspath(entrant).strip()
    return [text] if Path(text).is_file() else [member.strip() for member in text.split(",")]


def _match(member: str) -> re.Match[str] | None:
    if sample := _SAMPLE.fullmatch(member):
        if sample["short"].lower() in map(str.lower, SAMPLE_BOTS):
            return None
        if sample["short"].lower() != "jar":
            return sample
    return _IN_JAR.fullmatch(member)


def _read_jar(jar: Path, wanted: str | None) -> list[JavaRobot]:
    """The robot or team called `wanted`; without a name, the jar's only team, or else its only robot."""
    robots, teams = {}, {}
    for entry, properties in _descriptions(jar).items():
        if name := properties.get("robot.classname"):
            robots[name] = [f"{name} {properties.get('robot.version', '')}".strip()]
        elif members := properties.get("team.members"):
            teams[entry.removesuffix(".team").replace("/", ".")] = members.split(",")
    choices = teams | robots if wanted else teams or robots
    if not choices:
        raise InputError(f"{jar} holds no robot. Make the jar with Robocode's Robot > Package robot or team.")
    if not wanted and len(choices) > 1:
        raise InputError(f"{jar} holds {', '.join(choices)}. Choose one, as in {jar}:{next(iter(choices))}.")
    chosen = choices[match_name(wanted, choices, "robot")] if wanted else next(iter(choices.values()))
    names = [name.strip().removesuffix("*") for name in chosen]
    for name in names:
        if not re.fullmatch(rf"{_CLASS}(?: [^,\\\x00-\x1f]+)?", name):
            raise InputError(f"{jar} names its robot {name!r}, which is not a class and a version.")
    return [JavaRobot(name=name, jar=jar.resolve()) for name in names]


def _descriptions(jar: Path) -> dict[str, dict[str, str]]:
    found = {}
    try:
        with zipfile.ZipFile(jar) as archive:
            for entry in archive.namelist():
                if entry.endswith((".properties", ".team")):
                    with archive.open(entry) as file:
                        text = file.read(_LONGEST_DESCRIPTION).decode("latin-1")
                    found[entry] = dict(_PROPERTY.findall(text))
    except (OSError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"Cannot read the robot jar {jar}: {error}") from None
    return found
