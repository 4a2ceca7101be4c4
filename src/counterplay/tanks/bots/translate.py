"""Translating a `Robot` class into plain functions over records, which Numba can compile.

`self.tank` and `self.program` become arguments, methods and properties become calls, and `self` is left
as the record of the bot's variables. A local that lives across a wait moves into that record.
"""

import ast
import inspect
import reprlib
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from counterplay.tanks.bots import runtime
from counterplay.tanks.bots.liveness import lasting_locals, may_read, names_in
from counterplay.tanks.bots.mistakes import check_unused_methods, is_ours, routines_of
from counterplay.tanks.bots.resumable import Resumable, statements
from counterplay.tanks.bots.rewriter import CONTEXT, Rewriter, place_of
from counterplay.tanks.bots.robot import Given, Kept, Robot

_CONTEXT = ", ".join(CONTEXT)


class Translation:
    """`functions` maps names to source, which refers to them and to `constants`. `dispatch` is the root.

    Made-up names end in `_f`, `_k` or `_v` and a number, for functions, constants and local variables.
    A mistake in the bot raises SyntaxError. Failing that, the first thing that cannot be compiled raises
    ValueError. Both name the file and line.
    """

    def __init__(self, robot: type[Robot]) -> None:
        self.robot = robot
        self.functions: dict[str, str] = {}
        self.constants: dict[str, Any] = {}
        self.fields: dict[str, Any] = {}
        self.given: dict[str, np.ndarray] = {}
        self.awaited: list[tuple[Callable[..., Any], bool]] = []
        self.reads_bearings = False  # of scans
        self.authors_parts: list[tuple[Any, ...]] = []  # functions with their constants, and first values
        self._function_names: dict[Callable[..., Any], str] = {}
        self._used: list[Callable[..., Any]] = []
        self.obstacles: list[str] = []
        routines = routines_of(robot)
        self.routines = {number: name for number, (name, _) in routines.items()}
        self._check_reserved_names()
        calls = {}
        for number, (name, takes_event) in routines.items():
            try:
                calls[number] = self._routine(name, ["event"] * takes_event)
            except RecursionError:
                self._note_obstacle(getattr(robot, name), "it awaits an async method that awaits itself.")
            except ValueError as error:
                self.obstacles.append(str(error))
        check_unused_methods(robot, self._used, not self.obstacles)
        if self.obstacles:
            raise ValueError(self.obstacles[0])
        lines = ["frame = program.frames[program.depth]", "event, resume = frame.event[0], frame.resume"]
        for number, code in (calls | self._resets()).items():
            lines += [f"if routine == {number}:", textwrap.indent(code, "    ")]
        self._define("dispatch", "routine", "\n".join([*lines, f"return {runtime.FINISHED}"]))

    def constant(self, value: Any, name: str = "constant") -> str:
        name = f"{name}_k{len(self.constants)}"
        self.constants[name] = np.array(value) if isinstance(value, list) else _of_one_type(value)
        return name

    def function(self, function: Callable[..., Any], is_method: bool) -> str:
        """The name of the translation of a function that does not wait."""
        if function not in self._function_names:
            name = self._function_names[function] = f"{function.__name__}_f{len(self._function_names)}"
            parameters, body = self._rewrite(function, is_method)
            self._define(name, ", ".join(parameters), "\n".join(map(ast.unparse, body)))
        if self._function_names[function] not in self.functions:
            raise ValueError(f"{function.__name__} ends up calling itself. Write a loop instead.")
        return self._function_names[function]

    def variable(self, name: str) -> None:
        """Gives a class attribute its place in the record."""
        value = self._first_value(name)
        if isinstance(value, np.ndarray) and value.dtype.kind in "biufcV" and value.size and value.ndim:
            self.fields[name] = ("u1" if value.dtype == bool else value.dtype, value.shape)
        elif isinstance(value, bool | np.bool_):
            self.fields[name] = "?"
        elif isinstance(value, int | float | np.number):
            annotations = [inspect.get_annotations(owner).get(name) for owner in self.robot.__mro__]
            self.fields[name] = "i8" if int in annotations or "int" in annotations else "f8"
        else:
            raise ValueError(
                f"the variable {name} must be a number, a bool, or an array of numbers of a fixed size, "
                f"such as np.zeros(10), not {reprlib.repr(getattr(self.robot, name))}."
            )

    def _first_value(self, name: str) -> Any:
        value = getattr(self.robot, name)
        value = value.first_value if isinstance(value, Kept) else value
        if isinstance(value, list | tuple) and np.array(value).dtype.kind in "biuf":
            return np.array(value, float)
        return value

    def _check_reserved_names(self) -> None:
        for name in CONTEXT:
            if hasattr(self.robot, name):
                raise SyntaxError(f"the name {name} is taken by the game. Choose another.")
        if self.robot.__init__ is not object.__init__:
            self._note_obstacle(self.robot.__init__, "__init__ cannot be compiled.")

    def _note_obstacle(self, function: Any, cause: str) -> None:
        function = inspect.unwrap(function)
        if inspect.isfunction(function):
            cause = f"{place_of(function, function.__code__.co_firstlineno)}: {cause}"
        self.obstacles.append(cause)

    def _define(self, name: str, parameters: str, body: str) -> None:
        self.functions[name] = f"def {name}({_CONTEXT}, {parameters}):\n{textwrap.indent(body, '    ')}"

    def _resets(self) -> dict[int, str]:
        code = {runtime.NEW_BATTLE: "pass", runtime.NEW_ROUND: "pass"}
        for name in self.fields:
            is_kept = isinstance(getattr(self.robot, name, None), Kept)
            value = self._first_value(name) if hasattr(self.robot, name) else 0.0
            if any(name in vars(base) for base in self.robot.__mro__ if not is_ours(base)):
                self.authors_parts.append((name, value, is_kept, self.fields[name]))
            if isinstance(getattr(self.robot, name, None), Given):
                self.given[name] = np.asarray(value)
                continue
            if not isinstance(value, np.ndarray):
                reset = f"self.{name} = {self.constant(value)}"
            elif not any(value.tobytes()):
                reset = f"clear(self.{name})"
            else:
                # A loop compiles several times faster than a slice assignment.
                uniform = len(np.unique(value)) == 1
                first = self.constant(value.flat[0]) if uniform else f"{self.constant(value.ravel())}[index]"
                reset = f"for index in range({value.size}): self.{name}.flat[index] = {first}"
            code[runtime.NEW_BATTLE if is_kept else runtime.NEW_ROUND] += f"\n{reset}"
        return code

    def _rewrite(self, function: Callable[..., Any], is_method: bool) -> tuple[list[str], list[ast.stmt]]:
        """A function's new parameters, without `self`, and its new body."""
        self._used.append(function)
        rewriter = Rewriter(self, function, is_method, f"_v{len(self._used)}")
        source = ast.unparse(ast.Module(rewriter.body, []))
        body = rewriter.rewrite()
        if not rewriter.is_ours:
            names = ", ".join(inspect.signature(function).parameters)
            self.authors_parts.append((function.__name__, names, source, *rewriter.constants))
        if function is getattr(self.robot, "on_scan", None) and rewriter.parameters:
            self.reads_bearings |= may_read(body, rewriter.parameters[0], "bearing")
        return rewriter.parameters, body

    def _routine(self, name: str, arguments: list[str]) -> str:
        """The code that starts or resumes a routine."""
        method = inspect.getattr_static(self.robot, name)
        if not inspect.iscoroutinefunction(method):
            return f"{self.function(method, True)}({', '.join([*CONTEXT, *arguments])})"
        resumable = Resumable(name, self._expand)
        resumable.build(self._bound_body(method, True, arguments))
        self._store_lasting_locals(resumable)
        self._define(f"{name}_routine", "event, resume", resumable.source())
        return f"return {name}_routine({_CONTEXT}, event, resume)"

    def _expand(self, call: Any) -> tuple[list[ast.stmt], bool]:
        function, is_method = self.awaited[call.func.value]
        arguments = [ast.unparse(argument) for argument in call.args]
        if function is Robot.wait and self.constants.get(arguments[0]) == 1:
            function, arguments = Robot._wait_for, [str(runtime.NEXT_TURN)]
        if function is Robot._wait_for:
            return statements(f"program.frames[program.depth].wait = {arguments[0]}"), True
        return self._bound_body(function, is_method, arguments), False

    def _bound_body(self, function: Any, is_method: bool, arguments: list[str]) -> list[ast.stmt]:
        parameters, body = self._rewrite(function, is_method)
        bindings = [f"{name} = {value}" for name, value in zip(parameters, arguments, strict=True)]
        return statements("\n".join(bindings)) + body

    def _store_lasting_locals(self, resumable: Resumable) -> None:
        self._resolve_aliases(resumable.blocks)
        lasting = lasting_locals(resumable) - {*CONTEXT, "event", "resume"}
        self.fields.update(dict.fromkeys(sorted(lasting), "f8"))
        for node in names_in([statement for block in resumable.blocks for statement in block]):
            if node.id in lasting:
                node.id = f"self.{node.id}"

    def _resolve_aliases(self, blocks: list[list[ast.stmt]]) -> None:
        """A local that only ever stands for the event, a constant or an array variable needs no storing."""
        everything = [statement for block in blocks for statement in block]
        names = names_in(everything)
        stored = [node.id for node in names if isinstance(node.ctx, ast.Store)]
        fixed = {"event", *self.constants}
        fixed |= {f"self.{name}" for name, kind in self.fields.items() if isinstance(kind, tuple)}
        for target, value in _assignments(everything):
            if stored.count(alias := target.id) == 1 and (meaning := ast.unparse(value)) in fixed:
                for node in names:
                    if node.id == alias and node is not target:
                        node.id = meaning


def _assignments(body: list[ast.stmt]) -> Iterator[tuple[ast.Name, ast.expr]]:
    for statement in body:
        match statement:
            case ast.Assign([ast.Name() as target], value):
                yield target, value
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                yield from ((t, v) for t, v in zip(targets, values, strict=False) if isinstance(t, ast.Name))


def _of_one_type(value: Any) -> Any:
    """Numba can index a tuple by a variable only if its items are alike, so one float makes all floats."""

    def leaves(part: Any) -> list[Any]:
        return [leaf for item in part for leaf in leaves(item)] if type(part) is tuple else [part]

    def as_floats(part: Any) -> Any:
        return tuple(map(as_floats, part)) if type(part) is tuple else float(part)

    return as_floats(value) if set(map(type, leaves(value))) == {int, float} else value
