"""Surfer's memory of waves: what each was like when it started, and the guess factor at which it ended.

The gun asks it where an enemy will be, and the driver where an enemy will aim.
"""

import numpy as np

from counterplay.core.compiling import Record
from counterplay.core.records import record
from counterplay.tanks.brain.pilot.state import CIRCULAR
from counterplay.tanks.brain.pilot.waves import aim_heading, length, start_wave
from counterplay.tanks.engine.geometry import relative_angle
from counterplay.tanks.engine.rules import HALF_BOX, TOP_SPEED, clamp

FEATURES = 10
CAPACITY = 512
BINS = 64
WIDEST_FACTOR = 1.25
BINS_PER_FACTOR = BINS / (2 * WIDEST_FACTOR)

WAVE = record(
    flying="?",
    enemy="i8",  # its target or its owner
    time="i8",  # the last turn before the bullet moves
    due="i8",  # it cannot arrive before this turn
    x="f8",
    y="f8",
    speed="f8",
    direct="f8",
    reach="f8",
    circular="f8",  # the guess factor if the target keeps its speed and rate of turn
    chosen="f8",  # the one that the memory favoured
    damage="f8",
    features=("f4", FEATURES),
)
MEMORY = record(
    count="i8",
    features=("f4", (FEATURES, CAPACITY)),
    bins=("u1", CAPACITY),
    distances=("f4", CAPACITY),  # scratch space
)

SIDEWAYS_WEIGHT = 2.2
CLOSING_WEIGHT = 0.79
FLIGHT_WEIGHT = 3.0
SPEEDING_WEIGHT = 0.52
STEADY_WEIGHT = 1.6
ROOM_WEIGHT = 3.5
CIRCULAR_WEIGHT = 1.2
ENEMY_WEIGHT = 1.0
AGE_WEIGHT = 0.51


def launch(wave: Record, tank: Record, x: float, y: float, speed: float, target: Record) -> None:
    """Starts a wave whose `time` and `enemy` are set, and describes the target as its shooter saw it."""
    start_wave(wave, x, y, speed, target, target.travel)
    wave.flying, wave.due = True, wave.time
    wave.circular = factor_of(wave, aim_heading(wave, tank, target, CIRCULAR, 0.0))
    gap_x, gap_y = target.x - x, target.y - y
    distance = length(gap_x, gap_y) + 1.0
    flight = distance / speed
    pace = target.velocity / (TOP_SPEED * distance)
    steady = target.seen - target.steady_since
    features = wave.features
    features[0] = SIDEWAYS_WEIGHT * abs(pace * (target.ahead_x * gap_y - target.ahead_y * gap_x))
    features[1] = CLOSING_WEIGHT * pace * (target.ahead_x * gap_x + target.ahead_y * gap_y)
    features[2] = FLIGHT_WEIGHT * 2 * flight / (flight + 30)
    features[3] = SPEEDING_WEIGHT * clamp(target.speeding_up, -1.0, 1.0)
    features[4] = STEADY_WEIGHT * steady / (steady + 0.5 * flight)
    features[5] = ROOM_WEIGHT * min(_room(tank, target, target.travel) / (TOP_SPEED * flight), 1.0)
    features[6] = ROOM_WEIGHT * 0.5 * min(_room(tank, target, -target.travel) / (TOP_SPEED * flight), 1.0)
    features[7] = CIRCULAR_WEIGHT * wave.circular
    features[8] = ENEMY_WEIGHT * wave.enemy
    features[9] = AGE_WEIGHT * tank.round_number


def _room(tank: Record, target: Record, sign: float) -> float:
    """How far the target can drive, forwards or backwards, before it meets a wall."""
    along_x, along_y = sign * target.ahead_x, sign * target.ahead_y
    room_x = (tank.field_width - target.x if along_x > 0 else target.x) - HALF_BOX
    room_y = (tank.field_height - target.y if along_y > 0 else target.y) - HALF_BOX
    return min(room_x / (abs(along_x) + 1e-9), room_y / (abs(along_y) + 1e-9))


def factor_of(wave: Record, heading: float) -> float:
    return relative_angle(heading - wave.direct) / wave.reach


def place_of(factor: float) -> float:
    """Its whole part is the factor's bin."""
    return clamp((factor + WIDEST_FACTOR) * BINS_PER_FACTOR, 0.0, BINS - 1e-6)


def remember(memory: Record, wave: Record, factor: float) -> None:
    slot = memory.count % CAPACITY
    memory.count += 1
    memory.bins[slot] = int(place_of(factor))
    for feature in range(FEATURES):
        memory.features[feature, slot] = wave.features[feature]


def recall(memory: Record, wave: Record, tolerance: float, density: np.ndarray) -> None:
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
