"""Foretelling where a tank will be, by the engine's own rules."""

import math

from counterplay.core.compiling import inlined, kernel
from counterplay.tanks.brain.tracking import Pose
from counterplay.tanks.brain.waves import Wave, guess_factor, length, radius_at
from counterplay.tanks.engine.geometry import (
    PI,
    QUARTER_TURN,
    absolute_angle,
    back_from_wall,
    direction_of,
    relative_angle,
    unit_vector,
    wrapped_once,
)
from counterplay.tanks.engine.rules import HALF_BOX, TOP_SPEED, body_turn_limit, clamp, next_velocity
from counterplay.tanks.engine.state import Tank

FULL_AHEAD = 100.0  # a distance that calls for top speed
_WALL_STICK = 130.0  # A little more than the turning circle's radius at top speed.
_WALL_MARGIN = HALF_BOX + 2.0
_LONGEST_FORECAST = 150


@inlined
def drive_on(
    tank: Tank, x: float, y: float, heading: float, velocity: float, turn: float, drive: float
) -> tuple[float, float, float, float, float]:
    """One turn under fresh orders: the new place, heading and velocity, and the speed of any wall crash.

    `tank` gives only the size of the field.
    """
    limit = body_turn_limit(velocity)
    heading = wrapped_once(heading + clamp(turn, -limit, limit))
    velocity = next_velocity(velocity, drive, TOP_SPEED)
    ahead_x, ahead_y = unit_vector(heading)
    x, y = x + velocity * ahead_x, y + velocity * ahead_y
    if x < HALF_BOX or y < HALF_BOX or x > tank.field_width - HALF_BOX or y > tank.field_height - HALF_BOX:
        x, y = back_from_wall(x, y, heading, tank.field_width, tank.field_height)
        return x, y, heading, 0.0, abs(velocity)
    return x, y, heading, velocity, 0.0


@inlined
def orbit_heading(
    tank: Tank, x: float, y: float, centre_x: float, centre_y: float, sense: float, lean: float
) -> float:
    """The heading round a centre, clockwise if `sense` is 1, bent along any wall that lies ahead.

    `lean` is how far it moves outward for each step round.
    """
    out_x, out_y = x - centre_x, y - centre_y
    way_x, way_y = sense * out_y + lean * out_x, lean * out_y - sense * out_x
    if min(min(x, y), min(tank.field_width - x, tank.field_height - y)) < _WALL_MARGIN + _WALL_STICK:
        scale = _WALL_STICK / (length(way_x, way_y) + 1e-9)
        way_x, way_y = way_x * scale, way_y * scale
        for _ in range(2):  # The second pass is for corners.
            room = _room(x, way_x, tank.field_width)
            if abs(way_x) > room:
                wall = math.copysign(1.0, way_x)
                way_x, way_y = wall * room, -sense * wall * math.sqrt(_WALL_STICK * _WALL_STICK - room * room)
            room = _room(y, way_y, tank.field_height)
            if abs(way_y) <= room:
                break
            wall = math.copysign(1.0, way_y)
            way_x, way_y = sense * wall * math.sqrt(_WALL_STICK * _WALL_STICK - room * room), wall * room
    return direction_of(way_x, way_y)


@inlined
def _room(place: float, way: float, size: float) -> float:
    return clamp((size - place if way > 0 else place) - _WALL_MARGIN, 1e-9, _WALL_STICK)


@inlined
def orders_toward(heading: float, wanted: float) -> tuple[float, float]:
    """The turn and the drive that go along `wanted`, in reverse if that is the shorter turn."""
    turn = relative_angle(wanted - heading)
    if abs(turn) > QUARTER_TURN:
        return turn - math.copysign(PI, turn), -FULL_AHEAD
    return turn, FULL_AHEAD


@inlined
def _has_reached(wave: Wave, time: int, x: float, y: float) -> bool:
    """A bullet meets the hull as it stood before that turn's move."""
    radius = max(radius_at(wave, time + 1), 0.0)
    return radius * radius >= (x - wave.x) * (x - wave.x) + (y - wave.y) * (y - wave.y)


@kernel
def escape_factor(wave: Wave, tank: Tank, pose: Pose, time: int, way: float) -> float:
    """The guess factor that a tank in `pose` at `time` gets to by orbiting on (`way` 1) or back (-1)."""
    x, y, heading, velocity = pose.x, pose.y, pose.heading, pose.velocity
    for now in range(time, time + _LONGEST_FORECAST):
        if _has_reached(wave, now, x, y):
            break
        wanted = orbit_heading(tank, x, y, wave.x, wave.y, way * wave.side, 0.15)
        turn, drive = orders_toward(heading, wanted)
        x, y, heading, velocity, _ = drive_on(tank, x, y, heading, velocity, turn, drive)
    return guess_factor(wave, x, y)


@kernel
def coasting_factor(wave: Wave, tank: Tank, pose: Pose, time: int, turn_rate: float) -> float:
    """Where linear targeting aims, or circular if `turn_rate` is not 0."""
    x, y, step_x, step_y = pose.x, pose.y, pose.velocity * pose.ahead_x, pose.velocity * pose.ahead_y
    sine, cosine = unit_vector(absolute_angle(turn_rate))
    for now in range(time, time + _LONGEST_FORECAST):
        step_x, step_y = step_x * cosine + step_y * sine, step_y * cosine - step_x * sine
        inside = min(x + step_x, tank.field_width - x - step_x, y + step_y, tank.field_height - y - step_y)
        if inside < HALF_BOX or _has_reached(wave, now, x, y):
            break
        x, y = x + step_x, y + step_y
    return guess_factor(wave, x, y)


@inlined
def room_ahead(tank: Tank, pose: Pose, sign: float) -> float:
    """How far it can drive straight, forwards or backwards, before it meets a wall."""
    along_x, along_y = sign * pose.ahead_x, sign * pose.ahead_y
    room_x = (tank.field_width - pose.x if along_x > 0 else pose.x) - HALF_BOX
    room_y = (tank.field_height - pose.y if along_y > 0 else pose.y) - HALF_BOX
    return min(room_x / (abs(along_x) + 1e-9), room_y / (abs(along_y) + 1e-9))
