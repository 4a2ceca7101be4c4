"""Choosing a shot's power for the share of the score that it promises.

A fight is a war of attrition: a Markov chain over both energies, at the hit rates seen so far. Its values
are kept up to date by value iteration, a few rows in a turn.
"""

import math
from typing import Annotated

from counterplay.core.compiling import inlined, kernel
from counterplay.core.records import Floats, Record
from counterplay.tanks.brain.ledger import USUAL_POWER, is_enemy, reload_turns
from counterplay.tanks.brain.riposte.salvo import marksmanship, usual_chance
from counterplay.tanks.brain.riposte.scouting import Scout
from counterplay.tanks.brain.riposte.threats import hit_worth
from counterplay.tanks.brain.targets import distance_to
from counterplay.tanks.brain.tracking import NEVER, latest
from counterplay.tanks.engine.rules import (
    BULLET_KILL_SHARE,
    LAST_SURVIVOR_POINTS,
    MAX_POWER,
    MIN_POWER,
    START_ENERGY,
    SURVIVAL_POINTS,
    bullet_damage,
    clamp,
    hit_refund,
)
from counterplay.tanks.engine.state import Tank

_POWERS = (0.1, 0.15, 0.25, 0.45, 0.7, 0.95, 1.2, 1.45, 1.7, 1.95, 2.2, 2.45, 2.95)
_CHOICES = len(_POWERS)
_LEVELS = 45  # of energy. Level i stands for (i / 4)², so they are closest where a round is decided.
_LEVELS_PER_BAND = 4
_PRIZE = SURVIVAL_POINTS + LAST_SURVIVOR_POINTS + BULLET_KILL_SHARE * 50.0
_RESERVE = 0.02  # of energy, so as never to be disabled by a shot
_SURE_HIT = 0.8
_THRIFT = 0.5  # With few shells, the share of its energy that they must at least be able to spend.
_USUAL_RANGE = 540.0
_USUAL_POINTS = 150.0  # of both sides in a round
_LEAST_SHARE, _FIRST_SHARE, _MOST_SHARE = 0.35, 0.75, 0.92


