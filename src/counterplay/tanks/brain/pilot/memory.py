"""Running statistics about each enemy, which last from round to round within a battle."""

from counterplay.core.compiling import inlined, keep_out_of_line, kernel
from counterplay.tanks.brain.pilot.state import (
    AIMS,
    BANDS,
    DANGER_BINS,
    FIRST_BAND,
    NEVER,
    WAVES,
    Contact,
    MemoryView,
    Pilot,
    Profile,
    Wave,
)
from counterplay.tanks.brain.pilot.waves import aim_heading, escape_factors, gap_to, guess_factor, length
from counterplay.tanks.engine.geometry import relative_angle
from counterplay.tanks.engine.rules import HALF_BOX, TOP_SPEED, bullet_speed, clamp
from counterplay.tanks.engine.state import Event, Tank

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
def note_motion(profile: Profile, contact: Contact) -> None:
    profile.sightings += 1.0
    weight = 1.0 / min(profile.sightings, _SIGHTINGS_KEPT)
    profile.speed += weight * (abs(contact.velocity) - profile.speed)
    profile.turning += weight * (abs(contact.turn_rate) - profile.turning)
    profile.jerkiness += weight * (abs(contact.acceleration) - profile.jerkiness)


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
    profile = pilot.profiles[event.other]
    profile.hits += 1.0
    for place in range(WAVES):
        wave = pilot.incoming[place]
        same_shot = wave.other == event.other and abs(wave.speed - bullet_speed(event.power)) < 0.01
        if same_shot and abs(gap_to(wave, tank.time, tank.x, tank.y)) < 80.0:
            factor = clamp(relative_angle(event.heading - wave.direct) / wave.reach, -1.0, 1.0)
            weight = 1.0 / min(profile.hits + 1.0, _HITS_KEPT)
            profile.hit_factor += weight * (factor - profile.hit_factor)
            for index in range(DANGER_BINS):
                profile.danger[index] += weight * ((index == _danger_bin(factor)) - profile.danger[index])
            return


@kernel
def note_own_shot(pilot: Pilot, tank: Tank) -> None:
    """Follows the wave that the gun was last aimed along, to see which aims would have hit."""
    wave = pilot.outgoing[pilot.outgoing_count % WAVES]
    for aim in range(FIRST_BAND):
        wave.aims[aim] = aim_heading(wave, tank, pilot.contacts[wave.other], aim, 0.0)
    wave.least, wave.most = escape_factors(wave, tank, pilot.contacts[wave.other])
    pilot.outgoing_count += 1
    # One place stays free, for aiming the next shot.
    pilot.outgoing_resolved = max(pilot.outgoing_resolved, pilot.outgoing_count - WAVES + 1)


@inlined
def judge_aims(pilot: Pilot, time: int) -> None:
    if pilot.outgoing_resolved == pilot.outgoing_count:
        return
    wave = pilot.outgoing[pilot.outgoing_resolved % WAVES]
    target = pilot.contacts[wave.other]
    gap = gap_to(wave, target.seen + 1, target.x, target.y)
    if target.seen == NEVER or time - wave.time > 150:
        pilot.outgoing_resolved += 1
    elif gap <= 0:
        pilot.outgoing_resolved += 1
        if gap > -4 * wave.speed:
            _score_aims(pilot.profiles[wave.other], wave, target)


@kernel
def _score_aims(profile: Profile, wave: Wave, target: Contact) -> None:
    keep_out_of_line()
    profile.aims_tried += 1.0
    weight = 1.0 / min(profile.aims_tried + 3.0, _SHOTS_KEPT)
    factor = guess_factor(wave, target.x, target.y)
    half_width = 1.2 * HALF_BOX / (length(target.x - wave.x, target.y - wave.y) + 1.0) / abs(wave.reach)
    for aim in range(AIMS):
        if aim < FIRST_BAND:
            success = 1.0 * (
                abs(relative_angle(wave.aims[aim] - wave.direct) / wave.reach - factor) < half_width
            )
        else:
            band = max(wave.most - wave.least, 1e-6) / BANDS
            start = wave.least + (aim - FIRST_BAND) * band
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
    to_right = -0.75 * TOP_SPEED * turns / (length(tank.x - wave.x, tank.y - wave.y) + 1.0) / wave.reach
    view.danger_left = 3 * profile.danger[_danger_bin(factor - to_right)]
    view.danger_still = 3 * profile.danger[_danger_bin(factor)]
    view.danger_right = 3 * profile.danger[_danger_bin(factor + to_right)]
