"""Running a bot as plain Python. The engine calls it as it calls a compiled one, so all rules are shared."""

import copy
import dataclasses
import functools
import inspect
import itertools
import operator
import random
import traceback
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from counterplay.core.compiling import entry
from counterplay.core.jit.python_calls import python_callback
from counterplay.core.records import Record, UInt64
from counterplay.core.streams import random_uniform
from counterplay.tanks.bots import runtime, watchdog
from counterplay.tanks.bots.mistakes import routines_of, suggest_member
from counterplay.tanks.bots.robot import EVENT_FIELDS, Kept, Robot
from counterplay.tanks.bots.runtime import Program
from counterplay.tanks.engine.state import Tank

_PACKAGE = Path(__file__).parents[2]
_WAITING = 1
_bots: dict[int, "PlainBot"] = {}
_numbers = itertools.count(1)
_host: "Host | None" = None  # the one that is playing


@dataclasses.dataclass(frozen=True)
class _Routine:
    name: str
    # Copies the fields of the engine's event that this handler is promised. None if it takes no event.
    read_event: Callable[[Any], Any] | None


class PlainBot:
    """`address` is that of a compiled `entry_point`."""

    def __init__(self, robot: type[Robot], address: int, digest: str) -> None:
        self.robot, self._address, self._digest, self._number = robot, address, digest, next(_numbers)
        self.routines = {
            number: _Routine(name, _event_reader(name) if takes_event else None)
            for number, (name, takes_event) in routines_of(robot).items()
        }
        members = inspect.getmembers_static(robot, lambda value: not hasattr(value, "__get__"))
        self.variables = {name: value for name, value in members if not name.startswith("__")}
        _bots[self._number] = self

    def fresh_memory(self) -> np.ndarray:
        return np.zeros(0, np.uint8)

    def install(self, program: Program, tank: Tank, memory_offset: int) -> None:
        program.address, program.plain_bot = np.uint64(self._address), self._number
        program.handles[list(self.routines)] = tank.reads_bearings = True

    def authors_digest(self) -> str:
        return self._digest

    def describe_failure(self, program: Program, turn: int, error: BaseException | None) -> str:
        assert error is not None
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [frame for frame in report.stack if _PACKAGE not in Path(frame.filename).parents]
        hint = ""
        if isinstance(error, AttributeError) and isinstance(error.obj, Robot) and error.name:
            hint = suggest_member(error.name, dir(error.obj))
        text = "".join(report.format()).rstrip()
        return f"raised an error on turn {turn}.{'' if 'Did you mean' in text else hint}\n{text}"


@functools.cache
def _event_reader(handler: str) -> Callable[[Any], Any]:
    fields = ("time", *EVENT_FIELDS[handler])
    kind = dataclasses.make_dataclass(f"{handler[3:].title().replace('_', '')}Event", fields)
    read = operator.attrgetter(*fields)
    return lambda event: kind(*read(event))


class _Stream(Record):
    stream: UInt64


@entry
def _draw(streams: np.ndarray) -> float:
    return random_uniform(streams[0])


@functools.cache
def _view_type(layout: np.dtype) -> Any:
    """Python reads a ctypes field many times faster than a NumPy record's, and gets its own numbers."""
    return np.ctypeslib.as_ctypes_type(layout)


