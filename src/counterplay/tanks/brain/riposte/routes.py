"""A route: what to do in each of the coming turns, exactly where that leads, and what it costs."""

from typing import Annotated

from counterplay.core.compiling import inlined, kernel
from counterplay.core.records import Floats, Record, Records
from counterplay.tanks.brain.ledger import is_enemy
from counterplay.tanks.brain.prediction import drive_on, orbit_heading, orders_toward
from counterplay.tanks.brain.riposte.bins import place_of_tangent
from counterplay.tanks.brain.riposte.scouting import Scout, is_lost
from counterplay.tanks.brain.riposte.style import Style
from counterplay.tanks.brain.riposte.threats import HORIZON, THREATS, Threats, danger_below, hit_worth
from counterplay.tanks.brain.tracking import is_known, latest
from counterplay.tanks.brain.waves import cover, cover_hull, has_passed, length
from counterplay.tanks.engine.rules import BOX, HALF_BOX, MAX_TANKS, larger
from counterplay.tanks.engine.state import NOBODY, Tank

_USUAL_RANGE = 500.0
_WALL_RANGE = 120.0
_TEAMMATE_RANGE = 160.0
_RAMMING_RANGE = 220.0
_CORNER_VIEW, _NEAR_WAYPOINT = 700.0, 250.0
_LEAST_STAKE = 6.0
_CHECKS = 4  # of a route's place, between its start and its end


class Step(Record):
    # The choices.
    sense: float  # 1 to orbit clockwise, or -1
    goes: bool
    lean: float
    # The tank as the turn begins, and the orders and crash that follow.
    x: float
    y: float
    heading: float
    velocity: float
    turn: float
    drive: float
    crash: float


class Route(Record):
    length: int  # its steps; one more holds where it ends
    cost: float
    # For each threat: the places that the hull covers, the cost of that, and the step at which it is over.
    lows: Annotated[Floats, THREATS]
    highs: Annotated[Floats, THREATS]
    dangers: Annotated[Floats, THREATS]
    first_passed: int
    steps: Annotated[Records[Step], HORIZON + 1]


class Neighbour(Record):
    x: float
    y: float
    step_x: float  # its motion, if it is charging at us
    step_y: float
    is_enemy: bool


class Surroundings(Record):
    """The other tanks, as this turn's routes take them."""

    centre_x: float
    centre_y: float
    stake: float  # the cost of a usual hit
    crowded: bool  # whether a route may run into one
    searching: bool  # for an enemy, by way of the centre
    waypoint: int
    count: int
    neighbours: Annotated[Records[Neighbour], MAX_TANKS]


@kernel
def look_around(around: Surroundings, scout: Scout, tank: Tank) -> None:
    around.centre_x, around.centre_y = tank.field_width / 2, tank.field_height / 2
    around.count, around.crowded, around.stake = 0, False, _LEAST_STAKE
    if scout.target != NOBODY:
        around.stake = max(hit_worth(scout.picture.tracks[scout.target].power), _LEAST_STAKE)
    around.searching = is_lost(scout, tank)
    if around.searching:
        _follow_waypoints(around, tank)
    nearest = 1e9
    for other in range(tank.tank_count):
        if other == tank.number or not is_known(scout.picture.tracks[other], tank.time):
            continue
        pose, neighbour = latest(scout.picture.tracks[other]), around.neighbours[around.count]
        around.count += 1
        distance = length(tank.x - pose.x, tank.y - pose.y)
        closing = pose.velocity * (pose.ahead_x * (tank.x - pose.x) + pose.ahead_y * (tank.y - pose.y))
        speed = pose.velocity if distance < _RAMMING_RANGE and closing > 4.0 * distance else 0.0
        neighbour.x, neighbour.y, neighbour.is_enemy = pose.x, pose.y, is_enemy(tank, other)
        neighbour.step_x, neighbour.step_y = speed * pose.ahead_x, speed * pose.ahead_y
        around.crowded |= distance < _RAMMING_RANGE
        if neighbour.is_enemy and distance < nearest:
            around.centre_x, around.centre_y, nearest = pose.x, pose.y, distance


@kernel
def _follow_waypoints(around: Surroundings, tank: Tank) -> None:
    """The middle, then round the four places from which the radar reaches a corner."""
    if around.waypoint > 0:
        reach_x, reach_y = (
            larger(around.centre_x - _CORNER_VIEW, 0.0),
            larger(around.centre_y - _CORNER_VIEW, 0.0),
        )
        around.centre_x += reach_x if around.waypoint <= 2 else -reach_x
        around.centre_y += reach_y if 2 <= around.waypoint <= 3 else -reach_y
    if length(around.centre_x - tank.x, around.centre_y - tank.y) < _NEAR_WAYPOINT:
        around.waypoint = (around.waypoint + 1) % 5


