"""The ways to foretell an episode's queries. All are made of Riposte's own predictor of movement."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from counterplay.learn.device import compiled
from counterplay.riposte.fitting import Size
from counterplay.riposte.model import (
    Array,
    Arrays,
    Entries,
    Stretch,
    combine,
    coverage,
    draw_channels,
    forecast,
    recall_channels,
)
from counterplay.tanks.brain.riposte.network import BLURS
from few_shot_trial.episodes import Episode

LAYERS = ("first", "second", "output")
MAML_STEPS = 5
# MAML learns a step size for each layer, and for each of these numbers of shots.
STEP_LEVELS = np.array([10, 100, 1000])
_STEP_QUICKNESS = 6.0  # They have far to go.

# Two settings, each with the values to try. A `try_` function yields a score for every pair, in order.
Grid = tuple[tuple[float, ...], tuple[float, ...]]


class Recalled(NamedTuple):
    """What Riposte's memory adds to some waves' forecasts."""

    gains: Array
    curves: list[Array]
    stepped: Array  # the change in the log-densities that its own gradient step makes


class Score(NamedTuple):
    log_loss: Array  # in nats. As in Riposte's own fitting, each bin that would have hit is a label.
    hit_rate: Array  # of aiming at the likeliest bin


def _score(log_densities: Array, waves: Entries) -> Score:
    labels = coverage(waves)
    hits = jnp.take_along_axis(labels, log_densities.argmax(axis=1)[:, None], axis=1)
    return Score(-(labels * log_densities).sum() / jnp.maximum(labels.sum(), 1), hits.mean())


def _score_layers(layers: Arrays, waves: Entries, recalled: Recalled | None = None) -> Score:
    gains, drawn = draw_channels(layers, waves.features)
    if recalled is None:
        return _score(combine(gains[:, BLURS:], drawn), waves)
    log_densities = combine(gains + recalled.gains, recalled.curves + drawn)
    return _score(jax.nn.log_softmax(log_densities + recalled.stepped), waves)


def _stretch(episode: Episode, waves: Entries, known: Array) -> Stretch:
    """Imaginary waves and bullets are withheld, so that attention sees only what the other methods do."""
    nothing = jax.tree.map(lambda column: column[:1], episode.support)
    known = jnp.column_stack([known, known, jnp.zeros_like(known)])
    return Stretch((episode.support, episode.support, nothing), waves, known, None, None, None)


def _whole_stretch(episode: Episode, start: int = 0) -> Stretch:
    """The support from `start` on, each wave of it foretold from earlier ones, and then the queries."""
    waves = jax.tree.map(
        lambda one, two: jnp.concatenate([one[start:], two]), episode.support, episode.queries
    )
    return _stretch(episode, waves, jnp.concatenate([episode.known[start:], _known_to_queries(episode)]))


def _known_to_queries(episode: Episode) -> Array:
    return jnp.full(len(episode.queries.end), episode.shots)


def _descend(
    layers: Arrays, episode: Episode, recalled: Recalled | None, sizes: Array, steps: Array
) -> Arrays:
    def step(_: int, layers: Arrays) -> Arrays:
        slopes = jax.grad(lambda layers: _score_layers(layers, episode.support, recalled).log_loss)(layers)
        return {name: layers[name] - sizes[at] * slopes[name] for at, name in enumerate(LAYERS)}

    return jax.lax.fori_loop(0, steps, step, {name: layers[name] for name in LAYERS})


def _step_sizes(network: Arrays, shots: Array) -> Array:
    """The gradient of a few waves is mostly noise. Without MAML, `step_sizes` stay 0."""
    level = (shots > STEP_LEVELS[:-1]).sum()
    return 0.2 * shots / (shots + 300) * jnp.exp(_STEP_QUICKNESS * network["step_sizes"][level])


def unadapted(network: Arrays, episode: Episode) -> Score:
    return _score_layers(network, episode.queries)


def after_steps(network: Arrays, episode: Episode) -> Score:
    """MAML's objective. Its gradient goes through the steps, and so is of second order."""
    sizes = _step_sizes(network, episode.shots)
    return _score_layers(_descend(network, episode, None, sizes, MAML_STEPS), episode.queries)


def attending(network: Arrays, episode: Episode) -> Score:
    _, before_step = forecast(network, _stretch(episode, episode.queries, _known_to_queries(episode)), False)
    return _score(before_step, episode.queries)


def attending_and_stepping(network: Arrays, episode: Episode, start: int = 0) -> Score:
    """Riposte's whole predictor, but for its hedge."""
    log_densities, _ = forecast(network, _whole_stretch(episode, start), False)
    return _score(log_densities[-len(episode.queries.end) :], episode.queries)


def attending_and_stepping_briefly(network: Arrays, episode: Episode) -> Score:
    """For training, where Riposte's own fitting also takes the step from one stretch of waves."""
    return attending_and_stepping(network, episode, -Size().waves)


@compiled
def _score_now(objective, network: Arrays, episode: Episode) -> Score:
    return objective(network, episode)


def _recall(network: Arrays, episode: Episode) -> tuple[Recalled, Recalled]:
    """For the support, and for the queries."""
    stretch, rows = _whole_stretch(episode), len(episode.known)
    whole = Recalled(*recall_channels(network, stretch), jnp.subtract(*forecast(network, stretch, False)))
    return jax.tree.map(lambda part: part[:rows], whole), jax.tree.map(lambda part: part[rows:], whole)


def _tune_further(
    network: Arrays, episode: Episode, recalled: tuple[Recalled, Recalled], scale: Array, steps: Array
) -> tuple[Arrays, Score]:
    layers = _descend(network, episode, recalled[0], scale * _step_sizes(network, episode.shots), steps)
    return network | layers, _score_layers(layers, episode.queries, recalled[1])


_score_layers_now, _recall_now, _tune_further_now = (
    compiled(function, ()) for function in (_score_layers, _recall, _tune_further)
)


def try_unadapted(network: Arrays, episode: Episode, grid: Grid) -> Iterator[Score]:
    yield _score_layers_now(network, episode.queries)


def try_steps(network: Arrays, episode: Episode, grid: Grid, recalled=(None, None)) -> Iterator[Score]:
    """By the scale of the step sizes, and the number of steps."""
    for scale in grid[0]:
        tuned = network
        for done, steps in itertools.pairwise((0, *grid[1])):
            tuned, score = _tune_further_now(
                tuned, episode, recalled, np.float32(scale), np.int32(steps - done)
            )
            yield score


def try_riposte_and_steps(network: Arrays, episode: Episode, grid: Grid) -> Iterator[Score]:
    """Attention's keys stay as they were trained, as the stored ones would have to in play."""
    return try_steps(network, episode, grid, _recall_now(network, episode))


def try_attention(network: Arrays, episode: Episode, grid: Grid) -> Iterator[Score]:
    """By a factor on attention's gains, and one on its keys, which narrows it."""
    for gain, sharpness in itertools.product(*grid):
        yield _score_now(attending, scaled(network, gain, keying=sharpness), episode)


def try_riposte(network: Arrays, episode: Episode, grid: Grid) -> Iterator[Score]:
    """By a factor on attention's gains, and one on Riposte's own step."""
    for gain, size in itertools.product(*grid):
        yield _score_now(attending_and_stepping, scaled(network, gain, adapting=size), episode)


def scaled(network: Arrays, gain: float, **factors: float) -> Arrays:
    changed = {name: network[name] * factors.get(name, 1) for name in ("output", "trusting", *factors)}
    for name in ("output", "trusting"):
        changed[name][:, :BLURS] *= gain
    return network | changed
