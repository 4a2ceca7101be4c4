"""Finding a bot by its name or in a user's file."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from counterplay.core.errors import match_name
from counterplay.core.user_files import loading, run_file
from counterplay.tanks.bots.build import build
from counterplay.tanks.bots.mistakes import is_ours
from counterplay.tanks.bots.programs import BOTS
from counterplay.tanks.bots.robot import Robot

_forcing_plain = ContextVar("forcing_plain", default=False)


class BotFile(NamedTuple):
    robot: type[Robot]
    imports: list[Path]  # The files beside it, or in packages beside it, that it imported.


def find_robot(name: str) -> type[Robot]:
    name = name.strip()
    if name.lower().endswith(".py"):
        return read_bot_file(name).robot
    return BOTS[match_name(name.removeprefix("sample."), BOTS, "bot")]


@contextmanager
def forcing_plain_python(force: bool = True) -> Iterator[None]:
    """Users' bots that are found inside this block are not compiled."""
    before = _forcing_plain.set(force)
    try:
        yield
    finally:
        _forcing_plain.reset(before)


def as_asked(robot: type[Robot]) -> type[Robot]:
    """The bot itself or, where plain Python is being forced, a subclass that runs so."""
    if not _forcing_plain.get() or is_ours(robot):
        return robot
    return type(robot.__name__, (robot,), {"plain_python": True, "__module__": robot.__module__})


def read_bot_file(given: str | Path) -> BotFile:
    """A file is read afresh each time, as are the files beside it that it imports."""
    with loading:
        file = run_file(given, "bot")
        robot = as_asked(file.only_subclass(Robot, "counterplay.tanks.bots.Robot"))
        # Now, because the compiler reads the source again and the file may change.
        build(robot, [file.path, *file.imports])
    return BotFile(robot, file.imports)
