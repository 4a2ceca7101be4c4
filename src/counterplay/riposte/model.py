"""A predictor in JAX, over a stretch of one battle at once. `tanks.brain.riposte.predictor` is its twin."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from counterplay.riposte.examples import Task
from counterplay.tanks.brain.riposte import network as shape
from counterplay.tanks.brain.riposte import salvo
from counterplay.tanks.brain.riposte.bins import BINS, BINS_PER_FACTOR, WIDEST_FACTOR
from counterplay.tanks.brain.riposte.network import CAPACITIES, CHANNELS, HEADS, KEY_SIZE, REAL_VISITS, TAPS

Array = Any  # of NumPy or JAX
Arrays = dict[str, Array]

_MIDDLES = np.arange(BINS, dtype=np.float32) + 0.5
_SHIFTS = np.stack([np.eye(BINS, k=TAPS // 2 - tap, dtype=np.float32) for tap in range(TAPS)])
_KNOTS_TO_BINS = np.maximum(1 - abs(np.arange(shape.KNOTS)[:, None] - _MIDDLES / shape.BINS_PER_KNOT), 0)


class Entries(NamedTuple):
    features: Array  # [entries, FEATURES]
    first: Array  # [entries], like the rest
    end: Array
    struck: Array
    serial: Array  # from 1; padding comes after every real entry


class Stretch(NamedTuple):
    """Real waves in the order in which they passed, and the entries that they can look back on."""

    sources: tuple[Entries, ...]
    waves: Entries
    known: Array  # [waves, SOURCES]
    bullet: Array  # [waves]
    seen: Array
    hidden: Array  # [waves, BINS]


def stretch_of(task: Task, start: int, waves: int, sizes: tuple[int, ...] = CAPACITIES) -> Stretch:
    """`waves` from `start` on, with the last `sizes` entries of each source. Padding has `end` 0."""
    queries = task.queries[start : start + waves]
    sources = tuple(
        _entries(rows, max(known - size, 0), known, size)
        for rows, known, size in zip(task.entries, queries["known"].max(axis=0), sizes, strict=True)
    )
    fields = (_padded(queries[name], waves) for name in ("known", "bullet", "seen", "hidden"))
    return Stretch(sources, _entries(task.entries[REAL_VISITS], start, start + waves, waves), *fields)


def _entries(rows: np.ndarray, start: int, end: int, size: int) -> Entries:
    fields = (_padded(rows[name][start:end], size) for name in ("features", "first", "end", "struck"))
    return Entries(*fields, np.arange(start + 1, start + size + 1, dtype=np.float32))  # type: ignore[call-arg]


def _padded(values: np.ndarray, size: int) -> np.ndarray:
    padded = np.zeros((size, *values.shape[1:]), np.float32)
    padded[: len(values)] = values
    return padded


def coverage(entries: Entries) -> Array:
    return ((entries.first[:, None] < _MIDDLES) & (entries.end[:, None] > _MIDDLES)).astype(jnp.float32)


def forecast(network: Arrays, stretch: Stretch, of_aim: bool) -> tuple[Array, Array]:
    """Log-densities, [waves, BINS], after and before the gradient step that earlier outcomes call for."""
    gains, drawn = draw_channels(network, stretch.waves.features)
    trusted, recalled = recall_channels(network, stretch)
    gains, channels = gains + trusted, recalled + drawn
    unadapted = combine(gains, channels)
    evidence = _evidence(network, stretch, channels, jnp.exp(unadapted), of_aim)
    return combine(gains + evidence @ network["adapting"], channels), unadapted


def draw_channels(network: Arrays, features: Array) -> tuple[Array, list[Array]]:
    """What needs no memory: every channel's gain, and the curves of the marks and the priors."""
    hidden = jax.nn.relu(_dense(network["first"], features))
    outputs = _dense(network["output"], jax.nn.relu(_dense(network["second"], hidden)))
    knots = outputs[:, CHANNELS:].reshape(-1, shape.PRIORS, shape.KNOTS)
    priors = [knots[:, prior] @ _KNOTS_TO_BINS for prior in range(shape.PRIORS)]
    return outputs[:, :CHANNELS], _marks(features) + priors


