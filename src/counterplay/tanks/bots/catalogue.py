"""Finding a bot by its name or in a user's file."""

import functools
import hashlib
import importlib.util
import sys
from pathlib import Path

from counterplay.core.errors import InputError, match_name
from counterplay.tanks.bots.programs import BOTS
from counterplay.tanks.bots.robot import Robot


def find_robot(name: str) -> type[Robot]:
    name = name.strip()
    if name.lower().endswith(".py"):
        path = Path(name).expanduser().resolve()
        if not path.is_file():
            raise InputError(f"There is no bot file {name}.")
        return _load(path, path.read_bytes())
    return BOTS[match_name(name.removeprefix("sample."), BOTS, "bot")]


@functools.cache
def _load(path: Path, source: bytes) -> type[Robot]:
    name = f"counterplay_bot_{hashlib.sha256(source).hexdigest()[:16]}"
    module = sys.modules[name] = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, None))
    module.__file__ = str(path)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        raise InputError(f"The bot file {path} fails to load: {type(error).__name__}: {error}") from None
    robots = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Robot) and value.__module__ == name
    ]
    finished = [robot for robot in robots if not robot.__subclasses__()]
    if len(finished) != 1:
        raise InputError(
            f"{path} must define one subclass of counterplay.tanks.bots.Robot, and defines {len(finished)}."
        )
    return finished[0]
