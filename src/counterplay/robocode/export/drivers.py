"""The Java package of one tank: its driver's translation, and the class through which the shell calls it."""

from typing import Any

import numpy as np
from numba import types

from counterplay.core.errors import InputError
from counterplay.core.records import record
from counterplay.robocode.export import status
from counterplay.robocode.export.compiler import access, scalars
from counterplay.robocode.export.compiler.code import Block, Line, rendered
from counterplay.robocode.export.compiler.package import Package
from counterplay.robocode.export.compiler.sources import Source, source_of
from counterplay.robocode.export.compiler.statements import Refusal
from counterplay.robocode.export.compiler.values import NOTHING, Struct, Value, general
from counterplay.tanks.bots import intrinsics, runtime
from counterplay.tanks.bots.robot import Robot
from counterplay.tanks.bots.translate import Translation
from counterplay.tanks.engine import rules, state

_HAND_WRITTEN = ("Driver", "Shell", "AdvancedShell", "PlainShell", "Roster", "Reports", "Runtime", "Record")
_EVENT_KINDS = (
    *("SCAN", "REPORT", "HIT_BY_BULLET", "HIT_WALL", "HIT_ROBOT", "BULLET_HIT", "BULLET_HIT_BULLET"),
    *("BULLET_MISSED", "ROBOT_DEATH", "STATUS", "NOBODY"),
)


class JavaDriver:
    """`shell` names the hand-written class that the robot extends."""

    shell = "AdvancedShell"

    def __init__(self, advanced: bool, shares_scans: bool) -> None:
        self.package = Package(*_HAND_WRITTEN)
        self._members: list[Line] = [f"static final int MAX_TANKS = {rules.MAX_TANKS};"]
        self._members += [f"static final int {name} = {getattr(state, name)};" for name in _EVENT_KINDS]
        self._methods: list[Line] = []
        self.tank = self.keep("TANK", state.Tank.dtype)
        flags = map(scalars.literal, (advanced, shares_scans))
        self.define("void beginRound()", f"{self.call(status.begin_round, self.tank, *flags).code};")
        self.define("void beginTurn()", f"{self.call(status.begin_turn, self.tank).code};")
        added = self.call(state.add_event, self.tank, Value(types.int64, "kind"), Value(types.int64, "other"))
        self.define("Event addEvent(int kind, int other)", f"return {added.code};")

    def classes(self, team: list[str]) -> dict[str, str]:
        """`team` is the class of each tank in its team."""
        names = ", ".join(f'"{name}"' for name in team)
        members = [f"static final String[] TEAM = {{{names}}};", *self._members, *self._methods]
        return self.package.classes() | {
            "Driver": "\n".join(rendered([Block("final class Driver", members)]))
        }

    def keep(self, name: str, layout: np.dtype) -> Value:
        """A record that lasts for the battle."""
        java_type = self.package.java_type(Struct(layout), name.lower())
        self._members.append(f"static final {java_type} {name} = new {java_type}();")
        return Value(Struct(layout), f"Driver.{name}")

    def fill(self, array: Value, values: np.ndarray) -> None:
        self._members.append(Block("static", [f"{self.package.records.read(array, values)};"]))

    def call(self, function: Any, *arguments: Value) -> Value:
        source = function if isinstance(function, Source) else source_of(function)
        method = self.package.method(source, tuple(general(argument.kind) for argument in arguments))
        return scalars.call(method.result.kind, method.full_name, *arguments)

    def define(self, head: str, *lines: str) -> None:
        self._methods += ["", Block(f"static {head}", list(lines))]


class JavaBot(JavaDriver):
    def __init__(self, robot: type[Robot]) -> None:
        super().__init__(robot.advanced, robot.shares_scans)
        try:
            self._translate(Translation(robot))
        except (Refusal, SyntaxError, ValueError) as error:
            raise InputError(f"The bot {robot.__name__} cannot be exported: {error}") from None

    def _translate(self, translation: Translation) -> None:
        scope: dict[str, Any] = {
            "clear": intrinsics.clear,
            "whole": intrinsics.whole,
            **translation.constants,
        }
        home = f"{translation.robot.__name__}Bot"
        scope |= {name: Source.from_text(text, scope, home) for name, text in translation.functions.items()}
        program = self.keep("PROGRAM", runtime.Program.dtype)
        variables = self.keep("VARIABLES", record(**(translation.fields or {"unused": "f8"})))
        handles = np.zeros(state.STATUS + 1, np.uint8)
        handles[list(translation.routines)] = True
        self.fill(access.attribute(program, "handles"), handles)
        for name, values in translation.given.items():
            self.fill(access.attribute(variables, name), values)
        self.package.primitives |= {
            intrinsics.whole: _whole,
            intrinsics.clear: lambda array: Value(NOTHING, self.package.records.clear(array)),
            runtime._call_routine: lambda _, program, tank, memory, routine: self.call(
                scope["dispatch"], variables, program, tank, scalars.cast(routine, types.int64, True)
            ),
        }
        self.define("void seed(long seed)", f"{program.code}.stream = seed;")
        steps = {"start": runtime.start_program, "step": runtime.continue_program, "die": runtime.end_program}
        for name, step in steps.items():
            self.define(f"void {name}()", f"{self.call(step, program, self.tank, scalars.literal(0)).code};")


def _whole(number: Value) -> Value:
    return scalars.call(types.int64, "Py.whole", number) if isinstance(number.kind, types.Float) else number
