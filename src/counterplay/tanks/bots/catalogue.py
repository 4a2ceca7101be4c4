"""Finding a bot by its name or in a user's file."""

import importlib
import linecache
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from counterplay.core.errors import InputError, match_name
from counterplay.core.paths import user_path
from counterplay.tanks.bots.build import build
from counterplay.tanks.bots.mistakes import is_ours
from counterplay.tanks.bots.programs import BOTS
from counterplay.tanks.bots.robot import Robot

_MODULE = "counterplay_bot"
_loading = threading.RLock()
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
    path = user_path(given).resolve()
    if not path.is_file():
        raise InputError(f"There is no bot file {given}.")
    with _loading:
        with _importing_from(path.parent) as imports:
            robot = as_asked(_only_robot(_run(path), path))
        # Now, because the compiler reads the source again and the file may change.
        build(robot, [path, *sorted(imports)])
    return BotFile(robot, sorted(imports))


@contextmanager
def _importing_from(folder: Path) -> Iterator[set[Path]]:
    """Modules found in `folder` are forgotten afterwards, so that edits count and bots do not share them.

    Their files are then in the set that it gave.
    """
    files: set[Path] = set()
    before, wrote_bytecode = set(sys.modules), sys.dont_write_bytecode
    # Bytecode files miss an edit that keeps the size and falls within the same second.
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    for cached in [name for name in linecache.cache if Path(name).is_relative_to(folder)]:
        del linecache.cache[cached]
    try:
        yield files
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = wrote_bytecode
        for name in set(sys.modules) - before:
            top = name.partition(".")[0]
            file = Path(getattr(sys.modules[name], "__file__", None) or "")
            if top != "counterplay" and (file == folder / f"{top}.py" or file.is_relative_to(folder / top)):
                del sys.modules[name]
                files.add(file)


def _run(path: Path) -> ModuleType:
    module = sys.modules[_MODULE] = ModuleType(_MODULE)
    module.__file__ = str(path)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        place = f" at line {lines[-1]}" if lines else ""
        raise InputError(
            f"The bot file {path} fails to load{place}: {type(error).__name__}: {error}"
        ) from None
    return module


def _only_robot(module: ModuleType, path: Path) -> type[Robot]:
    robots = {
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Robot) and value.__module__ == _MODULE
    }
    finished = [robot for robot in robots if not robot.__subclasses__()]
    if len(finished) != 1:
        raise InputError(
            f"{path} must define one subclass of counterplay.tanks.bots.Robot, and defines {len(finished)}."
        )
    return finished[0]
