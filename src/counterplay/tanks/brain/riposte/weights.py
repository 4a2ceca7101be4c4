"""Riposte's weights as plain data: `{"gun": {field: array}, "danger": {...}}`, by the fields of `Network`."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from counterplay.core.errors import InputError
from counterplay.core.files import write_atomically
from counterplay.tanks.brain.riposte import network as shape
from counterplay.tanks.brain.riposte.network import BLURS, CHANNELS, HEADS, KEY_SIZE, TAPS, Network
from counterplay.tanks.brain.riposte.salvo import FEATURES
from counterplay.tanks.brain.riposte.style import USUAL_STYLE
from counterplay.tanks.brain.riposte.thinking import Mind

Arrays = dict[str, np.ndarray]
Weights = dict[str, Arrays]

PREDICTORS = ("gun", "danger")
FIELDS = Network.dtype.names or ()
POSITIVE = FIELDS[FIELDS.index("blurs") :]
SHIPPED = Path(__file__).with_name("riposte.safetensors")
_FORMAT = {"counterplay-riposte": "1"}

# Before any training, each predictor is a plain nearest-neighbour rule. These weigh its heads and marks.
_FIRST_GAINS = {
    "gun": ((0.5, 0.5, 0.5, 0, 0), (0, 0, 0, 0, 2)),
    "danger": ((0, 0, 0, 0.5, 0.5), (0.3, 0.3, 0.3, 0.3, 2)),
}


def initial_weights(seed: int = 0) -> Weights:
    random = np.random.default_rng(seed)
    return {name: _initial_network(random, *_FIRST_GAINS[name]) for name in PREDICTORS}


def _initial_network(
    random: np.random.Generator, heads: tuple[float, ...], marks: tuple[float, ...]
) -> Arrays:
    arrays = {name: np.zeros(Network.dtype[name].shape, np.float32) for name in FIELDS}
    for name, gain in (("first", 1.4), ("second", 1.4), ("output", 0.05)):
        arrays[name][:-1] = random.normal(0, gain / np.sqrt(len(arrays[name])), arrays[name][:-1].shape)
    keying = arrays["keying"].reshape(-1, HEADS, KEY_SIZE + 1)
    keying[:FEATURES, :, :KEY_SIZE] = random.normal(0, 0.05, (FEATURES, HEADS, KEY_SIZE))
    arrays["output"][-1, :CHANNELS] = [*np.repeat(heads, 2), *marks, 1.0, *[0.3] * (shape.PRIORS - 1)]
    blurs = np.exp(-np.abs(np.arange(TAPS) - TAPS // 2) / np.tile([0.8, 4.0], HEADS)[:, None])
    arrays["blurs"][:] = blurs / blurs.sum(axis=1, keepdims=True)
    arrays["saturation"][:] = np.full(BLURS, 3.0)
    arrays["doubt"][:], arrays["hit_salience"][:], arrays["damping"][:] = 0.05, 1.0, 2.0
    # Of two heads on one source, the second has the shorter memory.
    arrays["drift"][:] = 1e-4, 1e-3, 1e-4, 1e-3, 1e-2
    arrays["fading"][:] = 1e-3, 0.1, 1e-3, 1e-2, 0.3
    return arrays


def flatten(weights: Weights) -> Arrays:
    return {f"{name}/{field}": np.asarray(weights[name][field]) for name in PREDICTORS for field in FIELDS}


def unflatten(tensors: Arrays) -> Weights:
    """Refuses arrays that compiled code could not safely use."""
    for name in PREDICTORS:
        for field in FIELDS:
            array = tensors.get(f"{name}/{field}")
            if array is None or array.shape != Network.dtype[field].shape or not np.isfinite(array).all():
                raise InputError(f"Riposte's weights {name}/{field} are missing, misshapen or not finite.")
            if field in POSITIVE and (array <= 0).any():
                raise InputError(f"Riposte's weights {name}/{field} must be positive.")
    return {name: {field: tensors[f"{name}/{field}"] for field in FIELDS} for name in PREDICTORS}


def save_weights(path: str | os.PathLike[str], weights: Weights) -> None:
    write_atomically(path, safetensors.numpy.save(flatten(weights), _FORMAT))


def load_weights(path: str | os.PathLike[str] = SHIPPED) -> Weights:
    return unflatten(safetensors.numpy.load_file(path))


def make_mind(weights: Weights, **style: Any) -> np.ndarray:
    """One `Mind`. `style` gives the fields of `Style` that differ from the usual."""
    mind = np.zeros(1, Mind.dtype)
    for field, value in (USUAL_STYLE | style).items():
        mind["style"][field] = value
    for name in PREDICTORS:
        for field in FIELDS:
            mind[name][field] = weights[name][field]
    return mind
