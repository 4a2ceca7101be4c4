"""Playing a line-up in the real game: relays' turns go into Tank records, and standing orders come out."""

import math
from typing import Annotated

import numpy as np

from counterplay.core.compiling import entry, kernel
from counterplay.core.errors import InputError
from counterplay.core.records import Record, Records
from counterplay.tanks.brain.pilot.driving import give_orders
from counterplay.tanks.brain.pilot.sensing import perceive, start_pilot
from counterplay.tanks.engine import state
from counterplay.tanks.engine.radar import share_scans
from counterplay.tanks.engine.rules import MAX_TANKS
from counterplay.tanks.engine.state import MAX_EVENTS, Battle, Tank, add_event
from counterplay.tanks.engine.turn import start_round
from counterplay.tanks.play.arena import Arenas, begin_battle


# Link.java writes and reads these layouts.
class Status(Record):
    alive: float
    time: float
    others: float
    x: float
    y: float
    heading: float
    gun_heading: float
    radar_heading: float
    velocity: float
    energy: float
    heat: float
    distance_left: float
    turn_left: float
    gun_left: float
    radar_left: float


class Happening(Record):
    to: float
    kind: float
    other: float
    bearing: float
    distance: float
    heading: float
    velocity: float
    energy: float
    detail: float  # a power, or whether a ram was its own fault


class Turn(Record):
    event_count: float
    statuses: Annotated[Records[Status], MAX_TANKS]
    events: Annotated[Records[Happening], MAX_TANKS * MAX_EVENTS]


class Orders(Record):
    distance_left: float
    turn_left: float
    gun_left: float
    radar_left: float
    gun_free_of_body: float
    radar_free_of_gun: float
    radar_free_of_body: float
    shot_power: float


# The game delivers events by priority, and a pilot takes them in the order they happened.
_BEFORE_SCANS = (
    *(state.HIT_BY_BULLET, state.BULLET_HIT, state.BULLET_HIT_BULLET, state.BULLET_MISSED),
    *(state.HIT_WALL, state.HIT_ROBOT),
)


class Pilots:
    """The policies in the first of `arenas`, through one battle. `seed` gives their native draws."""

    def __init__(self, arenas: Arenas, seed: int, rounds: int) -> None:
        self.arenas, self._seed, self._rounds = arenas, np.uint64(seed), rounds
        self._turns, self._orders = np.zeros(1, Turn.dtype), np.zeros(MAX_TANKS, Orders.dtype)
        self._inbox, self._outbox = self._turns.view(np.uint8).data, self._orders.view(np.uint8).data

    def answer(self, turn: bytes) -> bytes:
        self._inbox[: len(turn)] = turn
        arenas = self.arenas
        if not _take_turn(
            arenas.records, arenas.weights, self._seed, self._rounds, self._turns, self._orders
        ):
            raise InputError("A relay robot missed a turn of the real game, so the battle was abandoned.")
        return self._outbox.tobytes()


@entry
def _take_turn(
    arenas: np.ndarray,
    weights: np.ndarray,
    seed: np.uint64,
    rounds: int,
    turns: np.ndarray,
    orders: np.ndarray,
) -> bool:
    """False if a turn was missed."""
    arena, turn = arenas[0], turns[0]
    battle, time = arena.battle, 0
    for index in range(battle.tank_count):
        time = max(time, int(turn.statuses[index].time))
    if time == 0:
        if arena.rounds_left == 0:
            begin_battle(arena, seed, rounds)
        arena.rounds_left -= 1
        start_round(battle)
    elif time != battle.time + 1:
        return False
    battle.time = time
    _sense(battle, turn)
    for index in range(battle.tank_count):
        pilot, tank = arena.pilots[index], battle.tanks[index]
        if not tank.alive:
            continue
        if tank.time != time:
            return False
        if time == 0:
            start_pilot(pilot, tank)
        else:
            perceive(pilot, tank)
        if pilot.enemies:
            give_orders(pilot, tank, arena.networks[index], weights, arena.activations)
        _copy_orders(orders[index], tank)
    return True


@kernel
def _sense(battle: Battle, turn: Turn) -> None:
    """Only relays count as alive here: of the other robots, nothing is known but what events tell."""
    for index in range(battle.tank_count):
        _copy_status(battle.tanks[index], turn.statuses[index])
    for index in range(battle.tank_count):
        for kind in _BEFORE_SCANS:
            _deliver(battle.tanks[index], turn, kind)
    for index in range(battle.tank_count):
        tank = battle.tanks[index]
        _deliver(tank, turn, state.SCAN)
        if tank.alive and tank.shares_scans and battle.time > 0:
            share_scans(battle, tank)
    for index in range(battle.tank_count):
        _deliver(battle.tanks[index], turn, state.ROBOT_DEATH)


@kernel
def _deliver(tank: Tank, turn: Turn, kind: int) -> None:
    for place in range(int(turn.event_count)):
        given = turn.events[place]
        if given.kind != kind or given.to != tank.number:
            continue
        event = add_event(tank, kind, int(given.other))
        event.bearing, event.distance, event.heading = given.bearing, given.distance, given.heading
        event.velocity, event.energy = given.velocity, given.energy
        event.power, event.at_fault = given.detail, given.detail != 0
        event.x = tank.x + given.distance * math.sin(tank.heading + given.bearing)
        event.y = tank.y + given.distance * math.cos(tank.heading + given.bearing)


@kernel
def _copy_status(tank: Tank, status: Status) -> None:
    tank.alive, tank.time, tank.others = status.alive != 0, int(status.time), int(status.others)
    tank.x, tank.y, tank.velocity = status.x, status.y, status.velocity
    tank.heading, tank.gun_heading, tank.radar_heading = (
        status.heading,
        status.gun_heading,
        status.radar_heading,
    )
    tank.energy, tank.heat = status.energy, status.heat
    tank.distance_left, tank.turn_left = status.distance_left, status.turn_left
    tank.gun_left, tank.radar_left = status.gun_left, status.radar_left
    tank.shot_power, tank.event_count = 0.0, 0


@kernel
def _copy_orders(orders: Orders, tank: Tank) -> None:
    orders.distance_left, orders.turn_left = tank.distance_left, tank.turn_left
    orders.gun_left, orders.radar_left, orders.shot_power = tank.gun_left, tank.radar_left, tank.shot_power
    orders.gun_free_of_body, orders.radar_free_of_gun = tank.gun_free_of_body, tank.radar_free_of_gun
    orders.radar_free_of_body = tank.radar_free_of_body
