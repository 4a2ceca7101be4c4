"""The Java package of one tank: its driver's translation, and the class through which the shell calls it."""

import logging
import re
from typing import Any

import numpy as np
from numba import types

from counterplay.core.errors import InputError
from counterplay.core.jit.arithmetic import dense_block, trailing_zeros, whole
from counterplay.core.jit.memory import call_at, clear
from counterplay.core.records import record
from counterplay.robocode.export import glue
from counterplay.robocode.export.compiler import access, scalars
from counterplay.robocode.export.compiler.code import Block, Line, rendered
from counterplay.robocode.export.compiler.package import Package
from counterplay.robocode.export.compiler.sources import Source, source_of
from counterplay.robocode.export.compiler.statements import Refusal
from counterplay.robocode.export.compiler.values import NOTHING, Struct, Value, general, kind_of
from counterplay.tanks.bots import build, runtime
from counterplay.tanks.bots.mistakes import is_ours
from counterplay.tanks.bots.robot import Robot
from counterplay.tanks.bots.translate import Translation
from counterplay.tanks.brain.pilot import network
from counterplay.tanks.brain.pilot.policy import Policy
from counterplay.tanks.brain.pilot.state import Pilot
from counterplay.tanks.engine import rules, state, tank_sets

_TAKEN = ("Driver", "Shell", "AdvancedShell", "PlainShell", "Roster", "Reports", "Dense", "Runtime", "Record")
_EVENT_KINDS = (
    *("SCAN", "REPORT", "HIT_BY_BULLET", "HIT_WALL", "HIT_ROBOT", "BULLET_HIT", "BULLET_HIT_BULLET"),
    *("BULLET_MISSED", "ROBOT_DEATH", "STATUS", "NOBODY"),
)
_WAITS = ("RESCAN", "DRIVE_DONE", "TURN_DONE", "GUN_DONE", "RADAR_DONE", "FOR_EVER")
# Each way to give an order at once, and the waiting action that is built on it.
_SETTERS: dict[str, Any] = {
    **{"set_drive": Robot.drive, "set_turn": Robot.turn, "set_gun": Robot.swing_gun},
    **{"set_radar": Robot.swing_radar, "set_speed_cap": None, "set_turn_cap": None},
}


class JavaDriver:
    # The hand-written classes that it needs. The robot extends the first.
    hand_written: tuple[str, ...] = ("AdvancedShell", "Reports")

    def __init__(self, advanced: bool, shares_scans: bool) -> None:
        self.package = Package(*_TAKEN)
        self.package.primitives[tank_sets.lowest_bit] = self.package.primitives[trailing_zeros]
        self._fields: list[Line] = []
        self._methods: list[Line] = []
        self.share(rules, "MAX_TANKS")
        self.share(state, *_EVENT_KINDS)
        self.tank = self.keep("TANK", state.Tank.dtype)
        self.define(
            "beginRound()", glue.begin_round, self.tank, *map(scalars.literal, (advanced, shares_scans))
        )
        self.define("beginTurn()", glue.begin_turn, self.tank)
        self.define("addEvent(int kind, int other)", state.add_event, self.tank, *_ints("kind", "other"))

    def classes(self, team: list[str]) -> dict[str, str]:
        """`team` is the class of each tank in its team."""
        classes, names = self.package.classes(), ", ".join(f'"{name}"' for name in team)
        members: list[Line] = [f"static final String[] TEAM = {{{names}}};", *self._fields]
        members += [
            "",
            "// The game allows long for a round to start, but a class that loaded later would cost a turn.",
        ]
        members += [
            Block("static", [f"new {name}();" for name in self.package.homes.values()]),
            *self._methods,
        ]
        return classes | {"Driver": "\n".join(rendered([Block("final class Driver", members)]))}

    def share(self, module: Any, *names: str) -> None:
        self._fields += [f"static final int {name} = {getattr(module, name)};" for name in names]

    def keep(self, name: str, layout: np.dtype, **first_values: Any) -> Value:
        """A record that lasts for the battle."""
        java_type = self.package.java_type(Struct(layout), name.lower())
        kept, lines = Value(Struct(layout), f"Driver.{name}"), []
        for field, value in first_values.items():
            place = access.attribute(kept, field)
            if np.ndim(value):
                lines.append(f"{self.package.records.read(place, np.asarray(value, layout[field].base))};")
            else:
                lines.append(f"{place.code} = {scalars.literal(value, place.kind).code};")
        self._fields.append(f"static final {java_type} {name} = new {java_type}();")
        self._fields += [Block("static", [*lines])] if lines else []
        return kept

    def call(self, function: Any, *arguments: Value) -> Value:
        source = function if isinstance(function, Source) else source_of(function)
        method = self.package.method(source, tuple(general(argument.kind) for argument in arguments))
        return scalars.call(method.result.kind, method.full_name, *arguments)

    def define(self, head: str, function: Any, *arguments: Value) -> None:
        """A method for the shell to call."""
        result = self.call(function, *arguments)
        java_type, verb = (
            ("void", "") if result.kind == NOTHING else (self.package.java_type(result.kind), "return ")
        )
        self._methods += ["", Block(f"static {java_type} {head}", [f"{verb}{result.code};"])]


