"""Replaying a recording of the real game through the engine, and comparing every turn."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from counterplay.core.compiling import entry
from counterplay.tanks.conformance.traces import Commands, Trace, Turn, read_trace
from counterplay.tanks.engine import orders, state
from counterplay.tanks.engine.geometry import relative_angle
from counterplay.tanks.engine.setup import Conditions, configure
from counterplay.tanks.engine.state import Battle, Script, Tank
from counterplay.tanks.engine.turn import place, play_turn, start_battle, start_round

TOLERANCE = 1e-6

_STATE_FIELDS = ("x", "y", "heading", "gun_heading", "radar_heading", "velocity", "energy", "heat")
_EVENTS = {
    state.SCAN: ("scan", "other", "bearing", "distance", "heading", "velocity", "energy"),
    state.HIT_WALL: ("hit_wall", "bearing"),
    state.HIT_ROBOT: ("hit_robot", "other", "bearing", "energy", "at_fault"),
    state.HIT_BY_BULLET: ("hit_by_bullet", "other", "bearing", "power"),
    state.BULLET_HIT: ("bullet_hit", "other", "energy"),
    state.ROBOT_DEATH: ("robot_death", "other"),
}
_EVENT_FIELDS = {name: ("kind", *fields) for name, *fields in _EVENTS.values()}
_FATES = {state.ENDED_AT_WALL: "wall", state.ENDED_AT_TANK: "robot", state.ENDED_AT_BULLET: "bullet"}

# A quantity's name, its recorded value and ours.
Comparison = tuple[str, Any, Any]


@dataclass(frozen=True)
class Mismatch:
    turn: int
    quantity: str
    recorded: Any
    computed: Any

    def __str__(self) -> str:
        return f"turn {self.turn}, {self.quantity}: recorded {self.recorded}, computed {self.computed}"


@dataclass(frozen=True)
class Verdict:
    turns: int
    mismatch: Mismatch | None


def verify(path: str | Path) -> Verdict:
    """Gives the engine a trace's first positions, commands and random orders, and checks all the rest."""
    trace = read_trace(path)
    battles = np.zeros(1, state.Battle)
    battle = battles[0]
    configure(battle, conditions_of(trace), trace.sides)
    for tank, robot in zip(battle.tanks, trace.robots, strict=False):
        tank.leader = robot.leader
    _start(battles)
    take_positions(battle, trace)

    def play(turn: Turn) -> None:
        for tank, commands in zip(battle.tanks, turn.commands, strict=False):
            if commands and tank.alive:
                _give_orders(tank, commands)
        _play_turn(battles)

    return Verdict(len(trace.turns), follow(trace, trace.turns, battle, play))


def conditions_of(trace: Trace) -> Conditions:
    return Conditions(
        trace.width,
        trace.height,
        "classic",
        trace.gun_cooling_rate,
        trace.inactivity_turns,
        trace.game_version,
    )


def take_positions(battle: Battle, trace: Trace) -> None:
    for tank, (x, y, heading, *_) in zip(battle.tanks, trace.initial, strict=False):
        place(tank, x, y, heading)


def follow(
    trace: Trace, turns: Sequence[Turn], battle: Battle, play: Callable[[Turn], None], events: bool = True
) -> Mismatch | None:
    """Calls `play` for each turn, under the recorded random orders, and finds the first difference."""
    battle.scripted = True
    if mismatch := _first_mismatch(0, _compare_states(battle, trace.initial)):
        return mismatch
    for turn in turns:
        _load_script(battle.script, turn)
        fired_before = battle.bullets_fired
        play(turn)
        if mismatch := _first_mismatch(turn.t, _compare_turn(trace, turn, battle, fired_before, events)):
            return mismatch
    return None


@entry
def _start(battles: np.ndarray) -> None:
    start_battle(battles[0])
    start_round(battles[0])


@entry
def _play_turn(battles: np.ndarray) -> None:
    play_turn(battles[0])


def _give_orders(tank: Tank, commands: Commands) -> None:
    if commands.adjust:
        tank.gun_free_of_body = commands.adjust[0]
        orders.free_radar_of_gun(tank, commands.adjust[1])
        orders.free_radar_of_body(tank, commands.adjust[2])
    for order, value in (
        (orders.order_drive, commands.ahead),
        (orders.order_turn, commands.turn),
        (orders.order_gun, commands.gun),
        (orders.order_radar, commands.radar),
        (orders.order_speed_cap, commands.max_velocity),
        (orders.order_turn_cap, commands.max_turn_rate),
        (orders.order_shot, commands.fire),
    ):
        if value is not None:
            order(tank, value)
    tank.scans = commands.scan


