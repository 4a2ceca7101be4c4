"""Keeping track of every tank from one's own status and events, and finding shots in their energy.

Bullets cannot be seen. A shot shows as a drop in energy that no hit, ram, wall or penalty explains.
"""

import math
from typing import Annotated

from counterplay.core.compiling import inlined, kernel
from counterplay.core.records import Record, Records
from counterplay.tanks.brain.tracking import HISTORY, LONGEST_GAP, NEVER, Pose, Track, follow, latest
from counterplay.tanks.engine import state
from counterplay.tanks.engine.rules import (
    COOLING_RATE,
    HALF_BOX,
    MAX_POWER,
    MAX_TANKS,
    MIN_POWER,
    RAM_DAMAGE,
    START_HEAT,
    TOP_SPEED,
    bullet_damage,
)
from counterplay.tanks.engine.state import Event, Tank

USUAL_POWER = 1.9
_IDLE_PENALTY = 0.1
_ROUNDING = 1e-6


class Picture(Record):
    """What one tank knows of the field. It keeps a track of itself too."""

    shooters: int  # bit i is set if a shot of tank i was found in this turn
    cooling_rate: float
    idle: bool  # whether the inactivity penalty is being taken
    heat: float  # its own, a turn ago
    gun_heading: float
    shot_heading: float  # of its own last shot
    tracks: Annotated[Records[Track], MAX_TANKS]


@kernel
def observe(picture: Picture, tank: Tank) -> None:
    """Call on every turn, from time 0."""
    picture.shooters = 0
    if tank.time == 0:
        _start_round(picture, tank)
    # The real game can skip a turn.
    for time in range(max(picture.tracks[tank.number].seen + 1, tank.time - LONGEST_GAP), tank.time + 1):
        for other in range(tank.tank_count):
            picture.tracks[other].energy_changes[time & (HISTORY - 1)] = 0.0
    crashed = False
    for place in range(tank.event_count):
        event = tank.events[place]
        crashed |= event.kind == state.HIT_WALL
        if event.kind != state.SCAN and event.kind != state.REPORT:
            _account_for(picture, tank, event)
    _note_self(picture, tank, crashed)
    # A teammate's report is a turn old, so it goes before this turn's scans.
    for age in range(1, -1, -1):
        for place in range(tank.event_count):
            event = tank.events[place]
            if event.kind == (state.REPORT if age == 1 else state.SCAN):
                _sight(picture, tank, event, tank.time - age)


@inlined
def is_enemy(tank: Tank, other: int) -> bool:
    return other != tank.number and tank.teammates >> other & 1 == 0


@inlined
def reload_turns(power: float, cooling_rate: float) -> int:
    """From one shot to the next. Rounding in the game can add one."""
    return math.ceil((1.0 + power / 5.0) / cooling_rate - _ROUNDING)


@kernel
def _start_round(picture: Picture, tank: Tank) -> None:
    if tank.round_number == 0:
        picture.cooling_rate = COOLING_RATE
    picture.idle, picture.heat = False, tank.heat
    for other in range(tank.tank_count):
        track = picture.tracks[other]
        track.alive, track.shots = True, 0
        track.seen = track.hit_at = track.fired = NEVER
        track.reloaded = math.ceil(START_HEAT / picture.cooling_rate - _ROUNDING) + 1
        if tank.round_number == 0:
            track.power = USUAL_POWER


@kernel
def _account_for(picture: Picture, tank: Tank, event: Event) -> None:
    now = tank.time & (HISTORY - 1)
    if event.kind == state.ROBOT_DEATH:
        picture.tracks[event.other].alive = False
    elif event.kind == state.HIT_ROBOT:
        picture.tracks[tank.number].energy_changes[now] -= RAM_DAMAGE
        picture.tracks[event.other].energy_changes[now] -= RAM_DAMAGE
    elif event.kind == state.BULLET_HIT or event.kind == state.HIT_BY_BULLET:
        dealt = event.kind == state.BULLET_HIT
        shooter = picture.tracks[tank.number if dealt else int(event.other)]
        victim = picture.tracks[int(event.other) if dealt else tank.number]
        shooter.energy_changes[now] += 3.0 * event.power
        victim.energy_changes[now] -= bullet_damage(event.power)
        victim.hit_at = tank.time


