"""Spreading compiled work, which releases the GIL, over the cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from threading import Event, local
from typing import TypeVar

from counterplay.core.errors import check_range

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

MAX_THREADS = 1024


class _Worker(local):
    stop = Event()  # never set, for threads that are in no pool


_worker = _Worker()


def stoppable_pool(threads: int, stop: Event) -> ThreadPoolExecutor:
    """A pool whose jobs get `stop` from `stop_signal`."""
    return ThreadPoolExecutor(threads, initializer=setattr, initargs=(_worker, "stop", stop))


def stop_signal() -> Event:
    """Set once this thread's job is no longer wanted. Only the main thread hears Ctrl-C itself."""
    return _worker.stop


def thread_count(requested: int | None) -> int:
    """`requested`, or by default every core that this process may use."""
    if requested is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    check_range("The number of threads", requested, 1, MAX_THREADS)
    return requested


def map_in_threads(
    work: Callable[[Job], Outcome], jobs: Iterable[Job], threads: int | None, stop: Event | None = None
) -> list[Outcome]:
    """Results in the order of `jobs`. An error or Ctrl-C sets `stop`, then waits for running jobs."""
    count = thread_count(threads)
    if count == 1:
        return [work(job) for job in jobs]
    stop = stop or Event()
    with stoppable_pool(count, stop) as pool:
        try:
            return list(pool.map(work, jobs))
        except BaseException:
            stop.set()
            raise
