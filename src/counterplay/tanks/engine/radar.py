"""Scanning, and teammates sharing what they scan."""

import math

from counterplay.core.compiling import inlined, keep_out_of_line, kernel
from counterplay.tanks.engine.geometry import (
    PI,
    box_centre,
    game_direction_of,
    relative_angle,
    segment_meets_box,
    unit_vector,
)
from counterplay.tanks.engine.rules import HALF_BOX, RADAR_RANGE, clamp, larger
from counterplay.tanks.engine.state import REPORT, SCAN, Battle, Event, Tank, add_event
from counterplay.tanks.engine.tank_sets import take_first, without


@inlined
def point_radar(tank: Tank) -> None:
    if tank.radar_heading == tank.heading:
        tank.radar_x, tank.radar_y = tank.ahead_x, tank.ahead_y
    else:
        tank.radar_x, tank.radar_y = unit_vector(tank.radar_heading)
    tank.radar_slack = (HALF_BOX + 0.001) * (abs(tank.radar_x) + abs(tank.radar_y))


@inlined
def scan(battle: Battle, tank: Tank, number: int) -> None:
    # The sector runs clockwise from its left edge to its right.
    left_x = right_x = tank.radar_x
    left_y = right_y = tank.radar_y
    slack = tank.radar_slack
    if tank.sweep != 0:
        point_radar(tank)
        slack = larger(slack, tank.radar_slack)
        if (tank.sweep < 0) if abs(tank.sweep) <= PI else (tank.sweep > 0):
            left_x, left_y = tank.radar_x, tank.radar_y
        else:
            right_x, right_y = tank.radar_x, tank.radar_y
    others = without(battle.living, number)
    while others:
        index, others = take_first(others)
        x, y = battle.tanks[index].box_x - tank.x, battle.tanks[index].box_y - tank.y
        # One branch, seldom taken, rules out nearly every tank.
        if larger(y * left_x - x * left_y, x * right_y - y * right_x) <= slack:
            _look_closely(tank, battle.tanks[index], left_x, left_y, right_x, right_y)


@kernel
def _look_closely(
    tank: Tank, other: Tank, left_x: float, left_y: float, right_x: float, right_y: float
) -> None:
    keep_out_of_line()
    box_x, box_y = box_centre(other)
    if _in_sector(box_x - tank.x, box_y - tank.y, left_x, left_y, right_x, right_y):
        event = add_event(tank, SCAN, other.number)
        describe(event, other)
        x, y = other.x - tank.x, other.y - tank.y
        event.distance = math.sqrt(x * x + y * y)
        if tank.reads_bearings:
            event.bearing = bearing_to(tank, other.x, other.y)


@kernel
def bearing_to(tank: Tank, x: float, y: float) -> float:
    keep_out_of_line()
    return relative_angle(game_direction_of(x - tank.x, y - tank.y) - tank.heading)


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
def describe(event: Event, seen: Tank | Event) -> None:
    event.x, event.y, event.heading = seen.x, seen.y, seen.heading
    event.velocity, event.energy = seen.velocity, seen.energy


@kernel
def share_scans(battle: Battle, tank: Tank) -> None:
    """Delivers what `tank` saw last turn, itself included, and queues what it sees now.

    A message in the game takes that one turn to arrive.
    """
    keep_out_of_line()
    mates = tank.teammates
    while mates:
        index, mates = take_first(mates)
        mate = battle.tanks[index]
        if mate.shares_scans and mate.alive:
            for place in range(tank.report_count):
                report = tank.reports[place]
                if report.other != index:
                    describe(add_event(mate, REPORT, report.other), report)
    tank.reports[0].other = tank.number
    describe(tank.reports[0], tank)
    tank.report_count = 1
    for place in range(tank.event_count):
        if tank.events[place].kind == SCAN:
            tank.reports[tank.report_count].other = tank.events[place].other
            describe(tank.reports[tank.report_count], tank.events[place])
            tank.report_count += 1
