"""Compiling a bot on its own, so that a new one never recompiles the engine."""

import itertools
import re
import threading
import warnings
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core.errors import NumbaWarning
from numba.extending import register_jitable

from counterplay.core.compiling import Record, cached_with
from counterplay.core.errors import InputError
from counterplay.core.records import record
from counterplay.tanks.bots.digests import code_digest
from counterplay.tanks.bots.intrinsics import clear, record_reader, whole
from counterplay.tanks.bots.resumable import PLACE_MARKER
from counterplay.tanks.bots.robot import Robot
from counterplay.tanks.bots.runtime import FAILED, PROGRAM
from counterplay.tanks.bots.translate import Translation
from counterplay.tanks.engine.state import Tank

MAX_MEMORY_BYTES = 16 * 2**20

_CLUTTER = re.compile(r"_[vf]\d+\b|>>> | at 0x\w+|(?<=Record)\(.*;(True|False)\)|\. Raised from .*")
_building = threading.Lock()
_built: dict[type[Robot], "Bot"] = {}
_compiled: dict[str, Any] = {}  # by digest, as a file gives a new class each time it is read


@dataclass(frozen=True)
class Bot:
    translation: Translation
    compiled: Any
    variables: np.dtype

    def fresh_memory(self) -> np.ndarray:
        """The bytes of its variables before a battle."""
        memory = np.zeros(1, self.variables)
        for name, value in self.translation.given.items():
            memory[name] = value
        return memory.view(np.uint8)

    def install(self, program: Record, tank: Record, memory_offset: int) -> None:
        robot = self.translation.robot
        program.address, program.memory_offset = self.compiled.address, memory_offset
        program.newly_fielded, program.place = True, 0
        program.handles[list(self.translation.routines)] = True
        tank.advanced, tank.reads_bearings = robot.advanced, self.translation.reads_bearings
        tank.shares_scans = robot.shares_scans and tank.teammates != 0

    def line_of(self, place: int) -> str:
        """The file and line for a `program.place`, which counts from 1."""
        return PLACE_MARKER.findall("\n".join(self.translation.functions.values()))[place - 1]


def build(robot: type[Robot]) -> Bot:
    with _building:
        try:
            return _built.get(robot) or _built.setdefault(robot, _build(robot))
        except (SyntaxError, ValueError) as error:
            raise InputError(f"The bot {robot.__name__} cannot be compiled: {error}") from None
        except RecursionError:
            raise InputError(f"The bot {robot.__name__} has an async method that awaits itself.") from None


def _entry_point(program: Record, tank: Record, memory: int, routine: int) -> int:
    """A template: each bot gets a copy whose globals hold its own `dispatch` and `variables_at`."""
    try:
        return dispatch(variables_at(memory), program, tank, routine)  # type: ignore[name-defined]  # noqa: F821
    except Exception:
        return FAILED


def _build(robot: type[Robot]) -> Bot:
    translation = Translation(robot)
    if sum(np.dtype(kind).itemsize for kind in translation.fields.values()) > MAX_MEMORY_BYTES:
        raise ValueError(f"its variables take more than {MAX_MEMORY_BYTES >> 20} MiB.")
    variables, name = record(**(translation.fields or {"unused": "f8"})), f"bot_{code_digest(translation)}"
    if name not in _compiled:
        try:
            _compiled[name] = _compile(translation, variables, name)
        except Exception as error:  # Numba refuses code with errors of many types.
            raise ValueError(_explain(error, translation)) from None
    return Bot(translation, _compiled[name], variables)


def _compile(translation: Translation, variables: np.dtype, bot_name: str) -> Any:
    scope: dict[str, Any] = {"__name__": __name__, "FAILED": FAILED, "clear": clear, "whole": whole}
    scope |= {"variables_at": record_reader(variables), **translation.constants}
    numbers = itertools.count(1)  # Not the lines themselves, so that moving code compiles nothing again.
    for name, source in translation.functions.items():
        code = PLACE_MARKER.sub(lambda _: f"program.place = {next(numbers)}", source)
        exec(compile(code, f"<bot {name}>", "exec"), scope)
        # Machine code is linked by this name, and bots cached by different processes must not share one.
        scope[name].__qualname__ = f"{bot_name}_{name}"
        register_jitable(error_model="numpy", boundscheck=True, no_cfunc_wrapper=True)(scope[name])
    entry_point = FunctionType(_entry_point.__code__, scope)
    entry_point.__qualname__ = bot_name
    signature = types.int64(numba.from_dtype(PROGRAM), numba.from_dtype(Tank.dtype), types.int64, types.int64)
    with cached_with(__name__) as can_cache, warnings.catch_warnings(action="ignore", category=NumbaWarning):
        return numba.cfunc(signature, cache=can_cache)(entry_point)


def _explain(error: Exception, translation: Translation) -> str:
    """The user's line and Numba's complaint about it, without the chain of calls that led there."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    parts = [[line.strip() for line in part.strip().splitlines()] for part in re.split("Failed in .*", text)]
    own = [part for part in parts if part and "<function bot_" not in part[0]] or [[type(error).__name__]]
    lines = [line for line in own[0] if line and not line.startswith(("During", "File", "There are", "- "))]
    cause = _CLUTTER.sub("", " ".join(lines[: 2 if lines[0].endswith(":") else 1]))[:300]
    if "setitem(readonly" in cause:
        cause = "lists and arrays outside the class are constants. Only variables of `self` can change."
    for name, number in re.findall(r"<bot (\w+)>\D+(\d+)", text):
        source = translation.functions[name].splitlines()[: int(number)]
        if places := PLACE_MARKER.findall("\n".join(source)):
            if lasting := re.search(r"self\.(\w+)_v\d+([.\[]| = )", source[-1]):
                cause += f". {lasting[1]} is used after an `await`, so it must be a number."
            return f"{places[-1]}: {cause}"
    return cause
