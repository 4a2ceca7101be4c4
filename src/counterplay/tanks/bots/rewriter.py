"""Rewriting one of a bot's functions so that it refers to no Python object, and saying what cannot be."""

import ast
import builtins
import difflib
import inspect
import random
from collections.abc import Callable, Iterable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from counterplay.tanks.bots.resumable import SPEND_FUEL, place_marker, statements
from counterplay.tanks.bots.robot import EVENT_FIELDS

if TYPE_CHECKING:
    from counterplay.tanks.bots.translate import Translation

CONTEXT = ("self", "program", "tank")
_ALREADY_COMPILABLE = ("numpy", "counterplay.core.", "counterplay.tanks.engine.", "counterplay.tanks.brain.")
_BITWISE = (ast.BitAnd, ast.BitOr, ast.BitXor, ast.LShift, ast.RShift)
_NOT_CONSTANT = object()
_REFUSED = {
    ast.Global: "`global`; use a class variable",
    ast.Nonlocal: "`nonlocal`; use a class variable",
    ast.Import: "`import`; move it to the top of the file",
    ast.ImportFrom: "`import`; move it to the top of the file",
    ast.FunctionDef: "another function; make that a method",
    ast.AsyncFunctionDef: "another function; make that a method",
    ast.Lambda: "`lambda`; write a method",
    ast.ClassDef: "a class",
    ast.Match: "`match`; use `if`",
    ast.With: "`with`",
    ast.Yield: "`yield`; use `await`",
    ast.GeneratorExp: "a generator expression; write a list in square brackets",
}