class Attrition(Record):
    row: int  # the next to work out
    share: float  # of the score, as expected. A point for us is worth 1 - share, and one against us share.
    enemy_powers: Annotated[Floats, _LEVELS // _LEVELS_PER_BAND + 1]  # by its energy; 0 until it is seen
    chances: Annotated[Floats, _CHOICES]
    rates: Annotated[Floats, _CHOICES]  # shots a turn
    values: Annotated[Floats, _LEVELS, _LEVELS]  # by our level and the enemy's


@inlined
def is_attrition(tank: Tank) -> bool:
    """Whether it is a fight between two sides, and not a melee."""
    return tank.tank_count == 2 or tank.teammates != 0


@inlined
def _level_of(energy: float) -> float:
    return min(4.0 * math.sqrt(max(energy, 0.0)), _LEVELS - 1.000001)


@inlined
def _energy_at(level: int) -> float:
    return level * level / 16.0


@inlined
def _hit_chance(skill: float, distance: float, power: float) -> float:
    return min(skill * usual_chance(distance, power), _SURE_HIT)


@inlined
def _enough_to_kill(energy: float) -> float:
    return max((energy + 1e-3) / 4.0 if energy < 4.0 else (energy + 2.001) / 6.0, MIN_POWER)


@kernel
def _value(attrition: Attrition, own: float, enemy: float) -> float:
    row, column = _level_of(own), _level_of(enemy)
    i, j, values = int(row), int(column), attrition.values
    lower = values[i, j] + (column - j) * (values[i, j + 1] - values[i, j])
    upper = values[i + 1, j] + (column - j) * (values[i + 1, j + 1] - values[i + 1, j])
    return lower + (row - i) * (upper - lower)


@inlined
def _after_hitting(attrition: Attrition, own: float, enemy: float, power: float) -> float:
    points = min(bullet_damage(power), enemy) * (1.0 + attrition.share * BULLET_KILL_SHARE)
    return (1.0 - attrition.share) * points + _value(
        attrition, own + hit_refund(power), enemy - bullet_damage(power)
    )


@inlined
def _after_being_hit(attrition: Attrition, own: float, enemy: float, power: float) -> float:
    points = min(bullet_damage(power), own)
    return _value(attrition, own - bullet_damage(power), enemy + hit_refund(power)) - attrition.share * points


@kernel
def _energies(scout: Scout, tank: Tank) -> tuple[float, float]:
    """Each side's, for one of our tanks. Beyond the table, only the lead matters."""
    own, enemy, size = 0.0, 0.0, 0
    for other in range(tank.tank_count):
        track = scout.picture.tracks[other]
        energy = 0.0 if not track.alive else START_ENERGY if track.seen == NEVER else latest(track).energy
        if is_enemy(tank, other):
            enemy += energy
        else:
            own, size = own + energy, size + 1
    own, enemy = own / size, enemy / size
    excess = max(max(own, enemy) + 10.0 - _energy_at(_LEVELS - 1), 0.0)
    return max(own - excess, min(own, 20.0)), max(enemy - excess, min(enemy, 20.0))


@kernel
def reckon(attrition: Attrition, scout: Scout, tank: Tank) -> None:
    """Call on every turn that has a target."""
    enemy = scout.picture.tracks[scout.target]
    if enemy.fired == tank.time and enemy.power < _enough_to_kill(tank.energy) - 0.05:
        band = int(_level_of(latest(enemy).energy + enemy.power)) // _LEVELS_PER_BAND
        known = attrition.enemy_powers[band]
        attrition.enemy_powers[band] = enemy.power if known == 0 else known + 0.05 * (enemy.power - known)
    if tank.time >= 30 and tank.time % 4 != 0:
        return
    own_skill, enemy_skill = marksmanship(scout.outgoing), marksmanship(scout.incoming)
    if attrition.share == 0:
        attrition.share = _FIRST_SHARE
    for choice in range(_CHOICES):
        attrition.chances[choice] = _hit_chance(own_skill, _USUAL_RANGE, _POWERS[choice])
        attrition.rates[choice] = 1.0 / reload_turns(_POWERS[choice], scout.picture.cooling_rate)
    for _ in range(4 if tank.time < 30 else 1):
        _improve_row(attrition, enemy_skill, scout.picture.cooling_rate)
        attrition.row = (attrition.row + 1) % _LEVELS
        if attrition.row == 0:
            # At the share that we can expect, a new round is worth nothing (Dinkelbach's method).
            surplus = _value(attrition, START_ENERGY, START_ENERGY) / _USUAL_POINTS
            attrition.share = clamp(attrition.share + 0.5 * surplus, _LEAST_SHARE, _MOST_SHARE)


@kernel
def _improve_row(attrition: Attrition, enemy_skill: float, cooling_rate: float) -> None:
    i, values, share = attrition.row, attrition.values, attrition.share
    own = _energy_at(i)
    values[i, 0] = (1.0 - share) * _PRIZE if i > 0 else (0.5 - share) * _PRIZE
    for j in range(1, _LEVELS):
        if i == 0:
            values[i, j] = -share * _PRIZE
            continue
        enemy, power = _energy_at(j), attrition.enemy_powers[j // _LEVELS_PER_BAND]
        power = min(power if power > 0 else clamp(enemy / 10.0, MIN_POWER, USUAL_POWER), _enough_to_kill(own))
        # Each way out of this state has a rate. Spending is a drift, which moves one level at a time.
        fires = 1.0 / reload_turns(power, cooling_rate)
        spends = fires * power / (enemy - _energy_at(j - 1))
        hits = fires * _hit_chance(enemy_skill, _USUAL_RANGE, power)
        theirs = spends * values[i, j - 1] + hits * _after_being_hit(attrition, own, enemy, power)
        best = -math.inf
        for choice in range(_CHOICES):
            if choice > 0 and _POWERS[choice] > own:
                break
            own_spends = attrition.rates[choice] * _POWERS[choice] / (own - _energy_at(i - 1))
            own_hits = attrition.rates[choice] * attrition.chances[choice]
            ours = own_spends * values[i - 1, j] + own_hits * _after_hitting(
                attrition, own, enemy, _POWERS[choice]
            )
            best = max(best, (ours + theirs) / (own_spends + own_hits + spends + hits))
        values[i, j] = best


@kernel
def choose_power(attrition: Attrition, scout: Scout, tank: Tank, fixed: float) -> float:
    """0 to hold fire. `fixed`, unless it is 0, is the power to use while there is energy for it."""
    enemy, distance = (
        latest(scout.picture.tracks[scout.target]).energy,
        distance_to(scout.picture, tank, scout.target),
    )
    most, skill = min(_enough_to_kill(enemy), tank.energy - _RESERVE), marksmanship(scout.outgoing)
    if most < MIN_POWER or tank.shells == 0:
        return 0.0
    if fixed > 0 or not is_attrition(tank):
        wanted = (
            fixed if fixed > 0 else clamp(1.0 + 8.0 * skill * usual_chance(distance, 2.0), 1.9, MAX_POWER)
        )
        return min(wanted, most, max(tank.energy / 10.0, MIN_POWER))
    own, enemy = _energies(scout, tank)
    if tank.tank_count > 2:  # The side's energy is not this tank's to spend.
        most = min(most, max(tank.energy / 8.0, MIN_POWER))
    least = min(_THRIFT * tank.energy / tank.shells, most)
    now, best, highest = _value(attrition, own, enemy), MIN_POWER, -math.inf
    for choice in range(_CHOICES):
        power = clamp(_POWERS[choice], least, most)
        chance = _hit_chance(skill, distance, power)
        then = (1.0 - chance) * _value(attrition, own - power, enemy)
        then += chance * _after_hitting(attrition, own - power, enemy, power)
        if (then - now) * attrition.rates[choice] > highest:
            best, highest = power, (then - now) * attrition.rates[choice]
    # When both are nearly spent, the inactivity penalty gives the round to whoever has more left.
    gives_up_lead = 0 < enemy < own <= enemy + best + MIN_POWER and own < 1.0
    return 0.0 if gives_up_lead else best


@kernel
def worth_of_defence(attrition: Attrition, scout: Scout, tank: Tank, power: float) -> float:
    """How much more a hit on us counts than one by us, beyond what their powers say."""
    if attrition.share == 0:
        return 1.0
    track = scout.picture.tracks[scout.target]
    own, enemy = _energies(scout, tank)
    now = _value(attrition, own, enemy)
    gain = (_after_hitting(attrition, own, enemy, power) - now) / hit_worth(power)
    loss = (now - _after_being_hit(attrition, own, enemy, track.power)) / hit_worth(track.power)
    return clamp(loss / max(gain, 1e-6), 0.5, 4.0)
