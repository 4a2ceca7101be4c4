"""Running statistics about each enemy, which last from round to round within a battle."""

from counterplay.core.compiling import inlined, keep_out_of_line, kernel
from counterplay.tanks.brain.pilot.aiming import aim_factor, band_edge
from counterplay.tanks.brain.pilot.state import (
    AIMS,
    BANDS,
    DANGER_BINS,
    FIRST_BAND,
    WAVES,
    AimedWave,
    MemoryView,
    Pilot,
    Profile,
)
from counterplay.tanks.brain.tracking import Pose, latest
from counterplay.tanks.brain.waves import Wave, factor_of_heading, gap_to, guess_factor, length
from counterplay.tanks.engine.rules import HALF_BOX, TOP_SPEED, bullet_speed, clamp
from counterplay.tanks.engine.state import Event, Tank
from counterplay.tanks.engine.tank_sets import take_first

# Older evidence fades beyond these counts, because the enemy may be learning too.
_SIGHTINGS_KEPT, _SHOTS_KEPT, _HITS_KEPT = 1000.0, 60.0, 10.0


@kernel
def forget(profile: Profile) -> None:
    profile.sightings = profile.speed = profile.turning = profile.jerkiness = 0.0
    profile.shots = profile.power = profile.hits = profile.hit_factor = profile.aims_tried = 0.0
    for aim in range(AIMS):
        profile.aim_success[aim] = 0.0
    for place in range(DANGER_BINS):
        profile.danger[place] = 0.0


@inlined
def note_motion(pilot: Pilot) -> None:
    enemies = pilot.enemies
    while enemies:
        index, enemies = take_first(enemies)
        profile, track = pilot.profiles[index], pilot.picture.tracks[index]
        if track.seen > profile.seen:
            pose, profile.seen = latest(track), track.seen
            profile.sightings += 1.0
            weight = 1.0 / min(profile.sightings, _SIGHTINGS_KEPT)
            profile.speed += weight * (abs(pose.velocity) - profile.speed)
            profile.turning += weight * (abs(pose.turn_rate) - profile.turning)
            profile.jerkiness += weight * (min(abs(pose.acceleration), 2.0) - profile.jerkiness)


@inlined
def note_shot(profile: Profile, power: float) -> None:
    profile.shots += 1.0
    profile.power += (power - profile.power) / min(profile.shots, _SHOTS_KEPT)


@inlined
def _danger_bin(factor: float) -> int:
    return int((clamp(factor, -1.0, 1.0) + 1.0) / 2 * (DANGER_BINS - 1) + 0.5)


@kernel
def note_hit(pilot: Pilot, tank: Tank, event: Event) -> None:
    """Finds the wave that the bullet rode, to learn where the shooter aimed."""
    keep_out_of_line()
    profile = pilot.profiles[event.other]
    profile.hits += 1.0
    for place in range(WAVES):
        wave = pilot.incoming[place]
        same_shot = wave.shooter == event.other and abs(wave.speed - bullet_speed(event.power)) < 0.01
        if same_shot and abs(gap_to(wave, tank.time, tank.x, tank.y)) < 80.0:
            factor = clamp(factor_of_heading(wave, event.heading), -1.0, 1.0)
            weight = 1.0 / min(profile.hits + 1.0, _HITS_KEPT)
            profile.hit_factor += weight * (factor - profile.hit_factor)
            for index in range(DANGER_BINS):
                profile.danger[index] += weight * ((index == _danger_bin(factor)) - profile.danger[index])
            return


@kernel
def note_own_shot(pilot: Pilot, tank: Tank) -> None:
    """Follows the wave that the gun was last aimed along, to see which aims would have hit."""
    wave = pilot.outgoing[pilot.outgoing_count % WAVES]
    target = pilot.picture.tracks[wave.target]
    for aim in range(FIRST_BAND):
        wave.aims[aim] = aim_factor(wave, tank, target, aim, 0.0)
    wave.bands_start, wave.bands_end = band_edge(wave, tank, target, -1.0), band_edge(wave, tank, target, 1.0)
    pilot.outgoing_count += 1
    # One place stays free, for aiming the next shot.
    pilot.outgoing_resolved = max(pilot.outgoing_resolved, pilot.outgoing_count - WAVES + 1)


@inlined
def judge_aims(pilot: Pilot, time: int) -> None:
    if pilot.outgoing_resolved == pilot.outgoing_count:
        return
    wave = pilot.outgoing[pilot.outgoing_resolved % WAVES]
    target = pilot.picture.tracks[wave.target]
    pose = latest(target)
    gap = gap_to(wave, target.seen + 1, pose.x, pose.y)
    if not target.alive or time - wave.time > 150:
        pilot.outgoing_resolved += 1
    elif gap <= 0:
        pilot.outgoing_resolved += 1
        if gap > -4 * wave.speed:
            _score_aims(pilot.profiles[wave.target], wave, pose)


@kernel
def _score_aims(profile: Profile, wave: AimedWave, target: Pose) -> None:
    keep_out_of_line()
    profile.aims_tried += 1.0
    weight = 1.0 / min(profile.aims_tried + 3.0, _SHOTS_KEPT)
    factor = guess_factor(wave, target.x, target.y)
    half_width = 1.2 * HALF_BOX / (length(target.x - wave.x, target.y - wave.y) + 1.0) / wave.escape_angle
    for aim in range(AIMS):
        if aim < FIRST_BAND:
            success = 1.0 * (abs(wave.aims[aim] - factor) < half_width)
        else:
            band = max(wave.bands_end - wave.bands_start, 1e-6) / BANDS
            start = wave.bands_start + (aim - FIRST_BAND) * band
            overlap = min(start + band, factor + half_width) - max(start, factor - half_width)
            success = max(overlap, 0.0) / band
        profile.aim_success[aim] += weight * (success - profile.aim_success[aim])


@kernel
def recall(view: MemoryView, profile: Profile) -> None:
    view.experience = min(profile.sightings / _SIGHTINGS_KEPT, 1.0)
    view.speed, view.turning, view.jerkiness = (
        profile.speed / TOP_SPEED,
        10 * profile.turning,
        profile.jerkiness,
    )
    view.power, view.hit_factor = profile.power / 3, 2 * profile.hit_factor
    view.accuracy = 4 * profile.hits / (profile.shots + 5.0)
    view.aims_tried = min(profile.aims_tried / _SHOTS_KEPT, 1.0)
    for aim in range(AIMS):
        view.aim_success[aim] = 4 * profile.aim_success[aim]


@kernel
def recall_danger(view: MemoryView, profile: Profile, wave: Wave, tank: Tank) -> None:
    """How often this enemy has hit the places where going left, stopping or going right would meet `wave`."""
    factor = guess_factor(wave, tank.x, tank.y)
    turns = max(gap_to(wave, tank.time, tank.x, tank.y), 0.0) / wave.speed
    # Our right, facing the shooter, is its left.
    swing = 0.75 * TOP_SPEED * turns / (length(tank.x - wave.x, tank.y - wave.y) + 1.0)
    to_right = -wave.side * swing / wave.escape_angle
    view.danger_left = 3 * profile.danger[_danger_bin(factor - to_right)]
    view.danger_still = 3 * profile.danger[_danger_bin(factor)]
    view.danger_right = 3 * profile.danger[_danger_bin(factor + to_right)]
