"""Foretelling a wave's outcome, and adapting to an opponent by attention and by a learned gradient step.

Riposte has two predictors: of where its target will be, and of where its enemy aims.
"""

import math
from typing import Annotated

import numpy as np

from counterplay.core.compiling import inlined, kernel
from counterplay.core.records import Floats, Floats32, Record, Records
from counterplay.tanks.brain.riposte import network as shape
from counterplay.tanks.brain.riposte.bins import BINS, WIDEST_FACTOR, covered_bins, place_of
from counterplay.tanks.brain.riposte.memory import ROOM, Memory, attend, store
from counterplay.tanks.brain.riposte.network import BLURS, CHANNELS, HEADS, TAPS, Network, add_rows, dense
from counterplay.tanks.brain.riposte.salvo import (
    CIRCULAR_AIM,
    ESCAPE_AHEAD,
    ESCAPE_BACK,
    FEATURES,
    LINEAR_AIM,
    SHOTS,
    STALE_AIM,
    Sample,
)
from counterplay.tanks.brain.riposte.tuning import Tuning, bend, knot_and_share
from counterplay.tanks.brain.waves import factor_of_heading

_PLAIN_MOVEMENT_HEAD, _PLAIN_AIM_HEAD = 2, 3
_FIXED_SHARE = 0.001


class Forecast(Record):
    density: Annotated[Floats32, BINS]  # a mixture of the next two. All five sum to 1.
    tuned: Annotated[Floats32, BINS]
    plain: Annotated[Floats32, BINS]  # one head of attention on its own
    learned: Annotated[Floats32, BINS]  # `tuned` before fine-tuning
    unadapted: Annotated[Floats32, BINS]  # `learned` before the gradient step
    deeper: Annotated[Floats32, shape.WIDTH]  # the network's last hidden layer
    channels: Annotated[Floats32, CHANNELS, BINS]


class Predictor(Record):
    of_aim: bool  # and not of movement
    hedge: float  # the share of the plain forecast, which wins against an opponent unlike any trained on
    waves_weighed: float
    gradient: Annotated[Floats, CHANNELS]  # of the outcomes' log-likelihood, by the channels' weights; summed
    squares: Annotated[Floats, CHANNELS]  # of the same
    forecasts: Annotated[Records[Forecast], SHOTS + 1]  # by a salvo's slots
    memories: Annotated[Records[Memory], HEADS]
    tuning: Tuning  # It stays at 0 in the predictor of aim.
    # Scratch space.
    hidden: Annotated[Floats32, shape.WIDTH]
    keys: Annotated[Floats32, shape.KEYS]
    outputs: Annotated[Floats32, shape.OUTPUTS]
    trust: Annotated[Floats32, HEADS]
    evidence: Annotated[Floats32, CHANNELS]
    gains: Annotated[Floats32, CHANNELS]
    attention: Annotated[Floats32, ROOM]
    recalled: Annotated[Floats, BINS + 1]
    padded: Annotated[Floats32, BINS + TAPS - 1]
    outcome: Annotated[Floats32, BINS]


