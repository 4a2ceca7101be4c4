"""Turning a policy's action into the game's orders, at the raw and the tactical level."""

import math

from counterplay.core.compiling import inlined, keep_out_of_line, kernel, shared
from counterplay.core.streams import random_uniform
from counterplay.tanks.brain.pilot import memory, state
from counterplay.tanks.brain.pilot.observation import facing, nearest_known
from counterplay.tanks.brain.pilot.state import NEVER, WAVES, Contact, Pilot
from counterplay.tanks.brain.pilot.waves import aim_heading, length, start_wave
from counterplay.tanks.engine import orders, rules
from counterplay.tanks.engine.geometry import PI, QUARTER_TURN, direction_of, relative_angle, unit_vector
from counterplay.tanks.engine.rules import clamp
from counterplay.tanks.engine.state import NOBODY, Tank
from counterplay.tanks.engine.tank_sets import take_first

_STRIDE = 120.0
_WALL_MARGIN = 30.0
_RAW_DRIVE = 20.0  # the distance at which a tank reaches top speed
_RADAR_OVERSHOOT = 0.2
_REFRESH_AFTER, _LOST_AFTER = 6, 16  # turns since a sighting
_MOVE_TOWARD = tuple(math.cos(angle) for angle in state.MOVE_ANGLES)
_MOVE_RIGHT = tuple(math.sin(angle) for angle in state.MOVE_ANGLES)


@shared
def act(pilot: Pilot, tank: Tank) -> None:
    """Adopts `pilot.action`, chosen on the last observation. It must be finite, and its choices in range."""
    pilot.next_decision = tank.time + pilot.period
    action = pilot.action
    if pilot.controls == state.RAW:
        orders.order_drive(tank, _RAW_DRIVE * clamp(action[state.DRIVE], -1.0, 1.0))
        orders.order_turn(tank, rules.BODY_RATE * clamp(action[state.TURN], -1.0, 1.0))
        orders.order_gun(tank, rules.GUN_RATE * clamp(action[state.GUN], -1.0, 1.0))
        orders.order_radar(tank, rules.RADAR_RATE * clamp(action[state.RADAR], -1.0, 1.0))
        if action[state.FIRE] > 0:
            orders.order_shot(tank, rules.MAX_POWER * action[state.FIRE])
        return
    searching = pilot.nearest[0] == NOBODY
    _head_off(pilot, tank, 0 if searching else int(action[state.MOVE]))
    chosen = pilot.nearest[int(action[state.TARGET])]
    pilot.target = pilot.nearest[0] if chosen == NOBODY else chosen
    pilot.aim, pilot.band_place = int(action[state.AIM]), random_uniform(pilot)
    pilot.power = state.POWERS[int(action[state.POWER])]
    if pilot.target != NOBODY and not _about_to_fire(pilot, tank):
        target = pilot.contacts[pilot.target]
        orders.order_gun(
            tank, relative_angle(direction_of(target.x - tank.x, target.y - tank.y) - tank.gun_heading)
        )


@inlined
def _head_off(pilot: Pilot, tank: Tank, move: int) -> None:
    """Drives, forward or in reverse, toward a point one stride away; a wall bends the course along it."""
    if move == state.STOP:
        orders.order_drive(tank, 0.0)
        return
    front_x, front_y = facing(pilot, tank)
    toward, right = _MOVE_TOWARD[move], _MOVE_RIGHT[move]
    x, y = toward * front_x + right * front_y, toward * front_y - right * front_x
    distance = 1.0
    # The second pass stretches what a wall cut short, so the tank slides along it at full speed.
    for _ in range(2):
        scale = _STRIDE / (distance + 1e-9)
        x = clamp(tank.x + scale * x, _WALL_MARGIN, tank.field_width - _WALL_MARGIN) - tank.x
        y = clamp(tank.y + scale * y, _WALL_MARGIN, tank.field_height - _WALL_MARGIN) - tank.y
        distance = length(x, y)
    turn = relative_angle(direction_of(x, y) - tank.heading)
    if abs(turn) > QUARTER_TURN:
        turn, distance = turn - math.copysign(PI, turn), -distance
    orders.order_turn(tank, turn)
    orders.order_drive(tank, distance)


