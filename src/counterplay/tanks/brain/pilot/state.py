"""The records of a pilot: its picture of the field, its observation and its present choice."""

import numpy as np

from counterplay.core.records import record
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

NEVER = -10_000
WAVES = 8
DANGER_BINS = 9

CONTACT = record(
    seen="i8",  # the time of the latest sighting; NEVER if there is none, or the tank is dead
    x="f8",
    y="f8",
    heading="f8",
    velocity="f8",
    energy="f8",
    turn_rate="f8",
    acceleration="f8",
    travel="f8",  # the sign of its last non-zero velocity
    energy_time="i8",
    shot_time="i8",
    shots="i8",  # noticed in this round
)

# Running means about one enemy, kept for the whole battle.
PROFILE = record(
    sightings="f8",
    speed="f8",
    turning="f8",
    jerkiness="f8",
    shots="f8",
    power="f8",
    hits="f8",
    hit_factor="f8",
    aims_tried="f8",
    aim_success=("f8", AIMS),  # how often each way of aiming would have hit it
    danger=("f8", DANGER_BINS),  # where in our reach its bullets have hit us
)

# A bullet of unknown heading: a circle that grows from where it was fired.
WAVE = record(
    time="i8",  # when its radius was 0; NEVER once it is spent
    other="i8",
    x="f8",
    y="f8",
    speed="f8",
    direct="f8",  # the heading straight at its target, when fired
    reach="f8",  # the largest angle by which the target can leave that line, signed by its travel
    aims=("f8", FIRST_BAND),  # own waves only, like the guess factors that the bands span
    least="f8",
    most="f8",
)


def _features(*names: str, **groups: object) -> np.dtype:
    return record(**dict.fromkeys(names, "f4"), **groups)


# "Toward" and "right" are as seen when facing the nearest enemy. docs/tanks.md explains each.
OWN_VIEW = _features(
    *("energy", "heat", "shells", "time", "enemies", "speed_toward", "speed_right", "was_hit"),
    *("body_toward", "body_right", "gun_toward", "gun_right", "radar_toward", "radar_right"),
    *("room_toward", "room_right", "room_back", "room_left", "centre_toward", "centre_right"),
)
ENEMY_VIEW = _features(
    *("known", "staleness", "distance", "closeness", "toward", "right", "energy", "is_target"),
    *("receding", "crossing", "speed", "turning", "acceleration", "since_shot", "shots", "room"),
)
MATE_VIEW = _features("known", "distance", "toward", "right", "energy", "enemy_distance")
WAVE_VIEW = _features("urgency", "offset", "lead_side", "power")
MEMORY_VIEW = _features(
    *("experience", "speed", "turning", "jerkiness", "power", "accuracy", "hit_factor", "aims_tried"),
    *("danger_left", "danger_still", "danger_right"),
    aim_success=("f4", AIMS),
)
VIEW = record(own=OWN_VIEW, enemies=(ENEMY_VIEW, 2), mate=MATE_VIEW, waves=(WAVE_VIEW, 2), memory=MEMORY_VIEW)
SIZE_WITH_MEMORY = VIEW.itemsize // 4
SIZE_WITHOUT_MEMORY = (VIEW.itemsize - MEMORY_VIEW.itemsize) // 4
FEATURE_LIMIT = 5.0

# The same bytes twice over: by name, and as the vector that a policy reads.
OBSERVATION = np.dtype(
    (
        np.record,
        {"names": ["named", "vector"], "formats": [VIEW, ("f4", SIZE_WITH_MEMORY)], "offsets": [0, 0]},
    )
)

PILOT = record(
    controls="i8",
    period="i8",  # turns between decisions
    remembers="?",
    stream="u8",
    next_decision="i8",
    enemies="i8",  # bit i is set while tank i is a living enemy
    hit_time="i8",
    nearest=("i8", 2),  # the enemies in the last observation
    action=("f8", RAW_ORDERS),
    target="i8",
    power="f8",
    aim="i8",
    band_place="f8",
    aimed_time="i8",
    radar_spin="f8",
    incoming_count="i8",
    outgoing_count="i8",
    outgoing_resolved="i8",
    observation=OBSERVATION,
    contacts=(CONTACT, MAX_TANKS),
    incoming=(WAVE, WAVES),
    outgoing=(WAVE, WAVES),
    profiles=(PROFILE, MAX_TANKS),
)
