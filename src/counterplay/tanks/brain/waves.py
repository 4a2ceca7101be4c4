"""Waves: the circles on which bullets must lie, and the angles on them that a tank's hull covers.

An angle on a wave is held as its tangent, measured from the line to the target and positive in the
direction in which the target was going round. A guess factor is that angle over the maximum escape angle.
"""

import math

from counterplay.core.compiling import inlined, kernel
from counterplay.core.records import Record
from counterplay.tanks.brain.tracking import Pose
from counterplay.tanks.engine.geometry import absolute_angle, direction_of, relative_angle, unit_vector
from counterplay.tanks.engine.rules import HALF_BOX, TOP_SPEED, bullet_speed, larger, smaller

STILL_FLYING = 2**30


class Wave(Record):
    time: int  # when its radius was 0: the bullet first moves in the turn after
    shooter: int
    target: int
    x: float
    y: float
    power: float
    speed: float
    distance: float  # to the target, as it was aimed at
    direct: float  # the heading of that line
    direct_x: float
    direct_y: float
    side: float  # 1 if the target was going clockwise, else -1
    escape_angle: float  # the maximum
    low: float  # the tangents that the target has covered so far; low > high until it is reached
    high: float
    # Its bullet, where that is known.
    heading: float
    ended: int  # the turn in which it stopped, or STILL_FLYING


@inlined
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@inlined
def max_escape_angle(speed: float) -> float:
    return direction_of(TOP_SPEED, math.sqrt(speed * speed - TOP_SPEED * TOP_SPEED))


@kernel
def start_wave(wave: Wave, time: int, x: float, y: float, power: float, target: Pose) -> None:
    wave.time, wave.x, wave.y, wave.power, wave.speed = time, x, y, power, bullet_speed(power)
    wave.distance = length(target.x - x, target.y - y) + 1e-9
    wave.direct_x, wave.direct_y = (target.x - x) / wave.distance, (target.y - y) / wave.distance
    wave.direct = direction_of(target.x - x, target.y - y)
    clockwise = target.travel * (target.ahead_x * wave.direct_y - target.ahead_y * wave.direct_x)
    wave.side, wave.escape_angle = -1.0 if clockwise < 0 else 1.0, max_escape_angle(wave.speed)
    wave.low, wave.high, wave.ended = math.inf, -math.inf, STILL_FLYING


@inlined
def radius_at(wave: Wave, time: int) -> float:
    return (time - wave.time) * wave.speed


@inlined
def gap_to(wave: Wave, time: int, x: float, y: float) -> float:
    """How far the wave has still to go to a place; negative once it is past."""
    return length(x - wave.x, y - wave.y) - radius_at(wave, time)


@inlined
def tangent_of(wave: Wave, x: float, y: float) -> float:
    """For a vector from the wave's origin. Anything behind it counts as far out to one side."""
    across = wave.side * (x * wave.direct_y - y * wave.direct_x)
    return across / larger(x * wave.direct_x + y * wave.direct_y, 1e-6)


@inlined
def factor_of_tangent(wave: Wave, tangent: float) -> float:
    return direction_of(tangent, 1.0) / wave.escape_angle


@inlined
def guess_factor(wave: Wave, x: float, y: float) -> float:
    """0 on the direct line, 1 as far ahead as the target could ever get, -1 as far back."""
    return factor_of_tangent(wave, tangent_of(wave, x - wave.x, y - wave.y))


@inlined
def factor_of_heading(wave: Wave, heading: float) -> float:
    return wave.side * relative_angle(heading - wave.direct) / wave.escape_angle


@inlined
def heading_of_factor(wave: Wave, factor: float) -> float:
    return absolute_angle(wave.direct + wave.side * factor * wave.escape_angle)


@inlined
def bullet_at(wave: Wave, time: int) -> tuple[float, float]:
    along_x, along_y = unit_vector(absolute_angle(wave.heading))
    return wave.x + radius_at(wave, time) * along_x, wave.y + radius_at(wave, time) * along_y


@inlined
def has_passed(wave: Wave, time: int, x: float, y: float) -> bool:
    """Whether the wave is beyond the whole hull of a tank that stands at (x, y) at `time`."""
    far_x, far_y = abs(x - wave.x) + HALF_BOX, abs(y - wave.y) + HALF_BOX
    radius = radius_at(wave, time)
    return radius > 0 and radius * radius > far_x * far_x + far_y * far_y


@inlined
def cover(wave: Wave, time: int, x: float, y: float, low: float, high: float) -> tuple[float, float]:
    """Widens `low` to `high` by the bullets that hit, in the next turn, a tank at (x, y) at `time`."""
    x, y = x - wave.x, y - wave.y
    near_x, near_y = larger(abs(x) - HALF_BOX, 0.0), larger(abs(y) - HALF_BOX, 0.0)
    outer = radius_at(wave, time + 1)
    if outer <= 0 or outer * outer < near_x * near_x + near_y * near_y:
        return low, high
    return _cover_ring(wave, x, y, outer - wave.speed, outer, low, high)


@inlined
def cover_hull(wave: Wave, x: float, y: float, low: float, high: float) -> tuple[float, float]:
    """Likewise for a tank that stands at (x, y) while the whole wave goes by."""
    return _cover_ring(wave, x - wave.x, y - wave.y, 0.0, math.inf, low, high)


@kernel
def _cover_ring(
    wave: Wave, x: float, y: float, inner: float, outer: float, low: float, high: float
) -> tuple[float, float]:
    """The extremes lie at the hull's corners inside the ring, or where its edges cut the ring's."""
    for corner in range(4):
        corner_x = x + (HALF_BOX if corner & 1 == 1 else -HALF_BOX)
        corner_y = y + (HALF_BOX if corner & 2 == 2 else -HALF_BOX)
        if inner * inner <= corner_x * corner_x + corner_y * corner_y <= outer * outer:
            tangent = tangent_of(wave, corner_x, corner_y)
            low, high = smaller(low, tangent), larger(high, tangent)
    for edge in range(4):
        upright = edge < 2
        level = (x if upright else y) + (HALF_BOX if edge & 1 == 1 else -HALF_BOX)
        middle = y if upright else x
        nearest, furthest = larger(abs(middle) - HALF_BOX, 0.0), abs(middle) + HALF_BOX
        for circle in range(2):
            rest = (inner * inner if circle == 0 else outer * outer) - level * level
            if nearest * nearest <= rest <= furthest * furthest:
                along = math.copysign(math.sqrt(rest), middle)
                tangent = tangent_of(wave, level, along) if upright else tangent_of(wave, along, level)
                low, high = smaller(low, tangent), larger(high, tangent)
                if abs(along + middle) <= HALF_BOX:  # The circle cuts this edge twice.
                    tangent = tangent_of(wave, level, -along) if upright else tangent_of(wave, -along, level)
                    low, high = smaller(low, tangent), larger(high, tangent)
    return low, high
