"""Surfer's memory of waves: what each was like when it started, and the guess factor at which it ended.

The gun asks it where an enemy will be, and the driver where an enemy will aim.
"""

from typing import Annotated

import numpy as np

from counterplay.core.records import Floats32, Record, UInts8
from counterplay.tanks.brain.prediction import coasting_factor, room_ahead
from counterplay.tanks.brain.tracking import Pose
from counterplay.tanks.brain.waves import (
    Wave,
)
from counterplay.tanks.engine.rules import TOP_SPEED, clamp
from counterplay.tanks.engine.state import Tank

FEATURES = 10
CAPACITY = 512
BINS = 64
WIDEST_FACTOR = 1.25
BINS_PER_FACTOR = BINS / (2 * WIDEST_FACTOR)


class SurferWave(Wave):
    flying: bool
    enemy: int  # its target or its shooter
    due: int  # it cannot arrive before this turn
    circular: float  # the guess factor if the target keeps its speed and rate of turn
    chosen: float  # own waves: the one that the memory favoured. The enemy's: that of linear aim
    damage: float
    features: Annotated[Floats32, FEATURES]


class Memory(Record):
    count: int
    features: Annotated[Floats32, FEATURES, CAPACITY]
    bins: Annotated[UInts8, CAPACITY]
    distances: Annotated[Floats32, CAPACITY]  # scratch space


SIDEWAYS_WEIGHT = 2.2
CLOSING_WEIGHT = 0.79
FLIGHT_WEIGHT = 3.0
SPEEDING_WEIGHT = 0.52
STEADY_WEIGHT = 1.6
ROOM_WEIGHT = 3.5
CIRCULAR_WEIGHT = 1.2
ENEMY_WEIGHT = 1.0
AGE_WEIGHT = 0.51


def launch(wave: SurferWave, tank: Tank, target: Pose, seen: int) -> None:
    """Describes the target of a wave that has just been started, as its shooter saw it at time `seen`."""
    wave.flying, wave.due = True, wave.time
    wave.circular = coasting_factor(wave, tank, target, seen, target.turn_rate)
    flight = (wave.distance + 1.0) / wave.speed
    pace, longest_run = target.velocity / TOP_SPEED, TOP_SPEED * flight
    steady = seen - max(target.braked_at, target.reversed_at) if target.velocity != 0 else 0
    features = wave.features
    features[0] = SIDEWAYS_WEIGHT * abs(
        pace * (target.ahead_x * wave.direct_y - target.ahead_y * wave.direct_x)
    )
    features[1] = CLOSING_WEIGHT * pace * (target.ahead_x * wave.direct_x + target.ahead_y * wave.direct_y)
    features[2] = FLIGHT_WEIGHT * 2 * flight / (flight + 30)
    features[3] = SPEEDING_WEIGHT * clamp(target.acceleration, -1.0, 1.0)
    features[4] = STEADY_WEIGHT * steady / (steady + 0.5 * flight)
    features[5] = ROOM_WEIGHT * min(room_ahead(tank, target, target.travel) / longest_run, 1.0)
    features[6] = ROOM_WEIGHT * 0.5 * min(room_ahead(tank, target, -target.travel) / longest_run, 1.0)
    features[7] = CIRCULAR_WEIGHT * wave.circular
    features[8] = ENEMY_WEIGHT * wave.enemy
    features[9] = AGE_WEIGHT * tank.round_number


def place_of(factor: float) -> float:
    """Its whole part is the factor's bin."""
    return clamp((factor + WIDEST_FACTOR) * BINS_PER_FACTOR, 0.0, BINS - 1e-6)


def remember(memory: Memory, wave: SurferWave, factor: float) -> None:
    slot = memory.count % CAPACITY
    memory.count += 1
    memory.bins[slot] = int(place_of(factor))
    for feature in range(FEATURES):
        memory.features[feature, slot] = wave.features[feature]


def recall(memory: Memory, wave: SurferWave, tolerance: float, density: np.ndarray) -> None:
    """Shares 1 among the bins, mostly where the waves most like this one ended. All 0 at first."""
    count = min(memory.count, CAPACITY)
    for slot in range(count):
        distance = np.float32(tolerance)
        for feature in range(FEATURES):
            gap = memory.features[feature, slot] - wave.features[feature]
            distance += gap * gap
        memory.distances[slot] = np.float32(1) / (distance * distance * distance)
    for place in range(BINS):
        density[place] = 0.0
    for slot in range(count):
        density[memory.bins[slot] % BINS] += memory.distances[slot]
    total = 1e-30
    for place in range(BINS):
        total += density[place]
    for place in range(BINS):
        density[place] *= 1 / total


def blur(density: np.ndarray, bins: float) -> None:
    """Spreads each bin's share to both sides, falling off over about `bins`."""
    keep = bins / (bins + 1)
    level = 0.0
    for place in range(BINS):
        density[place] = level = level * keep + density[place] * (1 - keep)
    level = 0.0
    for place in range(BINS - 1, -1, -1):
        density[place] = level = level * keep + density[place] * (1 - keep)
