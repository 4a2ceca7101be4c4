"""The tanks' moves: turning, driving, walls, ramming and the inactivity penalty."""

import math

from counterplay.core.compiling import inlined, keep_out_of_line, kernel
from counterplay.tanks.engine import rules
from counterplay.tanks.engine.chance import draw_rank, join_queue
from counterplay.tanks.engine.energy import change_energy, charge, disable, kill, team_tally
from counterplay.tanks.engine.geometry import (
    PI,
    QUARTER_TURN,
    back_along,
    back_from_wall,
    box_centre,
    game_direction_of,
    relative_angle,
    unit_vector,
    wall_shift,
    wrapped_once,
)
from counterplay.tanks.engine.rules import BOX, HALF_BOX, clamp, larger, smaller
from counterplay.tanks.engine.state import HIT_ROBOT, HIT_WALL, NOBODY, Battle, Tank, add_event
from counterplay.tanks.engine.tank_sets import take_first, without

_NEAR_ZERO = 0.00001


@inlined
def move_tanks(battle: Battle) -> None:
    penalised = battle.idle_turns > battle.inactivity_turns
    if battle.time >= battle.apart_until:
        battle.apart_until = battle.time + _turns_apart(battle)
    if penalised or battle.time >= battle.apart_until:
        _move_in_random_order(battle, penalised)
        return
    # While no tank can affect another, every order gives the same result.
    waiting = battle.living
    while waiting:
        index, waiting = take_first(waiting)
        _move(battle, battle.tanks[index], False)


@kernel
def _move_in_random_order(battle: Battle, penalised: bool) -> None:
    keep_out_of_line()
    count, waiting = 0, battle.living
    while waiting:
        index, waiting = take_first(waiting)
        join_queue(battle, count, index, draw_rank(battle, battle.script.move_ranks[index]))
        count += 1
    for place in range(count):
        tank = battle.tanks[battle.queue[place].index]
        if tank.alive:
            _move(battle, tank, True)
            if penalised:
                _penalise(battle, tank)
    for place in range(count):
        tank = battle.tanks[battle.queue[place].index]
        if tank.blocked and not battle.stale_ram_boxes:
            refresh_box(tank)


@kernel
def _turns_apart(battle: Battle) -> int:
    keep_out_of_line()
    nearest, waiting = math.inf, battle.living
    while waiting:
        index, waiting = take_first(waiting)
        tank, later = battle.tanks[index], waiting
        while later:
            index, later = take_first(later)
            other = battle.tanks[index]
            nearest = smaller(nearest, larger(abs(tank.x - other.x), abs(tank.y - other.y)))
    return int(clamp((nearest - BOX - 1.0) / (2.0 * rules.TOP_SPEED), 0.0, 1000.0))


@inlined
def _move(battle: Battle, tank: Tank, may_ram: bool) -> None:
    tank.heat = larger(tank.heat - battle.cooling_rate, 0.0)
    heading, gun, radar = tank.heading, tank.gun_heading, tank.radar_heading
    tank.gun_lead = gun - radar
    if tank.turn_left != 0 and not tank.blocked:
        _turn_body(tank)
    _turn_gun_and_radar(tank)
    tank.blocked = False
    tank.sweep = tank.radar_heading - radar
    if tank.sweep != 0 or tank.heading != heading or tank.gun_heading != gun:
        tank.scans = True
    if _accelerate(tank):
        x, y = tank.x, tank.y
        tank.x += tank.velocity * tank.ahead_x
        tank.y += tank.velocity * tank.ahead_y
        refresh_box(tank)
        if (
            smaller(tank.x, tank.y) < HALF_BOX
            or tank.x > battle.width - HALF_BOX
            or tank.y > battle.height - HALF_BOX
        ):
            _hit_wall(battle, tank)
        if may_ram and tank.velocity != 0:
            _try_ram(battle, tank)
        if not tank.scans:
            tank.scans = tank.x != x or tank.y != y


@inlined
def _turn_body(tank: Tank) -> None:
    limit = clamp(rules.body_turn_limit(tank.velocity), 0.0, tank.turn_cap)
    step = clamp(tank.turn_left, -limit, limit)
    tank.turn_left -= step
    tank.gun_heading += step
    tank.radar_heading += step
    if tank.gun_free_of_body:
        tank.gun_left -= step
    if tank.radar_free_of_body:
        tank.radar_left -= step
    heading = wrapped_once(tank.heading + step)
    face(tank, heading if tank.turn_left != 0 else _snapped(heading))


