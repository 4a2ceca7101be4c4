"""Translating a `Robot` class into plain functions over records, which Numba can compile.

`self.tank` and `self.program` become arguments, methods and properties become calls, and `self` is left
as the record of the bot's variables. A local that lives across a wait moves into that record.
"""

import ast
import builtins
import inspect
import textwrap
from collections import Counter
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from counterplay.core.errors import match_name
from counterplay.tanks.bots import runtime
from counterplay.tanks.bots.resumable import SPEND_FUEL, Resumable, statements
from counterplay.tanks.bots.robot import Kept, Robot

_CONTEXT = "self, program, tank"
_ALREADY_COMPILABLE = ("numpy", "counterplay.core.", "counterplay.tanks.engine.")


class Translation:
    """`functions` maps names to source; they refer to each other and to `constants`. `dispatch` is the root."""

    def __init__(self, robot: type[Robot]) -> None:
        self.robot = robot
        self.functions: dict[str, str] = {}
        self.constants: dict[str, Any] = {}
        self.fields: dict[str, Any] = {}
        self._function_names: dict[Callable[..., Any], str] = {}
        self._scopes = 0
        for name in dir(robot):
            if name.startswith("on_") and name not in runtime.HANDLERS:
                raise ValueError(f"{name} should be written {match_name(name, runtime.HANDLERS, 'handler')}")
        self.routines = {number: name for name, number in runtime.HANDLERS.items() if hasattr(robot, name)}
        calls = {number: self._routine(getattr(robot, name)) for number, name in self.routines.items()}
        lines = ["frame = program.frames[program.depth]", "event, resume = frame.event[0], frame.resume"]
        for number, code in (calls | self._resets()).items():
            lines += [f"if routine == {number}:", textwrap.indent(code, "    ")]
        self._define("dispatch", "routine", "\n".join([*lines, f"return {runtime.FINISHED}"]))

    def constant(self, value: Any) -> str:
        if isinstance(value, list):
            value = np.array(value)
        name = f"constant_{len(self.constants)}"
        self.constants[name] = value
        return name

    def function(self, function: Callable[..., Any], is_method: bool) -> str:
        """The name of the translation of a function that does not wait."""
        if inspect.iscoroutinefunction(function):
            raise SyntaxError(f"{function.__name__} waits, so write `await self.{function.__name__}(...)`")
        if function not in self._function_names:
            name = self._function_names[function] = f"{function.__name__}_{len(self._function_names)}"
            parameters, body = self._rewrite(function, is_method)
            defaults = inspect.signature(function).parameters
            listed = [
                local
                + (
                    ""
                    if defaults[given].default is inspect.Parameter.empty
                    else f"={defaults[given].default}"
                )
                for given, local in parameters.items()
            ]
            self._define(name, ", ".join(listed), "\n".join(map(ast.unparse, body)))
        return self._function_names[function]

    def variable(self, name: str) -> None:
        """Gives a class attribute its place in the record. Numbers are floats unless annotated `int`."""
        value = getattr(self.robot, name)
        value = value.first_value if isinstance(value, Kept) else value
        annotations = [inspect.get_annotations(owner).get(name) for owner in self.robot.__mro__]
        if isinstance(value, np.ndarray):
            self.fields[name] = ("u1" if value.dtype == bool else value.dtype, value.shape)
        elif isinstance(value, bool):
            self.fields[name] = "?"
        elif isinstance(value, int | float | np.number):
            self.fields[name] = "i8" if int in annotations or "int" in annotations else "f8"
        else:
            raise ValueError(f"the variable {name} must be a number, a bool or a NumPy array")

    def _define(self, name: str, parameters: str, body: str) -> None:
        self.functions[name] = f"def {name}({_CONTEXT}, {parameters}):\n{textwrap.indent(body, '    ')}"

    def _resets(self) -> dict[int, str]:
        code = {runtime.NEW_BATTLE: "pass", runtime.NEW_ROUND: "pass"}
        for name in filter(lambda name: hasattr(self.robot, name), self.fields):
            value, when = getattr(self.robot, name), runtime.NEW_ROUND
            if isinstance(value, Kept):
                value, when = value.first_value, runtime.NEW_BATTLE
            if not isinstance(value, np.ndarray):
                code[when] += f"\nself.{name} = {self.constant(value)}"
            elif not any(value.tobytes()):
                code[when] += f"\nclear(self.{name})"
            else:
                # A loop compiles several times faster than a slice assignment.
                cell = f"self.{name}.flat[index]"
                uniform = len(np.unique(value)) == 1
                first = self.constant(value.flat[0]) if uniform else f"{self.constant(value.ravel())}[index]"
                code[when] += f"\nfor index in range({value.size}): {cell} = {first}"
        return code

    def _rewrite(
        self, function: Callable[..., Any], is_method: bool
    ) -> tuple[dict[str, str], list[ast.stmt]]:
        """A function's parameters, without `self`, mapped to their new names; and its new body."""
        lines, first_line = inspect.getsourcelines(function)
        definition = ast.increment_lineno(ast.parse(textwrap.dedent("".join(lines))), first_line - 1).body[0]
        assert isinstance(definition, ast.FunctionDef | ast.AsyncFunctionDef)
        parameters = list(inspect.signature(function).parameters)
        self._scopes += 1
        rewriter = _Rewriter(self, function, parameters.pop(0) if is_method else None, f"_{self._scopes}")
        body = rewriter.visit(ast.Module(definition.body, [])).body
        return {name: name + rewriter.suffix for name in parameters}, body

    def _routine(self, method: Callable[..., Any]) -> str:
        """The code that starts or resumes a routine."""
        takes_event = len(inspect.signature(method).parameters) > 1
        if not inspect.iscoroutinefunction(method):
            return f"{self.function(method, True)}({_CONTEXT}, {'event' if takes_event else ''})"
        resumable = Resumable(self._expand)
        resumable.build(self._bound_body(method, [ast.Name("event")] if takes_event else [], {}))
        self._store_lasting_locals(resumable.blocks)
        name = f"{method.__name__}_routine"
        self._define(name, "event, resume", resumable.source())
        return f"return {name}({_CONTEXT}, event, resume)"

    def _expand(self, awaited: ast.Await) -> tuple[list[ast.stmt], bool]:
        match awaited.value:
            case ast.Call(ast.Attribute(ast.Name("self"), name), arguments, keywords):
                method = getattr(self.robot, name)
                if method is Robot.wait:
                    until = ast.unparse(arguments[0]) if arguments else runtime.NEXT_TURN
                    return statements(f"program.frames[program.depth].wait = {until}"), True
                if inspect.iscoroutinefunction(method):
                    return self._bound_body(
                        method, arguments, {k.arg or "": k.value for k in keywords}
                    ), False
        raise SyntaxError(f"line {awaited.lineno}: only the bot's own async methods can be awaited")

    def _bound_body(
        self, method: Callable[..., Any], arguments: list[ast.expr], keywords: dict[str, ast.expr]
    ) -> list[ast.stmt]:
        parameters, body = self._rewrite(method, True)
        bound = inspect.signature(method).bind(None, *arguments, **keywords)
        bound.apply_defaults()
        for given, local in parameters.items():
            value = bound.arguments[given]
            if isinstance(value, ast.Name) and value.id == "event":
                _rename(body, {local: "event"})
            else:
                code = ast.unparse(value) if isinstance(value, ast.AST) else self.constant(value)
                body[:0] = statements(f"{local} = {code}")
        return body

    def _store_lasting_locals(self, blocks: list[list[ast.stmt]]) -> None:
        everywhere = [node for block in blocks for node in _names(block)]
        assigned = {node.id for node in everywhere if isinstance(node.ctx, ast.Store)} - {"resume"}
        blocks_using = Counter(name for block in blocks for name in {node.id for node in _names(block)})
        lasting = sorted(name for name in assigned if blocks_using[name] > 1)
        self.fields.update(dict.fromkeys(lasting, "f8"))
        for block in blocks:
            _rename(block, {name: f"self.{name}" for name in lasting})


