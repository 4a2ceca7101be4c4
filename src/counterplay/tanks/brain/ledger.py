"""Keeping track of every tank from one's own status and events, and finding shots in their energy.

Bullets cannot be seen. A shot shows as a drop in energy that no hit, ram, wall or penalty explains.
"""

import math
from typing import Annotated

from counterplay.core.compiling import inlined, keep_out_of_line, kernel
from counterplay.core.records import Record, Records
from counterplay.tanks.brain.tracking import (
    LEDGER_TURNS,
    LONGEST_GAP,
    NEVER,
    BriefTrack,
    Pose,
    Track,
    follow,
    latest,
)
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
    clamp,
    hit_refund,
    wall_damage,
)
from counterplay.tanks.engine.state import Event, Tank
from counterplay.tanks.engine.tank_sets import take_first, without

USUAL_POWER = 1.9
_IDLE_PENALTY = 0.1
_ROUNDING = 1e-6


class Picture(Record):
    """What one tank knows of the field. It keeps a track of itself too."""

    shooters: int  # bit i is set if a shot of tank i was found in this turn
    living: int  # and here while it lives
    known: int  # and here while it lives and has been seen lately
    cooling_rate: float
    idle: bool  # whether the inactivity penalty is being taken
    heat: float  # its own, a turn ago
    gun_heading: float
    shot_heading: float  # of its own last shot
    tracks: Annotated[Records[Track], MAX_TANKS]


class BriefPicture(Picture):
    tracks: Annotated[Records[BriefTrack], MAX_TANKS]  # type: ignore[assignment]


@kernel
def observe(picture: Picture, tank: Tank) -> None:
    """Call on every turn, from time 0."""
    picture.shooters = 0
    if tank.time == 0:
        _start_round(picture, tank)
    elif picture.tracks[tank.number].seen < tank.time - 1:
        _clear_skipped_turns(picture, tank)
    now, known = tank.time & (LEDGER_TURNS - 1), 1 << tank.number
    for other in range(tank.tank_count):
        picture.tracks[other].energy_changes[now] = 0.0
        known |= int(tank.time - picture.tracks[other].seen <= LONGEST_GAP) << other
    picture.known = known
    # Sets of places in the list of events.
    scans, reports, incidents = 0, 0, 0
    for place in range(tank.event_count):
        kind = tank.events[place].kind
        scans |= int(kind == state.SCAN) << place
        reports |= int(kind == state.REPORT) << place
        incidents |= int((kind != state.SCAN) & (kind != state.REPORT)) << place
    crashed = False
    while incidents:
        place, incidents = take_first(incidents)
        crashed |= tank.events[place].kind == state.HIT_WALL
        _account_for(picture, tank, tank.events[place])
    _note_self(picture, tank, crashed)
    # A teammate's report is a turn old, so it goes before this turn's scans.
    while reports:
        place, reports = take_first(reports)
        _sight(picture, tank, tank.events[place], tank.time - 1)
    while scans:
        place, scans = take_first(scans)
        _sight(picture, tank, tank.events[place], tank.time)
    picture.known &= picture.living


@inlined
def enemies_of(tank: Tank) -> int:
    """A set of tanks, living or not."""
    return without((1 << tank.tank_count) - 1 - tank.teammates, tank.number)


@inlined
def is_enemy(tank: Tank, other: int) -> bool:
    return other != tank.number and tank.teammates >> other & 1 == 0


@inlined
def reload_turns(power: float, cooling_rate: float) -> int:
    """From one shot to the next. Rounding in the game can add one."""
    return math.ceil((1.0 + power / 5.0) / cooling_rate - _ROUNDING)


@kernel
def _start_round(picture: Picture, tank: Tank) -> None:
    keep_out_of_line()
    is_fresh = tank.round_number == 0 or picture.cooling_rate == 0  # A line-up can field a tank late.
    if is_fresh:
        picture.cooling_rate = COOLING_RATE
    picture.living = (1 << tank.tank_count) - 1
    picture.idle, picture.heat = False, tank.heat
    for other in range(tank.tank_count):
        track = picture.tracks[other]
        track.alive, track.shots = True, 0
        track.seen = track.hit_at = track.fired = NEVER
        track.reloaded = math.ceil(START_HEAT / picture.cooling_rate - _ROUNDING) + 1
        if is_fresh:
            track.power = USUAL_POWER


@kernel
def _clear_skipped_turns(picture: Picture, tank: Tank) -> None:
    """The real game skips the turns of a robot that thinks too long."""
    keep_out_of_line()
    for time in range(max(picture.tracks[tank.number].seen + 1, tank.time - LONGEST_GAP), tank.time):
        for other in range(tank.tank_count):
            picture.tracks[other].energy_changes[time & (LEDGER_TURNS - 1)] = 0.0


