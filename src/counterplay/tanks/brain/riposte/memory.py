"""One head of attention: the waves of this battle that it holds, and what they say of a new one."""

import math
from typing import Annotated

import numpy as np

from counterplay.core.compiling import kernel
from counterplay.core.records import Floats, Floats32, Record, UInts8
from counterplay.tanks.brain.riposte.bins import BINS
from counterplay.tanks.brain.riposte.network import CAPACITIES, HEAD_SOURCES, KEY_SIZE, Network

ROOM = max(CAPACITIES)


class Memory(Record):
    """A ring. Each entry covers the bins from its `first` up to its `end`."""

    count: int
    keys: Annotated[Floats32, KEY_SIZE, ROOM]
    salience: Annotated[Floats32, ROOM]
    serial: Annotated[Floats32, ROOM]
    first: Annotated[UInts8, ROOM]
    end: Annotated[UInts8, ROOM]


@kernel
def store(
    memory: Memory, network: Network, head: int, keys: Floats32, first: int, end: int, struck: bool
) -> None:
    slot, start = memory.count % CAPACITIES[HEAD_SOURCES[head]], head * (KEY_SIZE + 1)
    memory.count += 1
    for axis in range(KEY_SIZE):
        memory.keys[axis, slot] = keys[start + axis]
    salience = math.exp(min(max(float(keys[start + KEY_SIZE]), -6.0), 6.0))
    memory.salience[slot] = salience * network.hit_salience[head] if struck else salience
    memory.serial[slot], memory.first[slot], memory.end[slot] = memory.count, first, end


@kernel
def attend(
    memory: Memory, network: Network, head: int, keys: Floats32, weights: Floats32, density: Floats
) -> float:
    """Fills `density`, whose mean is near 1, and says from 0 to 1 how much it rests on. `weights` is scratch.

    An entry weighs salience / ((1 + distance² + drift × age)⁴ (1 + fading × age)).
    """
    count, one = min(memory.count, CAPACITIES[HEAD_SOURCES[head]]), np.float32(1.0)
    now, drift, fading = np.float32(memory.count), network.drift[head], network.fading[head]
    serial, salience = memory.serial, memory.salience
    for slot in range(count):
        weights[slot] = one + drift * (now - serial[slot])
    for axis in range(KEY_SIZE):
        query, row = keys[head * (KEY_SIZE + 1) + axis], memory.keys[axis]
        for slot in range(count):
            gap = row[slot] - query
            weights[slot] += gap * gap
    for slot in range(count):
        square = weights[slot] * weights[slot]
        weights[slot] = salience[slot] / (square * square * (one + fading * (now - serial[slot])))
    for place in range(BINS + 1):
        density[place] = 0.0
    total = 0.0
    for slot in range(count):
        weight, first, end = float(weights[slot]), memory.first[slot], memory.end[slot]
        density[first] += weight
        density[end] -= weight
        total += weight * (int(end) - int(first))
    doubt, level = float(network.doubt[head]), 0.0
    for place in range(BINS):
        level += density[place]
        density[place] = (BINS * max(level, 0.0) + doubt) / (total + doubt)
    return total / (total + doubt)
