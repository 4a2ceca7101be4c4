"""Angles, and where segments meet boxes and each other."""

import math

import numpy as np

from counterplay.core.compiling import inlined, keep_out_of_line, kernel
from counterplay.tanks.engine.rules import HALF_BOX, clamp
from counterplay.tanks.engine.state import Tank

PI = math.pi
FULL_TURN = 2 * math.pi
QUARTER_TURN = math.pi / 2
_PI_SHORTFALL = math.sin(math.pi)

_STEPS_PER_RADIAN = 64
_ROUNDER = 2.0**52 / _STEPS_PER_RADIAN


def _tabulate_circle() -> np.ndarray:
    """Each step's sine and cosine, then what rounding took off them. Worked in integers, to 128 bits."""
    one = 1 << 128
    terms = [(-1) ** (n // 2) * one // (math.factorial(n) * _STEPS_PER_RADIAN**n) for n in range(20)]
    step_sine, step_cosine, sine, cosine, rows = sum(terms[1::2]), sum(terms[::2]), 0, one, []
    for _ in range(math.ceil(FULL_TURN * _STEPS_PER_RADIAN) + 1):
        rows.append(
            [sine / one, cosine / one, *((exact - int(float(exact))) / one for exact in (sine, cosine))]
        )
        sine, cosine = (
            (sine * step_cosine + cosine * step_sine) >> 128,
            (cosine * step_cosine - sine * step_sine) >> 128,
        )
    return np.array(rows)


_CIRCLE = _tabulate_circle()
_ARCTANGENTS = np.arctan(np.arange(_STEPS_PER_RADIAN + 1) / _STEPS_PER_RADIAN)


@kernel
def _less_full_turns(angle: float) -> float:
    keep_out_of_line()
    return np.fmod(angle, FULL_TURN)


@inlined
def wrapped_once(angle: float) -> float:
    """`absolute_angle`, for an angle that is less than a full turn out of range."""
    return angle - FULL_TURN if angle >= FULL_TURN else angle + FULL_TURN if angle < 0 else angle


@inlined
def absolute_angle(angle: float) -> float:
    """The same angle in [0, 2 pi]."""
    return wrapped_once(angle if -FULL_TURN < angle < 2 * FULL_TURN else _less_full_turns(angle))


@inlined
def relative_angle(angle: float) -> float:
    """The same angle in [-pi, pi)."""
    if abs(angle) >= 3 * PI:
        angle = _less_full_turns(angle)
    angle = angle - FULL_TURN if angle >= PI else angle
    return angle + FULL_TURN if angle < -PI else angle


@inlined
def _nearest_step(value: float) -> tuple[np.uint64, float]:
    """A table's row and the value it stands for. The sum has no bits finer than a step, so it rounds."""
    rounded = value + _ROUNDER
    return np.float64(rounded).view(np.uint64) & np.uint64(511), rounded - _ROUNDER


@inlined
def unit_vector(heading: float) -> tuple[float, float]:
    """Sine and cosine of a heading in [0, 2 pi]: faster than the C library, with nearly always its bits."""
    step, near = _nearest_step(heading)
    rest = heading - near
    square = rest * rest
    sine = rest + rest * square * (-1 / 6 + square * (1 / 120))
    cosine_less_one = square * (-1 / 2 + square * (1 / 24 - square * (1 / 720)))
    x, y, x_rest, y_rest = _CIRCLE[step, 0], _CIRCLE[step, 1], _CIRCLE[step, 2], _CIRCLE[step, 3]
    return x + (x_rest + x * cosine_less_one + y * sine), y + (y_rest + y * cosine_less_one - x * sine)


@inlined
def game_direction_of(x: float, y: float) -> float:
    """atan2(x, y), rounded as Java nearly always rounds it. Tanks that aim at each other depend on that."""
    if y == 0:
        return math.copysign(QUARTER_TURN, x) if x != 0 else 0.0
    angle = math.atan(abs(x / y))
    return math.copysign(angle if y > 0 else PI - (angle - _PI_SHORTFALL), x)


@inlined
def direction_of(x: float, y: float) -> float:
    """The heading of a finite vector, in [-pi, pi]; faster, but often off in the last bit."""
    steep = abs(x) > abs(y)
    short, long = (abs(y), abs(x)) if steep else (abs(x), abs(y) + 1e-300)
    ratio = short / long
    step, near = _nearest_step(ratio)
    rest = (ratio - near) / (1.0 + ratio * near)
    square = rest * rest
    angle = _ARCTANGENTS[step] + (rest + rest * square * (-1 / 3 + square * (1 / 5 - square * (1 / 7))))
    angle = QUARTER_TURN - angle if steep else angle
    return math.copysign(PI - angle if y < 0 else angle, x)


@inlined
def wall_shift(position: float, extent: float) -> float:
    """What brings a tank's centre back within its limits along one axis."""
    return clamp(position, HALF_BOX, extent - HALF_BOX) - position


@kernel
def back_from_wall(x: float, y: float, heading: float, width: float, height: float) -> tuple[float, float]:
    """Where a tank stops that has driven to (x, y): there, unless that is in a wall."""
    return back_along(x, y, heading, wall_shift(x, width), wall_shift(y, height), width, height)


@inlined
def back_along(
    x: float, y: float, heading: float, shift_x: float, shift_y: float, width: float, height: float
) -> tuple[float, float]:
    """Backs a tank along its line of travel, far enough for both shifts. It does not slide along a wall."""
    if np.fmod(heading, QUARTER_TURN) != 0:
        slope = math.tan(heading)
        if abs(shift_x / slope) > abs(shift_y):
            shift_y = shift_x / slope
        elif abs(shift_y * slope) > abs(shift_x):
            shift_x = shift_y * slope
    return clamp(x + shift_x, HALF_BOX, width - HALF_BOX), clamp(y + shift_y, HALF_BOX, height - HALF_BOX)


@inlined
def box_centre(tank: Tank) -> tuple[float, float]:
    """The game keeps the box's lower left corner in 32 bits. That moves it by less than a thousandth."""
    left, bottom = np.float32(tank.box_x - HALF_BOX), np.float32(tank.box_y - HALF_BOX)
    return np.float64(left) + HALF_BOX, np.float64(bottom) + HALF_BOX


@inlined
def segment_meets_box(along_x: float, along_y: float, box_x: float, box_y: float) -> bool:
    """For a segment from the origin, and a tank's box centred on (box_x, box_y). Touching counts."""
    return (
        (abs(box_x - along_x / 2) <= HALF_BOX + abs(along_x) / 2)
        & (abs(box_y - along_y / 2) <= HALF_BOX + abs(along_y) / 2)
        & (abs(box_x * along_y - box_y * along_x) <= HALF_BOX * (abs(along_x) + abs(along_y)))
    )


@inlined
def crossing_terms(
    gap_x: float, gap_y: float, first_x: float, first_y: float, second_x: float, second_y: float
) -> tuple[float, float, float]:
    """Two lines meet after a / d steps of the first and b / d of the second. Returns a, b and d.

    The gap runs from the second line's start to the first's.
    """
    return (
        second_x * gap_y - second_y * gap_x,
        first_x * gap_y - first_y * gap_x,
        second_y * first_x - second_x * first_y,
    )
