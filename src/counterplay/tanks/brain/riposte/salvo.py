"""The waves that go one way, at us or from us, and what is known about each as it starts."""

import math
from typing import Annotated

from counterplay.core.compiling import inlined, kernel
from counterplay.core.records import Floats32, Record, Records
from counterplay.tanks.brain.ledger import Picture
from counterplay.tanks.brain.prediction import coasting_factor, escape_factor, room_ahead
from counterplay.tanks.brain.tracking import NEVER, Pose, Track, pose_at
from counterplay.tanks.brain.waves import (
    Wave,
    factor_of_heading,
    gap_to,
    guess_factor,
    length,
    max_escape_angle,
    start_wave,
)
from counterplay.tanks.engine.geometry import direction_of
from counterplay.tanks.engine.rules import BODY_RATE, TOP_SPEED, bullet_speed
from counterplay.tanks.engine.state import Tank

FEATURES = 40
# These are guess factors, which the predictors also mark on their bins.
STALE_AIM, LINEAR_AIM, CIRCULAR_AIM, ESCAPE_AHEAD, ESCAPE_BACK = range(5)

# A salvo's waves: a ring of real shots, the one about to be fired, and a ring of imaginary ones.
SHOTS = 24
NEXT_SHOT = SHOTS
FIRST_IMAGINARY = NEXT_SHOT + 1
IMAGINARY = 31
WAVES = FIRST_IMAGINARY + IMAGINARY

_HULL_WIDTH = 48.0  # as a bullet meets it, on average


class Sample(Wave):
    """A wave as the predictors take it. The three times say in which turn each thing became known."""

    flying: bool
    launched_at: int
    seen_at: int  # its bullet, by hitting the target or the target's bullet
    passed_at: int
    swept_to: int  # the last time whose hull is in `low` and `high`
    struck: bool
    features: Annotated[Floats32, FEATURES]


class Salvo(Record):
    shots: int  # in this battle
    imagined: int
    hits: float
    chances: float  # the usual number of hits for those shots
    waves: Annotated[Records[Sample], WAVES]


@inlined
def blind_chance(distance: float, escape_angle: float) -> float:
    """That a shot aimed anywhere within the escape angle hits."""
    return min(_HULL_WIDTH / (2.0 * escape_angle * distance), 1.0)


@inlined
def usual_chance(distance: float, power: float) -> float:
    """That a good gun hits a good dodger. From logs: walls help a far shot, and weak ones do a bit worse."""
    blind = blind_chance(distance, max_escape_angle(bullet_speed(power)))
    return min(blind * (0.85 + 0.08 * power) * (0.85 + 0.35 * min(distance, 700.0) / 500.0), 1.0)


@inlined
def marksmanship(salvo: Salvo) -> float:
    """Its hits over the usual number, held near 1 at first."""
    return (salvo.hits + 6.0) / (salvo.chances + 6.0)


@kernel
def clear_waves(salvo: Salvo) -> None:
    for slot in range(WAVES):
        wave = salvo.waves[slot]
        wave.flying = False
        wave.time = wave.launched_at = wave.seen_at = wave.passed_at = NEVER


@kernel
def launch(
    salvo: Salvo, slot: int, picture: Picture, tank: Tank, time: int, x: float, y: float, power: float
) -> None:
    """Starts a wave whose shooter and target are set. A gun is aimed a turn before it fires."""
    wave = salvo.waves[slot]
    shooter, target = picture.tracks[wave.shooter], picture.tracks[wave.target]
    aimed = min(time - 1, target.seen)
    pose, gunner = pose_at(target, aimed), pose_at(shooter, time - 1)
    start_wave(wave, time, x, y, power, pose)
    wave.flying, wave.struck, wave.launched_at, wave.swept_to = True, False, tank.time, time - 1
    wave.seen_at = wave.passed_at = NEVER
    features = wave.features
    features[STALE_AIM] = factor_of_heading(wave, direction_of(pose.x - gunner.x, pose.y - gunner.y))
    features[LINEAR_AIM] = coasting_factor(wave, tank, pose, aimed, 0.0)
    features[CIRCULAR_AIM] = coasting_factor(wave, tank, pose, aimed, pose.turn_rate)
    features[ESCAPE_AHEAD] = escape_factor(wave, tank, pose, aimed, 1.0)
    features[ESCAPE_BACK] = escape_factor(wave, tank, pose, aimed, -1.0)
    _describe_motion(wave, tank, target, aimed)
    _describe_earlier_shots(salvo, wave, pose)
    since, until = time + 1 - shooter.fired, shooter.reloaded - time - 1
    features[31] = 0.0 if slot <= NEXT_SHOT else min(max(min(since, until), 1), 7) / 4.0
    features[32] = wave.side * (gunner.ahead_x * wave.direct_y - gunner.ahead_y * wave.direct_x)
    features[32] *= gunner.velocity / TOP_SPEED
    features[33], features[34] = _fading(pose.energy, 20.0), _fading(gunner.energy, 20.0)
    features[35] = _fading(time - target.hit_at if target.hit_at < time else 1e3, 30.0)
    features[36], features[37] = _fading(salvo.shots, 200.0), _fading(time, 100.0)
    features[38] = min(marksmanship(salvo), 3.0) - 1.0
    features[39] = 1.0 if tank.others > 1 else 0.0