@kernel
def drive_route(route: Route, first: int, around: Surroundings, tank: Tank) -> None:
    """Works out the steps from `first` on, from their choices."""
    step = route.steps[first]
    x, y, heading, velocity = step.x, step.y, step.heading, step.velocity
    for index in range(first, route.length):
        step, after = route.steps[index], route.steps[index + 1]
        wanted = orbit_heading(tank, x, y, around.centre_x, around.centre_y, step.sense, step.lean)
        turn, drive = orders_toward(heading, wanted)
        step.turn, step.drive = turn, drive if step.goes else 0.0
        x, y, heading, velocity, crash = drive_on(tank, x, y, heading, velocity, turn, step.drive)
        after.x, after.y, after.heading, after.velocity, step.crash = x, y, heading, velocity, crash


@kernel
def price_route(
    route: Route, threats: Threats, around: Surroundings, scout: Scout, tank: Tank, style: Style
) -> None:
    route.cost, route.first_passed = _discomfort(route, around, tank, style), 0
    for number in range(threats.count):
        threat = threats.nearest[number]
        wave, index = scout.incoming.waves[threat.slot], min(threat.soonest, route.length)
        low, high = wave.low, wave.high
        while True:
            step = route.steps[index]
            if has_passed(wave, tank.time + index, step.x, step.y):
                break
            if index == route.length:
                low, high = cover_hull(wave, step.x, step.y, low, high)
                break
            low, high = cover(wave, tank.time + index, step.x, step.y, low, high)
            index += 1
        if number == 0:
            route.first_passed = index
        start, end = (
            (place_of_tangent(wave, low), place_of_tangent(wave, high)) if low <= high else (0.0, 0.0)
        )
        chance = danger_below(threats, threat.slot, end) - danger_below(threats, threat.slot, start)
        route.lows[number], route.highs[number], route.dangers[number] = start, end, threat.weight * chance
        route.cost += threat.weight * chance


@kernel
def _discomfort(route: Route, around: Surroundings, tank: Tank, style: Style) -> float:
    """What a route risks from shots not yet fired, and from walls and hulls."""
    exposure = 0.0
    for check in range(1, _CHECKS + 1):
        index = check * route.length // _CHECKS
        step = route.steps[index]
        tight_x = larger(1.0 - (min(step.x, tank.field_width - step.x) - HALF_BOX) / _WALL_RANGE, 0.0)
        tight_y = larger(1.0 - (min(step.y, tank.field_height - step.y) - HALF_BOX) / _WALL_RANGE, 0.0)
        exposure += style.wall_cost * (tight_x + tight_y) * (tight_x + tight_y)
        nearest = 1e9
        for number in range(around.count):
            neighbour = around.neighbours[number]
            distance = _distance(neighbour, step, index)
            if neighbour.is_enemy:
                closeness, nearest = _USUAL_RANGE / (distance + 20.0), min(nearest, distance)
                exposure += style.closeness_cost * closeness * (0.7 + 0.15 * closeness)
            else:
                exposure += 0.1 * larger(1.0 - distance / _TEAMMATE_RANGE, 0.0)
                exposure += style.crossfire_cost * _in_line_of_fire(neighbour, around, step, distance)
        if around.searching:
            exposure += length(around.centre_x - step.x, around.centre_y - step.y) / _USUAL_RANGE
        if style.furthest < nearest < 1e9:
            exposure += 0.3 * (nearest - style.furthest) / _USUAL_RANGE
    cost = around.stake * exposure / _CHECKS
    for index in range(route.length):
        if route.steps[index].crash > 0:
            cost += 0.3 + route.steps[index].crash / 2.0
    if around.crowded:
        for index in range(1, 16):
            for number in range(around.count):
                if _distance(around.neighbours[number], route.steps[index], index) < 1.4 * BOX:
                    cost += 2.0
    return cost


@inlined
def _distance(neighbour: Neighbour, step: Step, index: int) -> float:
    turns = min(index, 10)
    return length(
        neighbour.x + turns * neighbour.step_x - step.x, neighbour.y + turns * neighbour.step_y - step.y
    )


@inlined
def _in_line_of_fire(mate: Neighbour, around: Surroundings, step: Step, distance: float) -> float:
    """For each enemy: 1 on the teammate's line to it, and 0 beyond the escape angle."""
    total = 0.0
    for number in range(around.count):
        enemy = around.neighbours[number]
        if enemy.is_enemy:
            x, y = enemy.x - mate.x, enemy.y - mate.y
            cosine = (x * (step.x - mate.x) + y * (step.y - mate.y)) / (distance * length(x, y) + 1e-9)
            total += larger(cosine - 0.8, 0.0) / 0.2
    return total
