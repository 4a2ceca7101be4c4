"""Stopping a plain-Python bot that never lets its turn end, or whose work another thread has called off."""

import ctypes
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from counterplay.core.threads import stop_signal

SECONDS_PER_TURN = 10.0  # of processor time, so that a pause in a debugger does not count
_TICK = 0.2


class StuckError(BaseException):
    """Not an `Exception`, which the bot's own loop might catch."""

    def __str__(self) -> str:
        return f"it ran for {SECONDS_PER_TURN:g} seconds without an `await`"


@dataclass
class Watch:
    thread: int
    stop: threading.Event
    call: object = None  # a new object for each call of a bot, and None between calls


class _Watchdog:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.watch: Watch | None = None
        self.thread: threading.Thread | None = None

    def patrol(self) -> None:
        last, since = None, 0.0
        while True:
            time.sleep(_TICK)
            watch, now = self.watch, time.process_time()
            if watch is None or (call := watch.call) is None:
                continue
            if call is not last:
                last, since = call, now
            if watch.stop.is_set() or now - since > SECONDS_PER_TURN:
                error = ctypes.py_object(KeyboardInterrupt if watch.stop.is_set() else StuckError)
                since = now
                if watch.call is call:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(watch.thread), error)


_watchdog = _Watchdog()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _Watchdog.__init__(_watchdog))


@contextmanager
def watching() -> Iterator[Watch]:
    """One thread at a time is inside this block."""
    with _watchdog.lock:
        if _watchdog.thread is None:
            _watchdog.thread = threading.Thread(target=_watchdog.patrol, name="bot watchdog", daemon=True)
            _watchdog.thread.start()
        outer, watch = _watchdog.watch, Watch(threading.get_ident(), stop_signal())
        try:
            _watchdog.watch = watch
            yield watch
        finally:
            _watchdog.watch = outer
