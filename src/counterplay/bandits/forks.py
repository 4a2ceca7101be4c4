"""Locks, and what they guard, across a fork."""

import os
import threading
import time
from itertools import count
from typing import Any, NoReturn
from weakref import WeakValueDictionary

_PATIENCE = 1.0  # Seconds that a fork waits for calls in other threads to end.
# In order of creation, which puts an object before any that it makes and calls under its lock.
_guarded: "WeakValueDictionary[int, Guarded]" = WeakValueDictionary()
_serials = count()
_forking = threading.local()


class Guarded:
    """Has a lock that a fork waits for, so that the child gets a whole state and a free lock."""

    def __init__(self) -> None:
        self._lock: Any = threading.RLock()
        _guarded[next(_serials)] = self

    def _before_fork(self) -> None:
        """Runs in the parent, with the lock held."""

    def _after_fork(self) -> None:
        """Runs in the child."""


class _Abandoned:
    """Stands for the lock of a thread that the fork left behind, halfway through a call."""

    def acquire(self, timeout: float) -> bool:
        return True

    def release(self, *_: object) -> None:
        pass

    def __enter__(self) -> NoReturn:
        raise RuntimeError(
            "Another thread was using this learner when the process forked, so this copy may be incomplete."
            " Make or load the learner after the fork."
        )

    __exit__ = release


def _everyone() -> list[Guarded]:
    return [each for reference in _guarded.valuerefs() if (each := reference()) is not None]


def _hold() -> None:
    held: list[Guarded] = []
    _forking.held, deadline = held, time.monotonic() + _PATIENCE
    for each in _everyone():
        if each._lock.acquire(timeout=max(0.0, deadline - time.monotonic())):
            held.append(each)
            each._before_fork()


def _release() -> None:
    for each in _forking.__dict__.pop("held", ()):
        each._lock.release()


def _renew() -> None:
    _release()
    for each in _everyone():
        if each._lock.acquire(timeout=0):
            each._lock.release()
            each._after_fork()
        else:
            each._lock = _Abandoned()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_hold, after_in_parent=_release, after_in_child=_renew)
