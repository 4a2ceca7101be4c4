"""A tank's recent past, as another has seen it."""

from typing import Annotated

from counterplay.core.compiling import inlined, kernel
from counterplay.core.records import Floats, Record, Records
from counterplay.tanks.engine.geometry import absolute_angle, relative_angle, unit_vector
from counterplay.tanks.engine.rules import HALF_BOX, clamp
from counterplay.tanks.engine.state import Tank

NEVER = -10_000
HISTORY = 64  # turns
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
    reloaded: int  # the first turn in which another can leave
    poses: Annotated[Records[Pose], HISTORY]  # a ring, by time
    energy_changes: Annotated[Floats, HISTORY]  # those that events explain, likewise


@inlined
def pose_at(track: Track, time: int) -> Pose:
    """The pose at `time`, or the nearest that is held."""
    return track.poses[max(min(time, track.seen), track.seen - HISTORY + 1) & (HISTORY - 1)]


@inlined
def latest(track: Track) -> Pose:
    return track.poses[track.seen & (HISTORY - 1)]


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


@kernel
def follow(
    track: Track, time: int, x: float, y: float, heading: float, velocity: float, energy: float
) -> None:
    """Notes a sighting later than the last, and fills in the turns between them."""
    if time - track.seen > LONGEST_GAP:
        for place in range(HISTORY):
            pose = track.poses[place]
            pose.x, pose.y, pose.heading, pose.velocity, pose.energy = x, y, heading, velocity, energy
            pose.ahead_x, pose.ahead_y = unit_vector(absolute_angle(heading))
            pose.turn_rate = pose.acceleration = 0.0
            pose.travel = -1.0 if velocity < 0 else 1.0
            pose.reversed_at = pose.braked_at = pose.steady_since = time
        track.seen = time
    while track.seen < time:
        before, left = latest(track), (time - track.seen - 1) / (time - track.seen)
        track.seen += 1
        pose, turned = latest(track), relative_angle(heading - before.heading)
        pose.x, pose.y = x - left * (x - before.x), y - left * (y - before.y)
        pose.heading, pose.turn_rate = absolute_angle(heading - left * turned), (1.0 - left) * turned
        pose.ahead_x, pose.ahead_y = unit_vector(pose.heading)
        pose.velocity, pose.energy = velocity - left * (velocity - before.velocity), energy
        pose.acceleration = abs(pose.velocity) - abs(before.velocity)
        pose.travel = 1.0 if pose.velocity > 1e-9 else -1.0 if pose.velocity < -1e-9 else before.travel
        pose.reversed_at = before.reversed_at if pose.travel == before.travel else track.seen
        pose.braked_at = track.seen if pose.acceleration < -1e-9 else before.braked_at
        pose.steady_since = track.seen if abs(pose.velocity - before.velocity) > 1e-9 else before.steady_since
