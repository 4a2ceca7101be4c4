"""Samples cut into arrays of one shape, so that JAX compiles once however long the episodes are.

A block has room for a fixed number of chunks, and says how many it holds. Compiled loops stop there,
so only the last chunk of a batch has padding that costs time. A chunk fits in the processor's cache.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import jax
import numpy as np

Carry = TypeVar("Carry")

CHUNK_SIZE = 256
BLOCK_SIZE = 8192


class Rows(NamedTuple):
    """Samples, each field with the same leading axes. Padding is all zeros."""

    observations: Any
    actions: Any
    log_probabilities: Any  # Under the policy that played.
    advantages: Any
    returns: Any  # The critic's targets.
    weights: Any  # Each sample's part in an objective; 1/N makes a mean.


class Block(NamedTuple):
    rows: Any  # Arrays of [room for chunks, chunk size, ...].
    end: Any  # The chunks in use are those from `first` up to this.
    first: Any = 0


def cut(array: np.ndarray, chunk_size: int = CHUNK_SIZE, order: np.ndarray | None = None) -> list[np.ndarray]:
    """[N, ...], taken in `order`, as arrays of [room for chunks, chunk size, ...]."""
    room = _room(chunk_size)
    padded = _aligned((math.ceil(len(array) / (room * chunk_size)) * room * chunk_size, *array.shape[1:]))
    if order is None:
        padded[: len(array)] = array
    else:
        np.asarray(array, np.float32).take(order, axis=0, out=padded[: len(array)], mode="clip")
    padded[len(array) : len(array) + chunk_size] = 0  # No loop reads further.
    return list(padded.reshape(-1, room, chunk_size, *array.shape[1:]))


def chunk_counts(samples: int, chunk_size: int = CHUNK_SIZE) -> list[int]:
    """How many chunks each block holds."""
    chunks, room = math.ceil(samples / chunk_size), _room(chunk_size)
    return [min(room, chunks - start) for start in range(0, chunks, room)]


def blocks_of(rows: Rows, chunk_size: int = CHUNK_SIZE, order: np.ndarray | None = None) -> list[Block]:
    fields = [cut(array, chunk_size, order) for array in rows]
    counts = chunk_counts(len(rows.weights), chunk_size)
    return [Block(Rows(*arrays), count) for count, *arrays in zip(counts, *fields, strict=True)]


def uncut(pieces: Sequence[Any], samples: int) -> np.ndarray:
    """One number for each sample, from the results of `map_chunks`."""
    return np.concatenate([np.asarray(piece).ravel() for piece in pieces])[:samples]


def fold_chunks(step: Callable[[Carry, Any], Carry], carry: Carry, block: Block) -> Carry:
    return jax.lax.fori_loop(block.first, block.end, lambda at, carry: step(carry, _chunk(block, at)), carry)


def sum_chunks(term: Callable[[Any], Any], total: Carry, block: Block) -> Carry:
    return fold_chunks(lambda total, chunk: jax.tree.map(jax.numpy.add, total, term(chunk)), total, block)


def map_chunks(function: Callable[[Any], jax.Array], block: Block) -> jax.Array:
    """`function` gives one number for each sample of a chunk."""
    results = jax.numpy.zeros(jax.tree.leaves(block.rows)[0].shape[:2], np.float32)
    return jax.lax.fori_loop(
        block.first, block.end, lambda at, results: results.at[at].set(function(_chunk(block, at))), results
    )


def _chunk(block: Block, at: jax.Array) -> Any:
    return jax.tree.map(lambda array: array[at], block.rows)


def _room(chunk_size: int) -> int:
    return max(1, BLOCK_SIZE // chunk_size)


def _aligned(shape: tuple[int, ...]) -> np.ndarray:
    """JAX reads an array in place, without a copy, if it starts on a multiple of 64 bytes."""
    size = math.prod(shape)
    memory = np.empty(size + 16, np.float32)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + size].reshape(shape)
