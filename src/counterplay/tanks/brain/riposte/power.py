"""Choosing a shot's power for the share of the score that it promises."""

import math

from counterplay.core.compiling import inlined, kernel
from counterplay.core.records import Record
from counterplay.tanks.brain.ledger import reload_turns
from counterplay.tanks.brain.riposte.salvo import blind_chance, marksmanship
from counterplay.tanks.brain.riposte.scouting import Scout
from counterplay.tanks.brain.targets import distance_to
from counterplay.tanks.brain.tracking import latest
from counterplay.tanks.brain.waves import max_escape_angle
from counterplay.tanks.engine.rules import (
    BULLET_KILL_SHARE,
    LAST_SURVIVOR_POINTS,
    MIN_POWER,
    START_ENERGY,
    SURVIVAL_POINTS,
    bullet_damage,
    bullet_speed,
)
from counterplay.tanks.engine.state import Tank

_POWERS = (0.15, 0.3, 0.45, 0.7, 0.95, 1.2, 1.45, 1.7, 1.95, 2.2, 2.45, 2.7, 2.95)
_RESERVE = 0.05  # of energy, so as never to be disabled by a shot
_LONGEST_ROUND = 4000.0
_SURE_HIT = 0.8


class Duellist(Record):
    """One side of the rest of a round, if both keep to one power. The rates are for one turn."""

    energy: float
    spending: float  # less what its hits give back
    damage: float
    variance: float  # of the gap in energy, from its hits


class Reckoning(Record):
    own: Duellist
    enemy: Duellist


@kernel
def choose_power(reckoning: Reckoning, scout: Scout, tank: Tank, fixed: float) -> float:
    """0 to hold fire. `fixed`, unless it is 0, is the power to use while there is energy for it."""
    track, distance = scout.picture.tracks[scout.target], distance_to(scout.picture, tank, scout.target)
    energy, cooling = latest(track).energy, scout.picture.cooling_rate
    enough = (energy + 1e-3) / 4.0 if energy < 4.0 else (energy + 2.001) / 6.0
    most = min(max(enough, MIN_POWER), tank.energy - _RESERVE)
    if most < MIN_POWER or tank.shells == 0:
        return 0.0
    if fixed > 0:
        return min(fixed, most, max(tank.energy / 8.0, MIN_POWER))
    own_skill, enemy_skill = marksmanship(scout.outgoing), marksmanship(scout.incoming)
    # An enemy spends less as it runs low, and one with no energy not at all.
    enemy_power = max(min(track.power, energy / 4.0), MIN_POWER)
    _size_up(reckoning.enemy, energy, enemy_power, enemy_skill, distance, reload_turns(enemy_power, cooling))
    share = min(max(own_skill**3 / (own_skill**3 + enemy_skill**3), 0.4), 0.8)
    best, highest = MIN_POWER, -math.inf
    for choice in range(len(_POWERS)):
        power = min(_POWERS[choice], most)
        period = max(float(reload_turns(power, cooling)), 20.0 * energy / tank.shells)
        _size_up(reckoning.own, tank.energy, power, own_skill, distance, period)
        worth = _worth(reckoning.own, reckoning.enemy, share)
        if worth > highest:
            best, highest = power, worth
    return best


@inlined
def _size_up(
    side: Duellist, energy: float, power: float, skill: float, distance: float, period: float
) -> None:
    chance = min(skill * blind_chance(distance, max_escape_angle(bullet_speed(power))), _SURE_HIT)
    swing = bullet_damage(power) + 3.0 * power
    side.energy, side.spending = energy, power * (1.0 - 3.0 * chance) / period
    side.damage = chance * bullet_damage(power) / period
    side.variance = chance * (1.0 - chance) * swing * swing / period


@kernel
def _worth(own: Duellist, enemy: Duellist, share: float) -> float:
    """How the rest of the round moves a score share that now stands at `share`."""
    own_drain, enemy_drain = own.spending + enemy.damage, enemy.spending + own.damage
    turns = min(own.energy / max(own_drain, 1e-9), enemy.energy / max(enemy_drain, 1e-9), _LONGEST_ROUND)
    lead = own.energy - enemy.energy - (own_drain - enemy_drain) * turns
    spread = math.sqrt((own.variance + enemy.variance) * turns + 0.01)
    wins = 1.0 / (1.0 + math.exp(min(max(-1.7 * lead / spread, -30.0), 30.0)))  # near the normal curve
    prize = SURVIVAL_POINTS + LAST_SURVIVOR_POINTS + BULLET_KILL_SHARE * 0.5 * START_ENERGY
    return (1.0 - share) * (own.damage * turns + wins * prize) - share * (
        enemy.damage * turns + (1.0 - wins) * prize
    )
