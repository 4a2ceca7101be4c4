"""The parts of a `Tank` that the engine keeps up and the real game does not tell. Translated, never run."""

from counterplay.tanks.engine import rules
from counterplay.tanks.engine.movement import face, refresh_box
from counterplay.tanks.engine.radar import point_radar
from counterplay.tanks.engine.state import Tank


def begin_round(tank: Tank, advanced: bool, shares_scans: bool) -> None:
    tank.alive, tank.leader, tank.shells = True, tank.energy > rules.START_ENERGY, rules.ENDLESS_SHELLS
    tank.advanced, tank.shares_scans = advanced, shares_scans and tank.teammates != 0
    tank.speed_cap, tank.turn_cap = rules.TOP_SPEED, rules.BODY_RATE
    tank.gun_free_of_body = tank.radar_free_of_gun = False
    tank.radar_free_of_body = tank.radar_body_flag_set = False


def begin_turn(tank: Tank) -> None:
    tank.shot_power, tank.scans, tank.event_count = 0.0, False, 0
    face(tank, tank.heading)
    point_radar(tank)
    refresh_box(tank)
