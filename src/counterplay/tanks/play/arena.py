"""A battle together with whatever drives its tanks: bots' programs and learners' pilots."""

from collections.abc import Sequence

import numpy as np

from counterplay.core.compiling import Record, inlined, keep_out_of_line, kernel, shared
from counterplay.core.errors import InputError
from counterplay.core.records import record
from counterplay.core.streams import random_bits
from counterplay.tanks.bots.build import build
from counterplay.tanks.bots.robot import Robot
from counterplay.tanks.bots.runtime import (
    LOOP_PASSES_PER_TURN,
    PROGRAM,
    continue_program,
    end_program,
    start_program,
)
from counterplay.tanks.brain.pilot.controls import steer
from counterplay.tanks.brain.pilot.network import ACTIVATIONS, NETWORK
from counterplay.tanks.brain.pilot.policy import Controls, Policy
from counterplay.tanks.brain.pilot.sensing import perceive, start_pilot
from counterplay.tanks.brain.pilot.state import NO_PILOT, PILOT
from counterplay.tanks.engine import rules
from counterplay.tanks.engine.setup import Conditions, configure
from counterplay.tanks.engine.state import Battle
from counterplay.tanks.engine.tank_sets import take_first
from counterplay.tanks.engine.turn import play_turn, start_battle, start_round
from counterplay.tanks.play.rewards import ACCOUNT, open_account, update_account, withdraw

Driver = type[Robot] | Policy | Controls
Sides = Sequence[Sequence[Driver]]

ARENA = record(
    rounds_left="i8",  # in this battle
    team_spirit="f8",  # the weight of teammates' points in a logged reward
    piloted="i8",  # bit i is set if tank i has a pilot, and not a program
    failed="?",  # a bot's program has
    accounts=(ACCOUNT, rules.MAX_TANKS),
    networks=(NETWORK, rules.MAX_TANKS),
    pilots=(PILOT, rules.MAX_TANKS),
    programs=(PROGRAM, rules.MAX_TANKS),
    battle=Battle.dtype,
    activations=ACTIVATIONS,
)