def suggestion(given: str, names: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(given, list(names), n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""


def is_ours(defined: Any) -> bool:
    return defined.__module__.startswith("counterplay.")


def _parse(function: Callable[..., Any]) -> list[ast.stmt]:
    if function.__name__ == "<lambda>" or hasattr(function, "__wrapped__"):
        raise ValueError(f"{function.__name__} must be a plain `def`, with no decorator.")
    try:
        lines, first_line = inspect.getsourcelines(function)
    except OSError:
        raise ValueError(
            f"the source of {function.__name__} cannot be read. Put the bot in a file."
        ) from None
    # Dedenting instead would stumble on a comment or string that starts at the margin.
    opening = "if True:\n" if lines[0][0].isspace() else "\n"
    tree = ast.increment_lineno(ast.parse(opening + "".join(lines)), first_line - 2)
    return next(n.body for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef))


class Rewriter(ast.NodeTransformer):
    """Gives the function's locals a suffix, so that it can be merged into another.

    A fault is raised as a ValueError, which leaves as a SyntaxError that names the line.
    """

    def __init__(self, translation: "Translation", function: Any, is_method: bool, suffix: str) -> None:
        self.translation, self.function, self.suffix = translation, function, suffix
        self.body = _parse(function)
        names = list(inspect.signature(function).parameters)
        self.self_name = names.pop(0) if is_method else None
        self.parameters = [name + suffix for name in names]
        self.event_name = names[0] if names and function.__name__ in EVENT_FIELDS else None
        nodes = [node for statement in self.body for node in ast.walk(statement)]
        stored = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
        self.locals = {*names, *stored}
        self.outer = function.__globals__ | inspect.getclosurevars(function).nonlocals
        self.is_ours = is_ours(function)
        self.constants: list[Any] = []

    def rewrite(self) -> list[ast.stmt]:
        return self.visit(ast.Module(self.body, [])).body

    def visit(self, node: ast.AST) -> Any:
        try:
            if type(node) in _REFUSED:
                raise ValueError(f"a bot's functions cannot contain {_REFUSED[type(node)]}.")
            rewritten = super().visit(node)
        except ValueError as error:
            raise SyntaxError(f"{self._place(node)}: {error}") from None
        if isinstance(node, ast.stmt) and not self.is_ours:
            return [place_marker(self._place(node)), rewritten]
        return rewritten

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id == self.self_name:
            raise ValueError(f"`{node.id}` can be passed on only as a function's first argument.")
        if node.id in self.locals:
            return ast.Name(node.id + self.suffix, node.ctx)
        if node.id in self.outer:
            return self._constant(self.outer[node.id])
        if hasattr(builtins, node.id):
            return node
        known = [*self.locals, *self.outer, *dir(builtins)]
        if hasattr(self.translation.robot, node.id):
            known = [f"self.{node.id}"]
        raise ValueError(f"the name {node.id} is not defined.{suggestion(node.id, known)}")

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if (value := self._outer_value(node)) is not _NOT_CONSTANT:
            if isinstance(node.ctx, ast.Store):
                raise ValueError(f"{ast.unparse(node)} is a constant. Only variables of `self` can change.")
            return self._constant(value)
        if isinstance(node.value, ast.Name) and node.value.id == self.event_name:
            fields = ("time", *EVENT_FIELDS[self.function.__name__])
            if node.attr not in fields:
                raise ValueError(
                    f"the event of {self.function.__name__} has no {node.attr}. It has {', '.join(fields)}."
                )
        if not self._is_own(node):
            return self.generic_visit(node)
        if node.attr in CONTEXT:
            return ast.Name(node.attr, ast.Load())
        member = self._member(node)
        if isinstance(member, property):
            if isinstance(node.ctx, ast.Store) or not member.fget:
                raise ValueError(f"self.{node.attr} can only be read.")
            return self._call(member.fget, True, ast.Call(node, [], []))
        if callable(member):
            raise ValueError(f"self.{node.attr} is a method, so write self.{node.attr}(...).")
        self.translation.variable(node.attr)
        return ast.Attribute(ast.Name("self", ast.Load()), node.attr, node.ctx)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if callee := self._callee(node):
            if inspect.iscoroutinefunction(callee[0]):
                written = f"await {ast.unparse(node.func)}(...)"
                raise ValueError(f"{callee[0].__name__} takes turns, so write `{written}` in an `async def`.")
            return self._call(*callee, node)
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Name("range"), bounds):
                node.args = [self._whole(bound) for bound in bounds]
            case ast.Call(ast.Name("float"), [number]) if not isinstance(number, ast.Constant):
                return ast.BinOp(ast.Constant(1.0), ast.Mult(), number)  # Numba's `float` refuses a bool.
        return node

    def visit_Await(self, node: ast.Await) -> ast.AST:
        call = node.value
        if not isinstance(call, ast.Call) or not (callee := self._callee(call)):
            raise ValueError("only a call of the bot's own async methods can be awaited, as in self.wait().")
        if not inspect.iscoroutinefunction(callee[0]):
            raise ValueError(f"{callee[0].__name__} takes no time, so leave out the `await`.")
        self.translation.awaited.append(callee)
        number = ast.Constant(len(self.translation.awaited) - 1)
        return ast.Await(ast.Call(number, self._arguments(*callee, call), []))

    def visit_While(self, node: ast.While | ast.For) -> ast.AST:
        self.generic_visit(node)
        node.body[:0] = statements(SPEND_FUEL)
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        # Ours are known to end, and counting their passes would keep them from being vectorised.
        return self.generic_visit(node) if self.is_ours else self.visit_While(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        node.slice = self._whole(node.slice)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, _BITWISE):
            node.left, node.right = self._whole(node.left), self._whole(node.right)
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if node.value is None:
            return ast.Pass()
        return self.visit_Assign(ast.copy_location(ast.Assign([node.target], node.value), node))

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        node.targets = [self._in_place(target) for target in node.targets]
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        node.target = self._in_place(node.target)
        if isinstance(node.op, _BITWISE) and not isinstance(node.target, ast.Subscript):
            target, value = ast.unparse(node.target), ast.unparse(self._whole(node.value))
            operator = ast.unparse(ast.BinOp(ast.Name(f"whole({target})"), node.op, ast.Name(f"({value})")))
            return statements(f"{target} = {operator}")[0]
        return node

    def _in_place(self, target: Any) -> Any:
        """Numba copies an array into a record without comparing their shapes, but checks a slice."""
        match target:
            case ast.Tuple(parts):
                target.elts = [self._in_place(part) for part in parts]
            case ast.Attribute(ast.Name("self"), name) if isinstance(self.translation.fields[name], tuple):
                return ast.Subscript(target, ast.Slice(), ast.Store())
        return target

    def _whole(self, node: Any) -> Any:
        """Stored numbers are floats, and must still serve wherever Python wants an integer."""
        match node:
            case None | ast.Constant(int()) | ast.UnaryOp(_, ast.Constant(int())):
                return node
            case ast.Name(name) if isinstance(self.translation.constants.get(name), int):
                return node
            case ast.Tuple(parts):
                return ast.Tuple([self._whole(part) for part in parts], ast.Load())
            case ast.Slice(lower, upper, step):
                return ast.Slice(self._whole(lower), self._whole(upper), self._whole(step))
        return ast.Call(ast.Name("whole", ast.Load()), [node], [])

    def _place(self, node: Any) -> str:
        return f"{Path(self.function.__code__.co_filename).name}, line {node.lineno}"

    def _is_self(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and node.id == self.self_name

    def _is_own(self, node: ast.expr) -> bool:
        """Whether this is `self.name` or `super().name`."""
        match node:
            case ast.Attribute(ast.Call(ast.Name("super"))):
                return True
        return isinstance(node, ast.Attribute) and self._is_self(node.value)

    def _member(self, node: Any) -> Any:
        owners = self.translation.robot.__mro__
        if isinstance(node.value, ast.Call):
            owners = owners[owners.index(self.outer["__class__"]) + 1 :]
        for owner in owners:
            if node.attr in vars(owner):
                return vars(owner)[node.attr]
        if isinstance(node.ctx, ast.Store):
            advice = f" To add a variable, write `{node.attr} = 0` in the body of the class."
        else:
            advice = ""
        public = [name for owner in owners for name in vars(owner) if not name.startswith("_")]
        raise ValueError(f"there is no {ast.unparse(node)}.{suggestion(node.attr, public)}{advice}")

    def _callee(self, call: ast.Call) -> tuple[Callable[..., Any], bool] | None:
        """The function to translate, if any, and whether it takes the bot, which leaves the arguments."""
        if self._is_own(call.func):
            member = self._member(call.func)
            if isinstance(member, staticmethod):
                return member.__func__, False
            if not isinstance(member, FunctionType):
                raise ValueError(f"{ast.unparse(call.func)} is not a method, so it takes no brackets.")
            return member, True
        called = self._outer_value(call.func)
        called = getattr(called, "py_func", called)
        if not isinstance(called, FunctionType) or called.__module__.startswith(_ALREADY_COMPILABLE):
            return None
        takes_bot = bool(call.args) and self._is_self(call.args[0])
        del call.args[:takes_bot]
        return called, takes_bot

    def _outer_value(self, node: ast.expr) -> Any:
        """What a global name, or a dotted name inside a global object, stands for."""
        if isinstance(node, ast.Name) and node.id not in self.locals and not self._is_self(node):
            return self.outer.get(node.id, _NOT_CONSTANT)
        if not isinstance(node, ast.Attribute):
            return _NOT_CONSTANT
        owner = self._outer_value(node.value)
        if owner is _NOT_CONSTANT or isinstance(owner, np.ndarray | list):
            return _NOT_CONSTANT
        if isinstance(owner, ModuleType) and owner in (random, np.random):
            owner = random.Random()
        _refuse_generator(owner)
        if not hasattr(owner, node.attr):
            raise ValueError(f"there is no {ast.unparse(node)}.{suggestion(node.attr, dir(owner))}")
        return getattr(owner, node.attr)

    def _constant(self, value: Any) -> ast.Name:
        _refuse_generator(getattr(value, "__self__", value))
        if isinstance(value, dict | set):
            raise ValueError(f"a constant cannot be a {type(value).__name__}. Use a tuple or an array.")
        name = self.translation.constant(value)
        self.constants.append(self.translation.constants[name])
        return ast.Name(name, ast.Load())

    def _arguments(self, function: Callable[..., Any], is_method: bool, call: ast.Call) -> list[ast.expr]:
        """One for each parameter, in order."""
        signature, keywords = inspect.signature(function), {k.arg or "": k.value for k in call.keywords}
        variadic = any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in signature.parameters.values())
        if variadic or "" in keywords or any(isinstance(given, ast.Starred) for given in call.args):
            raise ValueError(f"the arguments of {function.__name__} must be listed one by one, with no *.")
        try:
            bound = signature.bind(*[None] * is_method, *call.args, **keywords)
        except TypeError as error:
            raise ValueError(f"wrong arguments for {function.__name__}{signature}: {error}.") from None
        bound.apply_defaults()
        values = list(bound.arguments.values())[is_method:]
        return [self.visit(v) if isinstance(v, ast.AST) else self._constant(v) for v in values]

    def _call(self, function: Callable[..., Any], is_method: bool, call: ast.Call) -> ast.Call:
        arguments = self._arguments(function, is_method, call)
        name = ast.Name(self.translation.function(function, is_method), ast.Load())
        return ast.Call(name, [*(ast.Name(part, ast.Load()) for part in CONTEXT), *arguments], [])


def _refuse_generator(value: Any) -> None:
    if isinstance(value, random.Random | np.random.RandomState | np.random.Generator):
        raise ValueError("use self.random(), which follows the battle's seed.")
