"""The records of a pilot: its picture of the field, its observation and its present choice."""

from typing import Annotated

import numpy as np

from counterplay.core.records import RECORD_CLASSES, Float32, Floats, Floats32, Ints, Record, Records, UInt64
from counterplay.tanks.brain.ledger import BriefPicture
from counterplay.tanks.brain.waves import Wave
from counterplay.tanks.engine.rules import MAX_TANKS

NO_PILOT, TACTICAL, RAW = 0, 1, 2

# Tactical choices. A move is a direction, in degrees to the right of the nearest enemy; or a stop.
MOVE_ANGLES = np.radians([0.0, 60, 90, 125, 180, -125, -90, -60])
STOP = len(MOVE_ANGLES)
HEAD_ON, LINEAR, CIRCULAR, FIRST_BAND = 0, 1, 2, 3
BANDS = 6  # equal parts of where the target can get to, from full reverse to full ahead
AIMS = FIRST_BAND + BANDS
POWERS = np.array([0.0, 1.0, 2.0, 3.0])
MOVE, TARGET, AIM, POWER = range(4)
TACTICAL_CHOICES = (STOP + 1, 2, AIMS, len(POWERS))

# Raw orders, each from -1 to 1.
DRIVE, TURN, GUN, RADAR, FIRE = range(5)
RAW_ORDERS = 5

WAVES = 8
DANGER_BINS = 9


# Running means about one enemy, kept for the whole battle.
class Profile(Record):
    seen: int  # the latest sighting that is counted in them
    sightings: float
    speed: float
    turning: float
    jerkiness: float
    shots: float
    power: float
    hits: float
    hit_factor: float
    aims_tried: float
    aim_success: Annotated[Floats, AIMS]  # how often each way of aiming would have hit it
    danger: Annotated[Floats, DANGER_BINS]  # the guess factors at which its bullets have hit us


class AimedWave(Wave):
    """The wave of an own shot, with the guess factors at which each way of aiming would have sent it."""

    aims: Annotated[Floats, FIRST_BAND]
    bands_start: float
    bands_end: float


# "Toward" and "right" are as seen when facing the nearest enemy. docs/tanks.md explains each.
class OwnView(Record):
    energy: Float32
    heat: Float32
    shells: Float32
    time: Float32
    enemies: Float32
    speed_toward: Float32
    speed_right: Float32
    was_hit: Float32
    body_toward: Float32
    body_right: Float32
    gun_toward: Float32
    gun_right: Float32
    radar_toward: Float32
    radar_right: Float32
    room_toward: Float32
    room_right: Float32
    room_back: Float32
    room_left: Float32
    centre_toward: Float32
    centre_right: Float32


class EnemyView(Record):
    known: Float32
    staleness: Float32
    distance: Float32
    closeness: Float32
    toward: Float32
    right: Float32
    energy: Float32
    is_target: Float32
    receding: Float32
    crossing: Float32
    speed: Float32
    turning: Float32
    acceleration: Float32
    since_shot: Float32
    shots: Float32
    room: Float32


class MateView(Record):
    known: Float32
    distance: Float32
    toward: Float32
    right: Float32
    energy: Float32
    enemy_distance: Float32


class WaveView(Record):
    urgency: Float32
    offset: Float32
    lead_side: Float32
    power: Float32


class MemoryView(Record):
    experience: Float32
    speed: Float32
    turning: Float32
    jerkiness: Float32
    power: Float32
    accuracy: Float32
    hit_factor: Float32
    aims_tried: Float32
    danger_left: Float32
    danger_still: Float32
    danger_right: Float32
    aim_success: Annotated[Floats32, AIMS]


class View(Record):
    own: OwnView
    enemies: Annotated[Records[EnemyView], 2]
    mate: MateView
    waves: Annotated[Records[WaveView], 2]
    memory: MemoryView


SIZE_WITH_MEMORY = View.dtype.itemsize // 4
SIZE_WITHOUT_MEMORY = (View.dtype.itemsize - MemoryView.dtype.itemsize) // 4
FEATURE_LIMIT = 5.0


class Observation(Record):
    """The same bytes twice over: by name, and as the vector that a policy reads."""

    named: View
    vector: Annotated[Floats32, SIZE_WITH_MEMORY]


Observation.dtype = np.dtype(
    (np.record, {name: (Observation.dtype[name], 0) for name in ("named", "vector")})
)
RECORD_CLASSES[Observation.dtype] = Observation


class Pilot(Record):
    controls: int
    period: int  # turns between decisions
    remembers: bool
    stream: UInt64
    next_decision: int
    enemies: int  # bit i is set while tank i is a living enemy
    nearest: Annotated[Ints, 2]  # the enemies in the last observation
    action: Annotated[Floats, RAW_ORDERS]
    log_probability: float  # of that action, if its own network drew it
    target: int
    power: float
    aim: int
    band_place: float
    aimed_time: int
    watched: int  # by the radar
    incoming_count: int
    outgoing_count: int
    outgoing_resolved: int
    observation: Observation
    incoming: Annotated[Records[Wave], WAVES]  # a spent one's time is NEVER
    outgoing: Annotated[Records[AimedWave], WAVES]
    profiles: Annotated[Records[Profile], MAX_TANKS]
    picture: BriefPicture
