"""Where jobs run: on this machine's cores, or on a Dask cluster. Both are plain executors."""

import logging
import os
import queue
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import loky
from loky.process_executor import TerminatedWorkerError

from counterplay.core.errors import InputError

_ATTEMPTS = 3
_CONNECT_SECONDS = 10
_ONE_CORE = dict.fromkeys(
    [
        "NUMBA_NUM_THREADS",
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "PJRT_NPROC",
    ],
    "1",
) | {"JAX_PLATFORMS": "cpu"}  # On a GPU, each worker would claim most of its memory.


class LocalWorkers(ThreadPoolExecutor):
    """Reused, single-threaded processes. Each is a pool of its own, since a death breaks a whole pool."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._idle: queue.LifoQueue[Any] = queue.LifoQueue()
        self._pools: list[Any] = []
        self._changing, self._stopped = threading.Lock(), False

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        return super().submit(self._run, work, *arguments, **options)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        """Ends running jobs too: they resume from their last checkpoint."""
        super().shutdown(wait=False, cancel_futures=True)
        with self._changing:
            self._stopped = True
        idle = list(self._idle.queue)
        for pool in self._pools:
            pool.shutdown(kill_workers=pool not in idle)
        super().shutdown(wait)

    def _run(self, work: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        for _ in range(_ATTEMPTS):
            with self._changing:
                if self._stopped:
                    break
                pool = self._start() if self._idle.empty() else self._idle.get()
                try:
                    future = pool.submit(work, *arguments, **options)
                except TerminatedWorkerError:  # It died while idle.
                    continue
            if not isinstance(future.exception(), TerminatedWorkerError):
                self._idle.put(pool)
                return future.result()
        raise RuntimeError(f"Its worker process died {_ATTEMPTS} times, perhaps for lack of memory.")

    def _start(self) -> Any:
        pool = loky.ProcessPoolExecutor(1, initializer=_serve, initargs=(os.getpid(),), env=_ONE_CORE)
        self._pools.append(pool)
        return pool


def _serve(parent: int) -> None:
    """Ctrl-C is the parent's to handle, and a worker that outlived it would keep its run folder locked."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def dask_workers(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask. Install it: pip install 'counterplay[dask]'") from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # We name its errors, in one line.
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r} ({error}). Give its address as tcp://HOST:PORT."
        ) from None
    with client:  # Closing it withdraws whatever is unfinished.
        yield client.get_executor(pure=False)
