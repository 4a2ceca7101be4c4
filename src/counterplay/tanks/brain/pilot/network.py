"""Running a policy's layers, and drawing its action, without leaving compiled code.

A battle then plays from start to end in the processor's cache, with no batching and no JAX.
"""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from counterplay.core.compiling import inlined, kernel
from counterplay.core.jit.arithmetic import LANES, UNROLL, dense_block
from counterplay.core.records import Ints, Record
from counterplay.core.streams import random_uniform
from counterplay.tanks.brain.pilot.state import RAW, RAW_ORDERS, SIZE_WITH_MEMORY, TACTICAL_CHOICES, Pilot

MAX_LAYERS, MAX_WIDTH = 9, 4096


class Network(Record):
    offset: int  # of its first weight
    layers: int  # 0 if the caller supplies the actions
    sizes: Annotated[Ints, MAX_LAYERS + 1]


def pack(
    layers: Sequence[tuple[np.ndarray, np.ndarray]], log_std: np.ndarray
) -> tuple[np.ndarray, list[int]]:
    """One vector in the order in which it is read, and the padded size of each layer."""
    sizes = [layers[0][0].shape[0] + -layers[0][0].shape[0] % UNROLL]
    parts = []
    for weights, biases in layers:
        sizes.append(len(biases) + -len(biases) % LANES)
        padded = np.zeros((1 + sizes[-2], sizes[-1]), np.float32)
        padded[0, : len(biases)] = biases
        padded[1 : 1 + len(weights), : len(biases)] = weights
        parts.append(padded.reshape(len(padded), -1, LANES).swapaxes(0, 1).ravel())
    return np.concatenate([*parts, log_std, np.zeros(LANES - len(log_std))], dtype=np.float32), sizes


@kernel
def choose(pilot: Pilot, network: Network, weights: np.ndarray, activations: np.ndarray) -> float:
    """Draws `pilot.action` from the policy at `pilot.observation`, and returns its log-probability."""
    for place in range(SIZE_WITH_MEMORY):
        activations[0, place] = pilot.observation.vector[place]
    offset = network.offset
    for layer in range(network.layers):
        inputs, outputs = activations[layer % 2], activations[1 - layer % 2]
        floor = np.float32(0.0 if layer < network.layers - 1 else -math.inf)
        for first in range(0, network.sizes[layer + 1], LANES):
            dense_block(weights, offset, inputs, network.sizes[layer], outputs, first, floor)
            offset += (1 + network.sizes[layer]) * LANES
    if pilot.controls == RAW:
        return _draw_orders(pilot, activations[network.layers % 2], weights[offset:])
    return _draw_choices(pilot, activations[network.layers % 2])


@inlined
def _draw_choices(pilot: Pilot, logits: np.ndarray) -> float:
    probability, first = 1.0, 0
    for head in range(len(TACTICAL_CHOICES)):
        end = first + TACTICAL_CHOICES[head]
        largest, total = logits[first], 0.0
        for place in range(first, end):
            largest = logits[place] if logits[place] > largest else largest
        for place in range(first, end):
            logits[place] = math.exp(logits[place] - largest)
            total += logits[place]
        left, chosen = random_uniform(pilot) * total, first
        for place in range(first, end - 1):
            left -= logits[place]
            chosen += left >= 0
        pilot.action[head] = chosen - first
        probability *= logits[chosen] / total
        first = end
    return math.log(probability)


@inlined
def _draw_orders(pilot: Pilot, means: np.ndarray, log_std: np.ndarray) -> float:
    log_probability = 0.0
    for order in range(RAW_ORDERS):
        radius = math.sqrt(-2.0 * math.log(1.0 - random_uniform(pilot)))
        noise = radius * math.cos(math.tau * random_uniform(pilot))
        pilot.action[order] = means[order] + math.exp(log_std[order]) * noise
        log_probability -= noise * noise / 2 + log_std[order] + math.log(math.tau) / 2
    return log_probability
