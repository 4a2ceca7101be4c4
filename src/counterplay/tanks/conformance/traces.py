"""Reading traces, which are recordings of the real game.

A trace is one round as one JSON object, gzipped unless its name ends in .json. Angles are radians, clockwise
from north. Robots, which are all advanced ones, count from 0 in battle order, and bullets in firing order.

format: 1.
game_version: whose rules it follows; 1.9.3.9 if left out.
width, height, gun_cooling_rate, inactivity_turns: the battle's settings.
robots: for each, `name`, `team` (a number or null) and `leader`.
initial: each robot's state: [x, y, heading, gun heading, radar heading, velocity, energy, heat].
decided_turn, scores: the deciding turn, and each robot's `total`, `survival`, `last_survivor`,
    `bullet_damage`, `bullet_kill`, `ram_damage`, `ram_kill` and `firsts` then.
turns: an object for each turn from 1, to the deciding turn or beyond, with:

    t: its number.
    commands: for each robot, null or the calls that act in this turn: `ahead`, `turn`, `gun`, `radar`,
        `max_velocity`, `max_turn_rate`, `adjust`, `fire`, `scan`. A missing key leaves that order running.
    bullet_order, move_order: the random orders in which bullets and robots moved.
    target_order, contact_order: [bullet or mover, order of robots], for when it touches two at once.
    state: each robot's state afterwards, or null if it is dead.
    fired: [id, owner, power, heading]. bullets: [id, x, y] for those in flight.
    ended: [id, "wall" or "robot" or "bullet", victim].
    events: for each robot, in any order: ["scan", robot, bearing, distance, heading, velocity, energy],
        ["hit_wall", bearing], ["hit_robot", robot, bearing, energy, own fault], ["robot_death", robot],
        ["hit_by_bullet", shooter, bearing, power], ["bullet_hit", victim, energy].
"""

import gzip
import zlib
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, Field, FiniteFloat, ValidationError, model_validator

from counterplay.core.errors import InputError
from counterplay.core.paths import user_path
from counterplay.tanks.engine.rules import MAX_BULLETS, MAX_TANKS

MAX_UNPACKED_BYTES = 64 * 2**20

# Every list has a length and stops at its first fault, or a small file could unpack to millions of faults.
Item = TypeVar("Item")
PerRobot = Annotated[list[Item], Field(max_length=MAX_TANKS, fail_fast=True)]
Several = Annotated[list[Item], Field(max_length=MAX_BULLETS, fail_fast=True)]

Robot = Annotated[int, Field(ge=0, lt=MAX_TANKS)]
Serial = Annotated[int, Field(ge=0, lt=2**31)]
State = Annotated[list[FiniteFloat], Field(min_length=8, max_length=8, fail_fast=True)]
Event = (
    tuple[Literal["scan"], Robot, float, float, float, float, float]
    | tuple[Literal["hit_wall"], float]
    | tuple[Literal["hit_robot"], Robot, float, float, bool]
    | tuple[Literal["hit_by_bullet"], Robot, float, float]
    | tuple[Literal["bullet_hit"], Robot, float]
    | tuple[Literal["robot_death"], Robot]
)


class Commands(BaseModel, extra="forbid"):
    ahead: float | None = None
    turn: float | None = None
    gun: float | None = None
    radar: float | None = None
    max_velocity: float | None = None
    max_turn_rate: float | None = None
    adjust: tuple[bool, bool, bool] | None = None
    fire: float | None = None
    scan: bool = False


class Turn(BaseModel):
    t: int
    commands: PerRobot[Commands | None]
    bullet_order: Several[Serial]
    move_order: PerRobot[Robot]
    target_order: Several[tuple[Serial, PerRobot[Robot]]] = []
    contact_order: Several[tuple[Robot, PerRobot[Robot]]] = []
    state: PerRobot[State | None]
    fired: Several[tuple[Serial, Robot, float, float]]
    bullets: Several[tuple[Serial, float, float]]
    ended: Several[tuple[Serial, Literal["wall", "robot", "bullet"], Robot | None]]
    events: PerRobot[Several[Event] | None]


class Entrant(BaseModel):
    name: str
    team: int | None
    leader: bool


class Score(BaseModel):
    total: float
    survival: float
    last_survivor: float
    bullet_damage: float
    bullet_kill: float
    ram_damage: float
    ram_kill: float
    firsts: float


class Trace(BaseModel):
    format: Literal[1]
    game_version: str = "1.9.3.9"  # the one game that was recorded before this key was read
    width: int
    height: int
    gun_cooling_rate: Annotated[float, Field(ge=0.001, le=10)]
    inactivity_turns: Annotated[int, Field(ge=0, lt=2**31)]
    robots: Annotated[PerRobot[Entrant], Field(min_length=2)]
    initial: PerRobot[State]
    decided_turn: int
    scores: PerRobot[Score]
    turns: Annotated[list[Turn], Field(fail_fast=True)]

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        count = len(self.robots)
        if len(self.initial) != count or len(self.scores) != count:
            raise ValueError("initial and scores need one entry for each robot")
        for x, y, heading, *_ in self.initial:
            if not (0 <= x <= self.width and 0 <= y <= self.height and 0 <= heading <= 6.2832):
                raise ValueError("a robot starts off the field, or with a heading outside 0 to 2 pi")
        if not 1 <= self.decided_turn <= len(self.turns):
            raise ValueError(f"it holds {len(self.turns)} turns but was decided on turn {self.decided_turn}")
        for number, turn in enumerate(self.turns, 1):
            if turn.t != number:
                raise ValueError(f"turn {number} is missing")
            if {len(turn.commands), len(turn.state), len(turn.events), len(turn.move_order)} != {count}:
                raise ValueError(f"turn {number} does not have one entry for each robot")
        return self

    @property
    def sides(self) -> list[int]:
        keys = [("alone", n) if r.team is None else ("team", r.team) for n, r in enumerate(self.robots)]
        return [keys.index(key) for key in keys]


def read_trace(path: str | Path) -> Trace:
    """Reads a `.json.gz` recording, or an unpacked `.json` one."""
    opener = open if Path(path).suffix.lower() == ".json" else gzip.open
    try:
        with opener(user_path(path), "rt", encoding="utf-8-sig") as file:
            text = file.read(MAX_UNPACKED_BYTES + 1)
    except (OSError, EOFError, zlib.error, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read the trace {path}: {error}") from None
    if len(text) > MAX_UNPACKED_BYTES:
        raise InputError(f"The trace {path} unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB.")
    try:
        return Trace.model_validate_json(text)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        where = ".".join(map(str, first["loc"])) or "the file"
        raise InputError(f"{path} is not a trace of format 1. In {where}: {first['msg']}.") from None
