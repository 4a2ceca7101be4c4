"""Picking a shot's angle for its chance to hit, and for the shadow that it casts on the way out."""

import math

from counterplay.core.compiling import inlined, kernel
from counterplay.core.records import Floats32
from counterplay.tanks.brain.riposte.bins import BINS, BINS_PER_FACTOR, factor_at, place_of
from counterplay.tanks.brain.riposte.planner import POOL, Planner
from counterplay.tanks.brain.riposte.routes import Route
from counterplay.tanks.brain.riposte.salvo import NEXT_SHOT, blind_chance
from counterplay.tanks.brain.riposte.scouting import Scout
from counterplay.tanks.brain.riposte.threats import Threats, danger_below, hit_worth
from counterplay.tanks.brain.shadows import shadow_on
from counterplay.tanks.brain.waves import heading_of_factor

_HOPELESS = 1.6  # A route that costs this many times the best is not saved by a shadow.


@kernel
def likeliest_bin(density: Floats32) -> int:
    best = 0
    for place in range(1, BINS):
        if density[place] > density[best]:
            best = place
    return best


@kernel
def choose_with_shadow(
    planner: Planner, scout: Scout, density: Floats32, shadow_worth: float, jitter: float
) -> float:
    """The guess factor that goes best with any route in the pool, which becomes the planner's best."""
    own, threats, savings = scout.outgoing.waves[NEXT_SHOT], planner.threats, planner.savings
    hull_bins = 2.0 * BINS_PER_FACTOR * blind_chance(own.distance, own.escape_angle)
    routes, limit = min(planner.tried, POOL), _HOPELESS * planner.routes[planner.best].cost
    best, highest = 0.0, -math.inf
    for place in range(BINS):
        factor = factor_at(place + jitter)
        for index in range(routes):
            savings[index] = -planner.routes[index].cost
        for number in range(threats.count):
            wave = scout.incoming.waves[threats.nearest[number].slot]
            outer_start, outer_end, inner_start, inner_end = shadow_on(
                wave, own, heading_of_factor(own, factor)
            )
            outer_start, outer_end = place_of(outer_start), place_of(outer_end)
            inner_start, inner_end = place_of(inner_start), place_of(inner_end)
            for index in range(routes if outer_start < outer_end else 0):
                route = planner.routes[index]
                if (
                    route.lows[number] < outer_end
                    and route.highs[number] > outer_start
                    and route.cost < limit
                ):
                    savings[index] += _saving(threats, route, number, outer_start, outer_end)
                    savings[index] += _saving(threats, route, number, inner_start, inner_end)
        gain = hit_worth(own.power) * min(hull_bins * density[place], 1.0)
        for index in range(routes):
            if gain + shadow_worth * savings[index] > highest:
                best, highest, planner.best = factor, gain + shadow_worth * savings[index], index
    return best


@inlined
def _saving(threats: Threats, route: Route, number: int, start: float, end: float) -> float:
    """From an arc that stops half of the bullets."""
    threat = threats.nearest[number]
    start, end = max(start, route.lows[number]), min(end, route.highs[number])
    if start >= end:
        return 0.0
    return (
        0.5
        * threat.weight
        * (danger_below(threats, threat.slot, end) - danger_below(threats, threat.slot, start))
    )