class JavaPilot(JavaDriver):
    hand_written = (*JavaDriver.hand_written, "Dense")

    def __init__(self, policy: Policy) -> None:
        super().__init__(advanced=True, shares_scans=True)
        self.package.primitives[dense_block] = lambda *given: scalars.call(NOTHING, "Dense.block", *given)
        vector, sizes = policy.packed
        installed = np.zeros(1, Pilot.dtype)[0]
        policy.controls.install(installed, np.zeros(1, state.Tank.dtype)[0])
        settings = {
            name: installed[name] for name in Pilot.dtype.names or () if any(installed[name].tobytes())
        }
        pilot = self.keep("PILOT", Pilot.dtype, **settings)
        sizes = np.pad(sizes, (0, network.MAX_LAYERS + 1 - len(sizes))).tolist()
        layers = self.keep("NETWORK", network.Network.dtype, layers=np.count_nonzero(sizes) - 1, sizes=sizes)
        arrays = record(weights=("f4", len(vector)), activations=("f4", (2, network.MAX_WIDTH)))
        kept = self.keep("ARRAYS", arrays, weights=vector)
        context = (pilot, self.tank, layers, *(access.attribute(kept, name) for name in arrays.names or ()))
        self.define("seed(long seed)", glue.seed, pilot, Value(types.uint64, "seed"))
        self.define("start()", glue.start_driving, *context)
        self.define("step(boolean decided)", glue.keep_driving, *context, Value(types.boolean, "decided"))
        self._methods += ["", "static void die() {}"]


class JavaBot(JavaDriver):
    def __init__(self, robot: type[Robot]) -> None:
        super().__init__(robot.advanced, robot.shares_scans)
        try:
            self._translate(_translation_of(robot))
        except (Refusal, SyntaxError, ValueError) as error:
            raise InputError(f"The bot {robot.__name__} cannot be exported: {error}") from None

    def _translate(self, translation: Translation) -> None:
        scope: dict[str, Any] = {"clear": clear, "whole": whole, **translation.constants}
        home = f"{translation.robot.__name__}Bot"
        scope |= {name: Source.from_text(text, scope, home) for name, text in translation.functions.items()}
        handles = np.isin(np.arange(state.STATUS + 1), list(translation.routines))
        program = self.keep("PROGRAM", runtime.Program.dtype, handles=handles)
        layout = record(**(translation.fields or {"unused": "f8"}))
        variables = self.keep("VARIABLES", layout, **translation.given)
        self.package.primitives |= {
            whole: _whole,
            clear: lambda array: Value(NOTHING, self.package.records.clear(array)),
            call_at: lambda _, program, tank, memory, routine: self.call(
                scope["dispatch"], variables, program, tank, scalars.cast(routine, types.int64, True)
            ),
        }
        context = (program, self.tank, scalars.literal(0))
        self.define("seed(long seed)", glue.seed, program, Value(types.uint64, "seed"))
        self.define("start()", runtime.start_program, *context)
        self.define("die()", runtime.end_program, *context)
        if not _stays_plain(translation):
            self.define("step(boolean decided)", runtime.continue_program, *context)
            return
        self.hand_written = ("PlainShell",)
        self.share(runtime, *_WAITS)
        event, depth = Value(kind_of(state.Event.dtype), "event"), *_ints("depth")
        self.define(
            "beginHandler(int depth, Event event)", glue.begin_handler, program, self.tank, depth, event
        )
        self.define("resume(int depth)", glue.resume, program, self.tank, depth)
        self.define("waitOf(int depth)", glue.wait_of, program, depth)


def _ints(*names: str) -> list[Value]:
    return [Value(types.int64, name) for name in names]


def _whole(number: Value) -> Value:
    return scalars.call(types.int64, "Py.whole", number) if isinstance(number.kind, types.Float) else number


def _translation_of(robot: type[Robot]) -> Translation:
    """A user's bot must be one that Numba compiles, since that is the meaning that Java is given."""
    if is_ours(robot):
        return Translation(robot)
    bot = build.build(robot)
    return (
        bot if isinstance(bot, build.CompiledBot) else build._build_compiled(Translation(robot))
    ).translation


def _stays_plain(translation: Translation) -> bool:
    """In the real game a plain robot can only give an order and wait for its end."""
    if translation.robot.advanced:
        return False
    code, awaited = "\n".join(translation.functions.values()), [action for action, _ in translation.awaited]
    for setter, action in _SETTERS.items():
        if len(re.findall(rf"(?<!def )\b{setter}_f\d+\(", code)) > awaited.count(action):
            logging.getLogger(__name__).warning(
                f"{translation.robot.__name__} calls {setter}, which the real game allows only to advanced "
                "robots. There it is one, so it takes wall damage and has no aim assist."
            )
            return False
    return True
