"""Where the command line hears that a compiler is at work. A library's caller is told nothing."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

_notice: Callable[[], AbstractContextManager[object]] = nullcontext


def announce_compiling(notice: Callable[[], AbstractContextManager[object]]) -> None:
    """From now on, each piece of compiling is done inside `with notice()`, on whichever thread needs it."""
    global _notice
    _notice = notice


def waiting_for_compiler() -> AbstractContextManager[object]:
    return _notice()
