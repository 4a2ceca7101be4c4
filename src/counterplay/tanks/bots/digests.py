"""Telling whether two translated bots are the same."""

import ast
import hashlib
from collections.abc import Iterable
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from counterplay.core.compiling import source_digest
from counterplay.tanks.bots.mistakes import is_ours
from counterplay.tanks.bots.resumable import PLACE_MARKER
from counterplay.tanks.bots.translate import Translation


def code_digest(translation: Translation) -> str:
    """Of everything that is compiled, our own part included."""
    sources = [PLACE_MARKER.sub("", source) for source in translation.functions.values()]
    constants = translation.constants.values()
    libraries = [source_digest(value.__module__) for value in constants if isinstance(value, FunctionType)]
    return _digest([sources, is_ours(translation.robot), translation.fields, *constants, *libraries])


def authors_digest(translation: Translation) -> str:
    """Of what the bot's author wrote. Runs store it, so it must not change with our releases."""
    robot = translation.robot
    ours = next(base for base in robot.__mro__ if is_ours(base))
    parts = [(ours.__name__, robot.advanced, robot.shares_scans), *translation.authors_parts]
    return _digest(sorted({_digest(part) for part in parts}))


def files_digest(files: Iterable[Path]) -> str:
    """The `authors_digest` of a bot that cannot be translated. Comments and layout do not count."""
    sources = [file.read_bytes() for file in files if file.suffix == ".py"]
    return _digest(ast.unparse(ast.parse(source)) for source in sources)


def _digest(parts: Iterable[Any]) -> str:
    digest, values = hashlib.sha256(), list(parts)
    for value in values:
        if isinstance(value, np.ndarray):
            digest.update(repr((value.dtype, value.shape)).encode() + value.tobytes())
        elif isinstance(value, tuple):
            digest.update(repr((len(value), getattr(value, "_fields", ()))).encode())
            values.extend(value)
        else:
            name = f"{value.__module__}.{value.__name__}" if isinstance(value, FunctionType) else repr(value)
            digest.update(name.encode() + b"\0")
    return digest.hexdigest()[:24]