class Arenas:
    """`count` arenas with the same sides. Tanks are numbered side by side, in the order given."""

    def __init__(self, sides: Sides, conditions: Conditions, count: int = 1) -> None:
        self.drivers = [driver for side in sides for driver in side]
        self.sides = [number for number, side in enumerate(sides) for _ in side]
        self.records = np.zeros(count, ARENA)
        self.memory = np.zeros((count, 0), np.uint8)
        self._memory_offsets: dict[tuple[int, type], int] = {}
        configure(self.records[0].battle, conditions, self.sides)
        self._install(range(len(self.drivers)))
        rows = self.records.view(np.uint8).reshape(count, -1)
        rows[1:] = rows[0]

    def copy(self) -> "Arenas":
        twin = object.__new__(Arenas)
        # As bytes, because NumPy copies structured arrays field by field.
        records = self.records.view(np.uint8).copy().view(ARENA)
        vars(twin).update(vars(self), records=records, memory=self.memory.copy(), drivers=[*self.drivers])
        twin._memory_offsets = dict(self._memory_offsets)
        return twin

    def change_side(self, side: int, drivers: Sequence[Driver]) -> None:
        """Between rounds, hands a side of the first arena to other drivers. Pilots keep their memory."""
        first = self.sides.index(side)
        if self.drivers[first : first + len(drivers)] != list(drivers):
            self.drivers[first : first + len(drivers)] = drivers
            self._install(range(first, first + len(drivers)))

    def raise_if_failed(self) -> None:
        for arena in self.records[self.records["failed"]]:
            for driver, program in zip(self.drivers, arena.programs, strict=False):
                if program.failed and isinstance(driver, type):
                    cause = "raised an error, such as an index out of range"
                    if program.fuel < 0:
                        cause = f"looped {LOOP_PASSES_PER_TURN:,} times without an `await`"
                    message = f"The bot {driver.__name__} {cause}, on turn {arena.battle.time}."
                    if program.place:
                        message += f" It had last reached {build(driver).line_of(program.place)}."
                    raise InputError(message)

    def _install(self, numbers: range) -> None:
        arena = self.records[0]
        for number in numbers:
            driver, tank = self.drivers[number], arena.battle.tanks[number]
            arena.pilots[number].controls, arena.networks[number].layers = NO_PILOT, 0
            arena.programs[number].handles = False
            if isinstance(driver, type):
                bot = build(driver)
                if (number, driver) not in self._memory_offsets:
                    self._memory_offsets[number, driver] = self.memory.shape[1]
                    self.memory = np.hstack([self.memory, np.tile(bot.fresh_memory(), (len(self.memory), 1))])
                bot.install(arena.programs[number], tank, self._memory_offsets[number, driver])
            else:
                controls = driver.controls if isinstance(driver, Policy) else driver
                controls.install(arena.pilots[number], tank)
        self._gather_weights()

    def _gather_weights(self) -> None:
        offsets, vectors = {}, [np.zeros(0, np.float32)]
        for network, driver in zip(self.records[0].networks, self.drivers, strict=False):
            if isinstance(driver, Policy):
                vector, sizes = driver.packed
                if driver not in offsets:
                    offsets[driver] = sum(map(len, vectors))
                    vectors.append(vector)
                network.offset, network.layers = offsets[driver], len(sizes) - 1
                network.sizes[: len(sizes)] = sizes
        # Vector loads that straddle cache lines take twice as long.
        room = np.empty(sum(map(len, vectors)) + 16, np.float32)
        self.weights = room[-room.ctypes.data % 64 // 4 :][: len(room) - 16]
        np.concatenate(vectors, out=self.weights)


@inlined
def address_of(memory: np.ndarray, index: int) -> int:
    """Where arena `index` keeps its bots' variables."""
    return np.int64(memory.ctypes.data) + index * memory.shape[1]


@shared
def begin_battle(arena: Record, seed: np.uint64, rounds: int) -> None:
    battle = arena.battle
    arena.rounds_left, battle.stream = rounds, seed
    for index in range(battle.tank_count):
        arena.pilots[index].stream = arena.programs[index].stream = random_bits(battle)
    start_battle(battle)


@shared
def begin_round(arena: Record, memory: int) -> None:
    arena.rounds_left -= 1
    start_round(arena.battle)
    wake_drivers(arena, memory)


@shared
def wake_drivers(arena: Record, memory: int) -> None:
    arena.piloted = 0
    for index in range(arena.battle.tank_count):
        open_account(arena.accounts[index])
        if arena.pilots[index].controls == NO_PILOT:
            start_program(arena.programs[index], arena.battle.tanks[index], memory)
            arena.failed |= arena.programs[index].failed
        else:
            arena.piloted |= 1 << index
            start_pilot(arena.pilots[index], arena.battle.tanks[index])


@shared
def advance(arena: Record, memory: int, until: int) -> None:
    """Plays on to turn `until`, or until the round is decided or a bot fails."""
    battle, piloted = arena.battle, arena.piloted
    while battle.time < until and not battle.decided and not arena.failed:
        if piloted:
            _steer_all(arena)
        play_turn(battle)
        if piloted:
            _perceive_all(arena)
        waiting = battle.living & ~piloted
        while waiting:
            index, waiting = take_first(waiting)
            if not continue_program(arena.programs[index], battle.tanks[index], memory):
                arena.failed = True
        if battle.died:
            _close_accounts(arena, memory)


@kernel
def _steer_all(arena: Record) -> None:
    keep_out_of_line()
    waiting = arena.battle.living & arena.piloted
    while waiting:
        index, waiting = take_first(waiting)
        steer(arena.pilots[index], arena.battle.tanks[index])


@kernel
def _perceive_all(arena: Record) -> None:
    keep_out_of_line()
    waiting = arena.battle.living & arena.piloted
    while waiting:
        index, waiting = take_first(waiting)
        perceive(arena.pilots[index], arena.battle.tanks[index])


@kernel
def _close_accounts(arena: Record, memory: int) -> None:
    keep_out_of_line()
    waiting = arena.battle.died
    while waiting:
        index, waiting = take_first(waiting)
        update_account(arena.accounts[index], arena.battle, index)
        end_program(arena.programs[index], arena.battle.tanks[index], memory)
        arena.failed |= arena.programs[index].failed


@shared
def take_points(arena: Record, index: int, team_spirit: float) -> tuple[float, float]:
    """What a tank has won and given away since the last call, plus `team_spirit` of its teammates'."""
    battle, won, given = arena.battle, 0.0, 0.0
    for other in range(battle.tank_count):
        weight = 1.0 if other == index else team_spirit * (battle.tanks[index].teammates >> other & 1)
        if weight > 0:
            account = arena.accounts[other]
            if battle.tanks[other].alive:
                update_account(account, battle, other)
            won, given = won + weight * account.won, given + weight * account.given
    return withdraw(arena.accounts[index], won, given)


@inlined
def take_reward(arena: Record, index: int) -> float:
    won, given = take_points(arena, index, 0.0)
    return won - given