@kernel
def _note_self(picture: Picture, tank: Tank, crashed: bool) -> None:
    own = picture.tracks[tank.number]
    if tank.time == 1 and tank.round_number == 0 and tank.heat < picture.heat:
        picture.cooling_rate = picture.heat - tank.heat
    if tank.time > 0:
        drop = _unexplained_drop(own, tank.time, tank.energy)
        if tank.heat > picture.heat:
            power = 5.0 * (tank.heat + picture.cooling_rate - 1.0)
            _note_shot(picture, tank.number, tank.time, power)
            picture.shot_heading, drop = picture.gun_heading, drop - power
        if not crashed and tank.energy > 0:
            picture.idle = abs(drop - _IDLE_PENALTY) < _ROUNDING
    picture.heat, picture.gun_heading = tank.heat, tank.gun_heading
    follow(own, tank.time, tank.x, tank.y, tank.heading, tank.velocity, tank.energy)


@kernel
def _sight(picture: Picture, tank: Tank, event: Event, time: int) -> None:
    track = picture.tracks[event.other]
    if time <= track.seen or event.other == tank.number:
        return
    if time - track.seen <= LONGEST_GAP and time >= track.reloaded and is_enemy(tank, event.other):
        drop = _unexplained_drop(track, time, event.energy)
        if picture.idle:
            drop -= _IDLE_PENALTY * (time - track.seen)
        if event.velocity == 0 and _touches_wall(tank, event.x, event.y):
            drop -= _likeliest_crash(latest(track), drop, track.power)
        # Only a tank's very last energy can make a weaker shot.
        weakest = _ROUNDING if event.energy == 0 and not picture.idle else MIN_POWER - _ROUNDING
        if weakest < drop < MAX_POWER + _ROUNDING:
            _note_shot(picture, event.other, max(track.seen + 1, track.reloaded), drop)
    follow(track, time, event.x, event.y, event.heading, event.velocity, event.energy)


@inlined
def _unexplained_drop(track: Track, time: int, energy: float) -> float:
    drop = latest(track).energy - energy
    for turn in range(track.seen + 1, time + 1):
        drop += track.energy_changes[turn & (HISTORY - 1)]
    return drop


@inlined
def _touches_wall(tank: Tank, x: float, y: float) -> bool:
    return min(min(x, y), min(tank.field_width - x, tank.field_height - y)) < HALF_BOX + _ROUNDING


@kernel
def _likeliest_crash(before: Pose, drop: float, usual_power: float) -> float:
    """A wall's damage goes by a speed that nobody saw, and plain robots take none.

    The best guess leaves no shot, or else a shot like the last.
    """
    best, least, speed = 0.0, math.inf, abs(before.velocity)
    for guess in range(5):
        impact = min(speed + 1.0 - guess, TOP_SPEED) if guess < 4 else 0.0
        damage = max(impact / 2.0 - 1.0, 0.0)
        misfit = (
            min(abs(drop - damage), abs(drop - damage - usual_power) + _ROUNDING) + 0.1 * _ROUNDING * guess
        )
        if misfit < least and drop > damage - _ROUNDING:
            best, least = damage, misfit
    could_be_all = drop < min(speed + 1.0, TOP_SPEED) / 2.0 - 1.0
    return drop if least > 0.05 and could_be_all else best


@inlined
def _note_shot(picture: Picture, shooter: int, fired: int, power: float) -> None:
    track = picture.tracks[shooter]
    track.fired, track.power, track.reloaded = fired, power, fired + reload_turns(power, picture.cooling_rate)
    track.shots += 1
    picture.shooters |= 1 << shooter
