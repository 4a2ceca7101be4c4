"""Gaining and losing energy, death, and the points that come of them."""

from counterplay.core.compiling import inlined, keep_out_of_line, kernel
from counterplay.tanks.engine import rules
from counterplay.tanks.engine.state import NOBODY, ROBOT_DEATH, Battle, Tank, add_event
from counterplay.tanks.engine.tank_sets import without

_POOL_SIZE = 10.0


@inlined
def disable(tank: Tank) -> None:
    tank.energy = tank.distance_left = tank.turn_left = 0.0


@inlined
def change_energy(tank: Tank, change: float) -> None:
    tank.energy += change
    if tank.energy < 0.01:
        disable(tank)


@inlined
def _count_as_activity(battle: Battle, loss: float) -> None:
    battle.lost_energy += loss
    while battle.lost_energy >= _POOL_SIZE:
        battle.lost_energy -= _POOL_SIZE
        battle.idle_turns = 0


@kernel
def charge(battle: Battle, tank: Tank, loss: float) -> None:
    """A loss that holds off the inactivity penalty."""
    _count_as_activity(battle, loss)
    change_energy(tank, -loss)


@kernel
def kill(battle: Battle, tank: Tank) -> None:
    keep_out_of_line()
    _count_as_activity(battle, _POOL_SIZE)
    tank.alive = False
    battle.living = without(battle.living, tank.number)
    battle.died |= 1 << tank.number
    for index in range(battle.tank_count):
        other = battle.tanks[index]
        if index != tank.number:
            other.others -= 1
        if tank.leader and other.alive and other.side == tank.side:
            charge(battle, other, rules.LEADER_PENALTY)


@kernel
def team_tally(battle: Battle, killer: Tank, victim: Tank) -> float:
    tally = 0.0
    for index in range(battle.tank_count):
        if battle.tanks[index].side == killer.side:
            tally += battle.tallies[index, victim.number]
    return tally


@kernel
def settle_deaths(battle: Battle) -> None:
    """Scores and announces this turn's deaths, and decides the round if one side at most is left."""
    keep_out_of_line()
    side_left, contested = NOBODY, False
    for index in range(battle.tank_count):
        tank = battle.tanks[index]
        if not tank.alive:
            continue
        contested |= side_left != NOBODY and side_left != tank.side
        side_left = tank.side
        for dead in range(battle.tank_count):
            if battle.died >> dead & 1:
                add_event(tank, ROBOT_DEATH, dead)
                if battle.tanks[dead].side != tank.side:
                    battle.scores[index].survival += rules.SURVIVAL_POINTS
    if contested or battle.decided:
        return
    battle.decided, battle.winner = True, side_left
    losers, first_winner = 0, NOBODY
    for index in range(battle.tank_count):
        if battle.tanks[index].side != side_left:
            losers += 1
        elif first_winner == NOBODY:
            first_winner = index
    for index in range(battle.tank_count):
        if battle.tanks[index].alive:
            battle.scores[index].last_survivor += rules.LAST_SURVIVOR_POINTS * losers
        if index == first_winner or (side_left == NOBODY and battle.died >> index & 1):
            battle.scores[index].firsts += 1
