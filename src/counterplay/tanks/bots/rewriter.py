"""Rewriting one of a bot's functions so that it refers to no Python object, and saying what cannot be."""

import ast
import builtins
import inspect
import math
import random
import sysconfig
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from counterplay.tanks.bots.mistakes import MistakeError, is_ours, may_gain, suggest_member, suggestion
from counterplay.tanks.bots.resumable import SPEND_FUEL, place_marker, statements
from counterplay.tanks.bots.robot import EVENT_FIELDS

if TYPE_CHECKING:
    from counterplay.tanks.bots.translate import Translation

CONTEXT = ("self", "program", "tank")
_ALREADY_COMPILABLE = ("numpy", "counterplay.core.", "counterplay.tanks.engine.", "counterplay.tanks.brain.")
_BITWISE = (ast.BitAnd, ast.BitOr, ast.BitXor, ast.LShift, ast.RShift)
_NOT_CONSTANT = object()
_LIBRARIES = [sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")]
# Numba turns a float into the text "<object type:float64>".
_MAKERS_OF_TEXT = ("str", "repr", "format")
_UNCOMPILABLE = {
    ast.Global: "`global`",
    ast.Nonlocal: "`nonlocal`",
    ast.Import: "an `import` in a function",
    ast.ImportFrom: "an `import` in a function",
    ast.FunctionDef: "a nested function",
    ast.AsyncFunctionDef: "a nested function",
    ast.Lambda: "`lambda`",
    ast.ClassDef: "a class in a function",
    ast.Match: "`match`",
    ast.With: "`with`",
    ast.Yield: "`yield`",
    ast.GeneratorExp: "a generator expression",
    ast.JoinedStr: "an f-string",
}


def place_of(function: Any, line: int) -> str:
    return f"{Path(function.__code__.co_filename).name}, line {line}"


def _parse(function: Callable[..., Any]) -> list[ast.stmt]:
    if function.__name__ == "<lambda>" or hasattr(function, "__wrapped__"):
        written = inspect.unwrap(function)
        place = place_of(written, written.__code__.co_firstlineno)
        raise ValueError(f"{function.__name__} ({place}) is a lambda or has a decorator.")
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

    A MistakeError leaves as a SyntaxError that names the line. A ValueError says what cannot be compiled:
    it is noted, and the search for mistakes goes on.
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
        file = Path(function.__code__.co_filename)
        self.in_library = not (self.is_ours or is_method) and any(map(file.is_relative_to, _LIBRARIES))
        self.constants: list[Any] = []

    def rewrite(self) -> list[ast.stmt]:
        return self.visit(ast.Module(self.body, [])).body

    def visit(self, node: ast.AST) -> Any:
        try:
            if type(node) in _UNCOMPILABLE:
                raise ValueError(f"{_UNCOMPILABLE[type(node)]} cannot be compiled.")
            rewritten = super().visit(node)
        except (MistakeError, ValueError) as error:
            if self.in_library:  # The author's own line, which calls this, is of more use.
                raise ValueError(f"{self.function.__name__} cannot be compiled.") from None
            if isinstance(error, MistakeError):
                raise SyntaxError(f"{self._place(node)}: {error}") from None
            self.translation.obstacles.append(f"{self._place(node)}: {error}")
            return ast.Pass() if isinstance(node, ast.stmt) else ast.Name("unknown", ast.Load())
        if isinstance(node, ast.stmt) and not self.is_ours:
            return [place_marker(self._place(node)), rewritten]
        return rewritten

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        """A line that only names a method, or calls an async one with no `await`, would do nothing."""
        called = node.value.func if isinstance(node.value, ast.Call) else None
        named: Any = called or node.value
        member = self._member(named, True) if called and self._is_own(named) else self._outer_value(named)
        if called and inspect.iscoroutinefunction(member):
            written = f"await {ast.unparse(called)}(...)"
            raise MistakeError(f"{member.__name__} takes turns, so write `{written}` in an `async def`.")
        if not called and self._is_own(named) and inspect.isfunction(self._member(named)):
            raise MistakeError(f"self.{named.attr} is a method, so write self.{named.attr}(...).")
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id == self.self_name:
            raise ValueError(f"`{node.id}` can be passed on only as a function's first argument.")
        if node.id in self.locals:
            return ast.Name(node.id + self.suffix, node.ctx)
        if node.id in self.outer:
            return self._constant(self.outer[node.id], node.id)
        if node.id in _MAKERS_OF_TEXT:
            raise ValueError(f"`{node.id}` cannot be compiled.")
        if hasattr(builtins, node.id):
            return node
        known = [*self.locals, *self.outer, *dir(builtins)]
        if hasattr(self.translation.robot, node.id):
            known = [f"self.{node.id}"]
        code = self.function.__code__
        if node.id in code.co_varnames + code.co_cellvars or may_gain(self.translation.robot, node.id):
            raise ValueError(f"the way that {node.id} gets its value cannot be compiled.")
        raise MistakeError(f"the name {node.id} is not defined.{suggestion(node.id, known)}")

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if (value := self._outer_value(node)) is not _NOT_CONSTANT:
            if isinstance(node.ctx, ast.Store):
                raise ValueError(f"{ast.unparse(node)} is a constant. Only variables of `self` can change.")
            return self._constant(value, node.attr)
        if isinstance(node.value, ast.Name) and node.value.id == self.event_name:
            fields = ("time", *EVENT_FIELDS[self.function.__name__])
            if node.attr not in fields:
                raise (MistakeError if isinstance(node.ctx, ast.Load) else ValueError)(
                    f"the event of {self.function.__name__} has no {node.attr}. It has {', '.join(fields)}."
                )
        if not self._is_own(node):
            return self.generic_visit(node)
        if node.attr in CONTEXT:
            if isinstance(node.ctx, ast.Store):
                raise MistakeError(f"the name {node.attr} is taken by the game. Choose another.")
            return ast.Name(node.attr, ast.Load())
        member = self._member(node)
        if isinstance(member, property):
            if isinstance(node.ctx, ast.Store) and not member.fset:
                raise MistakeError(f"self.{node.attr} can only be read.")
            if isinstance(node.ctx, ast.Store) or not member.fget:
                raise ValueError(f"the setter of {node.attr} cannot be compiled.")
            return self._call(member.fget, True, ast.Call(node, [], []))
        if callable(member):
            raise ValueError(f"self.{node.attr} is a method. To call it, write self.{node.attr}(...).")
        self.translation.variable(node.attr)
        return ast.Attribute(ast.Name("self", ast.Load()), node.attr, node.ctx)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if callee := self._callee(node):
            if inspect.iscoroutinefunction(callee[0]):
                raise ValueError(f"{callee[0].__name__} takes turns, and has no `await` before it.")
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
            self.visit(call)
            raise ValueError("an `await` of anything but a call of an async method cannot be compiled.")
        if not inspect.iscoroutinefunction(callee[0]):
            kind = MistakeError if is_ours(callee[0]) else ValueError
            raise kind(f"{callee[0].__name__} takes no time, so leave out the `await`.")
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
        return place_of(self.function, node.lineno)

    def _is_self(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and node.id == self.self_name

    def _is_own(self, node: ast.expr) -> bool:
        """Whether this is `self.name` or `super().name`."""
        match node:
            case ast.Attribute(ast.Call(ast.Name("super"))):
                return True
        return isinstance(node, ast.Attribute) and self._is_self(node.value)

    def _member(self, node: Any, is_called: bool = False) -> Any:
        owners = self.translation.robot.__mro__
        if isinstance(node.value, ast.Call):
            owners = owners[owners.index(self.outer["__class__"]) + 1 :]
        for owner in owners:
            if node.attr in vars(owner):
                return vars(owner)[node.attr]
        name, robot = node.attr, self.translation.robot
        if isinstance(node.ctx, ast.Store) or may_gain(robot, name):
            raise ValueError(f"self.{name} is not declared in the body of the class, as in `{name} = 0`.")
        hint = suggest_member(name, [known for owner in owners for known in vars(owner)])
        # Other code that holds the bot may yet give it a variable.
        raise (MistakeError if is_called else ValueError)(f"there is no {ast.unparse(node)}.{hint}")

    def _callee(self, call: ast.Call) -> tuple[Callable[..., Any], bool] | None:
        """The function to translate, if any, and whether it takes the bot, which leaves the arguments."""
        if self._is_own(call.func):
            member = self._member(call.func, True)
            if isinstance(member, staticmethod):
                return member.__func__, False
            if not isinstance(member, FunctionType):
                written = ast.unparse(call.func)
                if isinstance(member, property) and is_ours(member.fget):
                    hint = suggest_member(written.rpartition(".")[2], [])
                    raise MistakeError(f"{written} is not a method, so it takes no brackets.{hint}")
                raise ValueError(f"{written} is not a plain method.")
            return member, True
        called = self._outer_value(call.func)
        called = getattr(called, "py_func", called)
        if not isinstance(called, FunctionType) or (called.__module__ or "").startswith(_ALREADY_COMPILABLE):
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
            kind = MistakeError if owner is math or owner is np else ValueError
            raise kind(f"there is no {ast.unparse(node)}.{suggestion(node.attr, dir(owner))}")
        return getattr(owner, node.attr)

    def _constant(self, value: Any, name: str = "constant") -> ast.Name:
        _refuse_generator(getattr(value, "__self__", value))
        if isinstance(value, dict | set):
            raise ValueError(f"a constant cannot be a {type(value).__name__}. Use a tuple or an array.")
        name = self.translation.constant(value, name)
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
            kind = ValueError if hasattr(function, "__wrapped__") else MistakeError
            raise kind(f"wrong arguments for {function.__name__}{signature}: {error}.") from None
        bound.apply_defaults()
        values = list(bound.arguments.values())[is_method:]
        return [self.visit(v) if isinstance(v, ast.AST) else self._constant(v) for v in values]

    def _call(self, function: Callable[..., Any], is_method: bool, call: ast.Call) -> ast.Call:
        arguments = self._arguments(function, is_method, call)
        name = ast.Name(self.translation.function(function, is_method), ast.Load())
        return ast.Call(name, [*(ast.Name(part, ast.Load()) for part in CONTEXT), *arguments], [])


def _refuse_generator(value: Any) -> None:
    if isinstance(value, random.Random | np.random.RandomState | np.random.Generator):
        raise ValueError("`random` cannot be compiled, though self.random() can.")
