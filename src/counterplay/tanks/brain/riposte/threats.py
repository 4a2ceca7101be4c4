"""The waves that a route must get through, and the chance that each hits between two places."""

import math
from typing import Annotated

from counterplay.core.compiling import inlined, kernel
from counterplay.core.records import Floats, Floats32, Record, Records
from counterplay.tanks.brain.riposte.bins import BINS, SLIVERS, SLIVERS_PER_BIN
from counterplay.tanks.brain.riposte.salvo import NEXT_SHOT, SHOTS
from counterplay.tanks.brain.riposte.scouting import Scout
from counterplay.tanks.brain.riposte.style import Style
from counterplay.tanks.brain.targets import is_nearest_prey
from counterplay.tanks.brain.waves import STILL_FLYING, gap_to
from counterplay.tanks.engine.rules import TOP_SPEED, bullet_damage
from counterplay.tanks.engine.state import Tank

THREATS = 4
HORIZON = 60  # turns
_SHORTEST_HORIZON = 20
_HALF_DIAGONAL = 26.0
_BYSTANDER_WEIGHT = 0.35
_OVERDUE_WEIGHT = 0.4


class Threat(Record):
    slot: int  # among the incoming waves
    turns: float  # until it arrives
    soonest: int  # the first step at which it could touch us
    weight: float  # the cost of a sure hit


class Threats(Record):
    count: int
    horizon: int
    nearest: Annotated[Records[Threat], THREATS]  # first
    # For each wave, the chance that its bullet comes through below each sliver.
    below: Annotated[Floats, SHOTS + 1, SLIVERS + 1]


@inlined
def hit_worth(power: float) -> float:
    """The damage, and some of the energy that the shooter gets back."""
    return bullet_damage(power) + 1.5 * power


@kernel
def sum_danger(below: Floats, density: Floats32, light: Floats32, caution: float) -> None:
    total = 0.0
    for sliver in range(SLIVERS):
        below[sliver] = total
        chance = (1.0 - caution) * density[sliver // SLIVERS_PER_BIN] + caution / BINS
        total += light[sliver] * chance / SLIVERS_PER_BIN
    below[SLIVERS] = total


@inlined
def danger_below(threats: Threats, slot: int, place: float) -> float:
    sliver = int(place * SLIVERS_PER_BIN)
    below = threats.below[slot, sliver]
    return below + (place * SLIVERS_PER_BIN - sliver) * (threats.below[slot, sliver + 1] - below)


@kernel
def rank_threats(threats: Threats, scout: Scout, tank: Tank, style: Style) -> None:
    threats.count, threats.horizon = 0, _SHORTEST_HORIZON
    for slot in range(SHOTS + 1):
        wave = scout.incoming.waves[slot]
        if not wave.flying or wave.ended != STILL_FLYING:
            continue
        gap = gap_to(wave, tank.time + 1, tank.x, tank.y)
        turns, place = gap / wave.speed, threats.count
        while place > 0 and threats.nearest[place - 1].turns > turns:
            if place < THREATS:
                threats.nearest[place] = threats.nearest[place - 1]
            place -= 1
        if place == THREATS or turns > HORIZON:
            continue
        threats.count = min(threats.count + 1, THREATS)
        threat = threats.nearest[place]
        threat.slot, threat.turns = slot, turns
        threat.soonest = max(int((gap - _HALF_DIAGONAL) / (wave.speed + TOP_SPEED)), 0)
        threat.weight = hit_worth(wave.power) * math.exp(max(turns, 0.0) * math.log(style.discount))
        if not is_nearest_prey(scout.picture, tank, wave.shooter):
            threat.weight *= _BYSTANDER_WEIGHT
        if slot == NEXT_SHOT and wave.time > scout.picture.tracks[wave.shooter].reloaded:
            threat.weight *= _OVERDUE_WEIGHT
    if threats.count > 0:
        # Driving away from a wave delays it.
        turns = 1.15 * threats.nearest[threats.count - 1].turns + 4.0
        threats.horizon = min(max(int(turns), _SHORTEST_HORIZON), HORIZON)
