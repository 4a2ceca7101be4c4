"""Fitting a predictor to many opponents' tasks. Its adapting is part of the model, so that is learned too."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from counterplay.learn.device import compiled
from counterplay.riposte.examples import Task
from counterplay.riposte.model import Array, Arrays, Stretch, coverage, forecast, stretch_of
from counterplay.tanks.brain.riposte.bins import BINS
from counterplay.tanks.brain.riposte.network import CAPACITIES
from counterplay.tanks.brain.riposte.weights import POSITIVE

# These have far to go, and few of them to overfit with.
_QUICKER = dict.fromkeys((*POSITIVE, "adapting", "trusting"), 6.0)
_WEIGHT_DECAY = 0.03
_ADAM = optax.chain(optax.clip_by_global_norm(2.0), optax.scale_by_adam(b2=0.99))


class Size(NamedTuple):
    """Of the stretch of a battle that one step learns from."""

    waves: int = 320
    entries: tuple[int, ...] = CAPACITIES


class Fit(NamedTuple):
    """All the state of fitting one predictor: a tree of arrays."""

    free: Arrays  # the network, with its positive fields as logarithms
    adam: Any

    @classmethod
    def of(cls, network: Arrays) -> "Fit":
        free = {name: np.log(array) if name in POSITIVE else array for name, array in network.items()}
        return cls(free, jax.tree.map(np.asarray, _ADAM.init(free)))

    def network(self) -> dict[str, np.ndarray]:
        return {name: np.asarray(array) for name, array in _network_now(self.free).items()}


class Scores(NamedTuple):
    """For each wave. The gain is in nats over an even density, and 0 where there is no label."""

    labelled: Array
    gain: Array
    unadapted_gain: Array
    best_bin_is_right: Array


def fit_step(
    fit: Fit, predictor: str, tasks: Sequence[Task], random: np.random.Generator, rate: float, size: Size
) -> tuple[Fit, float]:
    """One step on a random stretch of a random task, which must not be empty. Also gives its mean gain."""
    task = tasks[int(random.integers(len(tasks)))]
    # A battle's start gets more than its share, because that is when adapting is tested.
    start = int(random.integers(-size.waves // 2, max(len(task.queries) - size.waves, 0) + 1))
    fit, gain = _step(predictor == "danger", fit, stretch_of(task, max(start, 0), *size), np.float32(rate))
    return fit, float(gain)


def score_task(network: Arrays, predictor: str, task: Task, size: Size) -> Scores:
    starts = range(0, len(task.queries), size.waves)
    parts = [_scores_now(predictor == "danger", network, stretch_of(task, start, *size)) for start in starts]
    return Scores(*(np.concatenate(column)[: len(task.queries)] for column in zip(*parts, strict=True)))


def network_of(free: Arrays) -> Arrays:
    network = {name: jnp.exp(jnp.clip(a, -20, 20)) if name in POSITIVE else a for name, a in free.items()}
    return network | {"blurs": network["blurs"] / network["blurs"].sum(axis=1, keepdims=True)}


def _labels(of_aim: bool, stretch: Stretch) -> Array:
    """A gun's label is every bin that would have hit, so its density goes with the chance of a hit."""
    covered = coverage(stretch.waves)
    if not of_aim:
        return covered
    near = jnp.maximum(1 - abs(jnp.arange(BINS) - stretch.bullet[:, None]) / 1.5, 0)
    return near * ((stretch.bullet >= 0) & (stretch.waves.end > 0))[:, None]


def _scores(of_aim: bool, network: Arrays, stretch: Stretch) -> Scores:
    labels, (adapted, unadapted) = _labels(of_aim, stretch), forecast(network, stretch, of_aim)
    mass = labels.sum(axis=1)
    gains = ((labels * (log + np.log(BINS))).sum(axis=1) / (mass + 1e-9) for log in (adapted, unadapted))
    right = jnp.take_along_axis(labels, adapted.argmax(axis=1)[:, None], axis=1)[:, 0]
    return Scores(mass, next(gains), next(gains), right)


def _take_step(of_aim: bool, fit: Fit, stretch: Stretch, rate: Array) -> tuple[Fit, Array]:
    def mean_gain(free: Arrays) -> Array:
        scores = _scores(of_aim, network_of(free), stretch)
        return (scores.labelled * scores.gain).sum() / (scores.labelled.sum() + 1e-9)

    gain, slopes = jax.value_and_grad(mean_gain)(fit.free)
    return climb(fit, slopes, rate), gain


def climb(fit: Fit, slopes: Arrays, rate: Array) -> Fit:
    """One step of the optimiser, up the `slopes` of `fit.free`."""
    steps, adam = _ADAM.update(slopes, fit.adam)
    free = {
        name: array
        + rate * (_QUICKER[name] * steps[name] if name in _QUICKER else steps[name] - _WEIGHT_DECAY * array)
        for name, array in fit.free.items()
    }
    return Fit(free, adam)


_step, _scores_now, _network_now = compiled(_take_step), compiled(_scores), compiled(network_of, ())
