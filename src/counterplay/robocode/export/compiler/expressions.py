"""Translating expressions. One that Java cannot write in a line puts statements before itself."""

import ast
import builtins
import functools
import inspect
import operator
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numba import types

from counterplay.robocode.export.compiler import access, arrays, scalars
from counterplay.robocode.export.compiler import values as ranks
from counterplay.robocode.export.compiler.code import Block, Body, Line
from counterplay.robocode.export.compiler.primitives import reinterpret
from counterplay.robocode.export.compiler.scalars import cast
from counterplay.robocode.export.compiler.sources import Source, source_of
from counterplay.robocode.export.compiler.values import (
    NOT_CONSTANT,
    NOTHING,
    Array,
    Group,
    Span,
    Static,
    Untranslatable,
    Value,
    describe,
    general,
    group,
    unify,
)

if TYPE_CHECKING:
    from counterplay.robocode.export.compiler.package import Package

OPERATORS: dict[type, Any] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv},
    **{ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow},
    **{ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor},
    **{ast.LShift: operator.lshift, ast.RShift: operator.rshift, ast.Invert: operator.invert},
    **{ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Not: operator.not_},
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le},
    **{ast.Gt: operator.gt, ast.GtE: operator.ge},
}


class Expressions:
    def __init__(self, package: "Package", source: Source) -> None:
        self.package, self.source = package, source
        self.body = Body(package.java_type, package.RESERVED)
        self.variables: dict[str, Value] = {}
        self.locals = {node.id for node in stored_names([source.tree])} | set(source.signature.parameters)

    def value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(constant):
                return self.constant(constant)
            case ast.Name(name):
                return self._name(name)
            case ast.Attribute(owner, name):
                return self._attribute(self.value(owner), name)
            case ast.Subscript(owner, index):
                return self._subscript(owner, index)
            case ast.Tuple(items) | ast.List(items):
                return group(self.values(items))
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                return self.apply(OPERATORS[type(op)], *self.values([left, right]))
            case ast.UnaryOp(ast.Not(), operand):
                return scalars.unary(operator.not_, self.test(operand))
            case ast.UnaryOp(op, operand):
                return self.apply(OPERATORS[type(op)], self.value(operand))
            case ast.BoolOp(op, operands):
                return self._either(isinstance(op, ast.And), operands, as_test=False)
            case ast.Compare(left, ops, others):
                return self._compare(self.value(left), ops, others)
            case ast.IfExp(test, yes, no):
                return self._choose(self.test(test), self._apart(yes), self._apart(no))
            case ast.ListComp():
                return self.listed(node)
            case ast.Call():
                result = self.call(node)
                return self.body.held(result) if result.parts else result
        raise Untranslatable(f"`{shown(node)}` has no Java form")

    def listed(self, node: ast.ListComp) -> Value:
        """It needs a loop, which is a statement."""
        raise NotImplementedError

    def values(self, nodes: Iterable[ast.expr]) -> list[Value]:
        """From left to right: if one needs statements, those before it are worked out first."""
        found: list[Value] = []
        for node in nodes:
            with self.body.aside() as lines:
                value = self.value(node.value if isinstance(node, ast.Starred) else node)
            if lines:
                found = [self.body.held(earlier) for earlier in found]
            self.body.lines += lines
            if isinstance(node, ast.Starred) and not isinstance(value.kind, Group):
                raise Untranslatable("only a tuple can be unpacked with *")
            found += value.parts if isinstance(node, ast.Starred) else [value]
        return found

    def test(self, node: ast.expr) -> Value:
        if isinstance(node, ast.BoolOp):
            return self._either(isinstance(node.op, ast.And), node.values, as_test=True)
        return cast(self.value(node), types.boolean)

    def constant(self, constant: Any, name: str = "") -> Value:
        return self.package.constant(self.source.home, constant, name)

    def call(self, node: ast.Call) -> Value:
        """The parts of a tuple that it gives last only until the function is called again."""
        if isinstance(node.func, ast.Attribute):
            owner = self.value(node.func.value)
            if not isinstance(owner.kind, Static):
                return self._method(self.body.held(owner), node.func.attr, node)
            function = self._attribute(owner, node.func.attr)
        else:
            function = self.value(node.func)
        if not isinstance(function.kind, Static):
            raise Untranslatable(f"{describe(function.kind)} cannot be called")
        given = self.values([*node.args, *(keyword.value for keyword in node.keywords)])
        count = len(given) - len(node.keywords)
        named = {
            keyword.arg or "": value for keyword, value in zip(node.keywords, given[count:], strict=True)
        }
        return self.apply(function.kind.meaning, *given[:count], **named)

    def apply(self, function: Any, *arguments: Value, **named: Value) -> Value:
        if function is print:
            return self._print(arguments)
        function, arguments = self._for_arrays(arrays.MAKERS.get(function, function), arguments)
        if primitive := self.package.primitives.get(function):
            if function in (divmod, len, np.size):  # These use an argument twice, or not at all.
                arguments = tuple(map(self.body.repeatable, arguments))
            try:
                return primitive(*arguments, **named)
            except TypeError:
                raise Untranslatable(f"`{function.__name__}` has no Java form for these arguments") from None
        source = function if isinstance(function, Source) else source_of(function)
        try:
            bound = source.signature.bind(*arguments, **named)
        except TypeError as error:
            raise Untranslatable(f"`{source.name}` has no Java form for these arguments: {error}") from None
        bound.apply_defaults()
        given = [v if isinstance(v, Value) else self.constant(v) for v in bound.arguments.values()]
        method = self.package.method(source, tuple(general(value.kind) for value in given))
        passed = [cast(value, general(value.kind), True) for value in given]
        name = method.name if source.home == self.source.home else method.full_name
        result = scalars.call(method.result.kind, name, *(leaf for each in passed for leaf in each.leaves()))
        if method.result.code:
            return result
        self.body.lines.append(f"{result.code};")
        return method.result

    def _for_arrays(self, function: Any, arguments: tuple[Value, ...]) -> tuple[Any, tuple[Value, ...]]:
        """The loop that stands for a function of whole arrays, and its arguments."""
        is_array = [isinstance(argument.kind, Array | Span) for argument in arguments]
        if function in arrays.FUNCTIONS and arguments and isinstance(arguments[0].kind, Group):
            if function not in (min, max):
                return arrays.FUNCTIONS[function], (self.package.array_of(arguments[0]), *arguments[1:])
        elif function in arrays.FUNCTIONS and is_array[:1] == [True]:
            return arrays.FUNCTIONS[function], arguments
        elif any(is_array) and (isinstance(function, np.ufunc) or function in (abs, *OPERATORS.values())):
            if any(isinstance(getattr(argument.kind, "item", None), Array) for argument in arguments):
                raise Untranslatable("a new array must be one row of numbers. Loop over the rows")
            arguments = tuple(map(self.body.held, arguments))
            loop = arrays.mapped if len(arguments) == 1 else arrays.combined
            return loop, (Value(Static(function)), arguments[is_array.index(True)], *arguments)
        return function, arguments

    def _print(self, arguments: tuple[Value, ...]) -> Value:
        words = [self.package.text(argument) for argument in arguments]
        self.body.lines.append(f"Py.print({', '.join(words)});")
        return Value(NOTHING)

    def _method(self, owner: Value, name: str, node: ast.Call) -> Value:
        arguments = self.values(node.args)
        if name == "view" and access.is_number(owner):
            return reinterpret(owner, arguments[0].kind.meaning)
        if isinstance(owner.kind, Array | Span) and name in arrays.METHODS and not node.keywords:
            return self.apply(arrays.METHODS[name], owner, *arguments)
        raise Untranslatable(f"`.{name}(...)` of {describe(owner.kind)} has no Java form")

    def _name(self, name: str) -> Value:
        if name in self.variables:
            return self.variables[name]
        if name in self.locals:
            raise Untranslatable(f"`{shown(ast.Name(name))}` is not set here, or not to one kind of value")
        if name in self.source.scope:
            return self.constant(self.source.scope[name], name)
        return Value(Static(getattr(builtins, name)))

    def _attribute(self, owner: Value, name: str) -> Value:
        if isinstance(owner.kind, Static):
            is_ours = inspect.ismodule(owner.kind.meaning)
            return self.constant(getattr(owner.kind.meaning, name), name.upper() if is_ours else "")
        return access.attribute(owner, name)

    def _subscript(self, owner: ast.expr, index: ast.expr) -> Value:
        if isinstance(owner, ast.Attribute) and owner.attr == "flat":
            return access.flat_item(*map(self.body.repeatable, self.values([owner.value, index])))
        *leading, last = index.elts if isinstance(index, ast.Tuple) else [index]
        if isinstance(last, ast.Slice) and last.step is None:
            bounds = [bound or ast.Constant(None) for bound in (last.lower, last.upper)]
            array, *places, lower, upper = map(self.body.repeatable, self.values([owner, *leading, *bounds]))
            array = access.item(array, group(places))
            return access.sliced(array, *(None if end.kind == NOTHING else end for end in (lower, upper)))
        if any(isinstance(part, ast.Slice) for part in (*leading, last)):
            raise Untranslatable("only the last index can be a slice, and it can have no step")
        array, place = self.values([owner, index])
        if isinstance(array.kind, Group) and place.constant is NOT_CONSTANT:
            place = self.body.held(place)
            if array.constant is not NOT_CONSTANT and all(map(access.is_number, array.parts)):
                array = self.constant(np.array(array.constant), getattr(owner, "id", "table"))
        return access.item(self.body.repeatable(array), self.body.repeatable(place) if place.parts else place)

    def _apart(self, node: ast.expr, as_test: bool = False) -> tuple[list[Line], Value]:
        with self.body.aside() as lines:
            return lines, self.test(node) if as_test else self.value(node)

    def _choose(self, test: Value, yes: tuple[list[Line], Value], no: tuple[list[Line], Value]) -> Value:
        kind = unify(yes[1].kind, no[1].kind)
        if not (yes[0] or no[0]) and yes[1].code and no[1].code:
            return scalars.choice(test, cast(yes[1], kind), cast(no[1], kind))
        result = self.body.temporary(kind)
        for head, (lines, value) in ((f"if ({test.code})", yes), ("else", no)):
            with self.body.block(head):
                self.body.lines.append(Block("", lines))
                self.body.assign(result, value)
        return result

    def _either(self, both: bool, operands: list[ast.expr], as_test: bool) -> Value:
        result = self.test(operands[0]) if as_test else self.value(operands[0])
        for operand in operands[1:]:
            result = self._short_circuit(both, result, self._apart(operand, as_test))
        return result

    def _short_circuit(self, both: bool, first: Value, second: tuple[list[Line], Value]) -> Value:
        if not second[0] and first.kind == second[1].kind == types.boolean:
            return scalars.infix(
                first.kind, first, *(("&&", ranks.AND) if both else ("||", ranks.OR)), second[1]
            )
        first = self.body.held(first)
        kept: tuple[list[Line], Value] = ([], first)
        return self._choose(cast(first, types.boolean), *((second, kept) if both else (kept, second)))

    def _compare(self, left: Value, ops: list[ast.cmpop], others: list[ast.expr]) -> Value:
        lines, right = self._apart(others[0])
        if lines or (len(ops) > 1 and right.calls) or isinstance(ops[0], ast.In | ast.NotIn):
            left = self.body.held(left)
        self.body.lines += lines
        right = self.body.repeatable(right) if len(ops) > 1 else right
        result = self._relation(left, ops[0], right)
        if len(ops) == 1:
            return result
        with self.body.aside() as lines:
            rest = self._compare(right, ops[1:], others[1:])
        return self._short_circuit(True, result, (lines, rest))

    def _relation(self, left: Value, op: ast.cmpop, right: Value) -> Value:
        if isinstance(op, ast.Is | ast.IsNot) and NOTHING in (left.kind, right.kind):
            return scalars.literal((left.kind == right.kind) == isinstance(op, ast.Is))
        if isinstance(op, ast.In | ast.NotIn):
            if isinstance(right.kind, Group):
                matches = [scalars.binary(operator.eq, left, part) for part in right.parts]
                found = functools.reduce(lambda a, b: scalars.infix(a.kind, a, "||", ranks.OR, b), matches)
            else:
                found = self.apply(arrays.contains, right, left)
            return found if isinstance(op, ast.In) else scalars.unary(operator.not_, found)
        if type(op) not in OPERATORS:
            raise Untranslatable("`is` has a Java form only beside None")
        return self.apply(OPERATORS[type(op)], left, right)


def stored_names(nodes: Iterable[ast.AST]) -> list[ast.Name]:
    names = [part for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)]
    return [name for name in names if isinstance(name.ctx, ast.Store)]


def shown(node: ast.AST) -> str:
    """A bot's code without the names that its translation made up."""
    return re.sub(r"_[vf]\d+\b|self, program, tank,? ?", "", ast.unparse(node).splitlines()[0])[:70]
