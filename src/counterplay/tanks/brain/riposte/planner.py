"""Searching for the safest route. The best is kept from turn to turn, and random changes to it are tried."""

from typing import Annotated

from counterplay.core.compiling import inlined, kernel
from counterplay.core.records import Floats, Record, Records, UInt64
from counterplay.core.streams import random_below, random_uniform
from counterplay.tanks.brain.riposte.routes import Route, Surroundings, drive_route, look_around, price_route
from counterplay.tanks.brain.riposte.scouting import Scout
from counterplay.tanks.brain.riposte.style import Style
from counterplay.tanks.brain.riposte.threats import Threats, rank_threats
from counterplay.tanks.engine.state import Tank

POOL = 64
_USUAL_LEAN = 0.2
_REPAIRS = 3


class Planner(Record):
    stream: UInt64
    best: int
    tried: int  # routes since the search began; the pool holds the latest
    threats: Threats
    around: Surroundings
    routes: Annotated[Records[Route], POOL]
    savings: Annotated[Floats, POOL]  # scratch space


@kernel
def plan(planner: Planner, scout: Scout, tank: Tank, style: Style) -> None:
    """Moves the best route on by a turn, and looks for a better one."""
    rank_threats(planner.threats, scout, tank, style)
    look_around(planner.around, scout, tank)
    route = planner.routes[planner.best]
    is_new = tank.time == 0 or route.length == 0
    if is_new:
        route.length = 1
        route.steps[0].sense, route.steps[0].goes, route.steps[0].lean = 1.0, True, _USUAL_LEAN
    else:
        for index in range(route.length):
            route.steps[index] = route.steps[index + 1]
        route.length -= 1
    start = route.steps[0]
    on_course = abs(start.x - tank.x) + abs(start.y - tank.y) + abs(start.velocity - tank.velocity) < 1e-3
    start.x, start.y, start.heading, start.velocity = tank.x, tank.y, tank.heading, tank.velocity
    known, last = min(route.length, planner.threats.horizon), route.steps[route.length - 1]
    route.length = planner.threats.horizon
    for index in range(known, route.length):
        step = route.steps[index]
        step.sense, step.goes, step.lean = last.sense, last.goes, last.lean
    drive_route(route, known if on_course and not is_new else 0, planner.around, tank)
    search(planner, scout, tank, style, 0, style.effort * (2 if scout.news else 1))


@kernel
def search(planner: Planner, scout: Scout, tank: Tank, style: Style, fixed: int, effort: int) -> None:
    """Tries `effort` routes that keep the first `fixed` steps."""
    if planner.best != 0:
        _copy(planner.routes[0], planner.routes[planner.best])
    planner.best, planner.tried = 0, 1
    price_route(planner.routes[0], planner.threats, planner.around, scout, tank, style)
    while planner.tried <= effort:
        best, challenger = (
            planner.routes[planner.best],
            _try(planner, planner.best, fixed, scout, tank, style),
        )
        route = planner.routes[challenger]
        # A route that is safer from the first wave may only need its later part mended.
        if route.cost > best.cost and planner.threats.count > 1 and route.dangers[0] < best.dangers[0] - 1e-3:
            for _ in range(_REPAIRS):
                mended = _try(planner, challenger, max(route.first_passed - 2, fixed), scout, tank, style)
                if planner.routes[mended].cost < planner.routes[challenger].cost:
                    challenger = mended
        if planner.routes[challenger].cost < best.cost:
            planner.best = challenger


@kernel
def _try(planner: Planner, parent: int, fixed: int, scout: Scout, tank: Tank, style: Style) -> int:
    while planner.tried % POOL == planner.best or planner.tried % POOL == parent:
        planner.tried += 1
    slot = planner.tried % POOL
    planner.tried += 1
    route = planner.routes[slot]
    _copy(route, planner.routes[parent])
    drive_route(route, _change(planner, route, min(fixed, route.length - 2)), planner.around, tank)
    price_route(route, planner.threats, planner.around, scout, tank, style)
    return slot


@inlined
def _copy(route: Route, original: Route) -> None:
    route.length = original.length
    for index in range(original.length + 1):
        route.steps[index] = original.steps[index]


@kernel
def _change(planner: Planner, route: Route, fixed: int) -> int:
    """Changes some choices at random, and returns the first step that differs."""
    kind, draw = random_uniform(planner), random_uniform(planner)
    # Early steps are about to be taken, so they get more of the tries.
    first = fixed + int(draw * draw * (route.length - fixed - 1))
    if kind < 0.25:
        return _shift_switch(planner, route, first, fixed)
    if kind < 0.4:
        lean = _draw_lean(planner)
        for index in range(first, min(first + 4 + random_below(planner, route.length), route.length)):
            route.steps[index].lean = lean
    elif kind < 0.7:
        draw = random_uniform(planner)
        _draw_leg(planner, route, first, 1 + int(draw * draw * 24))
    else:
        start = first
        while start < route.length:
            start = _draw_leg(planner, route, start, 2 + random_below(planner, 28))
    return first


@inlined
def _draw_lean(planner: Planner) -> float:
    draw = 2.0 * random_uniform(planner) - 0.9
    return 0.1 + draw * (0.3 + 0.8 * abs(draw) * abs(draw))


@kernel
def _draw_leg(planner: Planner, route: Route, first: int, turns: int) -> int:
    way, lean, end = random_uniform(planner), _draw_lean(planner), min(first + turns, route.length)
    for index in range(first, end):
        step = route.steps[index]
        step.goes = way > 0.22
        if step.goes:
            step.sense, step.lean = 1.0 if way > 0.61 else -1.0, lean
    return end


@kernel
def _shift_switch(planner: Planner, route: Route, first: int, fixed: int) -> int:
    """Makes the next stop, start or reversal come a little sooner or later."""
    switch = first + 1
    while switch < route.length - 1:
        before, after = route.steps[switch - 1], route.steps[switch]
        if before.goes != after.goes or (after.goes and before.sense != after.sense):
            break
        switch += 1
    turns = 1 + random_below(planner, 2)
    sooner = random_uniform(planner) < 0.5
    model = route.steps[switch if sooner else switch - 1]
    start = max(switch - turns, fixed) if sooner else switch
    for index in range(start, switch if sooner else min(switch + turns, route.length)):
        route.steps[index].sense, route.steps[index].goes = model.sense, model.goes
    return start
