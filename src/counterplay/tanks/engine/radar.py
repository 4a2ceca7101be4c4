"""Scanning, and teammates sharing what they scan."""

import math

from counterplay.core.compiling import Record, inlined, kernel
from counterplay.tanks.engine.geometry import (
    PI,
    game_direction_of,
    relative_angle,
    segment_meets_box,
    unit_vector,
)
from counterplay.tanks.engine.rules import HALF_BOX, RADAR_RANGE, clamp
from counterplay.tanks.engine.state import REPORT, SCAN, add_event


@inlined
def scan(battle: Record, tank: Record) -> None:
    # The sector runs clockwise from its left edge to its right.
    left_x, left_y = tank.radar_x, tank.radar_y
    if tank.sweep != 0:
        tank.radar_x, tank.radar_y = unit_vector(tank.radar_heading)
    right_x, right_y = tank.radar_x, tank.radar_y
    if (tank.sweep < 0) != (abs(tank.sweep) > PI):
        left_x, left_y, right_x, right_y = right_x, right_y, left_x, left_y
    left_slack = (HALF_BOX + 0.001) * (abs(left_x) + abs(left_y))
    right_slack = (HALF_BOX + 0.001) * (abs(right_x) + abs(right_y))
    for index in range(battle.tank_count):
        other = battle.tanks[index]
        if index != tank.number and other.alive:
            x, y = other.box_x - tank.x, other.box_y - tank.y
            # One branch, seldom taken, rules out nearly every tank.
            beyond_left = x * left_y - y * left_x + left_slack
            short_of_right = y * right_x - x * right_y + right_slack
            if (beyond_left if beyond_left < short_of_right else short_of_right) >= 0:
                _look_closely(tank, other, left_x, left_y, right_x, right_y)


@kernel
def _look_closely(
    tank: Record, other: Record, left_x: float, left_y: float, right_x: float, right_y: float
) -> None:
    if _in_sector(other.box_x - tank.x, other.box_y - tank.y, left_x, left_y, right_x, right_y):
        event = add_event(tank, SCAN, other.number)
        describe(event, other)
        x, y = other.x - tank.x, other.y - tank.y
        event.distance = math.sqrt(x * x + y * y)
        event.bearing = relative_angle(game_direction_of(x, y) - tank.heading)


@inlined
def _in_sector(x: float, y: float, left_x: float, left_y: float, right_x: float, right_y: float) -> bool:
    nearest_x, nearest_y = x - clamp(x, -HALF_BOX, HALF_BOX), y - clamp(y, -HALF_BOX, HALF_BOX)
    inside = (
        (nearest_x * left_y - nearest_y * left_x > 0)
        & (nearest_x * right_y - nearest_y * right_x < 0)
        & (nearest_x * nearest_x + nearest_y * nearest_y <= RADAR_RANGE * RADAR_RANGE)
    )
    return (
        inside
        or segment_meets_box(RADAR_RANGE * left_x, RADAR_RANGE * left_y, x, y)
        or segment_meets_box(RADAR_RANGE * right_x, RADAR_RANGE * right_y, x, y)
    )


@inlined
def describe(event: Record, seen: Record) -> None:
    event.x, event.y, event.heading = seen.x, seen.y, seen.heading
    event.velocity, event.energy = seen.velocity, seen.energy


@kernel
def share_scans(battle: Record, tank: Record) -> None:
    """Delivers what `tank` saw last turn, itself included, and queues what it sees now.

    A message in the game takes that one turn to arrive.
    """
    for index in range(battle.tank_count):
        mate = battle.tanks[index]
        if tank.teammates >> index & 1 and mate.shares_scans:
            for place in range(tank.report_count):
                report = tank.reports[place]
                if report.other != index:
                    describe(add_event(mate, REPORT, report.other), report)
    tank.reports[0].other = tank.number
    describe(tank.reports[0], tank)
    tank.report_count = 1
    for place in range(tank.event_count):
        if tank.events[place].kind == SCAN:
            tank.reports[tank.report_count] = tank.events[place]
            tank.report_count += 1
