"""Where JAX learns: on CPU clients of our own with one thread each, unless JAX_PLATFORMS names a device.

At our sizes XLA's threads add half to the CPU time, and a GPU is slower still. Both also sum in an order
that varies, so a resumed run would not end as an unbroken one does. The caller's own JAX is left as it was.
"""

import functools
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import jax
import psutil
from jax._src.xla_bridge import backends_are_initialized, make_cpu_client

from counterplay.core.errors import InputError
from counterplay.learn.executables import compile_or_load

_OPTIONS = {"xla_cpu_prefer_vector_width": 512}


@functools.cache
def _device_of(lane: int) -> Any:
    """XLA reads PJRT_NPROC as it makes a client, and has no other switch for its thread pool."""
    if os.environ.get("JAX_PLATFORMS", "").partition(",")[0] not in ("", "cpu"):
        return jax.devices()[0]
    users_choice, os.environ["PJRT_NPROC"] = os.environ.get("PJRT_NPROC"), "1"
    try:
        return make_cpu_client().local_devices()[0]
    finally:
        if users_choice is None:
            del os.environ["PJRT_NPROC"]
        else:
            os.environ["PJRT_NPROC"] = users_choice


# A fork leaves JAX's threads behind. If the caller's own JAX began before one, only Python's are running.
_LOST_ITS_THREADS = backends_are_initialized() and psutil.Process().num_threads() <= threading.active_count()
_STARTED_IN = None if _LOST_ITS_THREADS else os.getpid()
_USUAL_DEVICE = _device_of(0)
_device = ContextVar("device", default=_USUAL_DEVICE)


class Lane:
    """A core's worth of JAX. Threads in different lanes compute at once, and get what one lane would.

    Take results out of a lane as NumPy arrays. Lane 0 is the usual one.
    """

    def __init__(self, number: int) -> None:
        self._device = _device_of(number)

    @contextmanager
    def entered(self) -> Iterator[None]:
        token = _device.set(self._device)
        try:
            yield
        finally:
            _device.reset(token)


def refuse_after_fork() -> None:
    if os.getpid() != _STARTED_IN:
        raise InputError(
            "JAX was started before this process was forked, and would hang in it. Fork before anything "
            "trains, or start processes with multiprocessing.get_context('spawn')."
        )


def _kind(leaf: Any) -> Any:
    """What `jax.typeof` tells apart, in a tenth of its time."""
    return (leaf.shape, leaf.dtype) if hasattr(leaf, "dtype") else type(leaf)


def compiled(function: Callable[..., Any], static_argnums: tuple[int, ...] = (0,)) -> Callable[..., Any]:
    """`jax.jit`, on our device and cached on disk. By default the first argument is static."""
    jitted, executables = jax.jit(function, static_argnums=static_argnums), {}

    @functools.wraps(function)
    def on_device(*arguments: Any) -> Any:
        refuse_after_fork()
        traced = [argument for place, argument in enumerate(arguments) if place not in static_argnums]
        (leaves, tree), device = jax.tree.flatten(traced), _device.get()
        key = (device, tree, *(arguments[place] for place in static_argnums), *map(_kind, leaves))
        if key not in executables:
            with jax.default_device(device):
                executables[key] = compile_or_load(jitted.lower(*arguments), _OPTIONS, device)
        return executables[key](*traced)

    return on_device
