"""Bullet shielding: shooting down every bullet of a gun whose aim at a still target is exactly predictable.

It is tried from a duel's first turn, before that gun has seen us move, and given up for good if it fails.
"""

import math
from typing import Annotated

from counterplay.core.compiling import inlined, kernel
from counterplay.core.records import Floats, Record
from counterplay.tanks.brain.riposte.salvo import SHOTS, Sample
from counterplay.tanks.brain.riposte.scouting import Scout, is_lost
from counterplay.tanks.brain.targets import distance_to
from counterplay.tanks.brain.tracking import Track, latest, pose_at
from counterplay.tanks.brain.waves import STILL_FLYING, radius_at
from counterplay.tanks.engine import orders
from counterplay.tanks.engine.geometry import (
    QUARTER_TURN,
    absolute_angle,
    direction_of,
    relative_angle,
    unit_vector,
)
from counterplay.tanks.engine.rules import GUN_RATE, MIN_POWER, bullet_damage, bullet_speed
from counterplay.tanks.engine.state import NOBODY, Tank

# A theory of a gun: it takes our bearing from one of three places, and adds an offset of one of four kinds.
_FROM_WHERE_IT_AIMED, _FROM_WHERE_IT_FIRED, _FROM_STRAIGHT_ON = range(3)
_NO_OFFSET, _LAST_GUESS_FACTOR, _LAST_ANGLE, _LAST_LENGTH = range(4)
_PLACES, _THEORIES = 3, 12
_EXACT = 2e-5  # radians
_SIDESTEP = 0.4  # Bullets on one line never cross, so ours leaves from just beside it.
_LEAST_OVERLAP = 5.0
_TOO_CLOSE = 90.0
_FIRST_ALLOWANCE, _ALLOWANCE_PER_ROUND = 38.0, 13.0  # of damage
_LONGEST_PAUSE = 5
_TRIAL_SHOTS = 4


class Shield(Record):
    given_up: bool
    enemy_has_moved: bool
    armed: int  # the time at which to fire
    answered: int  # incoming shots, in this battle
    damage: float
    seen: int
    explained: int
    bearings: Annotated[Floats, SHOTS, _PLACES]
    offsets: Annotated[Floats, _THEORIES]
    credits: Annotated[Floats, _THEORIES]


@kernel
def hold_shield(shield: Shield, scout: Scout, tank: Tank) -> bool:
    """Gives this turn's orders for the tracks and the gun, unless it returns False."""
    if tank.time == 0:
        shield.armed, shield.answered = -1, scout.incoming.shots
    if scout.target == NOBODY:
        shield.given_up = is_lost(scout, tank)
        return not shield.given_up
    track = scout.picture.tracks[scout.target]
    for slot in range(SHOTS):
        wave = scout.incoming.waves[slot]
        if wave.launched_at == tank.time:
            _take_bearings(shield.bearings[slot], wave, track)
        if wave.seen_at == tank.time:
            _judge_theories(shield, wave, slot)
    shield.enemy_has_moved |= latest(track).velocity != 0
    if _has_failed(shield, scout, track, tank):
        # These shots say nothing of how a real fight will go.
        scout.incoming.hits = scout.incoming.chances = scout.outgoing.hits = scout.outgoing.chances = 0.0
        shield.given_up = True
        return False
    turn, drive = 0.0, 0.0
    bearing = direction_of(latest(track).x - tank.x, latest(track).y - tank.y)
    off_target = relative_angle(bearing - tank.gun_heading)
    orders.order_gun(tank, off_target)
    if shield.armed == tank.time:
        orders.order_shot(tank, MIN_POWER)
        drive = -_SIDESTEP
    elif _take_aim(shield, scout, tank):
        shield.armed, drive = tank.time + 1, _SIDESTEP
    else:
        turn = relative_angle(bearing + QUARTER_TURN - tank.heading)
        if latest(track).energy == 0 and shield.answered == scout.incoming.shots and abs(off_target) < 1e-3:
            orders.order_shot(tank, MIN_POWER)
    orders.order_turn(tank, turn)
    orders.order_drive(tank, drive)
    return True