@inlined
def _about_to_fire(pilot: Pilot, tank: Tank) -> bool:
    return (tank.heat < 0.25) & (pilot.power > 0) & (tank.shells > 0) & (tank.energy > 0.2)


@inlined
def steer(pilot: Pilot, tank: Tank) -> None:
    """Call before every turn, after any `act`. Under tactical controls it runs the gun and the radar."""
    if pilot.controls != state.TACTICAL:
        return
    if pilot.target == NOBODY or pilot.contacts[pilot.target].seen == NEVER:
        pilot.target = nearest_known(pilot, tank, pilot.enemies)
    has_target = pilot.target != NOBODY and tank.time - pilot.contacts[pilot.target].seen <= _LOST_AFTER
    if has_target and _about_to_fire(pilot, tank):
        _run_gun(pilot, tank)
    _run_radar(pilot, tank, has_target)


@kernel
def _run_gun(pilot: Pilot, tank: Tank) -> None:
    keep_out_of_line()
    # A shot leaves before the gun turns, so it goes where the gun was aimed a turn earlier.
    wave = pilot.outgoing[pilot.outgoing_count % WAVES]
    lined_up = pilot.aimed_time == tank.time - 1 and abs(tank.gun_left) < 0.01
    if lined_up and tank.heat == 0 and not _teammate_in_line(pilot, tank, pilot.contacts[wave.other]):
        orders.order_shot(tank, (20.0 - wave.speed) / 3.0)
        if pilot.remembers and pilot.contacts[wave.other].seen != NEVER:
            memory.note_own_shot(pilot, tank)
        return
    target = pilot.contacts[pilot.target]
    ahead_x, ahead_y = unit_vector(tank.heading)
    speed = rules.bullet_speed(min(pilot.power, tank.energy - 0.1))
    wave.time, wave.other = tank.time + 1, pilot.target
    start_wave(
        wave, tank.x + tank.velocity * ahead_x, tank.y + tank.velocity * ahead_y, speed, target, target.travel
    )
    heading = aim_heading(wave, tank, target, pilot.aim, pilot.band_place)
    orders.order_gun(tank, relative_angle(heading - tank.gun_heading))
    pilot.aimed_time = tank.time


@inlined
def _teammate_in_line(pilot: Pilot, tank: Tank, target: Contact) -> bool:
    gun_x, gun_y = unit_vector(tank.gun_heading)
    shot_range = length(target.x - tank.x, target.y - tank.y)
    mates = tank.teammates
    while mates:
        index, mates = take_first(mates)
        mate = pilot.contacts[index]
        if mate.seen != NEVER:
            x, y = mate.x - tank.x, mate.y - tank.y
            if 0 < x * gun_x + y * gun_y < shot_range and abs(x * gun_y - y * gun_x) < rules.BOX:
                return True
    return False


@inlined
def _run_radar(pilot: Pilot, tank: Tank, has_target: bool) -> None:
    """Holds the target, leaving it between shots for whichever enemy has gone unseen longest."""
    watched, oldest = pilot.target, tank.time - _REFRESH_AFTER
    if not (has_target and 0 < tank.heat < 0.45):
        enemies = pilot.enemies
        while enemies:
            index, enemies = take_first(enemies)
            if pilot.contacts[index].seen < oldest:
                watched, oldest = index, pilot.contacts[index].seen
    if watched == NOBODY or tank.time - pilot.contacts[watched].seen > _LOST_AFTER:
        tank.radar_left = pilot.radar_spin * QUARTER_TURN
        return
    contact = pilot.contacts[watched]
    turn = relative_angle(direction_of(contact.x - tank.x, contact.y - tank.y) - tank.radar_heading)
    pilot.radar_spin = math.copysign(1.0, turn)
    tank.radar_left = turn + pilot.radar_spin * _RADAR_OVERSHOOT
