"""Calling Python, or the C library, from compiled code that is cached on disk."""

import ctypes
import threading
from collections.abc import Callable
from types import TracebackType
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from counterplay.core.jit.memory import POINTER

_caught = threading.local()


def take_error() -> BaseException | None:
    """The first that a callback has raised in this thread since the last call."""
    return vars(_caught).pop("error", None)


def _keep_error(error: BaseException, traceback: TracebackType | None = None) -> None:
    vars(_caught).setdefault("error", error.with_traceback(traceback))


def _symbol_of(function: Callable[..., Any]) -> str:
    """Cached code cannot hold an address, but it can hold a name."""
    name = f"{function.__module__}.{function.__name__}"
    binding.add_symbol(name, id(function))
    return name


def python_callback(function: Callable[..., int], failure: int) -> Any:
    """Compiled code calls the result with a tuple of integers and records, which arrive as addresses.

    If `function` raises, the call gives `failure` and `take_error` the error. A callback made by ctypes would
    lose a Ctrl-C, which Python raises before the function's first line.
    """
    callee, keeper = _symbol_of(function), _symbol_of(_keep_error)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        python, number = context.get_python_api(builder), ir.IntType(64)
        outcome = cgutils.alloca_once_value(builder, number(failure))
        lock = python.gil_ensure()
        boxes = [
            python.long_from_longlong(value if value.type == number else builder.ptrtoint(value, number))
            for value in cgutils.unpack_tuple(builder, arguments[0])
        ]
        result = python.call_function_objargs(python.get_c_object(callee), boxes)
        with builder.if_else(cgutils.is_null(builder, result)) as (raised, returned):
            with raised:
                _hand_over_error(python, builder, keeper)
            with returned:
                builder.store(python.long_as_longlong(result), outcome)
        for box in (result, *boxes):
            python.decref(box)
        python.gil_release(lock)
        return builder.load(outcome, typ=number)

    return intrinsic(lambda _, arguments: (types.int64(arguments), generate))


def _hand_over_error(python: Any, builder: Any, keeper: str) -> None:
    places = [cgutils.alloca_once(builder, python.pyobj) for _ in range(3)]
    for name in ("PyErr_Fetch", "PyErr_NormalizeException"):
        kind = ir.FunctionType(ir.VoidType(), [POINTER] * len(places))
        builder.call(cgutils.get_or_insert_function(builder.module, kind, name), places)
    kind, error, traceback = (builder.load(place, typ=python.pyobj) for place in places)
    result = python.call_function_objargs(python.get_c_object(keeper), [error, traceback])
    python.err_clear()
    for part in (result, kind, error, traceback):
        python.decref(part)


def c_callback(function: Any, signature: Any) -> Any:
    """A function that ctypes has loaded, for compiled code to call."""
    name = f"counterplay_{function.__name__}"
    binding.add_symbol(name, ctypes.cast(function, ctypes.c_void_p).value)
    return types.ExternalFunction(name, signature)
