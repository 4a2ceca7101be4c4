"""The policy's arrays, and the policy played in NumPy.

`w0, b0, w1, b1, ...` are a ReLU network, each `w` being [inputs, outputs]. Its outputs are the logits of
all discrete heads side by side, or Gaussian means that go with `log_std`. A game needs nothing else.
The critic shares the hidden layers: `value_w` and `value_b` give a standardised value, and
`value_moments` holds the mean and variance of the returns, which turn that into reward.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from counterplay.core.errors import InputError
from counterplay.learn.tasks import Parameters, Spec

HALF_LOG_TAU = 0.5 * math.log(math.tau)


@dataclass(frozen=True)
class Network:
    """The shape of a policy. Learners hold all its arrays in one vector, so that a step is one operation."""

    spec: Spec
    hidden_sizes: tuple[int, ...]

    @classmethod
    def of(cls, parameters: Parameters, spec: Spec) -> "Network":
        hidden_sizes = (len(parameters[f"b{layer}"]) for layer in range(layer_count(parameters) - 1))
        network = cls(spec, tuple(hidden_sizes))
        if {name: array.shape for name, array in parameters.items()} != network.shapes():
            raise InputError(f"These parameters were not made for {spec}.")
        return network

    def shapes(self) -> dict[str, tuple[int, ...]]:
        sizes = (self.spec.observation_size, *self.hidden_sizes, self.spec.output_size)
        shapes: dict[str, tuple[int, ...]] = {}
        for layer, (inputs, outputs) in enumerate(itertools.pairwise(sizes)):
            shapes |= {f"w{layer}": (inputs, outputs), f"b{layer}": (outputs,)}
        if self.spec.continuous:
            shapes["log_std"] = (self.spec.continuous,)
        return shapes | {"value_w": (sizes[-2], 1), "value_b": (1,), "value_moments": (2,)}

    def flatten(self, parameters: Parameters) -> np.ndarray:
        return np.concatenate([parameters[name].ravel() for name in self.shapes()], dtype=np.float32)

    def unflatten(self, vector: Any) -> dict[str, Any]:
        """Views of a NumPy or JAX vector."""
        arrays, start = {}, 0
        for name, shape in self.shapes().items():
            arrays[name] = vector[start : start + math.prod(shape)].reshape(shape)
            start += math.prod(shape)
        return arrays


def layer_count(parameters: Mapping[str, Any]) -> int:
    return next(layer for layer in itertools.count() if f"w{layer}" not in parameters)


def initial_parameters(spec: Spec, hidden_sizes: Sequence[int] = (64, 64), seed: int = 0) -> Parameters:
    """An untrained policy: nearly uniform choices, or nearly standard normal ones."""
    random = np.random.default_rng(seed)
    shapes = Network(spec, tuple(hidden_sizes)).shapes()
    parameters = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    for layer in range(len(hidden_sizes) + 1):
        weights = parameters[f"w{layer}"]
        gain = math.sqrt(2) if layer < len(hidden_sizes) else 0.01
        weights[:] = random.normal(0, gain / math.sqrt(max(weights.shape)), weights.shape)
    parameters["value_moments"][1] = 1
    return parameters


def outputs_of(parameters: Parameters, observations: np.ndarray) -> np.ndarray:
    """Logits or means, [B, output_size]."""
    activations = observations
    for layer in range(layer_count(parameters)):
        inputs = np.maximum(activations, 0) if layer else activations
        activations = inputs @ parameters[f"w{layer}"] + parameters[f"b{layer}"]
    return activations


def act(
    parameters: Parameters, spec: Spec, observations: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Actions [B, action_size] drawn for observations [B, observation_size], and their log-probabilities."""
    outputs = outputs_of(parameters, observations)
    if spec.continuous:
        noise = random.standard_normal(outputs.shape, np.float32)
        log_std = parameters["log_std"]
        return outputs + np.exp(log_std) * noise, -(0.5 * noise**2 + log_std + HALF_LOG_TAU).sum(axis=1)
    rows = np.arange(len(outputs))
    actions = np.empty((len(outputs), spec.action_size), np.float32)
    log_probabilities = np.zeros(len(outputs), np.float32)
    for head, logits in enumerate(np.split(outputs, np.cumsum(spec.choices)[:-1], axis=1)):
        actions[:, head] = chosen = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
        log_probabilities += logits[rows, chosen] - np.logaddexp.reduce(logits, axis=1)
    return actions, log_probabilities
