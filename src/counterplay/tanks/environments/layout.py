"""Where many arenas lie in memory, and which of their bytes a step is likely to need."""

import math
import mmap
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import DTypeLike

from counterplay.tanks.arena import ARENA, Driver

_CACHE_LINE = 64
_USUAL_EVENTS, _USUAL_FRAMES, _USUAL_BULLETS_A_TANK = 2, 2, 2


def untouched_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Zeros that start on a page, and take memory only for the small pages that are written."""
    count = math.prod(shape)
    room = mmap.mmap(-1, max(1, count * np.dtype(dtype).itemsize), access=mmap.ACCESS_COPY)
    return np.frombuffer(room, dtype, count).reshape(shape)


def busy_bytes(drivers: Sequence[Driver]) -> np.ndarray:
    """An offset in each cache line of an arena that most steps use. A wrong guess costs only time."""
    arena = np.zeros(1, ARENA)
    spans = [(start.ctypes.data, end.ctypes.data) for start, end in _busy_spans(arena, drivers)]
    lines = [np.arange(start, end + _CACHE_LINE - 1, _CACHE_LINE) for start, end in spans]
    return np.unique((np.concatenate(lines) - arena.ctypes.data) // _CACHE_LINE) * _CACHE_LINE


def _busy_spans(arena: np.ndarray, drivers: Sequence[Driver]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Pairs of views: each span runs from the start of one to the start of the other."""
    battle, count = arena["battle"], len(drivers)
    yield arena, arena["networks"][:, count:]
    yield battle, battle["queue"][:, count:]
    yield battle["scores"], battle["scores"][:, count:]
    yield battle["tallies"], battle["tallies"][:, count:]
    yield battle["bullets"], battle["bullets"][:, _USUAL_BULLETS_A_TANK * count :]
    for number, driver in enumerate(drivers):
        tank, pilot, program = (
            part[:, number] for part in (battle["tanks"], arena["pilots"], arena["programs"])
        )
        yield tank, tank["reports"][:, 1:]
        yield tank["events"], tank["events"][:, _USUAL_EVENTS:]
        if isinstance(driver, type):
            yield pilot, pilot["period"]
            yield program, program["frames"][:, _USUAL_FRAMES:]
            yield program["queue"], program["queue"][:, _USUAL_EVENTS:]
        else:
            yield program["failed"], program["handles"]
            yield pilot, pilot["contacts"][:, count:]
            yield pilot["incoming"], pilot["profiles"][:, count:]
