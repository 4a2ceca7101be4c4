"""Compiling a bot on its own, so that a new one never recompiles the engine."""

import functools
import itertools
import logging
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import types

from counterplay.core.compiling import callback, kernel_with
from counterplay.core.errors import InputError
from counterplay.core.jit.arithmetic import whole
from counterplay.core.jit.memory import clear, record_reader
from counterplay.core.jit.roots import compiler_lock
from counterplay.core.records import record
from counterplay.tanks.bots import plain
from counterplay.tanks.bots.digests import authors_digest, code_digest, files_digest
from counterplay.tanks.bots.interrupts import must_stop
from counterplay.tanks.bots.mistakes import is_ours
from counterplay.tanks.bots.resumable import OUT_OF_FUEL, PLACE_MARKER
from counterplay.tanks.bots.robot import Robot
from counterplay.tanks.bots.runtime import FAILED, LOOP_PASSES_PER_TURN, Program
from counterplay.tanks.bots.translate import Translation
from counterplay.tanks.engine.state import Tank

MAX_MEMORY_BYTES = 16 * 2**20

_CLUTTER = re.compile(r"_[vf]\d+\b|>>> | at 0x\w+|(?<=Record)\(.*;(True|False)\)|\. Raised from .*")
_SIGNATURE = types.int64(
    numba.from_dtype(Program.dtype), numba.from_dtype(Tank.dtype), types.int64, types.int64
)
_built: dict[type[Robot], "CompiledBot | plain.PlainBot"] = {}
_compiled: dict[str, Any] = {}  # by digest, as a file gives a new class each time it is read


@dataclass(frozen=True)
class CompiledBot:
    translation: Translation
    compiled: Any
    variables: np.dtype

    def fresh_memory(self) -> np.ndarray:
        """The bytes of its variables before a battle."""
        memory = np.zeros(1, self.variables)
        for name, value in self.translation.given.items():
            memory[name] = value
        return memory.view(np.uint8)

    def install(self, program: Program, tank: Tank, memory_offset: int) -> None:
        program.address, program.memory_offset, program.place = self.compiled.address, memory_offset, 0
        program.handles[list(self.translation.routines)] = True
        tank.reads_bearings = self.translation.reads_bearings

    def authors_digest(self) -> str:
        return authors_digest(self.translation)

    def describe_failure(self, program: Program, turn: int, error: BaseException | None) -> str:
        cause = "raised an error, such as an index out of range"
        if program.fuel < 0:
            cause = f"looped {LOOP_PASSES_PER_TURN:,} times without an `await`"
        lines = PLACE_MARKER.findall("\n".join(self.translation.functions.values()))
        place = f" It had last reached {lines[program.place - 1]}." if program.place else ""
        return f"{cause}, on turn {turn}.{place} As plain Python (--plain-python) it gives a traceback."


def build(robot: type[Robot], files: Sequence[Path] = ()) -> CompiledBot | plain.PlainBot:
    """Compiled, if it can be and allows it. `files` are those that it was read from."""
    if robot not in _built:
        with compiler_lock:
            try:
                if robot not in _built:
                    _built[robot] = _build(robot, files)
            except SyntaxError as mistake:
                raise InputError(f"The bot {robot.__name__} has a mistake: {mistake}") from None
    return _built[robot]


def _build(robot: type[Robot], files: Sequence[Path]) -> CompiledBot | plain.PlainBot:
    try:
        translation = Translation(robot)
        if not robot.plain_python:
            return _build_compiled(translation)
    except Exception as obstacle:  # Any Python may be met here, and all of it can still be run.
        is_mistake = isinstance(obstacle, SyntaxError) and obstacle.lineno is None  # not the parser's
        if is_mistake or is_ours(robot):
            raise
        if not robot.plain_python:
            _say_once(f"The bot {robot.__name__} runs as plain Python, which is slower: {obstacle}")
    return plain.PlainBot(robot, _plain_entry_point().address, files_digest(files))


@functools.cache
def _say_once(note: str) -> None:
    logging.getLogger(__name__).warning(note)


@functools.cache
def _plain_entry_point() -> Any:
    return callback(plain.entry_point, _SIGNATURE, __name__)


def _entry_point(program: Program, tank: Tank, memory: int, routine: int) -> int:
    """A template: each bot gets a copy whose globals hold its own `dispatch` and `variables_at`."""
    if is_watched and must_stop(program):  # type: ignore[name-defined]  # noqa: F821
        return FAILED
    try:
        return dispatch(variables_at(memory), program, tank, routine)  # type: ignore[name-defined]  # noqa: F821
    except Exception:
        return FAILED


def _build_compiled(translation: Translation) -> CompiledBot:
    if sum(np.dtype(kind).itemsize for kind in translation.fields.values()) > MAX_MEMORY_BYTES:
        raise ValueError(f"its variables take more than {MAX_MEMORY_BYTES >> 20} MiB.")
    variables, name = record(**(translation.fields or {"unused": "f8"})), f"bot_{code_digest(translation)}"
    if name not in _compiled:
        try:
            _compiled[name] = _compile(translation, variables, name)
        except Exception as error:  # Numba refuses code with errors of many types.
            raise ValueError(_explain(error, translation)) from None
    return CompiledBot(translation, _compiled[name], variables)


def _compile(translation: Translation, variables: np.dtype, bot_name: str) -> Any:
    scope: dict[str, Any] = {"__name__": __name__, "FAILED": FAILED, "clear": clear, "whole": whole}
    scope |= {"variables_at": record_reader(variables), **translation.constants}
    # Our own bots are known to end their turns soon. A user's must be open to Ctrl-C.
    scope |= {"is_watched": not is_ours(translation.robot), "must_stop": must_stop}
    numbers = itertools.count(1)  # Not the lines themselves, so that moving code compiles nothing again.
    for name, source in translation.functions.items():
        code = PLACE_MARKER.sub(lambda _: f"program.place = {next(numbers)}", source)
        if scope["is_watched"]:
            code = code.replace(f"if {OUT_OF_FUEL}:", "if program.fuel & 63 == 0 and must_stop(program):")
        exec(compile(code, f"<bot {name}>", "exec"), scope)
        # Machine code is linked by this name, and bots cached by different processes must not share one.
        scope[name].__qualname__ = f"{bot_name}_{name}"
        kernel_with(allocates=True, boundscheck=True)(scope[name])
    entry_point = FunctionType(_entry_point.__code__, scope)
    entry_point.__qualname__ = bot_name
    with warnings.catch_warnings(action="ignore", category=numba.NumbaWarning):
        return callback(entry_point, _SIGNATURE, __name__)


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