@inlined
def _fading(amount: float, half: float) -> float:
    """From 1 at nothing, through 0 at `half`, to -1."""
    return 2.0 * half / (half + max(amount, 0.0)) - 1.0


@kernel
def _describe_motion(wave: Sample, tank: Tank, target: Track, aimed: int) -> None:
    features, pose = wave.features, pose_at(target, aimed)
    flight = wave.distance / wave.speed + 1.0
    across = abs(pose.ahead_x * wave.direct_y - pose.ahead_y * wave.direct_x)
    away = pose.travel * (pose.ahead_x * wave.direct_x + pose.ahead_y * wave.direct_y)
    pace = abs(pose.velocity) / TOP_SPEED
    features[5], features[6] = 3.0 * _fading(flight, 32.0), 3.0 * _fading(wave.distance, 450.0)
    features[7] = wave.power - 1.5
    features[8], features[9], features[10] = 2.0 * pace - 1.0, 2.0 * pace * across - 1.0, 2.0 * pace * away
    features[11] = 2.0 * away
    features[12] = max(pose.acceleration, -2.0)
    features[13] = max(pose_at(target, aimed - 1).acceleration, -2.0)
    features[14] = 2.0 * wave.side * pose.turn_rate / BODY_RATE
    features[15] = _fading(aimed - pose.reversed_at, 0.5 * flight)
    features[16] = _fading(aimed - pose.braked_at, 0.3 * flight)
    features[17] = _fading(aimed - pose.steady_since, 5.0)
    for scale in range(4):
        turns = 5 << scale
        past = pose_at(target, aimed - turns)
        moved = (pose.x - past.x) * wave.direct_y - (pose.y - past.y) * wave.direct_x
        features[18 + scale] = 1.5 * wave.side * moved / (TOP_SPEED * turns)
    features[22] = 2.0 * min(room_ahead(tank, pose, pose.travel) / (TOP_SPEED * flight), 1.25) - 1.5
    features[23] = 2.0 * min(room_ahead(tank, pose, -pose.travel) / (TOP_SPEED * flight), 1.25) - 1.5
    nearest = min(pose.x, pose.y, tank.field_width - pose.x, tank.field_height - pose.y)
    features[24] = _fading(nearest, 80.0)
    past = pose_at(target, aimed - 10)
    features[25] = length(pose.x - past.x, pose.y - past.y) / (5.0 * TOP_SPEED) - 1.0


@kernel
def _describe_earlier_shots(salvo: Salvo, wave: Sample, pose: Pose) -> None:
    """A target that dodges is busy with the two real waves that reach it next."""
    first, second, first_turns, second_turns = -1, -1, math.inf, math.inf
    for slot in range(SHOTS):
        earlier = salvo.waves[slot]
        if NEVER < earlier.time < wave.time - 1 and earlier.ended >= wave.time:
            turns = gap_to(earlier, wave.time - 1, pose.x, pose.y) / earlier.speed
            if 0 < turns < first_turns:
                first, second, first_turns, second_turns = slot, first, turns, first_turns
            elif 0 < turns < second_turns:
                second, second_turns = slot, turns
    features = wave.features
    features[26], features[27] = _fading(first_turns, 8.0), _fading(second_turns, 22.0)
    features[28] = features[29] = features[30] = 0.0
    if first >= 0:
        earlier = salvo.waves[first]
        features[28] = 2.0 * wave.side * earlier.side * guess_factor(earlier, pose.x, pose.y)
        features[30] = 0.5 * wave.side * earlier.side
    if second >= 0:
        earlier = salvo.waves[second]
        features[29] = 2.0 * wave.side * earlier.side * guess_factor(earlier, pose.x, pose.y)