@kernel
def foretell(predictor: Predictor, network: Network, wave: Sample, slot: int) -> None:
    forecast, gains = predictor.forecasts[slot], predictor.gains
    _embed(predictor, network, wave)
    dense(network.second, predictor.hidden, forecast.deeper, True)
    dense(network.output, forecast.deeper, predictor.outputs, False)
    for head in range(HEADS):
        memory = predictor.memories[head]
        predictor.trust[head] = attend(
            memory, network, head, predictor.keys, predictor.attention, predictor.recalled
        )
        for place in range(BINS):
            predictor.padded[place + TAPS // 2] = predictor.recalled[place]
        for channel in range(2 * head, 2 * head + 2):
            _blur(
                predictor.padded,
                network.blurs[channel],
                network.saturation[channel],
                forecast.channels[channel],
            )
    _draw_marks(wave.features, forecast.channels)
    _draw_priors(predictor.outputs, forecast.channels)
    for channel in range(CHANNELS):
        gains[channel] = predictor.outputs[channel]
        scale = (predictor.squares[channel] + network.damping[channel]) * (
            predictor.waves_weighed + shape.PATIENCE
        )
        predictor.evidence[channel] = predictor.gradient[channel] / math.sqrt(scale)
    add_rows(network.trusting, 0, predictor.trust, gains)
    _combine(forecast.channels, gains, forecast.unadapted)
    add_rows(network.adapting, 0, predictor.evidence, gains)
    _combine(forecast.channels, gains, forecast.learned)
    bend(predictor.tuning, forecast.deeper, forecast.learned, forecast.tuned)
    _mix(
        forecast,
        forecast.channels[2 * (_PLAIN_AIM_HEAD if predictor.of_aim else _PLAIN_MOVEMENT_HEAD)],
        predictor.hedge,
    )


@kernel
def _mix(forecast: Forecast, channel: Floats32, hedge: float) -> None:
    """The channel is squared, because it was saturated."""
    total = 1e-9
    for place in range(BINS):
        total += channel[place] * channel[place]
    for place in range(BINS):
        forecast.plain[place] = channel[place] * channel[place] / total
        forecast.density[place] = (1.0 - hedge) * forecast.tuned[place] + hedge * forecast.plain[place]


@kernel
def _embed(predictor: Predictor, network: Network, wave: Sample) -> None:
    dense(network.first, wave.features, predictor.hidden, True)
    dense(network.keying, wave.features, predictor.keys, False)
    add_rows(network.keying, FEATURES, predictor.hidden, predictor.keys)


@kernel
def _blur(padded: Floats32, taps: Floats32, saturation: float, channel: Floats32) -> None:
    for place in range(BINS):
        channel[place] = 0.0
    for tap in range(TAPS):
        weight = taps[tap]
        for place in range(BINS):
            channel[place] += weight * padded[place + tap]
    ceiling = np.float32(1.0 + saturation)
    for place in range(BINS):
        channel[place] = ceiling * channel[place] / (channel[place] + saturation)


@kernel
def _draw_marks(features: Floats32, channels: Floats32) -> None:
    _mark(channels[BLURS], place_of(0.0))
    _mark(channels[BLURS + 1], place_of(float(features[STALE_AIM])))
    _mark(channels[BLURS + 2], place_of(float(features[LINEAR_AIM])))
    _mark(channels[BLURS + 3], place_of(float(features[CIRCULAR_AIM])))
    start, end = place_of(float(features[ESCAPE_BACK])), place_of(float(features[ESCAPE_AHEAD]))
    for place in range(BINS):
        inside = min(place + 0.5 - start, end - place - 0.5)
        channels[BLURS + 4, place] = min(max(1.0 + inside / 6.0, 0.0), 1.0)


@inlined
def _mark(channel: Floats32, middle: float) -> None:
    for place in range(BINS):
        channel[place] = max(shape.MARK_HALF_WIDTH - abs(place + 0.5 - middle), 0.0)


@kernel
def _draw_priors(outputs: Floats32, channels: Floats32) -> None:
    for prior in range(shape.PRIORS):
        for place in range(BINS):
            knot, share = knot_and_share(place)
            knot += CHANNELS + prior * shape.KNOTS
            channels[BLURS + shape.MARKS + prior, place] = (1.0 - share) * outputs[knot] + share * outputs[
                knot + 1
            ]


@kernel
def _combine(channels: Floats32, gains: Floats32, density: Floats32) -> None:
    for place in range(BINS):
        density[place] = 0.0
    add_rows(channels, 0, gains, density)
    highest, total = -math.inf, 0.0
    for place in range(BINS):
        highest = max(highest, float(density[place]))
    for place in range(BINS):
        density[place] = math.exp(max(density[place] - highest, -30.0))
        total += density[place]
    for place in range(BINS):
        density[place] /= total


@inlined
def bullet_bin(wave: Sample) -> int:
    """Of a wave whose bullet is known; -1 if that was not meant for the target."""
    factor = factor_of_heading(wave, wave.heading)
    return int(place_of(factor)) if abs(factor) < WIDEST_FACTOR else -1


@kernel
def remember(predictor: Predictor, network: Network, wave: Sample, is_real: bool, time: int) -> None:
    """Stores what has become known of a wave at `time`."""
    first, end = covered_bins(wave) if wave.passed_at == time else (0, 0)
    bullet = bullet_bin(wave) if wave.seen_at == time else -1
    _embed(predictor, network, wave)
    for head in range(HEADS):
        source, memory = shape.HEAD_SOURCES[head], predictor.memories[head]
        if source == shape.BULLETS:
            if bullet >= 0:
                store(memory, network, head, predictor.keys, bullet, bullet + 1, wave.struck)
        elif end > 0 and (is_real or source == shape.ALL_VISITS):
            store(memory, network, head, predictor.keys, first, end, wave.struck)


@kernel
def weigh_outcome(predictor: Predictor, slot: int, is_censored: bool) -> None:
    """Learns from a real wave. `predictor.outcome` marks where it ended or, if censored, may have."""
    forecast, outcome = predictor.forecasts[slot], predictor.outcome
    learned, plain, total = 1e-9, 1e-9, 1e-6
    for place in range(BINS):
        learned += outcome[place] * forecast.tuned[place]
        plain += outcome[place] * forecast.plain[place]
        if is_censored:
            outcome[place] *= forecast.unadapted[place]
        total += outcome[place]
    hedge = _FIXED_SHARE + (1.0 - 2.0 * _FIXED_SHARE) * predictor.hedge
    predictor.hedge = hedge * plain / (hedge * plain + (1.0 - hedge) * learned)
    for channel in range(CHANNELS):
        slope = 0.0
        for place in range(BINS):
            slope += (outcome[place] / total - forecast.unadapted[place]) * forecast.channels[channel, place]
        predictor.gradient[channel] = shape.EVIDENCE_DECAY * predictor.gradient[channel] + slope
        predictor.squares[channel] = shape.EVIDENCE_DECAY * predictor.squares[channel] + slope * slope
    predictor.waves_weighed = shape.EVIDENCE_DECAY * predictor.waves_weighed + 1.0
