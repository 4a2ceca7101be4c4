"""Following the waves both ways, from launch until they pass. It needs no weights and gives no orders."""

import math
from typing import Annotated

from counterplay.core.compiling import inlined, kernel
from counterplay.core.records import Floats32, Record
from counterplay.tanks.brain.ledger import Picture, observe
from counterplay.tanks.brain.riposte.bins import BINS, SLIVERS, SLIVERS_PER_BIN, covered_bins, place_of
from counterplay.tanks.brain.riposte.salvo import (
    FIRST_IMAGINARY,
    IMAGINARY,
    NEXT_SHOT,
    SHOTS,
    WAVES,
    Salvo,
    Sample,
    clear_waves,
    launch,
    usual_chance,
)
from counterplay.tanks.brain.shadows import shadow_on
from counterplay.tanks.brain.targets import choose_target
from counterplay.tanks.brain.tracking import NEVER, expected_at, is_known, pose_at
from counterplay.tanks.brain.waves import STILL_FLYING, bullet_at, cover, has_passed, length, radius_at
from counterplay.tanks.engine import state
from counterplay.tanks.engine.geometry import absolute_angle, unit_vector
from counterplay.tanks.engine.state import NOBODY, Event, Tank

_IMAGINARY_PERIOD = 3
_FIRST_IMAGINARY_TIME = 24
_TWO_SWEEPS = 16  # turns of the radar
_FURTHEST_MATCH = 70.0


class Scout(Record):
    target: int
    news: bool  # whether a real wave or bullet has come or gone in this turn
    picture: Picture
    incoming: Salvo
    outgoing: Salvo
    # For each real wave at us, the chance that a bullet in each sliver gets past ours.
    light: Annotated[Floats32, SHOTS + 1, SLIVERS]


@kernel
def scout_turn(scout: Scout, tank: Tank) -> None:
    """Call on every turn, from time 0."""
    picture = scout.picture
    observe(picture, tank)
    if tank.time == 0:
        scout.target = NOBODY
        clear_waves(scout.incoming)
        clear_waves(scout.outgoing)
    scout.news = picture.shooters != 0
    for shooter in range(tank.tank_count):
        if picture.shooters >> shooter & 1 == 1:
            _launch_shot(scout, tank, shooter)
    scout.target = choose_target(picture, tank, scout.target)
    if scout.target != NOBODY and tank.time >= _FIRST_IMAGINARY_TIME and tank.time % _IMAGINARY_PERIOD == 0:
        _imagine(scout.incoming, picture, tank, scout.target, tank.number)
        _imagine(scout.outgoing, picture, tank, tank.number, scout.target)
    for place in range(tank.event_count):
        _note_bullets(scout, tank, tank.events[place])
    _sweep(scout.incoming, picture, tank)
    _sweep(scout.outgoing, picture, tank)
    if scout.news:
        cast_shadows(scout)


@inlined
def is_lost(scout: Scout, tank: Tank) -> bool:
    """Whether an enemy lives and none is within the radar's range, as on a large field."""
    if scout.target != NOBODY or tank.time < _TWO_SWEEPS:
        return False
    return scout.picture.living & ~tank.teammates & ~(1 << tank.number) != 0


@kernel
def _launch_shot(scout: Scout, tank: Tank, shooter: int) -> None:
    own, track = shooter == tank.number, scout.picture.tracks[shooter]
    if own and scout.target == NOBODY:
        return
    salvo = scout.outgoing if own else scout.incoming
    slot = salvo.shots % SHOTS
    salvo.shots += 1
    wave = salvo.waves[slot]
    wave.shooter, wave.target = shooter, scout.target if own else tank.number
    wave.heading = scout.picture.shot_heading if own else 0.0
    origin = pose_at(track, track.fired - 1)
    launch(salvo, slot, scout.picture, tank, track.fired - 1, origin.x, origin.y, track.power)
    if salvo.waves[NEXT_SHOT].shooter == shooter:
        salvo.waves[NEXT_SHOT].flying = False


@kernel
def _imagine(salvo: Salvo, picture: Picture, tank: Tank, shooter: int, target: int) -> None:
    track = picture.tracks[shooter]
    if track.fired != tank.time and pose_at(picture.tracks[target], tank.time).energy > 0:
        slot = FIRST_IMAGINARY + salvo.imagined % IMAGINARY
        salvo.imagined += 1
        salvo.waves[slot].shooter, salvo.waves[slot].target = shooter, target
        x, y = expected_at(track, tank.time - 1, tank)
        launch(salvo, slot, picture, tank, tank.time - 1, x, y, track.power)


@kernel
def _note_bullets(scout: Scout, tank: Tank, event: Event) -> None:
    if event.kind == state.HIT_BY_BULLET:
        _end_theirs(scout, tank, event, tank.x, tank.y)
    elif event.kind == state.BULLET_HIT:
        x, y = expected_at(scout.picture.tracks[event.other], tank.time, tank)
        _end_ours(scout, tank, event, x, y)
    elif event.kind == state.BULLET_HIT_BULLET:
        _end_theirs(scout, tank, event, event.x, event.y)
        _end_ours(scout, tank, event, event.x, event.y)


