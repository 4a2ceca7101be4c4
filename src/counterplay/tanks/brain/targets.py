"""Whom to shoot at, where to point the radar, and when a teammate is in the way."""

import math

from counterplay.core.compiling import inlined, kernel
from counterplay.tanks.brain.ledger import Picture, enemies_of, is_enemy
from counterplay.tanks.brain.tracking import expected_at, is_known, latest
from counterplay.tanks.brain.waves import length
from counterplay.tanks.engine.geometry import absolute_angle, direction_of, relative_angle, unit_vector
from counterplay.tanks.engine.orders import order_radar
from counterplay.tanks.engine.rules import BOX, RADAR_RATE
from counterplay.tanks.engine.state import NOBODY, Tank
from counterplay.tanks.engine.tank_sets import take_first

_LOYALTY = 0.85
_LOCK_OVERSHOOT = 0.35
_SEARCH_PERIOD, _SEARCH_TURNS = 48, 8
_LOCK_LOST_AFTER = 10


@inlined
def is_known_enemy(picture: Picture, tank: Tank, other: int) -> bool:
    return is_enemy(tank, other) and is_known(picture.tracks[other], tank.time)


@inlined
def distance_to(picture: Picture, tank: Tank, other: int) -> float:
    pose = latest(picture.tracks[other])
    return length(pose.x - tank.x, pose.y - tank.y)


@kernel
def choose_target(picture: Picture, tank: Tank, present: int) -> int:
    """The known enemy that is nearest and weakest, with a liking for the present one; or NOBODY."""
    target, least = NOBODY, math.inf
    for other in range(tank.tank_count):
        if is_known_enemy(picture, tank, other):
            effort = distance_to(picture, tank, other) + latest(picture.tracks[other]).energy
            effort *= _LOYALTY if other == present else 1.0
            if effort < least:
                target, least = other, effort
    return target


@kernel
def is_nearest_prey(picture: Picture, tank: Tank, enemy: int) -> bool:
    """Whether no other tank that `enemy` may be shooting at is clearly nearer to it than this one."""
    shooter, distance = latest(picture.tracks[enemy]), distance_to(picture, tank, enemy)
    for other in range(tank.tank_count):
        is_prey = other != enemy and (tank.teammates == 0 or not is_enemy(tank, other))
        if is_prey and is_known(picture.tracks[other], tank.time):
            pose = latest(picture.tracks[other])
            if length(pose.x - shooter.x, pose.y - shooter.y) < 0.8 * distance:
                return False
    return True


@inlined
def turn_radar(picture: Picture, tank: Tank, target: int, watched: int) -> int:
    """Holds one enemy until news of another grows stale, and returns it. The radar must be free."""
    enemies = enemies_of(tank) & picture.living
    known, missing = enemies & picture.known, enemies & ~picture.known
    if target == NOBODY or (missing != 0 and tank.time % _SEARCH_PERIOD < _SEARCH_TURNS):
        order_radar(tank, 2 * RADAR_RATE)
        return watched
    all_but_one = known & (known - 1)
    at_most_two = all_but_one & (all_but_one - 1) == 0
    about_to_aim = (tank.heat > 0) & (tank.heat < 0.45) & (tank.time - picture.tracks[target].seen > 1)
    if watched == NOBODY or (about_to_aim & at_most_two) or known >> watched & 1 == 0:
        watched = target
    elif all_but_one != 0 and picture.tracks[watched].seen >= tank.time - 1:
        # One of a pair waits longer, so that they settle on different enemies.
        follows = tank.teammates & picture.living & ((1 << tank.number) - 1) != 0
        oldest = tank.time - (6 if follows else 2)
        while known:
            other, known = take_first(known)
            if picture.tracks[other].seen < oldest:
                watched, oldest = other, picture.tracks[other].seen
    pose = latest(picture.tracks[watched])
    off = relative_angle(direction_of(pose.x - tank.x, pose.y - tank.y) - tank.radar_heading)
    lost = tank.time - picture.tracks[watched].seen > _LOCK_LOST_AFTER
    order_radar(tank, 2 * RADAR_RATE if lost else off + math.copysign(_LOCK_OVERSHOOT, off))
    return watched


@kernel
def endangers_teammate(picture: Picture, tank: Tank, speed: float, reach: float) -> bool:
    """Whether a shot fired now may meet a teammate within the distance `reach`."""
    gun_x, gun_y = unit_vector(absolute_angle(tank.gun_heading))
    for other in range(tank.tank_count):
        track = picture.tracks[other]
        if tank.teammates >> other & 1 == 1 and is_known(track, tank.time):
            flight = distance_to(picture, tank, other) / speed
            x, y = expected_at(track, tank.time + int(flight / 2), tank)
            x, y = x - tank.x, y - tank.y
            if 0 < x * gun_x + y * gun_y < reach and abs(x * gun_y - y * gun_x) < BOX + 1.5 * flight:
                return True
    return False