@kernel
def _has_failed(shield: Shield, scout: Scout, track: Track, tank: Tank) -> bool:
    if (
        tank.time >= 28
        and latest(track).energy > 0
        and distance_to(scout.picture, tank, scout.target) < _TOO_CLOSE
    ):
        return True
    # A robot that stands still, or is slow to fire, is cheaper to beat in the usual way.
    is_simple = tank.time > track.reloaded + _LONGEST_PAUSE or (
        track.shots > 1 and not shield.enemy_has_moved
    )
    if is_simple and scout.incoming.shots < _TRIAL_SHOTS:
        return True
    if shield.seen - shield.explained >= 2 and shield.seen <= 3:
        return True
    too_costly = shield.damage > _FIRST_ALLOWANCE + _ALLOWANCE_PER_ROUND * tank.round_number
    return too_costly or (tank.energy < 50.0 and tank.energy < latest(track).energy)


@kernel
def _take_bearings(bearings: Floats, wave: Sample, shooter: Track) -> None:
    x, y = wave.x + wave.distance * wave.direct_x, wave.y + wave.distance * wave.direct_y
    gunner = pose_at(shooter, wave.time - 1)
    bearings[_FROM_WHERE_IT_AIMED] = direction_of(x - gunner.x, y - gunner.y)
    bearings[_FROM_WHERE_IT_FIRED] = wave.direct
    bearings[_FROM_STRAIGHT_ON] = direction_of(
        x - gunner.x - gunner.velocity * gunner.ahead_x, y - gunner.y - gunner.velocity * gunner.ahead_y
    )


@inlined
def _unit(theory: int, wave: Sample) -> float:
    kind = theory // _PLACES
    if kind == _LAST_LENGTH:
        return 1.0 / wave.distance
    return 0.0 if kind == _NO_OFFSET else wave.escape_angle if kind == _LAST_GUESS_FACTOR else 1.0


@kernel
def _judge_theories(shield: Shield, wave: Sample, slot: int) -> None:
    explained = False
    for theory in range(_THEORIES):
        offset, unit = (
            relative_angle(wave.heading - shield.bearings[slot, theory % _PLACES]),
            _unit(theory, wave),
        )
        error = abs(offset - unit * shield.offsets[theory])
        explained |= error < _EXACT
        shield.credits[theory] = 0.7 * shield.credits[theory] + _EXACT / (_EXACT + error)
        shield.offsets[theory] = offset / unit if unit > 0 else 0.0
    shield.seen += 1
    shield.explained += 1 if explained else 0
    shield.damage += bullet_damage(wave.power) if wave.struck else 0.0


@kernel
def _take_aim(shield: Shield, scout: Scout, tank: Tank) -> bool:
    """Turns the gun to meet the oldest bullet not yet answered, if the next turn is a good one to fire in."""
    if shield.answered == scout.incoming.shots or tank.heat > 1.001 * scout.picture.cooling_rate:
        return False
    slot, theory = shield.answered % SHOTS, shield.answered % _PLACES
    wave = scout.incoming.waves[slot]
    for rival in range(_THEORIES if shield.seen > 0 else 0):
        if rival == 0 or shield.credits[rival] > shield.credits[theory] + 1e-3:
            theory = rival
    heading = shield.bearings[slot, theory % _PLACES] + _unit(theory, wave) * shield.offsets[theory]
    along_x, along_y = unit_vector(absolute_angle(heading))
    body_x, body_y = unit_vector(absolute_angle(tank.heading))
    x, y = tank.x + _SIDESTEP * body_x - wave.x, tank.y + _SIDESTEP * body_y - wave.y
    distance, speed = x * along_x + y * along_y, bullet_speed(MIN_POWER)
    aside = x * along_y - y * along_x
    if wave.ended != STILL_FLYING or radius_at(wave, tank.time + 2) > distance - 20.0 or abs(aside) > 27.0:
        shield.answered += 1
        return False
    # Both steps of one turn must cross. Distances are along the enemy's line, from its origin.
    for steps in range(1, 1 + int(distance / speed)):
        nearest = max(radius_at(wave, tank.time + steps), distance - _along(steps * speed, aside))
        furthest = min(radius_at(wave, tank.time + steps + 1), distance - _along((steps - 1) * speed, aside))
        if furthest - nearest >= (_LEAST_OVERLAP if steps > 3 else 0.1):
            middle = (nearest + furthest) / 2
            turn = relative_angle(direction_of(middle * along_x - x, middle * along_y - y) - tank.gun_heading)
            orders.order_gun(tank, turn)
            shield.answered += 1 if abs(turn) <= GUN_RATE else 0
            return abs(turn) <= GUN_RATE
    return False


@inlined
def _along(flown: float, aside: float) -> float:
    return math.sqrt(max(flown * flown - aside * aside, 0.0))