class _Seat:
    """One bot in one battle."""

    def __init__(self, records: np.ndarray, program_address: int, tank_address: int) -> None:
        program_offset, tank_offset = (
            place - records.ctypes.data for place in (program_address, tank_address)
        )
        memory = records.view(np.uint8)
        self.arena = program_offset // records.itemsize
        self.program = _view_type(Program.dtype).from_buffer(memory, program_offset)
        self.tank = _view_type(Tank.dtype).from_buffer(memory, tank_offset)
        self._frames = [(frame, frame.event[0]) for frame in self.program.frames]
        self._streams = np.frombuffer(self.program, _Stream.dtype, 1, type(self.program).stream.offset)
        self._bot = _bots[self.program.plain_bot]
        self._robot = self._bot.robot.__new__(self._bot.robot)
        self._kept: dict[str, Any] = {}
        self._waiting: dict[int, Coroutine[int, None, Any]] = {}  # by depth

    def start_round(self) -> None:
        robot: Any = self._robot
        variables = vars(robot)
        self._kept = {name: variables[name] for name in self._kept if name in variables}
        # The last round's `finally` blocks run now, and must give no orders in this one.
        robot.tank, robot.program = copy.copy(self.tank), copy.copy(self.program)
        self._waiting.clear()
        variables.clear()
        robot.tank, robot.program = self.tank, self.program
        if type(robot).random is Robot.random:
            robot.random = functools.partial(_draw, self._streams)
        for name, value in self._bot.variables.items():
            variables[name] = self._first_value(name, value)
        robot.__init__()
        if robot.tank is not self.tank or robot.program is not self.program:
            raise AttributeError("the names tank and program are taken by the game. Choose another.")
        for name, value in list(variables.items()):
            if isinstance(value, Kept):
                variables[name] = self._first_value(name, value)

    def _first_value(self, name: str, declared: Any) -> Any:
        if not isinstance(declared, Kept):
            return _own_copy(declared)
        if name not in self._kept:
            self._kept[name] = _own_copy(declared.first_value)
        return self._kept[name]

    def resume(self, number: int) -> int:
        depth = self.program.depth
        frame, event = self._frames[depth]
        if frame.resume == 0:
            routine = self._bot.routines.get(number)
            if routine is None:
                return runtime.FINISHED
            method = getattr(self._robot, routine.name)
            begun = method(routine.read_event(event)) if routine.read_event else method()
            if not inspect.iscoroutine(begun):
                return runtime.FINISHED
            self._waiting[depth] = begun
        try:
            wait = self._waiting[depth].send(None)
        except StopIteration:
            return runtime.FINISHED
        if wait is None:
            self._waiting[depth].throw(RuntimeError("A bot can await only its own actions, not asyncio's."))
        frame.wait = wait
        return _WAITING


def _own_copy(value: Any) -> Any:
    try:
        return copy.deepcopy(value)
    except TypeError:  # A file, a lock or a module is shared.
        return value


class Host:
    """Keeps the plain bots of some arenas. Each arena has its own state of `random` and `np.random`."""

    def __init__(self, records: np.ndarray) -> None:
        self._records = records
        self._seats: dict[int, _Seat] = {}  # by the program's address
        self._chances: dict[int, tuple[Any, Any]] = {}  # by arena
        self._arena: int | None = None  # whose state those modules hold

    def run(self, entry: Callable[..., Any], *arguments: Any) -> Any:
        """Calls compiled code that plays in those arenas. Threads take turns, as they would for the GIL."""
        global _host
        with watchdog.watching() as self.watch:
            outer, state, generator = _host, random.getstate(), get_bit_generator()
            try:
                _host = self
                set_bit_generator(self._generator)
                return entry(*arguments)
            finally:
                self._enter_arena(None)
                _host = outer
                random.setstate(state)
                set_bit_generator(generator)

    @functools.cached_property
    def _generator(self) -> np.random.BitGenerator:
        return np.random.PCG64(0)

    def _enter_arena(self, arena: int | None) -> None:
        if self._arena is not None:
            self._chances[self._arena] = random.getstate(), np.random.get_state(legacy=False)
        self._arena = arena
        if arena is not None and arena in self._chances:
            random.setstate(self._chances[arena][0])
            np.random.set_state(self._chances[arena][1])

    def call(self, program: int, tank: int, routine: int) -> int:
        if routine == runtime.NEW_BATTLE:
            self._seats[program] = _Seat(self._records, program, tank)
        seat = self._seats.get(program)
        if seat is None:
            raise RuntimeError("A bot in plain Python cannot be copied in mid-battle. Reset with a seed.")
        if seat.arena != self._arena:
            self._enter_arena(seat.arena)
        if routine == runtime.NEW_BATTLE:
            seed = seat.program.stream + seat.tank.round_number
            random.seed(seed)
            set_bit_generator(np.random.PCG64(seed))
        elif routine == runtime.NEW_ROUND:
            seat.start_round()
        else:
            return seat.resume(routine)
        return runtime.FINISHED


def _call_host(program: int, tank: int, routine: int) -> int:
    assert _host is not None, "Bots in plain Python play only through `Host.run`."
    _host.watch.call = object()
    try:
        return _host.call(program, tank, routine)
    finally:
        _host.watch.call = None


_call_python = python_callback(_call_host, runtime.FAILED)


def entry_point(program: Program, tank: Tank, memory: int, routine: int) -> int:
    return _call_python((program, tank, routine))
