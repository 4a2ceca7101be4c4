"""Reasoning about bullets that cannot be seen, and where to aim one's own."""

import math

from counterplay.core.compiling import inlined, kernel
from counterplay.tanks.brain.pilot.state import BANDS, CIRCULAR, FIRST_BAND, HEAD_ON, Contact, Wave
from counterplay.tanks.engine.geometry import absolute_angle, direction_of, relative_angle, unit_vector
from counterplay.tanks.engine.rules import HALF_BOX, TOP_SPEED, clamp
from counterplay.tanks.engine.state import Tank


@inlined
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@kernel
def start_wave(wave: Wave, x: float, y: float, speed: float, target: Contact | Tank, travel: float) -> None:
    """`target` has x, y and heading, and `travel` is the sign of its velocity."""
    wave.x, wave.y, wave.speed = x, y, speed
    gap_x, gap_y = target.x - x, target.y - y
    wave.direct = direction_of(gap_x, gap_y)
    ahead_x, ahead_y = unit_vector(target.heading)
    widest = direction_of(TOP_SPEED, math.sqrt(speed * speed - TOP_SPEED * TOP_SPEED))
    wave.reach = math.copysign(widest, travel * (ahead_x * gap_y - ahead_y * gap_x))


@inlined
def guess_factor(wave: Wave, x: float, y: float) -> float:
    """0 on the direct line, 1 as far ahead as the target could get, -1 as far back."""
    return relative_angle(direction_of(x - wave.x, y - wave.y) - wave.direct) / wave.reach


@inlined
def gap_to(wave: Wave, time: int, x: float, y: float) -> float:
    return length(x - wave.x, y - wave.y) - (time - wave.time) * wave.speed


@kernel
def escape_factors(wave: Wave, tank: Tank, target: Contact) -> tuple[float, float]:
    """The least and greatest guess factors that the target can get to, given its momentum and the walls."""
    return _escape_factor(wave, tank, target, -1.0), _escape_factor(wave, tank, target, 1.0)


@kernel
def _escape_factor(wave: Wave, tank: Tank, target: Contact, way: float) -> float:
    gap_x, gap_y = target.x - wave.x, target.y - wave.y
    distance = length(gap_x, gap_y) + 1e-9
    side = math.copysign(1.0, way * wave.reach) / distance
    across_x, across_y = side * gap_y, -side * gap_x
    ahead_x, ahead_y = unit_vector(target.heading)
    speed = target.velocity * (ahead_x * across_x + ahead_y * across_y)
    # The ground lost to a tank already at top speed: braking is twice as quick as speeding up.
    lost = (TOP_SPEED - speed) ** 2 / 2 if speed > 0 else 32.0 - speed * (TOP_SPEED - speed / 2) / 2
    x, y = target.x, target.y
    for _ in range(2):
        turns = wave.time - target.seen + length(x - wave.x, y - wave.y) / wave.speed - 1.0
        run = max(TOP_SPEED * turns - lost, speed * turns)
        x = clamp(target.x + run * across_x, HALF_BOX, tank.field_width - HALF_BOX)
        y = clamp(target.y + run * across_y, HALF_BOX, tank.field_height - HALF_BOX)
    return guess_factor(wave, x, y)


@kernel
def aim_heading(wave: Wave, tank: Tank, target: Contact, aim: int, band_place: float) -> float:
    """The gun heading for a shot that starts as `wave`. `band_place`, from 0 to 1, is where in a band."""
    if aim == HEAD_ON:
        return wave.direct
    if aim >= FIRST_BAND:
        least, most = escape_factors(wave, tank, target)
        return wave.direct + wave.reach * (least + (most - least) * (aim - FIRST_BAND + band_place) / BANDS)
    turn_rate = target.turn_rate if aim == CIRCULAR else 0.0
    x, y = target.x, target.y
    for _ in range(4):
        # A bullet meets the box as it stood before that turn's move.
        turns = wave.time - target.seen + length(x - wave.x, y - wave.y) / wave.speed - 1.0
        half_turn = turn_rate * turns / 2
        chord = target.velocity * turns
        if abs(half_turn) > 1e-4:
            chord *= unit_vector(absolute_angle(half_turn))[0] / half_turn
        along_x, along_y = unit_vector(absolute_angle(target.heading + half_turn + turn_rate / 2))
        x = clamp(target.x + chord * along_x, HALF_BOX, tank.field_width - HALF_BOX)
        y = clamp(target.y + chord * along_y, HALF_BOX, tank.field_height - HALF_BOX)
    return direction_of(x - wave.x, y - wave.y)
