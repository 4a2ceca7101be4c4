"""Where JAX learns: on one CPU thread, unless JAX_PLATFORMS names a device.

At our sizes XLA's threads add half to the CPU time, and a GPU is slower still. Both also sum in an order
that varies, so a resumed run would not end as an unbroken one does.
"""

import functools
import os
import threading
from collections.abc import Callable
from typing import Any

import jax
import psutil
from jax._src.xla_bridge import backends_are_initialized

from counterplay.core.errors import InputError


def _start_jax() -> Any:
    """XLA reads PJRT_NPROC once, when JAX first computes, and has no other switch for its thread pool."""
    users_choice = "PJRT_NPROC" in os.environ
    os.environ.setdefault("PJRT_NPROC", "1")
    try:
        return jax.devices(None if os.environ.get("JAX_PLATFORMS") else "cpu")[0]
    finally:
        if not users_choice:
            del os.environ["PJRT_NPROC"]


# A fork leaves JAX's threads behind. If the caller's own JAX began before one, only Python's are running.
_LOST_ITS_THREADS = backends_are_initialized() and psutil.Process().num_threads() <= threading.active_count()
_STARTED_IN = None if _LOST_ITS_THREADS else os.getpid()
_DEVICE = _start_jax()


def refuse_after_fork() -> None:
    if os.getpid() != _STARTED_IN:
        raise InputError(
            "JAX was started before this process was forked, and would hang in it. Fork before anything "
            "trains, or start processes with multiprocessing.get_context('spawn')."
        )


def compiled(function: Callable[..., Any], static_argnums: tuple[int, ...] = (0,)) -> Callable[..., Any]:
    """By default, for functions whose first argument is a Network. The caller's own JAX is left as it was."""
    options = {"xla_cpu_prefer_vector_width": 512}
    jitted = jax.jit(function, static_argnums=static_argnums, compiler_options=options)

    @functools.wraps(function)
    def on_device(*arguments: Any) -> Any:
        refuse_after_fork()
        with jax.default_device(_DEVICE):
            return jitted(*arguments)

    return on_device