@kernel
def _account_for(picture: Picture, tank: Tank, event: Event) -> None:
    keep_out_of_line()
    now = tank.time & (LEDGER_TURNS - 1)
    if event.kind == state.ROBOT_DEATH:
        picture.tracks[event.other].alive = False
        picture.living = without(picture.living, event.other)
    elif event.kind == state.HIT_ROBOT:
        picture.tracks[tank.number].energy_changes[now] -= RAM_DAMAGE
        picture.tracks[event.other].energy_changes[now] -= RAM_DAMAGE
    elif event.kind == state.BULLET_HIT or event.kind == state.HIT_BY_BULLET:
        dealt = event.kind == state.BULLET_HIT
        shooter = picture.tracks[tank.number if dealt else int(event.other)]
        victim = picture.tracks[int(event.other) if dealt else tank.number]
        shooter.energy_changes[now] += hit_refund(event.power)
        victim.energy_changes[now] -= bullet_damage(event.power)
        victim.hit_at = tank.time


@inlined
def _note_self(picture: Picture, tank: Tank, crashed: bool) -> None:
    own = picture.tracks[tank.number]
    if tank.time == 1 and tank.round_number == 0 and tank.heat < picture.heat:
        picture.cooling_rate = picture.heat - tank.heat
    if tank.time > 0:
        drop = _unexplained_drop(own, tank.time, tank.energy)
        if tank.heat > picture.heat:
            power = 5.0 * (tank.heat + picture.cooling_rate - 1.0)
            _note_shot(picture, tank.number, tank.time, power, tank.time, tank.x, tank.y)
            picture.shot_heading, drop = picture.gun_heading, drop - power
        if not crashed and tank.energy > 0:
            picture.idle = abs(drop - _IDLE_PENALTY) < _ROUNDING
    picture.heat, picture.gun_heading = tank.heat, tank.gun_heading
    follow(own, tank.time, tank.x, tank.y, tank.heading, tank.velocity, tank.energy)


@inlined
def _sight(picture: Picture, tank: Tank, event: Event, time: int) -> None:
    track = picture.tracks[event.other]
    if (time <= track.seen) | (event.other == tank.number):
        return
    may_have_fired = (time - track.seen <= LONGEST_GAP) & (time >= track.reloaded)
    if may_have_fired & (tank.teammates >> event.other & 1 == 0):
        drop = _unexplained_drop(track, time, event.energy)
        if drop > _ROUNDING:
            _explain_drop(picture, tank, event, time, drop)
    follow(track, time, event.x, event.y, event.heading, event.velocity, event.energy)
    picture.known |= 1 << event.other


@kernel
def _explain_drop(picture: Picture, tank: Tank, event: Event, time: int, drop: float) -> None:
    keep_out_of_line()
    track = picture.tracks[event.other]
    if picture.idle:
        drop -= _IDLE_PENALTY * (time - track.seen)
    if event.velocity == 0 and _touches_wall(tank, event.x, event.y):
        drop -= _likeliest_crash(latest(track), drop, track.power)
    # Only a tank's very last energy can make a weaker shot.
    weakest = _ROUNDING if event.energy == 0 and not picture.idle else MIN_POWER - _ROUNDING
    if weakest < drop < MAX_POWER + _ROUNDING:
        _note_shot(picture, event.other, max(track.seen + 1, track.reloaded), drop, time, event.x, event.y)


@inlined
def _unexplained_drop(track: Track, time: int, energy: float) -> float:
    drop = latest(track).energy - energy + track.energy_changes[time & (LEDGER_TURNS - 1)]
    turn = track.seen + 1
    while turn < time:
        drop += track.energy_changes[turn & (LEDGER_TURNS - 1)]
        turn += 1
    return drop


@inlined
def _touches_wall(tank: Tank, x: float, y: float) -> bool:
    return min(min(x, y), min(tank.field_width - x, tank.field_height - y)) < HALF_BOX + _ROUNDING


@kernel
def _likeliest_crash(before: Pose, drop: float, usual_power: float) -> float:
    """A wall's damage goes by a speed that nobody saw, and plain robots take none.

    The best guess leaves no shot, or a shot like the last. Failing those, it went on as it had been.
    """
    speed = abs(before.velocity)
    for shots in range(2):
        for guess in range(5):
            damage = _crash_damage(speed + 1.0 - guess) if guess < 4 else 0.0
            if abs(drop - damage - shots * usual_power) < _ROUNDING:
                return damage
    return min(_crash_damage(speed + before.acceleration), drop)


@inlined
def _crash_damage(speed: float) -> float:
    return wall_damage(clamp(speed, 0.0, TOP_SPEED))


@inlined
def _note_shot(
    picture: Picture, shooter: int, fired: int, power: float, time: int, x: float, y: float
) -> None:
    """For a shooter that is about to be followed to (x, y) at `time`."""
    track = picture.tracks[shooter]
    before, share = latest(track), (fired - 1 - track.seen) / (time - track.seen)
    track.fired_x, track.fired_y = before.x + share * (x - before.x), before.y + share * (y - before.y)
    track.fired, track.power, track.reloaded = fired, power, fired + reload_turns(power, picture.cooling_rate)
    track.shots += 1
    picture.shooters |= 1 << shooter
