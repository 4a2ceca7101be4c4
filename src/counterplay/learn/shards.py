"""Sums over samples, spread over cores in a way that cannot change them.

How samples are cut into shards depends on their number and on the network alone. Each shard is summed by
the same compiled code, whichever core has it, and the shards are added in order.
"""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import jax
import numpy as np

from counterplay.learn.chunks import Block
from counterplay.learn.device import Lane
from counterplay.learn.network import Network

# In samples times weights: about a millisecond, beside which handing a shard to a core costs little.
SHARD_WORK = 20_000_000
MOST_LANES = 8

_lanes = ContextVar("lanes", default=1)


@contextmanager
def spread_over(cores: int) -> Iterator[None]:
    token = _lanes.set(min(cores, MOST_LANES))
    try:
        yield
    finally:
        _lanes.reset(token)


def shards_of(blocks: Sequence[Block], chunks: int) -> list[Block]:
    """Each has that many chunks, but for the last of a block."""
    return [
        Block(block.rows, min(first + chunks, block.end), first)
        for block in blocks
        for first in range(0, block.end, chunks)
    ]


def shards_for(network: Network, blocks: Sequence[Block]) -> list[Block]:
    chunk_size = blocks[0].rows.weights.shape[1]
    return shards_of(blocks, math.ceil(SHARD_WORK / (network.size * chunk_size)))


def shards_in_minibatch(network: Network, samples: int) -> int:
    """A power of two that divides `samples`."""
    worthwhile = min(max(1, network.size * samples // SHARD_WORK), MOST_LANES)
    return math.gcd(samples, 1 << worthwhile.bit_length() - 1)


def sum_shards(summed: Callable[[Block], Any], shards: Sequence[Block]) -> Any:
    """`summed` is compiled code, which returns at once and works on in its lane."""
    parts = []
    for number, shard in enumerate(shards):
        with Lane(number % _lanes.get()).entered():
            parts.append(summed(shard))
    return jax.tree.map(lambda *terms: functools.reduce(np.add, map(np.asarray, terms)), *parts)