def _names(body: list[ast.stmt]) -> list[ast.Name]:
    return [node for statement in body for node in ast.walk(statement) if isinstance(node, ast.Name)]


def _rename(body: list[ast.stmt], new_names: dict[str, str]) -> None:
    for node in _names(body):
        node.id = new_names.get(node.id, node.id)


class _Rewriter(ast.NodeTransformer):
    """Rewrites one function's body, giving its locals a suffix so that it can be merged into another."""

    def __init__(self, translation: Translation, function: Any, self_name: str | None, suffix: str) -> None:
        self.translation, self.self_name, self.suffix = translation, self_name, suffix
        self.locals = {*function.__code__.co_varnames, *function.__code__.co_cellvars}
        self.outer = function.__globals__ | inspect.getclosurevars(function).nonlocals

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id == self.self_name:
            return ast.Name("self", ast.Load())
        if node.id in self.outer and node.id not in self.locals:
            return self._constant(self.outer[node.id])
        if hasattr(builtins, node.id) and node.id not in self.locals:
            return node
        return ast.Name(node.id + self.suffix, node.ctx)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if (value := self._outer_value(node)) is not None:
            return self._constant(value)
        if not self._is_self(node.value):
            return self.generic_visit(node)
        if node.attr in ("tank", "program"):
            return ast.Name(node.attr, ast.Load())
        member = self._member(node)
        if isinstance(member, property):
            if isinstance(node.ctx, ast.Store) or not member.fget:
                raise SyntaxError(f"line {node.lineno}: self.{node.attr} can only be read")
            return self._call(member.fget, True, ast.Call(node, [], []))
        self.translation.variable(node.attr)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Attribute) and self._is_self(node.func.value):
            is_static = isinstance(
                inspect.getattr_static(self.translation.robot, node.func.attr, None), staticmethod
            )
            return self._call(self._member(node.func), not is_static, node)
        called = self._outer_value(node.func)
        called = getattr(called, "py_func", called)
        if isinstance(called, FunctionType) and not called.__module__.startswith(_ALREADY_COMPILABLE):
            return self._call(called, False, node)
        return self.generic_visit(node)

    def visit_Await(self, node: ast.Await) -> ast.AST:
        match node.value:
            case ast.Call(ast.Attribute(owner) as method) as call if self._is_self(owner):
                self._member(method)
                method.value = ast.Name("self", ast.Load())
                self._visit_arguments(call)
        return node

    def visit_While(self, node: ast.While) -> ast.AST:
        self.generic_visit(node)
        node.body[:0] = statements(SPEND_FUEL)
        return node

    def _is_self(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and node.id == self.self_name

    def _member(self, node: ast.Attribute) -> Any:
        robot = self.translation.robot
        if not hasattr(robot, node.attr):
            public = [name for name in dir(robot) if not name.startswith("__")]
            meant = match_name(node.attr, public, "method or class variable")
            raise SyntaxError(f"line {node.lineno}: self.{node.attr} should be written self.{meant}")
        return getattr(robot, node.attr)

    def _outer_value(self, node: ast.expr) -> Any:
        """What a global name, or a dotted name inside a module, stands for; otherwise None."""
        if isinstance(node, ast.Name) and node.id not in self.locals:
            return self.outer.get(node.id)
        if isinstance(node, ast.Attribute) and isinstance(
            module := self._outer_value(node.value), ModuleType
        ):
            if module.__name__ in ("random", "numpy.random"):
                raise SyntaxError(f"line {node.lineno}: use self.random(), which follows the battle's seed")
            return getattr(module, node.attr)
        return None

    def _constant(self, value: Any) -> ast.Name:
        return ast.Name(self.translation.constant(value), ast.Load())

    def _visit_arguments(self, call: ast.Call) -> None:
        call.args = [self.visit(argument) for argument in call.args]
        call.keywords = [self.visit(keyword) for keyword in call.keywords]

    def _call(self, function: Callable[..., Any], is_method: bool, call: ast.Call) -> ast.Call:
        self._visit_arguments(call)
        context = [ast.Name(name, ast.Load()) for name in _CONTEXT.split(", ")]
        name = ast.Name(self.translation.function(function, is_method), ast.Load())
        return ast.Call(name, [*context, *call.args], call.keywords)