@kernel
def _end_theirs(scout: Scout, tank: Tank, event: Event, x: float, y: float) -> None:
    along_x, along_y = unit_vector(absolute_angle(event.heading))
    found, least = NOBODY, _FURTHEST_MATCH
    for slot in range(SHOTS):
        wave = scout.incoming.waves[slot]
        if wave.flying and wave.shooter == event.other and wave.ended == STILL_FLYING:
            radius = radius_at(wave, tank.time)
            miss = length(wave.x + radius * along_x - x, wave.y + radius * along_y - y)
            if miss < least:
                found, least = slot, miss
    if found != NOBODY:
        scout.incoming.waves[found].heading = event.heading
        _end(scout, scout.incoming.waves[found], tank, event.kind == state.HIT_BY_BULLET)


@kernel
def _end_ours(scout: Scout, tank: Tank, event: Event, x: float, y: float) -> None:
    found, least = NOBODY, _FURTHEST_MATCH
    for slot in range(SHOTS):
        wave = scout.outgoing.waves[slot]
        if wave.time != NEVER and wave.ended == STILL_FLYING:
            bullet_x, bullet_y = bullet_at(wave, tank.time)
            miss = length(bullet_x - x, bullet_y - y)
            if miss < least:
                found, least = slot, miss
    if found != NOBODY:
        wave = scout.outgoing.waves[found]
        _end(scout, wave, tank, event.kind == state.BULLET_HIT and event.other == wave.target)


@inlined
def _end(scout: Scout, wave: Sample, tank: Tank, struck: bool) -> None:
    wave.ended, wave.seen_at, wave.struck, scout.news = tank.time, tank.time, struck, True


@kernel
def _sweep(salvo: Salvo, picture: Picture, tank: Tank) -> None:
    for slot in range(WAVES):
        wave = salvo.waves[slot]
        if not wave.flying or slot == NEXT_SHOT:
            continue
        target = picture.tracks[wave.target]
        wave.flying = is_known(target, tank.time)
        while wave.flying and wave.swept_to < target.seen:
            wave.swept_to += 1
            pose = pose_at(target, wave.swept_to)
            if not has_passed(wave, wave.swept_to, pose.x, pose.y):
                wave.low, wave.high = cover(wave, wave.swept_to, pose.x, pose.y, wave.low, wave.high)
                continue
            wave.flying = False
            if wave.low <= wave.high:
                wave.passed_at = tank.time
                if slot < SHOTS:
                    salvo.hits += 1.0 if wave.struck else 0.0
                    salvo.chances += usual_chance(wave.distance, wave.power)


@kernel
def cast_shadows(scout: Scout) -> None:
    """Works out `light` afresh, from our bullets and the one that we mean to fire."""
    for slot in range(SHOTS + 1):
        wave, light = scout.incoming.waves[slot], scout.light[slot]
        if not wave.flying:
            continue
        for sliver in range(SLIVERS):
            light[sliver] = 1.0
        for own_slot in range(SHOTS + 1):
            own = scout.outgoing.waves[own_slot]
            in_the_air = own.flying or (own_slot < SHOTS and own.passed_at >= wave.time)
            if in_the_air and own.ended > wave.time:
                outer_start, outer_end, inner_start, inner_end = shadow_on(wave, own, own.heading)
                _shade(light, outer_start, outer_end, inner_start, inner_end)


@kernel
def _shade(
    light: Floats32, outer_start: float, outer_end: float, inner_start: float, inner_end: float
) -> None:
    start, end = SLIVERS_PER_BIN * place_of(outer_start), SLIVERS_PER_BIN * place_of(outer_end)
    dark_start, dark_end = SLIVERS_PER_BIN * place_of(inner_start), SLIVERS_PER_BIN * place_of(inner_end)
    for sliver in range(int(start), math.ceil(end)):
        outer = min(end, sliver + 1.0) - max(start, float(sliver))
        inner = max(min(dark_end, sliver + 1.0) - max(dark_start, float(sliver)), 0.0)
        light[sliver] *= 1.0 - 0.5 * (outer + inner)


@kernel
def note_hiding_places(scout: Scout, slot: int, hidden: Floats32) -> None:
    """For a real wave that has passed us: the chance that a bullet in each bin would have gone unseen."""
    first, end = covered_bins(scout.incoming.waves[slot])
    for place in range(BINS):
        light = 0.0
        for sliver in range(SLIVERS_PER_BIN):
            light += scout.light[slot, SLIVERS_PER_BIN * place + sliver]
        hidden[place] = 0.0 if first <= place < end else light / SLIVERS_PER_BIN
