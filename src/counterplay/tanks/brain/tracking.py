"""A tank's recent past, as another has seen it."""

from typing import Annotated

from counterplay.core.compiling import inlined, keep_out_of_line, kernel
from counterplay.core.records import Floats, Record, Records
from counterplay.tanks.engine.geometry import absolute_angle, relative_angle, unit_vector
from counterplay.tanks.engine.rules import HALF_BOX, clamp
from counterplay.tanks.engine.state import Tank

NEVER = -10_000
HISTORY, LEDGER_TURNS = 64, 32  # the lengths of rings, so powers of 2
# Across a longer gap between sightings, nothing is made of what lay between.
LONGEST_GAP = 20


class Pose(Record):
    x: float
    y: float
    heading: float
    ahead_x: float  # unit vector of the heading
    ahead_y: float
    velocity: float
    energy: float
    turn_rate: float
    acceleration: float  # of its speed
    travel: float  # the sign of its last velocity that was not 0
    reversed_at: int
    braked_at: int
    steady_since: int  # when its velocity last changed


class Track(Record):
    alive: bool
    seen: int  # the time of the latest sighting, or NEVER
    hit_at: int  # by a bullet, as far as is known
    shots: int  # found in this round
    fired: int  # the turn in which its last bullet first moved, or NEVER
    power: float  # of that bullet; kept from round to round
    fired_x: float  # where it left from
    fired_y: float
    reloaded: int  # the first turn in which another can leave
    energy_changes: Annotated[Floats, LEDGER_TURNS]  # those that events explain; a ring, by time
    poses: Annotated[Records[Pose], HISTORY]  # likewise


class BriefTrack(Track):
    """Only the latest pose, for pilots, which play by the thousand. Every kernel takes either kind."""

    poses: Annotated[Records[Pose], 1]


@inlined
def pose_at(track: Track, time: int) -> Pose:
    """The pose at `time`, or the nearest that is held."""
    return track.poses[max(min(time, track.seen), track.seen - len(track.poses) + 1) & (len(track.poses) - 1)]


@inlined
def latest(track: Track) -> Pose:
    return track.poses[track.seen & (len(track.poses) - 1)]


@inlined
def is_known(track: Track, time: int) -> bool:
    return track.alive and time - track.seen <= LONGEST_GAP


@kernel
def expected_at(track: Track, time: int, tank: Tank) -> tuple[float, float]:
    """Where it was at `time` or, after the latest sighting, where driving straight on takes it."""
    pose = pose_at(track, time)
    way = pose.velocity * max(time - track.seen, 0)
    x = clamp(pose.x + way * pose.ahead_x, HALF_BOX, tank.field_width - HALF_BOX)
    return x, clamp(pose.y + way * pose.ahead_y, HALF_BOX, tank.field_height - HALF_BOX)


@inlined
def follow(
    track: Track, time: int, x: float, y: float, heading: float, velocity: float, energy: float
) -> None:
    """Notes a sighting later than the last, and fills in the turns between them."""
    heading = absolute_angle(heading)
    if time - track.seen > 1:
        _fill_gap(track, time, x, y, heading, velocity, energy)
    _add_pose(track, x, y, heading, velocity, energy)


@kernel
def _fill_gap(
    track: Track, time: int, x: float, y: float, heading: float, velocity: float, energy: float
) -> None:
    keep_out_of_line()
    if time - track.seen > LONGEST_GAP:
        ahead_x, ahead_y = unit_vector(heading)
        for place in range(len(track.poses)):
            pose = track.poses[place]
            pose.x, pose.y, pose.heading, pose.velocity, pose.energy = x, y, heading, velocity, energy
            pose.ahead_x, pose.ahead_y, pose.turn_rate, pose.acceleration = ahead_x, ahead_y, 0.0, 0.0
            pose.travel = -1.0 if velocity < 0 else 1.0
            pose.reversed_at = pose.braked_at = pose.steady_since = time
        track.seen = time - 1
    last, turns = latest(track), time - track.seen
    way_x, way_y, gain = x - last.x, y - last.y, velocity - last.velocity
    turned = relative_angle(heading - last.heading)
    for turns_left in range(turns - 1, 0, -1):
        left = turns_left / turns
        between = absolute_angle(heading - left * turned)
        _add_pose(track, x - left * way_x, y - left * way_y, between, velocity - left * gain, energy)


@inlined
def _add_pose(track: Track, x: float, y: float, heading: float, velocity: float, energy: float) -> None:
    # All is read first, so that the choices below need no branches.
    before, time = latest(track), track.seen + 1
    was_heading, was_velocity, was_travel = before.heading, before.velocity, before.travel
    reversed_at, braked_at, steady_since = before.reversed_at, before.braked_at, before.steady_since
    acceleration = abs(velocity) - abs(was_velocity)
    reverses = velocity * was_travel < -1e-9
    track.seen = time
    pose = track.poses[time & (len(track.poses) - 1)]
    pose.x, pose.y, pose.heading, pose.velocity, pose.energy = x, y, heading, velocity, energy
    pose.acceleration, pose.travel = acceleration, was_travel * (1 - 2 * reverses)
    pose.reversed_at = time if reverses else reversed_at
    pose.braked_at = time if acceleration < -1e-9 else braked_at
    pose.steady_since = time if abs(velocity - was_velocity) > 1e-9 else steady_since
    pose.ahead_x, pose.ahead_y = unit_vector(heading)
    turned = heading - was_heading
    pose.turn_rate = turned if abs(turned) < 1.0 else relative_angle(turned)