def _load_script(script: Script, turn: Turn) -> None:
    script.move_ranks[turn.move_order] = range(len(turn.move_order))
    script.bullet_serials[: len(turn.bullet_order)] = turn.bullet_order
    for mover, order in turn.contact_order:
        script.contact_ranks[mover, order] = range(len(order))
    for serial, order in turn.target_order:
        if serial in turn.bullet_order:
            script.target_ranks[turn.bullet_order.index(serial), order] = range(len(order))


def _first_mismatch(turn: int, comparisons: Iterator[Comparison]) -> Mismatch | None:
    for quantity, recorded, computed in comparisons:
        if isinstance(recorded, float):
            gap = recorded - computed
            if abs(gap) <= TOLERANCE:
                continue
            is_angle = quantity.endswith(("heading", "bearing"))
            if is_angle and abs(gap) < 7 and abs(relative_angle(gap)) <= TOLERANCE:
                continue
        elif recorded == computed:
            continue
        return Mismatch(turn, quantity, recorded, computed)
    return None


def _compare_turn(
    trace: Trace, turn: Turn, battle: Battle, fired_before: int, events: bool
) -> Iterator[Comparison]:
    yield from _compare_states(battle, turn.state)
    yield from _compare_bullets(battle, turn, fired_before)
    if events:
        for number, recorded in enumerate(turn.events):
            yield from _compare_events(f"robot {number}", recorded or [], battle.tanks[number])
    yield "round decided", turn.t >= trace.decided_turn, bool(battle.decided)
    if turn.t == trace.decided_turn:
        for number, (recorded_score, ours) in enumerate(zip(trace.scores, battle.scores, strict=False)):
            for part, points in recorded_score:
                computed = state.total_score(ours) if part == "total" else getattr(ours, part)
                yield f"robot {number} score {part}", points, float(computed)


def _compare_states(battle: Battle, states: Sequence[list[float] | None]) -> Iterator[Comparison]:
    computed = np.asarray(battle.tanks)[["alive", *_STATE_FIELDS]].tolist()
    for number, (recorded, (alive, *ours)) in enumerate(zip(states, computed, strict=False)):
        yield f"robot {number} alive", recorded is not None, alive
        yield from _compare_row(f"robot {number}", _STATE_FIELDS, recorded or [], ours)


def _compare_bullets(battle: Battle, turn: Turn, fired_before: int) -> Iterator[Comparison]:
    bullets = np.asarray(battle.bullets)[: battle.bullet_count + battle.ended_count]
    fired = [
        row for row in bullets[["serial", "owner", "power", "heading"]].tolist() if row[0] >= fired_before
    ]
    ended = [
        (serial, _FATES[fate], None if victim == state.NOBODY else victim)
        for serial, fate, victim in bullets[battle.bullet_count :][["serial", "fate", "victim"]].tolist()
    ]
    flying = bullets[: battle.bullet_count][["serial", "x", "y"]].tolist()
    tables: list[tuple[str, tuple[str, ...], list[Any], list[Any]]] = [
        ("fired", ("id", "owner", "power", "heading"), turn.fired, fired),
        ("ended", ("id", "cause", "victim"), turn.ended, ended),
        ("flying", ("id", "x", "y"), turn.bullets, flying),
    ]
    for label, fields, recorded, ours in tables:
        yield f"{label} bullets", sorted(row[0] for row in recorded), sorted(row[0] for row in ours)
        for recorded_row, our_row in zip(sorted(recorded), sorted(ours), strict=True):
            yield from _compare_row(f"{label} bullet {our_row[0]}", fields, recorded_row, our_row)


def _compare_events(who: str, recorded: list[Any], tank: Tank) -> Iterator[Comparison]:
    ours = [
        (_EVENTS[event.kind][0], *(getattr(event, field).item() for field in _EVENTS[event.kind][1:]))
        for event in tank.events[: tank.event_count if tank.alive else 0]
        if event.kind in _EVENTS
    ]
    yield f"{who} events", sorted(event[0] for event in recorded), sorted(event[0] for event in ours)
    for theirs, mine in zip(sorted(recorded, key=_coarse), sorted(ours, key=_coarse), strict=True):
        yield from _compare_row(f"{who} {theirs[0]} event", _EVENT_FIELDS[theirs[0]], theirs, mine)


def _coarse(event: tuple[Any, ...]) -> list[Any]:
    """A sort key that the recording's rounding leaves alone."""
    return [round(value, 5) if isinstance(value, float) else value for value in event]


def _compare_row(
    label: str, fields: Sequence[str], recorded: Sequence[Any], ours: Sequence[Any]
) -> Iterator[Comparison]:
    for field, theirs, mine in zip(fields, recorded, ours, strict=False):
        yield f"{label} {field}", theirs, mine
