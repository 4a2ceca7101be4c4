"""What the hand-written shell calls besides the drivers themselves. It is translated, and never run."""

import numpy as np

from counterplay.tanks.bots import runtime
from counterplay.tanks.bots.runtime import Program
from counterplay.tanks.brain.pilot.driving import give_orders, perceive, start_pilot
from counterplay.tanks.brain.pilot.network import Network
from counterplay.tanks.brain.pilot.state import Pilot
from counterplay.tanks.engine import rules
from counterplay.tanks.engine.movement import face, refresh_box
from counterplay.tanks.engine.radar import point_radar
from counterplay.tanks.engine.state import Event, Tank


def begin_round(tank: Tank, advanced: bool, shares_scans: bool) -> None:
    tank.alive, tank.leader, tank.shells = True, tank.energy > rules.START_ENERGY, rules.ENDLESS_SHELLS
    tank.advanced, tank.shares_scans = advanced, shares_scans and tank.teammates != 0
    tank.speed_cap, tank.turn_cap = rules.TOP_SPEED, rules.BODY_RATE
    tank.gun_free_of_body = tank.radar_free_of_gun = False
    tank.radar_free_of_body = tank.radar_body_flag_set = False


def begin_turn(tank: Tank) -> None:
    """Works out what the engine keeps up and the real game does not tell."""
    tank.shot_power, tank.scans, tank.event_count = 0.0, False, 0
    face(tank, tank.heading)
    point_radar(tank)
    refresh_box(tank)


def seed(owner: Program | Pilot, stream: np.uint64) -> None:
    owner.stream = stream


def start_driving(
    pilot: Pilot, tank: Tank, network: Network, weights: np.ndarray, scratch: np.ndarray
) -> None:
    start_pilot(pilot, tank)
    give_orders(pilot, tank, network, weights, scratch)


def keep_driving(
    pilot: Pilot, tank: Tank, network: Network, weights: np.ndarray, scratch: np.ndarray, decided: bool
) -> None:
    perceive(pilot, tank)
    if not decided:
        give_orders(pilot, tank, network, weights, scratch)


# For a plain robot the game delivers the events, and says when each wait is over.


def begin_handler(program: Program, tank: Tank, depth: int, event: Event) -> bool:
    """Runs the event's handler until it first waits. False if there is none."""
    if not program.handles[event.kind]:
        return False
    runtime._begin_handler(program.frames[depth], event)
    resume(program, tank, depth)
    return True


def resume(program: Program, tank: Tank, depth: int) -> None:
    program.depth, frame = depth, program.frames[depth]
    frame.resume = runtime.call(program, tank, 0, frame.routine)


def wait_of(program: Program, depth: int) -> int:
    return program.frames[depth].wait if program.frames[depth].resume > 0 else runtime.FOR_EVER
