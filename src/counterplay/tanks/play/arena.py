"""A battle together with whatever drives its tanks: bots' programs and learners' pilots."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

import numpy as np

from counterplay.core.compiling import inlined, kernel, shared
from counterplay.core.errors import InputError
from counterplay.core.jit.python_calls import take_error
from counterplay.core.records import Floats32, Ints, Record, Records
from counterplay.core.streams import random_bits
from counterplay.tanks.bots.build import CompiledBot, build
from counterplay.tanks.bots.plain import Host, PlainBot
from counterplay.tanks.bots.robot import Robot
from counterplay.tanks.bots.runtime import Program, start_program
from counterplay.tanks.bots.watchdog import StuckError
from counterplay.tanks.brain.pilot.driving import start_pilot
from counterplay.tanks.brain.pilot.network import MAX_WIDTH, Network
from counterplay.tanks.brain.pilot.policy import Controls, Policy
from counterplay.tanks.brain.pilot.state import NO_PILOT, Pilot
from counterplay.tanks.engine.rules import MAX_TANKS
from counterplay.tanks.engine.setup import Conditions, configure
from counterplay.tanks.engine.state import Battle
from counterplay.tanks.engine.turn import start_battle, start_round
from counterplay.tanks.play.rewards import Account, open_account, update_account, withdraw

Driver = type[Robot] | Policy | Controls
Sides = Sequence[Sequence[Driver]]


class Arena(Record):
    rounds_left: int  # in this battle
    team_spirit: float  # the weight of teammates' points in a logged reward
    piloted: int  # bit i is set if tank i has a pilot, and not a program
    failed: bool  # a bot's program has
    logged: Annotated[Ints, MAX_TANKS]  # each tank's rows in the log of decisions
    accounts: Annotated[Records[Account], MAX_TANKS]
    networks: Annotated[Records[Network], MAX_TANKS]
    programs: Annotated[Records[Program], MAX_TANKS]
    battle: Battle
    activations: Annotated[Floats32, 2, MAX_WIDTH]
    pilots: Annotated[Records[Pilot], MAX_TANKS]


class Arenas:
    """`count` arenas with the same sides. Tanks are numbered side by side, in the order given."""

    def __init__(self, sides: Sides, conditions: Conditions, count: int = 1) -> None:
        self.drivers = [driver for side in sides for driver in side]
        self.sides = [number for number, side in enumerate(sides) for _ in side]
        self.records = np.zeros(count, Arena.dtype)
        self._host = Host(self.records)
        self.memory = np.zeros((count, 0), np.uint8)
        self._memory_offsets: dict[tuple[int, type], int] = {}
        configure(self.records[0].battle, conditions, self.sides)
        self._install(range(len(self.drivers)))
        rows = self.records.view(np.uint8).reshape(count, -1)
        rows[1:] = rows[0]

    def copy(self) -> "Arenas":
        twin = object.__new__(Arenas)
        # As bytes, because NumPy copies structured arrays field by field.
        records = self.records.view(np.uint8).copy().view(Arena.dtype)
        vars(twin).update(vars(self), records=records, memory=self.memory.copy(), drivers=[*self.drivers])
        twin._memory_offsets, twin._host = dict(self._memory_offsets), Host(records)
        return twin

    def change_side(self, side: int, drivers: Sequence[Driver]) -> None:
        """Between rounds, hands a side of the first arena to other drivers. Pilots keep their memory."""
        first = self.sides.index(side)
        if self.drivers[first : first + len(drivers)] != list(drivers):
            self.drivers[first : first + len(drivers)] = drivers
            self._install(range(first, first + len(drivers)))

    def variables_of(self, number: int) -> np.ndarray:
        """A live view, of length 1, of the variables of a compiled bot in the first arena."""
        driver = self.drivers[number]
        assert isinstance(driver, type)
        bot = build(driver)
        assert isinstance(bot, CompiledBot)
        start = self._memory_offsets[number, driver]
        return self.memory[0, start : start + bot.variables.itemsize].view(bot.variables)

    def play(self, entry: Callable[..., Any], *arguments: Any) -> Any:
        """Calls a compiled `entry(records, memory, weights, *arguments)` that plays in the first arena."""
        arguments = (self.records, self.memory, self.weights, *arguments)
        outcome = self._host.run(entry, *arguments) if self.has_plain_bots else entry(*arguments)
        if self.records["failed"][0]:
            self.raise_if_failed()
        return outcome

    def raise_if_failed(self) -> None:
        error = take_error()
        if error and not isinstance(error, Exception | StuckError):  # such as Ctrl-C
            raise error
        for arena in self.records[self.records["failed"]]:
            for driver, program in zip(self.drivers, arena.programs, strict=False):
                if program.failed and isinstance(driver, type):
                    failure = build(driver).describe_failure(program, arena.battle.time, error)
                    raise InputError(f"The bot {driver.__name__} {failure}") from error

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
                arena.programs[number].newly_fielded, tank.advanced = True, driver.advanced
                tank.shares_scans = driver.shares_scans and tank.teammates != 0
                bot.install(arena.programs[number], tank, self._memory_offsets[number, driver])
            else:
                controls = driver.controls if isinstance(driver, Policy) else driver
                controls.install(arena.pilots[number], tank)
        bots = [build(driver) for driver in self.drivers if isinstance(driver, type)]
        self.has_plain_bots = any(isinstance(bot, PlainBot) for bot in bots)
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
    return np.int64(memory.ctypes.data) + index * memory.strides[0]  # type: ignore[return-value]


@shared
def begin_battle(arena: Arena, seed: np.uint64, rounds: int) -> None:
    battle = arena.battle
    arena.rounds_left, battle.stream = rounds, seed
    for index in range(battle.tank_count):
        arena.pilots[index].stream = arena.programs[index].stream = random_bits(battle)
    start_battle(battle)


@shared
def begin_round(arena: Arena, memory: int) -> None:
    arena.rounds_left -= 1
    start_round(arena.battle)
    wake_drivers(arena, memory)


@shared
def wake_drivers(arena: Arena, memory: int) -> None:
    arena.piloted = 0
    for index in range(arena.battle.tank_count):
        open_account(arena.accounts[index])
        if arena.pilots[index].controls == NO_PILOT:
            start_program(arena.programs[index], arena.battle.tanks[index], memory)
            arena.failed |= arena.programs[index].failed
        else:
            arena.piloted |= 1 << index
            start_pilot(arena.pilots[index], arena.battle.tanks[index])


@kernel
def take_points(arena: Arena, index: int, team_spirit: float) -> tuple[float, float]:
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
def take_reward(arena: Arena, index: int) -> float:
    won, given = take_points(arena, index, 0.0)
    return won - given
