"""Compiling a bot on its own, so that a new one never recompiles the engine."""

import functools
import hashlib
import threading
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.errors import NumbaError
from numba.extending import intrinsic, register_jitable

from counterplay.core.compiling import Record, cached_with
from counterplay.core.errors import InputError
from counterplay.tanks.bots.robot import Robot
from counterplay.tanks.bots.runtime import FAILED, PROGRAM
from counterplay.tanks.bots.translate import Translation
from counterplay.tanks.engine.state import TANK, record

MAX_MEMORY_BYTES = 16 * 2**20

_building = threading.Lock()


@dataclass(frozen=True)
class Bot:
    robot: type[Robot]
    compiled: Any
    routines: tuple[int, ...]
    memory_bytes: int

    def install(self, program: Record, tank: Record, memory_offset: int) -> None:
        program.address, program.memory_offset = self.compiled.address, memory_offset
        program.newly_fielded = True
        program.handles[list(self.routines)] = True
        tank.advanced = self.robot.advanced
        tank.shares_scans = self.robot.shares_scans and tank.teammates != 0


def build(robot: type[Robot]) -> Bot:
    with _building:
        try:
            return _build(robot)
        except (NumbaError, SyntaxError, ValueError, TypeError, AttributeError, OSError) as error:
            raise InputError(f"The bot {robot.__name__} cannot be compiled: {_cause(error)}") from None
        except RecursionError:
            raise InputError(f"The bot {robot.__name__} has an async method that awaits itself.") from None


def _cause(error: Exception) -> str:
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Failed in")]
    return "\n".join(line[:400] for line in lines[:4])


def _entry_point(program: Record, tank: Record, memory: int, routine: int) -> int:
    """A template: each bot gets a copy whose globals hold its own `dispatch` and `variables_at`."""
    try:
        return dispatch(variables_at(memory), program, tank, routine)  # type: ignore[name-defined]  # noqa: F821
    except Exception:
        return FAILED


@functools.cache
def _build(robot: type[Robot]) -> Bot:
    translation = Translation(robot)
    variables = record(**(translation.fields or {"unused": "f8"}))
    if variables.itemsize > MAX_MEMORY_BYTES:
        raise ValueError(f"its variables take more than {MAX_MEMORY_BYTES >> 20} MiB")
    scope = {
        "__name__": __name__,
        "FAILED": FAILED,
        "clear": _clear,
        "variables_at": _caster(variables),
        **translation.constants,
    }
    for name, source in translation.functions.items():
        exec(source, scope)
        register_jitable(error_model="numpy", boundscheck=True, no_cfunc_wrapper=True)(scope[name])
    entry_point = FunctionType(_entry_point.__code__, scope)
    entry_point.__qualname__ = f"bot_{_digest(translation)}"
    signature = types.int64(numba.from_dtype(PROGRAM), numba.from_dtype(TANK), types.int64, types.int64)
    with cached_with(__name__):
        compiled = numba.cfunc(signature, cache=True)(entry_point)
    return Bot(robot, compiled, tuple(translation.routines), variables.itemsize)


def _caster(variables: np.dtype) -> Any:
    record_type = numba.from_dtype(variables)

    @intrinsic
    def variables_at(_: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(record_type))

        return record_type(types.int64), generate

    return variables_at


@intrinsic
def _clear(_: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        cgutils.memset(builder, view.data, builder.mul(view.nitems, view.itemsize), 0)
        return context.get_dummy_value()

    return types.none(array), generate


def _digest(translation: Translation) -> str:
    digest = hashlib.sha256(repr((translation.functions, translation.fields)).encode())
    for value in translation.constants.values():
        if isinstance(value, np.ndarray):
            digest.update(repr((value.dtype, value.shape)).encode() + value.tobytes())
        else:
            name = f"{value.__module__}.{value.__name__}" if isinstance(value, FunctionType) else repr(value)
            digest.update(name.encode() + b"\0")
    return digest.hexdigest()[:24]
