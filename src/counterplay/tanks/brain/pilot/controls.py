"""Turning a policy's action into the game's orders, at the raw and the tactical level."""

import math

from counterplay.core.compiling import inlined, keep_out_of_line, kernel, shared
from counterplay.core.streams import random_uniform
from counterplay.tanks.brain.pilot import memory, state
from counterplay.tanks.brain.pilot.aiming import aim_factor
from counterplay.tanks.brain.pilot.observation import facing, nearest_known
from counterplay.tanks.brain.pilot.state import WAVES, Pilot
from counterplay.tanks.brain.prediction import orders_toward
from counterplay.tanks.brain.targets import distance_to, endangers_teammate, turn_radar
from counterplay.tanks.brain.tracking import is_known, latest
from counterplay.tanks.brain.waves import (
    heading_of_factor,
    length,
    start_wave,
)
from counterplay.tanks.engine import orders, rules
from counterplay.tanks.engine.geometry import (
    direction_of,
    relative_angle,
)
from counterplay.tanks.engine.rules import clamp
from counterplay.tanks.engine.state import NOBODY, Tank

_STRIDE = 120.0
_WALL_MARGIN = 30.0
_RAW_DRIVE = 20.0  # the distance at which a tank reaches top speed
_MOVE_TOWARD = tuple(math.cos(angle) for angle in state.MOVE_ANGLES)
_MOVE_RIGHT = tuple(math.sin(angle) for angle in state.MOVE_ANGLES)


@shared
def act(pilot: Pilot, tank: Tank) -> None:
    """Adopts `pilot.action`, chosen on the last observation. It must be finite, and its choices in range."""
    pilot.next_decision = tank.time + pilot.period
    action = pilot.action
    if pilot.controls == state.RAW:
        # Each order can ask for as much as the turns until the next decision allow.
        turns = pilot.period
        drive = _RAW_DRIVE + rules.TOP_SPEED * (turns - 1)
        orders.order_drive(tank, drive * clamp(action[state.DRIVE], -1.0, 1.0))
        orders.order_turn(tank, turns * rules.BODY_RATE * clamp(action[state.TURN], -1.0, 1.0))
        orders.order_gun(tank, turns * rules.GUN_RATE * clamp(action[state.GUN], -1.0, 1.0))
        orders.order_radar(tank, turns * rules.RADAR_RATE * clamp(action[state.RADAR], -1.0, 1.0))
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
        target = latest(pilot.picture.tracks[pilot.target])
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
    turn, drive = orders_toward(tank.heading, direction_of(x, y))
    orders.order_turn(tank, turn)
    orders.order_drive(tank, math.copysign(distance, drive))


@inlined
def _about_to_fire(pilot: Pilot, tank: Tank) -> bool:
    return (tank.heat < 0.25) & (pilot.power > 0) & (tank.shells > 0) & (tank.energy > 0.2)


@inlined
def steer(pilot: Pilot, tank: Tank) -> None:
    """Call before every turn, after any `act`. Under tactical controls it runs the gun and the radar."""
    if pilot.controls != state.TACTICAL:
        return
    if pilot.target == NOBODY or not pilot.picture.tracks[pilot.target].alive:
        pilot.target = nearest_known(pilot, tank, pilot.enemies)
    has_target = pilot.target != NOBODY and is_known(pilot.picture.tracks[pilot.target], tank.time)
    if has_target and _about_to_fire(pilot, tank):
        _run_gun(pilot, tank)
    pilot.watched = turn_radar(pilot.picture, tank, pilot.target if has_target else NOBODY, pilot.watched)


@kernel
def _run_gun(pilot: Pilot, tank: Tank) -> None:
    keep_out_of_line()
    # A shot leaves before the gun turns, so it goes where the gun was aimed a turn earlier.
    picture, wave = pilot.picture, pilot.outgoing[pilot.outgoing_count % WAVES]
    ready = tank.heat == 0 and pilot.aimed_time == tank.time - 1 and abs(tank.gun_left) < 0.01
    if ready and not endangers_teammate(picture, tank, wave.speed, distance_to(picture, tank, wave.target)):
        orders.order_shot(tank, wave.power)
        if pilot.remembers and picture.tracks[wave.target].alive:
            memory.note_own_shot(pilot, tank)
        return
    target, own = picture.tracks[pilot.target], latest(picture.tracks[tank.number])
    x, y = own.x + own.velocity * own.ahead_x, own.y + own.velocity * own.ahead_y
    start_wave(wave, tank.time + 1, x, y, min(pilot.power, tank.energy - 0.1), latest(target))
    wave.target, pilot.aimed_time = pilot.target, tank.time
    heading = heading_of_factor(wave, aim_factor(wave, tank, target, pilot.aim, pilot.band_place))
    orders.order_gun(tank, relative_angle(heading - tank.gun_heading))
