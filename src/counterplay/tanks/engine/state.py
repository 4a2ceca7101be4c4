"""The records that hold a battle. One `Battle` is the whole state, so copying it takes a snapshot."""

from typing import Annotated

from counterplay.core.compiling import inlined
from counterplay.core.records import (
    Floats,
    Int8,
    Int32,
    Ints8,
    Ints32,
    Record,
    Records,
    UInt8,
    UInt32,
    UInt64,
)
from counterplay.tanks.engine.rules import MAX_BULLETS, MAX_TANKS

# Kinds of event. Each value is the event's priority in the game.
SCAN, HIT_BY_BULLET, HIT_WALL, HIT_ROBOT, BULLET_HIT = 10, 20, 30, 40, 50
BULLET_HIT_BULLET, BULLET_MISSED, ROBOT_DEATH, REPORT, STATUS = 55, 60, 70, 75, 99

MAX_EVENTS = 64


# Each kind sets only the fields named here; the others hold leftovers from the same tank's events.
class Event(Record):
    kind: UInt8
    other: Int8  # the other tank; not for HIT_WALL, BULLET_MISSED or STATUS
    at_fault: bool  # HIT_ROBOT
    time: Int32
    bearing: float  # from the body: SCAN, HIT_BY_BULLET, HIT_WALL, HIT_ROBOT
    distance: float  # SCAN
    x: float  # SCAN (it follows from bearing and distance), REPORT; the other bullet's for BULLET_HIT_BULLET
    y: float
    heading: float  # SCAN, REPORT; the other's bullet's for HIT_BY_BULLET and BULLET_HIT_BULLET
    velocity: float  # SCAN, REPORT; the other bullet's speed for BULLET_HIT_BULLET
    energy: float  # the other's: SCAN, REPORT, HIT_ROBOT, BULLET_HIT
    power: float  # every bullet event; its own bullet's for BULLET_HIT_BULLET
    heat: float  # STATUS


# Nothing here depends on another tank except through events, so a program may be handed all of it.
class Tank(Record):
    x: float
    y: float
    heading: float
    gun_heading: float
    radar_heading: float
    velocity: float
    energy: float
    heat: float
    shells: int
    # Standing orders.
    distance_left: float
    turn_left: float
    gun_left: float
    radar_left: float
    speed_cap: float
    turn_cap: float
    shot_power: float  # 0 when no shot is ordered
    shot_heading: float
    gun_free_of_body: bool
    radar_free_of_gun: bool
    radar_free_of_body: bool
    radar_body_flag_set: bool
    scans: bool
    # Flags and cached values of the engine.
    alive: bool
    blocked: bool
    overshooting: bool
    gun_lead: float  # over the radar, before this turn
    box_x: float  # where the tank was when its box was last moved; see `box_centre`
    box_y: float
    ahead_x: float  # unit vector of the heading
    ahead_y: float
    radar_x: float  # unit vector of the radar as it was before this turn
    radar_y: float
    radar_slack: float  # half the width of a box, seen along that vector
    sweep: float
    # What the game tells every robot.
    time: int
    round_number: int
    others: int  # living tanks, teammates included
    field_width: float
    field_height: float
    tank_count: int
    teammates: int  # bit i is set if tank i is one
    number: int
    side: int
    leader: bool
    advanced: bool  # takes wall damage and has no aim assist
    shares_scans: bool
    reads_bearings: bool  # of scans, which are costly and so left out for those who do not
    event_count: UInt32
    report_count: UInt32
    reports: Annotated[Records[Event], MAX_TANKS]  # sightings on their way to teammates
    events: Annotated[Records[Event], MAX_EVENTS]


FLYING, ENDED_AT_WALL, ENDED_AT_TANK, ENDED_AT_BULLET = 0, 1, 2, 3


class Bullet(Record):
    x: float
    y: float
    last_x: float
    last_y: float
    step_x: float
    step_y: float
    heading: float
    power: float
    speed: float
    serial: Int32
    wall_time: Int32  # before this turn it cannot reach a wall
    check_time: Int32  # before this turn it can meet nothing
    crossing_from: Int32  # the turns in which it may meet another bullet
    crossing_until: Int32
    owner: UInt8
    victim: Int8
    fate: Int8


class Score(Record):
    survival: float
    last_survivor: float
    bullet_damage: float
    bullet_kill: float
    ram_damage: float
    ram_kill: float
    firsts: float


# The random orders of one recorded turn, as ranks: lower goes first.
class Script(Record):
    move_ranks: Annotated[Ints8, MAX_TANKS]
    contact_ranks: Annotated[Ints8, MAX_TANKS, MAX_TANKS]
    bullet_serials: Annotated[Ints32, MAX_BULLETS]  # in the order they move
    target_ranks: Annotated[Ints8, MAX_BULLETS, MAX_TANKS]  # by place in bullet_serials


NOBODY = -1


class Place(Record):
    index: UInt32
    rank: float


class Battle(Record):
    stream: UInt64
    width: float
    height: float
    cooling_rate: float
    inactivity_turns: int
    shells: int
    tank_count: int
    round_number: int
    time: int
    idle_turns: int
    lost_energy: float  # the inactivity pool
    apart_until: int  # before this turn no two tanks can touch
    living: int  # bit i is set while tank i lives
    died: int  # and here if it died in this turn
    bullets_fired: int
    bullet_count: int
    ended_count: int  # this turn's stopped bullets follow the flying ones
    winner: int  # a side, or NOBODY
    decided: bool
    scripted: bool
    # Rules of older games.
    stale_ram_boxes: bool
    one_wall_corners: bool
    queue: Annotated[Records[Place], MAX_BULLETS]  # scratch space for a random order
    scores: Annotated[Records[Score], MAX_TANKS]
    tallies: Annotated[Floats, MAX_TANKS, MAX_TANKS]  # damage by attacker and victim
    tanks: Annotated[Records[Tank], MAX_TANKS]
    spare_bullet: Annotated[Records[Bullet], 1]  # scratch space for a swap
    bullets: Annotated[Records[Bullet], MAX_BULLETS]
    script: Script


@inlined
def add_event(tank: Tank, kind: int, other: int) -> Event:
    """The new event, for the caller to fill in. Like the game's, the list is bounded."""
    event = tank.events[min(tank.event_count, MAX_EVENTS - 1)]
    tank.event_count += tank.event_count < MAX_EVENTS
    event.kind, event.other, event.time = kind, other, tank.time
    return event


@inlined
def total_score(score: Score) -> float:
    fighting = score.bullet_damage + score.bullet_kill + score.ram_damage + score.ram_kill
    return score.survival + score.last_survivor + fighting
