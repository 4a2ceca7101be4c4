"""The records that hold a battle. One `BATTLE` is the whole state, so copying it takes a snapshot."""

from typing import Any

import numpy as np

from counterplay.core.compiling import Record, inlined
from counterplay.tanks.engine.rules import MAX_BULLETS, MAX_TANKS


def record(**fields: Any) -> np.dtype:
    """A structured type whose fields are attributes in Python as they are in compiled code."""
    formats, offsets, end = [np.dtype(kind) for kind in fields.values()], [], 0
    # Aligned by hand, because NumPy forgets the alignment of a nested np.record.
    for kind in formats:
        offsets.append(end + -end % min(kind.base.itemsize, 8))
        end = offsets[-1] + kind.itemsize
    layout = {"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": end + -end % 8}
    return np.dtype((np.record, layout))


# Kinds of event. Each value is the event's priority in the game.
SCAN, HIT_BY_BULLET, HIT_WALL, HIT_ROBOT, BULLET_HIT = 10, 20, 30, 40, 50
BULLET_HIT_BULLET, BULLET_MISSED, ROBOT_DEATH, REPORT, STATUS = 55, 60, 70, 75, 99

MAX_EVENTS = 64

# Each kind sets only the fields named here; the others hold leftovers from the same tank's events.
EVENT = record(
    kind="u1",
    other="i1",  # the other tank; not for HIT_WALL, BULLET_MISSED or STATUS
    at_fault="?",  # HIT_ROBOT
    time="i4",
    bearing="f8",  # from the body: SCAN, HIT_BY_BULLET, HIT_WALL, HIT_ROBOT
    distance="f8",  # SCAN
    x="f8",  # SCAN (it follows from bearing and distance), REPORT
    y="f8",
    heading="f8",  # SCAN, REPORT; the bullet's for HIT_BY_BULLET
    velocity="f8",  # SCAN, REPORT
    energy="f8",  # the other's: SCAN, REPORT, HIT_ROBOT, BULLET_HIT
    power="f8",  # every bullet event
    heat="f8",  # STATUS
)

# Nothing here depends on another tank except through events, so a program may be handed all of it.
TANK = record(
    x="f8",
    y="f8",
    heading="f8",
    gun_heading="f8",
    radar_heading="f8",
    velocity="f8",
    energy="f8",
    heat="f8",
    shells="i8",
    # Standing orders.
    distance_left="f8",
    turn_left="f8",
    gun_left="f8",
    radar_left="f8",
    speed_cap="f8",
    turn_cap="f8",
    shot_power="f8",  # 0 when no shot is ordered
    shot_heading="f8",
    gun_free_of_body="?",
    radar_free_of_gun="?",
    radar_free_of_body="?",
    radar_body_flag_set="?",
    scans="?",
    # Flags and cached values of the engine.
    alive="?",
    blocked="?",
    overshooting="?",
    gun_lead="f8",  # over the radar, before this turn
    box_x="f8",  # where the tank was when its box was last moved; see `box_centre`
    box_y="f8",
    ahead_x="f8",  # unit vector of the heading
    ahead_y="f8",
    radar_x="f8",  # unit vector of the radar as it was before this turn
    radar_y="f8",
    radar_slack="f8",  # half the width of a box, seen along that vector
    sweep="f8",
    # What the game tells every robot.
    time="i8",
    round_number="i8",
    others="i8",  # living tanks, teammates included
    field_width="f8",
    field_height="f8",
    tank_count="i8",
    teammates="i8",  # bit i is set if tank i is one
    number="i8",
    side="i8",
    leader="?",
    advanced="?",  # takes wall damage and has no aim assist
    shares_scans="?",
    reads_bearings="?",  # of scans, which are costly and so left out for those who do not
    event_count="u4",
    report_count="u4",
    reports=(EVENT, MAX_TANKS),  # sightings on their way to teammates
    events=(EVENT, MAX_EVENTS),
)

FLYING, ENDED_AT_WALL, ENDED_AT_TANK, ENDED_AT_BULLET = 0, 1, 2, 3

BULLET = record(
    x="f8",
    y="f8",
    last_x="f8",
    last_y="f8",
    step_x="f8",
    step_y="f8",
    heading="f8",
    power="f8",
    speed="f8",
    serial="i4",
    wall_time="i4",  # before this turn it cannot reach a wall
    check_time="i4",  # before this turn it can meet nothing
    crossing_from="i4",  # the turns in which it may meet another bullet
    crossing_until="i4",
    owner="u1",
    victim="i1",
    fate="i1",
)

SCORE = record(
    survival="f8",
    last_survivor="f8",
    bullet_damage="f8",
    bullet_kill="f8",
    ram_damage="f8",
    ram_kill="f8",
    firsts="f8",
)

# The random orders of one recorded turn, as ranks: lower goes first.
SCRIPT = record(
    move_ranks=("i1", MAX_TANKS),
    contact_ranks=("i1", (MAX_TANKS, MAX_TANKS)),
    bullet_serials=("i4", MAX_BULLETS),  # in the order they move
    target_ranks=("i1", (MAX_BULLETS, MAX_TANKS)),  # by place in bullet_serials
)

NOBODY = -1

BATTLE = record(
    stream="u8",
    width="f8",
    height="f8",
    cooling_rate="f8",
    inactivity_turns="i8",
    shells="i8",
    tank_count="i8",
    round_number="i8",
    time="i8",
    idle_turns="i8",
    lost_energy="f8",  # the inactivity pool
    apart_until="i8",  # before this turn no two tanks can touch
    living="i8",  # bit i is set while tank i lives
    died="i8",  # and here if it died in this turn
    bullets_fired="i8",
    bullet_count="i8",
    ended_count="i8",  # this turn's stopped bullets follow the flying ones
    winner="i8",  # a side, or NOBODY
    decided="?",
    scripted="?",
    queue=(record(index="u4", rank="f8"), MAX_BULLETS),  # scratch space for a random order
    scores=(SCORE, MAX_TANKS),
    tallies=("f8", (MAX_TANKS, MAX_TANKS)),  # damage by attacker and victim
    tanks=(TANK, MAX_TANKS),
    spare_bullet=(BULLET, (1,)),  # scratch space for a swap
    bullets=(BULLET, MAX_BULLETS),
    script=SCRIPT,
)


@inlined
def add_event(tank: Record, kind: int, other: int) -> Record:
    """The new event, for the caller to fill in. Like the game's, the list is bounded."""
    event = tank.events[min(tank.event_count, MAX_EVENTS - 1)]
    tank.event_count += tank.event_count < MAX_EVENTS
    event.kind, event.other, event.time = kind, other, tank.time
    return event


@inlined
def total_score(score: Record) -> float:
    fighting = score.bullet_damage + score.bullet_kill + score.ram_damage + score.ram_kill
    return score.survival + score.last_survivor + fighting
