"""Giving each game a core of its own, whichever commands started the others."""

import itertools
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import filelock

from counterplay.core.caching import cache_root


@contextmanager
def on_one_core() -> Iterator[None]:
    """Keeps this thread, and processes that it starts, to the core with the fewest games.

    The game's threads take turns, and hand over about three times as fast on one core as across two.
    """
    with ExitStack() as undo:
        if sys.platform == "linux":
            with suppress(OSError):  # Where any of this is not allowed, the game is only slower.
                cores = os.sched_getaffinity(0)
                os.sched_setaffinity(0, {undo.enter_context(_claimed(sorted(cores)))})
                undo.callback(os.sched_setaffinity, 0, cores)
                if os.sched_getscheduler(0) == os.SCHED_OTHER:
                    # A woken thread then lets its waker finish, which saves switches.
                    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
                    undo.callback(os.sched_setscheduler, 0, os.SCHED_OTHER, os.sched_param(0))
        yield


@contextmanager
def _claimed(cores: list[int]) -> Iterator[int]:
    """No core's second place is taken until every first place is. A lock ends with its process."""
    for place in itertools.count():
        for core in cores:
            try:
                held = filelock.FileLock(cache_root() / "cores" / f"{core}.{place}").acquire(blocking=False)
            except filelock.Timeout:
                continue
            with held:
                yield core
            return
