"""The calls by which a program gives orders. As in the game, a call with NaN is ignored."""

import math

from counterplay.core.compiling import inlined
from counterplay.tanks.engine.rules import BODY_RATE, MAX_POWER, MIN_POWER, TOP_SPEED, clamp
from counterplay.tanks.engine.state import Tank


@inlined
def usable_energy(tank: Tank) -> float:
    return tank.energy - tank.shot_power


@inlined
def can_fire(tank: Tank) -> bool:
    return tank.heat == 0 and tank.shot_power == 0 and tank.energy != 0 and tank.shells > 0


@inlined
def order_drive(tank: Tank, distance: float) -> None:
    if usable_energy(tank) != 0 and not math.isnan(distance):
        tank.distance_left = distance


@inlined
def order_turn(tank: Tank, angle: float) -> None:
    if usable_energy(tank) != 0 and not math.isnan(angle):
        tank.turn_left = angle


@inlined
def order_gun(tank: Tank, angle: float) -> None:
    if not math.isnan(angle):
        tank.gun_left = angle


@inlined
def order_radar(tank: Tank, angle: float) -> None:
    if not math.isnan(angle):
        tank.radar_left = angle


@inlined
def order_speed_cap(tank: Tank, speed: float) -> None:
    if not math.isnan(speed):
        tank.speed_cap = min(abs(speed), TOP_SPEED)


@inlined
def order_turn_cap(tank: Tank, rate: float) -> None:
    if not math.isnan(rate):
        tank.turn_cap = min(abs(rate), BODY_RATE)


@inlined
def order_shot(tank: Tank, power: float) -> bool:
    """Whether the order was accepted."""
    if not can_fire(tank) or math.isnan(power):
        return False
    tank.shot_power = min(tank.energy, clamp(power, MIN_POWER, MAX_POWER))
    tank.shot_heading = tank.gun_heading
    return True


@inlined
def free_radar_of_gun(tank: Tank, free: bool) -> None:
    tank.radar_free_of_gun = free
    if not tank.radar_body_flag_set:
        tank.radar_free_of_body = free


@inlined
def free_radar_of_body(tank: Tank, free: bool) -> None:
    tank.radar_free_of_body = free
    tank.radar_body_flag_set = True
