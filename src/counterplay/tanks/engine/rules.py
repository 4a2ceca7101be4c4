"""The game's constants and closed formulas. Angles are radians, clockwise from north."""

import math

from counterplay.core.compiling import inlined

MAX_TANKS = 10
MIN_FIELD, MAX_FIELD = 400, 5000

HALF_BOX = 18.0
BOX = 36.0
BULLET_RADIUS = 3.0
START_ENERGY = 100.0
LEADER_BONUS = 100.0
LEADER_PENALTY = 30.0
START_HEAT = 3.0
COOLING_RATE = 0.1
INACTIVITY_TURNS = 450
PAPER_SHELLS = 100
ENDLESS_SHELLS = 2**40

TOP_SPEED = 8.0
BRAKING_DISTANCE = 20.0  # From further off, even top speed can be braked in time.
BODY_RATE = math.radians(10)
GUN_RATE = math.radians(20)
RADAR_RATE = math.radians(45)
RADAR_RANGE = 1200.0
MIN_POWER, MAX_POWER = 0.1, 3.0
RAM_DAMAGE = 0.6

SURVIVAL_POINTS = 50.0
LAST_SURVIVOR_POINTS = 10.0
RAM_POINTS = 1.2
BULLET_KILL_SHARE = 0.2
RAM_KILL_SHARE = 0.3


def most_bullets_in_flight(tanks: int, width: float, height: float, cooling_rate: float) -> int:
    """An upper bound: the slowest bullet's longest flight, over the shortest reload."""
    flight = math.hypot(width, height) / (20 - 3 * MAX_POWER) + 1
    return tanks * math.ceil(flight / max(1, math.floor(1 / cooling_rate)))


MAX_BULLETS = most_bullets_in_flight(MAX_TANKS, MAX_FIELD, MAX_FIELD, COOLING_RATE)


@inlined
def larger(first: float, second: float) -> float:
    """Cheaper than `max`, which takes care over NaN."""
    return first if first > second else second


@inlined
def smaller(first: float, second: float) -> float:
    return first if first < second else second


@inlined
def clamp(value: float, lowest: float, highest: float) -> float:
    return smaller(highest, larger(lowest, value))


@inlined
def bullet_speed(power: float) -> float:
    return 20.0 - 3.0 * clamp(power, MIN_POWER, MAX_POWER)


@inlined
def bullet_damage(power: float) -> float:
    return 4.0 * power + (2.0 * (power - 1.0) if power > 1.0 else 0.0)


@inlined
def hit_refund(power: float) -> float:
    """The energy that a bullet which hits gives back to its owner."""
    return 3.0 * power


@inlined
def wall_damage(velocity: float) -> float:
    return max(abs(velocity) / 2.0 - 1.0, 0.0)


@inlined
def body_turn_limit(velocity: float) -> float:
    return (0.4 + 0.6 * (1.0 - abs(velocity) / TOP_SPEED)) * BODY_RATE


@inlined
def next_velocity(velocity: float, distance: float, speed_cap: float) -> float:
    """The fastest next velocity from which the tank can still stop within `distance`."""
    sign = -1.0 if distance < 0 else 1.0
    velocity, distance = velocity * sign, distance * sign
    goal = speed_cap
    if distance < BRAKING_DISTANCE:
        turns = max(1, math.ceil((math.sqrt(4.0 * distance + 1.0) - 1.0) / 2.0))
        goal = min(goal, 2.0 * (turns - 1) + (distance - turns * (turns - 1)) / turns)
    if velocity >= 0:
        return sign * clamp(goal, velocity - 2.0, velocity + 1.0)
    braking_time = -velocity / 2.0
    gain = 2.0 * min(1.0, braking_time) + max(0.0, 1.0 - braking_time)
    return sign * clamp(goal, velocity - 1.0, velocity + gain)


@inlined
def stopping_distance(velocity: float) -> float:
    speed, distance = abs(velocity) - 2.0, 0.0
    while speed > 0:
        distance += speed
        speed -= 2.0
    return distance
