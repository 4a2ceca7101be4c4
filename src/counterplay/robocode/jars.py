"""Asking the game what a jar holds, since its descriptions are often stale and the game forgives that."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from counterplay.core.errors import InputError, match_name
from counterplay.core.paths import user_path
from counterplay.robocode.game import Game, start_game
from counterplay.robocode.home import clash
from counterplay.robocode.install import Location, find_install
from counterplay.robocode.robots import IN_JAR, JavaRobot


@contextmanager
def java_finder(location: Location = None) -> Iterator[Callable[[str], list[JavaRobot]]]:
    """Gives a function from a name that passes `names_java_robot` to its tanks. A jar starts the game."""
    with ExitStack() as stack:

        @cache
        def game() -> Game:
            return stack.enter_context(start_game(find_install(location), []))

        contents: dict[Path, tuple[dict[str, list[str]], dict[str, list[str]]]] = {}
        fielded: set[str] = set()

        def find(name: str) -> list[JavaRobot]:
            if not (match := IN_JAR.fullmatch(name)):
                return [JavaRobot(name=name)]
            jar = user_path(match["jar"])
            try:
                zipfile.ZipFile(jar).close()
            except (OSError, zipfile.BadZipFile) as error:
                raise InputError(f"Cannot read the robot jar {jar}: {error}") from None
            if jar.resolve() not in contents:
                contents[jar.resolve()] = game().contents_of(jar.resolve())
            members = _choose(jar, match["name"], *contents[jar.resolve()])
            fielded.update(members)
            _check_one_holder(fielded, {path: robots for path, (robots, _) in contents.items()})
            return [JavaRobot(name=member, jar=jar.resolve()) for member in members]

        yield find


def _check_one_holder(fielded: set[str], robots_by_jar: dict[Path, dict[str, list[str]]]) -> None:
    holders: dict[str, Path] = {}
    for jar, robots in robots_by_jar.items():
        for [name] in robots.values():
            if name in fielded and holders.setdefault(name, jar) != jar:
                raise clash(name, holders[name], jar)


def _choose(
    jar: Path, wanted: str | None, robots: dict[str, list[str]], teams: dict[str, list[str]]
) -> list[str]:
    """`wanted`, or else what the jar is named after, or else its only team, or else its only robot."""
    everything = teams | robots
    if not everything:
        raise InputError(
            f"{jar} holds no robot that the game can load. Make the jar with Robocode's "
            "Robot > Package robot or team, for a Java no newer than the one that runs the game."
        )
    if wanted:
        return everything[match_name(wanted, everything, "robot")]
    namesakes = [name for name in everything if f"{jar.stem}_".startswith(f"{name}_")]
    choices = namesakes or list(teams or robots)
    if len(choices) > 1:
        raise InputError(f"{jar} holds {', '.join(choices)}. Choose one, as in {jar}:{choices[0]}.")
    return everything[choices[0]]
