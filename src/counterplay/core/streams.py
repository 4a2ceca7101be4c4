"""Random streams for compiled code (SplitMix64). Any record with a `stream` field of uint64 owns one."""

from typing import Protocol

import numpy as np

from counterplay.core.compiling import inlined


class HasStream(Protocol):
    stream: np.uint64


def stream_seeds(seed: int, count: int, *purpose: int) -> np.ndarray:
    """Starting states of `count` unrelated streams. A larger count only appends to the list."""
    return np.random.SeedSequence(seed, spawn_key=purpose).generate_state(count, np.uint64)


@inlined
def random_bits(owner: HasStream) -> np.uint64:
    owner.stream += np.uint64(0x9E3779B97F4A7C15)
    bits = owner.stream
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def random_uniform(owner: HasStream) -> float:
    """Uniform in [0, 1)."""
    return float(np.int64(random_bits(owner) >> np.uint64(11))) * 2.0**-53


@inlined
def random_below(owner: HasStream, count: int) -> int:
    return int(random_uniform(owner) * count)