def recall_channels(network: Arrays, stretch: Stretch) -> tuple[Array, list[Array]]:
    """What attention adds to every channel's gain, and its own curves, which are the first channels."""
    features = stretch.waves.features
    hidden = jax.nn.relu(_dense(network["first"], features))
    queries = _dense(network["keying"], features, hidden).reshape(-1, HEADS, KEY_SIZE + 1)
    densities, trust = zip(*_attend(network, stretch, queries), strict=True)
    kernels = (network["blurs"] @ _SHIFTS.reshape(TAPS, -1)).reshape(-1, BINS, BINS)
    blurred = [densities[channel // 2] @ kernel for channel, kernel in enumerate(kernels)]
    curves = [
        (1 + top) * curve / (curve + top) for curve, top in zip(blurred, network["saturation"], strict=True)
    ]
    return jnp.stack(trust, axis=1) @ network["trusting"], curves


def combine(gains: Array, channels: list[Array]) -> Array:
    """Log-densities. The channels are a list, because XLA is slow to sum over a middle axis."""
    return jax.nn.log_softmax(sum(gains[:, number, None] * curve for number, curve in enumerate(channels)))


def _dense(layer: Array, *inputs: Array) -> Array:
    return jnp.column_stack([*inputs, jnp.ones(len(inputs[0]))]) @ layer


def _attend(network: Arrays, stretch: Stretch, queries: Array) -> list[tuple[Array, Array]]:
    hidden = [jax.nn.relu(_dense(network["first"], entries.features)) for entries in stretch.sources]
    keying, found = network["keying"].reshape(-1, HEADS, KEY_SIZE + 1), []
    for head, source in enumerate(shape.HEAD_SOURCES):
        entries, known = stretch.sources[source], stretch.known[:, source]
        stored = _dense(keying[:, head], entries.features, hidden[source])
        query, key = queries[:, head, :KEY_SIZE], stored[:, :KEY_SIZE]
        salience = jnp.exp(jnp.clip(stored[:, KEY_SIZE], -6, 6))
        salience *= jnp.where(entries.struck > 0, network["hit_salience"][head], 1)
        # The whole of 1 + distance² + drift × age is one product of matrices.
        drift, ages = network["drift"][head], (known - known[0], known[0] - entries.serial)
        left = jnp.column_stack([-2 * query, 1 + (query**2).sum(1) + drift * ages[0], jnp.ones(len(query))])
        right = jnp.column_stack([key, jnp.ones(len(key)), (key**2).sum(1) + drift * ages[1]])
        mass = _recall(left, right, network["fading"][head], salience, *ages, coverage(entries))
        total, doubt = mass.sum(axis=1), network["doubt"][head]
        found.append(((BINS * mass + doubt) / (total + doubt)[:, None], total / (total + doubt)))
    return found


def _recall_and_keep(*given: Array) -> tuple[Array, Any]:
    left, right, fading, salience, later, earlier, covered = given
    age, spread = later[:, None] + earlier, left @ right.T
    weights = jnp.where(age >= 0, salience / (spread**4 * (1 + fading * age)), 0)
    return weights @ covered, (given, spread, weights)


def _recall_gradients(kept: Any, slopes: Array) -> tuple[Array, ...]:
    """By hand, with sums as products of matrices: it takes half the time of JAX's own."""
    (left, right, fading, salience, later, earlier, covered), spread, weights = kept
    by_log_weight, age = (slopes @ covered.T) * weights, jnp.maximum(later[:, None] + earlier, 0)
    by_spread, ones = by_log_weight / jnp.maximum(spread, 1), jnp.ones((1, len(left)))
    by_fading = -(ones @ (by_log_weight * age / (1 + fading * age))).sum()
    by_salience = (ones @ by_log_weight)[0] / salience
    return -4 * by_spread @ right, -4 * (left.T @ by_spread).T, by_fading, by_salience, None, None, None


_recall = jax.custom_vjp(lambda *given: _recall_and_keep(*given)[0])
_recall.defvjp(_recall_and_keep, _recall_gradients)


def _marks(features: Array) -> list[Array]:
    places = jnp.clip((features.T + WIDEST_FACTOR) * BINS_PER_FACTOR, 0, BINS)[:, :, None]
    aims: list[Array] = [
        BINS / 2,
        *(places[aim] for aim in (salvo.STALE_AIM, salvo.LINEAR_AIM, salvo.CIRCULAR_AIM)),
    ]
    inside = jnp.minimum(_MIDDLES - places[salvo.ESCAPE_BACK], places[salvo.ESCAPE_AHEAD] - _MIDDLES)
    peaks = [jnp.maximum(shape.MARK_HALF_WIDTH - abs(_MIDDLES - aim), 0) for aim in aims]
    return [*peaks, jnp.clip(1 + inside / 6, 0, 1)]


def _evidence(
    network: Arrays, stretch: Stretch, channels: list[Array], density: Array, of_aim: bool
) -> Array:
    outcome = coverage(stretch.waves)
    if of_aim:
        bullet = stretch.bullet[:, None] + 0.5 == _MIDDLES
        outcome = jnp.where(stretch.seen[:, None] > 0, bullet, stretch.hidden * density)
    outcome /= outcome.sum(axis=1, keepdims=True) + 1e-6
    gradients = jnp.column_stack([((outcome - density) * curve).sum(axis=1) for curve in channels])
    age = stretch.known[:, REAL_VISITS, None] - stretch.waves.serial
    weights = jnp.where(age >= 0, jnp.exp(abs(age) * np.log(shape.EVIDENCE_DECAY)), 0)
    count = weights.sum(axis=1, keepdims=True) + shape.PATIENCE
    return weights @ gradients / jnp.sqrt((weights @ gradients**2 + network["damping"]) * count)
