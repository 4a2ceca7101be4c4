"""Starting battles and rounds, and the order of one turn."""

from counterplay.core.compiling import inlined, kernel
from counterplay.core.streams import random_uniform
from counterplay.tanks.engine import rules
from counterplay.tanks.engine.bullets import fire, move_bullets
from counterplay.tanks.engine.energy import settle_deaths
from counterplay.tanks.engine.geometry import FULL_TURN
from counterplay.tanks.engine.movement import boxes_overlap, face, move_tanks, refresh_box
from counterplay.tanks.engine.radar import point_radar, scan, share_scans
from counterplay.tanks.engine.rules import BOX
from counterplay.tanks.engine.state import NOBODY, Battle, Tank
from counterplay.tanks.engine.tank_sets import take_first

_PLACEMENT_TRIES = 1000


@kernel
def start_battle(battle: Battle) -> None:
    battle.round_number, battle.lost_energy = -1, 0.0
    for index in range(battle.tank_count):
        battle.tanks[index].box_x = battle.tanks[index].box_y = -BOX


@kernel
def start_round(battle: Battle) -> None:
    battle.round_number += 1
    battle.time = battle.idle_turns = battle.apart_until = battle.died = 0
    battle.bullets_fired = battle.bullet_count = battle.ended_count = 0
    battle.decided, battle.winner = False, NOBODY
    battle.living = (1 << battle.tank_count) - 1
    for index in range(battle.tank_count):
        score = battle.scores[index]
        score.survival = score.last_survivor = score.firsts = 0.0
        score.bullet_damage = score.bullet_kill = score.ram_damage = score.ram_kill = 0.0
        for victim in range(battle.tank_count):
            battle.tallies[index, victim] = 0.0
        _renew(battle, battle.tanks[index])
        _place_at_random(battle, battle.tanks[index])


@inlined
def _renew(battle: Battle, tank: Tank) -> None:
    tank.energy = rules.START_ENERGY + rules.LEADER_BONUS * tank.leader
    tank.heat, tank.shells = rules.START_HEAT, battle.shells
    tank.velocity = tank.shot_power = tank.sweep = tank.gun_lead = 0.0
    tank.distance_left = tank.turn_left = tank.gun_left = tank.radar_left = 0.0
    tank.speed_cap, tank.turn_cap = rules.TOP_SPEED, rules.BODY_RATE
    tank.gun_free_of_body = tank.radar_free_of_gun = False
    tank.radar_free_of_body = tank.radar_body_flag_set = False
    tank.scans = tank.blocked = tank.overshooting = False
    tank.alive = True
    tank.time = tank.event_count = tank.report_count = 0
    tank.round_number, tank.others = battle.round_number, battle.tank_count - 1


@inlined
def _place_at_random(battle: Battle, tank: Tank) -> None:
    for _ in range(_PLACEMENT_TRIES):
        x = BOX + random_uniform(battle) * (battle.width - 2 * BOX)
        y = BOX + random_uniform(battle) * (battle.height - 2 * BOX)
        place(tank, x, y, random_uniform(battle) * FULL_TURN)
        clear = True
        for index in range(battle.tank_count):
            clear &= index == tank.number or not boxes_overlap(tank, battle.tanks[index])
        if clear:
            return


@inlined
def place(tank: Tank, x: float, y: float, heading: float) -> None:
    """Only at the start of a round: the engine relies on tanks moving no faster than they can drive."""
    tank.x, tank.y = x, y
    tank.gun_heading = tank.radar_heading = heading
    face(tank, heading)
    point_radar(tank)
    refresh_box(tank)


@inlined
def play_turn(battle: Battle) -> None:
    """Carries out the standing orders. Scores count as they stand when `battle.decided` is first set."""
    time = battle.time = battle.time + 1
    battle.died = battle.ended_count = 0
    for index in range(battle.tank_count):
        tank = battle.tanks[index]
        tank.time, tank.event_count = time, 0
        if tank.shot_power > 0 and tank.alive:
            fire(battle, tank)
    move_bullets(battle)
    move_tanks(battle)
    waiting = battle.living
    while waiting:
        index, waiting = take_first(waiting)
        tank = battle.tanks[index]
        if tank.scans:
            tank.scans = False
            scan(battle, tank, index)
        if tank.shares_scans:
            share_scans(battle, tank)
    if battle.died:
        settle_deaths(battle)
    battle.idle_turns += 1
