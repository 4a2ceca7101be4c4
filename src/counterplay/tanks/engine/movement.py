"""The tanks' moves: turning, driving, walls, ramming and the inactivity penalty."""

import math

import numpy as np

from counterplay.core.compiling import Record, inlined, kernel
from counterplay.tanks.engine import rules
from counterplay.tanks.engine.chance import draw_rank, join_queue
from counterplay.tanks.engine.energy import change_energy, charge, disable, kill, team_tally
from counterplay.tanks.engine.geometry import (
    PI,
    QUARTER_TURN,
    absolute_angle,
    game_direction_of,
    relative_angle,
    unit_vector,
)
from counterplay.tanks.engine.rules import BOX, HALF_BOX, clamp
from counterplay.tanks.engine.state import HIT_ROBOT, HIT_WALL, NOBODY, add_event

_NEAR_ZERO = 0.00001


@inlined
def move_tanks(battle: Record) -> None:
    penalised = battle.idle_turns > battle.inactivity_turns
    if battle.time >= battle.apart_until:
        battle.apart_until = battle.time + _turns_apart(battle)
    # While no tank can affect another, every order gives the same result.
    order_matters = penalised or battle.time >= battle.apart_until
    if order_matters:
        for index in range(battle.tank_count):
            join_queue(battle, index, index, draw_rank(battle, battle.script.move_ranks[index]))
    for place in range(battle.tank_count):
        tank = battle.tanks[battle.queue[place].index if order_matters else place]
        if not tank.alive:
            continue
        _move(battle, tank, order_matters)
        if penalised:
            _penalise(battle, tank)


@kernel
def _turns_apart(battle: Record) -> int:
    nearest = math.inf
    for index in range(battle.tank_count):
        for before in range(index):
            tank, other = battle.tanks[index], battle.tanks[before]
            if tank.alive and other.alive:
                nearest = min(nearest, max(abs(tank.x - other.x), abs(tank.y - other.y)))
    return int(clamp((nearest - BOX - 1.0) / (2.0 * rules.TOP_SPEED), 0.0, 1000.0))


@inlined
def _move(battle: Record, tank: Record, may_ram: bool) -> None:
    x, y, heading, gun, radar = tank.x, tank.y, tank.heading, tank.gun_heading, tank.radar_heading
    cooled = tank.heat - battle.cooling_rate
    tank.heat = cooled if cooled > 0 else 0.0
    if tank.turn_left != 0 and not tank.blocked:
        _turn_body(tank)
    _turn_gun_and_radar(tank)
    tank.blocked = False
    if tank.velocity != 0 or tank.distance_left != 0 or tank.overshooting:
        _drive(tank)
        if (
            (tank.x < HALF_BOX)
            | (tank.x > battle.width - HALF_BOX)
            | (tank.y < HALF_BOX)
            | (tank.y > battle.height - HALF_BOX)
        ):
            _hit_wall(battle, tank)
        if may_ram and tank.velocity != 0:
            _try_ram(battle, tank)
    tank.sweep = tank.radar_heading - radar
    if tank.sweep != 0 or tank.x != x or tank.y != y or tank.heading != heading or tank.gun_heading != gun:
        tank.scans = True
    tank.aligned = tank.scans & (gun == radar) & (tank.gun_heading == tank.radar_heading)


@inlined
def _turn_body(tank: Record) -> None:
    limit = clamp(rules.body_turn_limit(tank.velocity), 0.0, tank.turn_cap)
    step = clamp(tank.turn_left, -limit, limit)
    tank.turn_left -= step
    tank.gun_heading += step
    tank.radar_heading += step
    if tank.gun_free_of_body:
        tank.gun_left -= step
    if tank.radar_free_of_body:
        tank.radar_left -= step
    heading = absolute_angle(tank.heading + step)
    face(tank, heading if tank.turn_left != 0 else _snapped(heading))


@inlined
def _snapped(heading: float) -> float:
    quarters = int(heading * (1 / QUARTER_TURN) + 0.5)
    return quarters % 4 * QUARTER_TURN if abs(heading - quarters * QUARTER_TURN) < _NEAR_ZERO else heading


@inlined
def face(tank: Record, heading: float) -> None:
    tank.heading = heading
    tank.ahead_x, tank.ahead_y = unit_vector(heading)


@inlined
def _turn_gun_and_radar(tank: Record) -> None:
    gun, radar = tank.gun_heading, tank.radar_heading
    if tank.gun_left != 0:
        step = clamp(tank.gun_left, -rules.GUN_RATE, rules.GUN_RATE)
        gun, radar, tank.gun_left = gun + step, radar + step, tank.gun_left - step
        if tank.radar_free_of_gun:
            tank.radar_left -= step
    if tank.radar_left != 0:
        step = clamp(tank.radar_left, -rules.RADAR_RATE, rules.RADAR_RATE)
        radar, tank.radar_left = radar + step, tank.radar_left - step
    tank.gun_heading, tank.radar_heading = absolute_angle(gun), absolute_angle(radar)