@inlined
def _snapped(heading: float) -> float:
    quarters = int(heading * (1 / QUARTER_TURN) + 0.5)
    return quarters % 4 * QUARTER_TURN if abs(heading - quarters * QUARTER_TURN) < _NEAR_ZERO else heading


@inlined
def face(tank: Tank, heading: float) -> None:
    tank.heading = heading
    tank.ahead_x, tank.ahead_y = unit_vector(heading)


@inlined
def _turn_gun_and_radar(tank: Tank) -> None:
    gun, radar = tank.gun_heading, tank.radar_heading
    if tank.gun_left != 0:
        step = clamp(tank.gun_left, -rules.GUN_RATE, rules.GUN_RATE)
        gun, radar, tank.gun_left = gun + step, radar + step, tank.gun_left - step
        if tank.radar_free_of_gun:
            tank.radar_left -= step
    if tank.radar_left != 0:
        step = clamp(tank.radar_left, -rules.RADAR_RATE, rules.RADAR_RATE)
        radar, tank.radar_left = radar + step, tank.radar_left - step
    tank.gun_heading, tank.radar_heading = wrapped_once(gun), wrapped_once(radar)


@inlined
def _accelerate(tank: Tank) -> bool:
    """Settles this turn's velocity, and tells whether the tank moves."""
    velocity, distance = tank.velocity, tank.distance_left
    far_to_go = velocity * distance >= rules.TOP_SPEED * rules.BRAKING_DISTANCE
    if far_to_go and abs(velocity) == tank.speed_cap and not tank.overshooting:
        tank.distance_left = distance - velocity
        return True
    if velocity == 0 and distance == 0 and not tank.overshooting:
        return False
    velocity = rules.next_velocity(velocity, distance, tank.speed_cap)
    if tank.overshooting and abs(velocity) < _NEAR_ZERO:
        distance, tank.overshooting = 0.0, False
    if not distance * velocity < 0:
        tank.overshooting = abs(distance) < 12.0 and rules.stopping_distance(velocity) > abs(distance)
    tank.velocity, tank.distance_left = velocity, distance - velocity
    return velocity != 0


@inlined
def refresh_box(tank: Tank) -> None:
    tank.box_x, tank.box_y = tank.x, tank.y


@inlined
def boxes_overlap(tank: Tank, other: Tank) -> bool:
    # Rounding moves each box by less than a thousandth, so most pairs need none.
    if larger(abs(tank.box_x - other.box_x), abs(tank.box_y - other.box_y)) > BOX + 0.002:
        return False
    (x, y), (other_x, other_y) = box_centre(tank), box_centre(other)
    return abs(x - other_x) < BOX and abs(y - other_y) < BOX


@kernel
def _hit_wall(battle: Battle, tank: Tank) -> None:
    keep_out_of_line()
    x, y, width, height = tank.x, tank.y, battle.width, battle.height
    shift_x, shift_y = wall_shift(x, width), wall_shift(y, height)
    if shift_x != 0 and battle.one_wall_corners:
        shift_y = 0.0
        tank.x, tank.y = back_along(x, y, tank.heading, shift_x, shift_y, width, height)
    else:
        tank.x, tank.y = back_from_wall(x, y, tank.heading, width, height)
    side_wall = 3 * QUARTER_TURN if shift_x > 0 else QUARTER_TURN
    direction = side_wall if shift_y == 0 else PI if shift_y > 0 else 0.0
    add_event(tank, HIT_WALL, NOBODY).bearing = relative_angle(direction - tank.heading)
    if tank.advanced:
        change_energy(tank, -rules.wall_damage(tank.velocity))
    refresh_box(tank)
    tank.velocity = tank.distance_left = 0.0


@kernel
def _try_ram(battle: Battle, tank: Tank) -> None:
    keep_out_of_line()
    rammed, best_rank, rammed_direction = NOBODY, math.inf, 0.0
    waiting = without(battle.living, tank.number)
    while waiting:
        index, waiting = take_first(waiting)
        other = battle.tanks[index]
        if not boxes_overlap(tank, other):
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
def _ram(battle: Battle, tank: Tank, other: Tank, direction: float) -> None:
    # The box stays where it overlapped, at least until all have moved.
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
def _penalise(battle: Battle, tank: Tank) -> None:
    keep_out_of_line()
    if tank.energy == 0:
        kill(battle, tank)
        return
    tank.energy -= 0.1
    if tank.energy < 0.1:
        disable(tank)
