"""Letting Ctrl-C reach a compiled bot that is busy."""

import ctypes
import os

from numba import types

from counterplay.core.compiling import inlined
from counterplay.core.jit.python_calls import c_callback, python_callback
from counterplay.core.threads import stop_signal
from counterplay.tanks.bots.runtime import FAILED, Program


def _check_in(_: int) -> int:
    """On the main thread, merely running Python lets a signal be raised."""
    if stop_signal().is_set():
        raise KeyboardInterrupt
    return 0


_call_check_in = python_callback(_check_in, FAILED)
_seconds = c_callback(ctypes.CDLL("msvcrt" if os.name == "nt" else None).time, types.int64(types.int64))


@inlined
def must_stop(program: Program) -> bool:
    """Whether the program is out of fuel or interrupted. It asks Python once a second."""
    now = _seconds(0)
    if now == program.checked_in:
        return program.fuel < 0
    program.checked_in = now
    return _call_check_in((now,)) == FAILED or program.fuel < 0