@inlined
def _drive(tank: Record) -> None:
    distance = tank.distance_left
    velocity = rules.next_velocity(tank.velocity, distance, tank.speed_cap)
    if tank.overshooting and abs(velocity) < _NEAR_ZERO:
        distance, tank.overshooting = 0.0, False
    if not distance * velocity < 0:
        tank.overshooting = abs(distance) < 12.0 and rules.stopping_distance(velocity) > abs(distance)
    tank.velocity, tank.distance_left = velocity, distance - velocity
    if velocity != 0:
        tank.x += velocity * tank.ahead_x
        tank.y += velocity * tank.ahead_y
        refresh_box(tank)


@inlined
def refresh_box(tank: Record) -> None:
    """The game keeps the box's lower left corner in 32 bits."""
    tank.box_x = np.float64(np.float32(tank.x - HALF_BOX)) + HALF_BOX
    tank.box_y = np.float64(np.float32(tank.y - HALF_BOX)) + HALF_BOX


@inlined
def boxes_overlap(tank: Record, other: Record) -> bool:
    return abs(tank.box_x - other.box_x) < BOX and abs(tank.box_y - other.box_y) < BOX


@kernel
def _hit_wall(battle: Record, tank: Record) -> None:
    right, top = battle.width - HALF_BOX, battle.height - HALF_BOX
    shift_x = clamp(tank.x, HALF_BOX, right) - tank.x
    shift_y = clamp(tank.y, HALF_BOX, top) - tank.y
    slanted = np.fmod(tank.heading, QUARTER_TURN) != 0
    if shift_x != 0:
        direction = 3 * QUARTER_TURN if shift_x > 0 else QUARTER_TURN
        if slanted:
            tank.y += shift_x / math.tan(tank.heading)
    else:
        direction = PI if shift_y > 0 else 0.0
        if slanted:
            tank.x += shift_y * math.tan(tank.heading)
    tank.x, tank.y = clamp(tank.x, HALF_BOX, right), clamp(tank.y, HALF_BOX, top)
    add_event(tank, HIT_WALL, NOBODY).bearing = relative_angle(direction - tank.heading)
    if tank.advanced:
        change_energy(tank, -max(abs(tank.velocity) / 2.0 - 1.0, 0.0))
    refresh_box(tank)
    tank.velocity = tank.distance_left = 0.0


@kernel
def _try_ram(battle: Record, tank: Record) -> None:
    rammed, best_rank, rammed_direction = NOBODY, math.inf, 0.0
    for index in range(battle.tank_count):
        other = battle.tanks[index]
        if index == tank.number or not other.alive or not boxes_overlap(tank, other):
            continue
        direction = game_direction_of(other.x - tank.x, other.y - tank.y)
        off_course = abs(relative_angle(direction - tank.heading))
        if off_course < QUARTER_TURN if tank.velocity > 0 else off_course > QUARTER_TURN:
            rank = draw_rank(battle, battle.script.contact_ranks[tank.number, index])
            if rank < best_rank:
                rammed, best_rank, rammed_direction = index, rank, direction
    if rammed != NOBODY:
        _ram(battle, tank, battle.tanks[rammed], rammed_direction)


@inlined
def _ram(battle: Record, tank: Record, other: Record, direction: float) -> None:
    # The box stays where it overlapped.
    tank.x -= tank.velocity * tank.ahead_x
    tank.y -= tank.velocity * tank.ahead_y
    tank.velocity = tank.distance_left = 0.0
    tank.blocked = True
    charge(battle, tank, rules.RAM_DAMAGE)
    charge(battle, other, rules.RAM_DAMAGE)
    if tank.side != other.side:
        score = battle.scores[tank.number]
        score.ram_damage += rules.RAM_POINTS
        battle.tallies[tank.number, other.number] += rules.RAM_DAMAGE
        if other.energy == 0:
            score.ram_kill += rules.RAM_KILL_SHARE * team_tally(battle, tank, other)
    if other.energy == 0:
        kill(battle, other)
    dealt = add_event(tank, HIT_ROBOT, other.number)
    dealt.bearing = relative_angle(direction - tank.heading)
    dealt.energy, dealt.at_fault = other.energy, True
    felt = add_event(other, HIT_ROBOT, tank.number)
    felt.bearing = relative_angle(PI + direction - other.heading)
    felt.energy, felt.at_fault = tank.energy, False


@kernel
def _penalise(battle: Record, tank: Record) -> None:
    if tank.energy == 0:
        kill(battle, tank)
        return
    tank.energy -= 0.1
    if tank.energy < 0.1:
        disable(tank)
