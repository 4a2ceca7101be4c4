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
from functools import cached_property
from typing import Any

import numpy as np

from counterplay.core.errors import InputError
from counterplay.learn.tasks import Batch, Parameters, Spec

HALF_LOG_TAU = 0.5 * math.log(math.tau)
CHECKED_SAMPLES = 256
_ROUNDING = 2e-5


@dataclass(frozen=True)
class Network:
    """The shape of a policy. Learners hold all its arrays in one vector, so that a step is one operation.

    >>> from counterplay.learn import Spec
    >>> Network(Spec(observation_size=4, choices=(2,)), (16,)).shapes()["w1"]
    (16, 2)
    """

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

    @cached_property
    def size(self) -> int:
        return sum(map(math.prod, self.shapes().values()))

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
        actions = outputs + np.exp(parameters["log_std"]) * random.standard_normal(outputs.shape, np.float32)
    else:
        heads = _heads(spec, outputs + random.gumbel(size=outputs.shape))
        actions = np.array([head.argmax(axis=1) for head in heads], np.float32).T
    return actions, _log_probabilities(parameters, spec, outputs, actions)


def check_played_by(parameters: Parameters, spec: Spec, batch: Batch) -> None:
    """A game that plays the policy wrongly, or misreports it, would otherwise only learn badly."""
    if spec.choices and not ((batch.actions >= 0) & (batch.actions < spec.choices)).all():
        raise InputError(f"Batch.actions must count from 0 within heads of {spec.choices} choices.")
    first = slice(CHECKED_SAMPLES)
    outputs = outputs_of(parameters, batch.observations[first])
    expected, unweighted = (
        _log_probabilities(parameters, spec, some, batch.actions[first]) for some in (outputs, 0 * outputs)
    )
    # An untrained network's outputs are near 0, so the error is judged beside the difference that they make.
    allowed = min(
        0.05, _ROUNDING * (1 + np.abs(expected).mean()) + 0.02 * np.abs(expected - unweighted).mean()
    )
    if (error := np.abs(expected - batch.log_probabilities[first]).mean()) > allowed:
        raise InputError(
            f"Batch.log_probabilities differ by {error:.2g} from the policy's own. Play the request's "
            "parameters in 32-bit floats, and report each action as drawn, before any clipping or scaling."
        )


def _log_probabilities(
    parameters: Parameters, spec: Spec, outputs: np.ndarray, actions: np.ndarray
) -> np.ndarray:
    if spec.continuous:
        log_std = parameters["log_std"]
        return -(0.5 * np.square((actions - outputs) / np.exp(log_std)) + log_std + HALF_LOG_TAU).sum(axis=1)
    rows, total = np.arange(len(outputs)), np.zeros(len(outputs), np.float32)
    for logits, chosen in zip(_heads(spec, outputs), actions.T.astype(int), strict=True):
        shifted = logits - logits.max(axis=1, keepdims=True)
        total += shifted[rows, chosen] - np.log(np.exp(shifted).sum(axis=1))
    return total


def _heads(spec: Spec, logits: np.ndarray) -> list[np.ndarray]:
    return [
        logits[:, start:end] for start, end in itertools.pairwise([0, *itertools.accumulate(spec.choices)])
    ]
