"""Translating a function for one list of argument kinds.

As in Numba, a variable takes the type of what was last put in it, and a common type where paths meet.
"""

import ast
import functools
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from numba import types

from counterplay.robocode.export.compiler import access, arrays, scalars
from counterplay.robocode.export.compiler.code import Block
from counterplay.robocode.export.compiler.expressions import OPERATORS, Expressions, shown, stored_names
from counterplay.robocode.export.compiler.scalars import cast, literal
from counterplay.robocode.export.compiler.sources import Source
from counterplay.robocode.export.compiler.values import (
    NOT_CONSTANT,
    NOTHING,
    Array,
    Group,
    Kind,
    Span,
    Static,
    Struct,
    Untranslatable,
    Value,
    describe,
    general,
    group,
    unify,
)

if TYPE_CHECKING:
    from counterplay.robocode.export.compiler.package import Package

Variables = dict[str, Value]
# A path into a meeting place: its variables, and where to convert them.
Edge = tuple[Variables, Block]


class Refusal(Exception):
    """An `Untranslatable` with its file and line."""


@dataclass
class _Loop:
    breaks: list[Edge] = field(default_factory=list)
    continues: list[Edge] = field(default_factory=list)


class Function(Expressions):
    def __init__(self, package: "Package", source: Source, kinds: tuple[Kind, ...]) -> None:
        super().__init__(package, source)
        for name, kind in zip(source.signature.parameters, kinds, strict=True):
            self.variables[name] = self.body.variable(name, kind, declare=False)
        self.parameters = [leaf for value in self.variables.values() for leaf in value.leaves()]
        self.returns: list[tuple[Value, Block]] = []
        self._reachable, self._place = True, source.name
        self._loops: list[_Loop] = []
        self._statements(source.tree.body)
        if self._reachable:
            self.returns.append((Value(NOTHING), Block()))
        try:
            self.result = general(functools.reduce(unify, [v.kind for v, _ in self.returns] or [NOTHING]))
        except Untranslatable as error:
            raise Refusal(f"{self._place}: of the values that it returns, {error}.") from None

    def _statements(self, nodes: list[ast.stmt]) -> None:
        for node in nodes:
            if not self._reachable:
                return
            if self.source.file:
                self._place = f"{self.source.file}, line {node.lineno}"
            try:
                self._statement(node)
            except Untranslatable as error:
                if self.source.home == arrays.__name__:  # The caller's line says more.
                    raise
                raise Refusal(f"{self._place}: {error}.") from None

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Expr(ast.Tuple([ast.Constant(str(place))])):
                self._place = place
            case ast.Pass() | ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
                pass
            case ast.Expr(expression):
                value = self.value(expression)
                if isinstance(expression, ast.Call) and value.calls and re.match(r"[\w.]+\(", value.code):
                    self.body.lines.append(f"{value.code};")
                else:
                    self.body.repeatable(value)
            case ast.Assign(targets, value):
                self._assign(targets, value)
            case ast.AnnAssign(target, _, value) if value:
                self._assign([target], value)
            case ast.AugAssign(target, op, value) if type(op) in OPERATORS:
                self._update(target, op, value)
            case ast.If(test, yes, no):
                self._branch(self.test(test), yes, no)
            case ast.While() | ast.For():
                self._loop(node)
            case ast.Return(value):
                self.returns.append((self.value(value) if value else Value(NOTHING), self._edge()[1]))
                self._reachable = False
            case ast.Break():
                self._loops[-1].breaks.append(self._edge())
                self._leave("break;")
            case ast.Continue():
                self._loops[-1].continues.append(self._edge())
                self._leave("continue;")
            case ast.Raise():
                self._leave(
                    f"throw new IllegalStateException({self.package.text(Value(Static(self._place)))});"
                )
            case ast.Assert(test):
                self._branch(self.test(test), [], [ast.copy_location(ast.Raise(), node)])
            case _:
                raise Untranslatable(f"`{shown(node)}` has no Java form")

    def _leave(self, line: str) -> None:
        self.body.lines.append(line)
        self._reachable = False

    def _assign(self, targets: list[ast.expr], node: ast.expr) -> None:
        into_locals = all(isinstance(part, ast.Name) for part in getattr(targets[0], "elts", targets))
        if len(targets) == 1 and into_locals and isinstance(node, ast.Call):
            value = self.call(node)
        else:
            value = self.value(node)
        if len(targets) > 1:
            value = self.body.held(value, even_variables=bool(value.parts))
        for target in targets:
            self._store(target, value)

    def _store(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            return self._unpack(target.elts, value)
        if isinstance(target, ast.Name):
            variable = self.body.variable(target.id, _held_as(value.kind))
            if _mentions(value.parts, {leaf.code for leaf in variable.leaves()}):
                value = self.body.held(value, even_variables=True)
            self.body.assign(variable, value)
            self.variables[target.id] = replace(variable, natural=value.natural)
            return None
        with self.body.aside() as lines:
            place = self.value(target)
        # Python works out the value first, and Java the place.
        if lines or place.calls or (value.calls and re.search(r"\[[^\]]*[.\[]", place.code)):
            value = self.body.held(value)
        self.body.lines += lines
        return self._put(place, value)

    def _put(self, place: Value, value: Value) -> None:
        match place.kind, value.kind:
            case Struct(), Struct() if place.kind == value.kind:
                self.body.lines.append(self.package.records.copy(place, value))
            case Array() | Span(), Array() | Span() | Group():
                self.apply(arrays.copy_into, place, value)
            case Array() | Span(), _:
                self.apply(arrays.fill, place, value)
            case _ if access.is_number(place) and re.search(r"(\]|\.\w+)$", place.code):
                self.body.assign(place, value)
            case _:
                raise Untranslatable(f"{describe(place.kind)} cannot be changed here. Use an array of `self`")

    def _unpack(self, targets: list[ast.expr], value: Value) -> None:
        if isinstance(value.kind, Array | Span):
            value = self.body.held(value)
            value = group([access.item(value, literal(place)) for place in range(len(targets))])
        if not isinstance(value.kind, Group) or len(value.parts) != len(targets):
            raise Untranslatable(f"{describe(value.kind)} cannot be unpacked into {len(targets)} parts")
        parts = list(value.parts)
        if any(self._disturbs(target, parts[place + 1 :]) for place, target in enumerate(targets)):
            parts = [self.body.held(part, even_variables=True) for part in parts]
        for target, part in zip(targets, parts, strict=True):
            self._store(target, part)

    def _disturbs(self, target: ast.expr, later: list[Value]) -> bool:
        """Whether storing in `target` could change what is still to be read."""
        codes = " ".join(leaf.code for value in later for leaf in value.leaves())
        if isinstance(target, ast.Name):
            old = self.variables.get(target.id)
            return old is not None and _mentions(later, {leaf.code for leaf in old.leaves()})
        if any(value.calls for value in later):
            return True
        if isinstance(target, ast.Attribute):
            return f".{target.attr}" in codes
        return "[" in codes or (bool(later) and not isinstance(target, ast.Subscript))

    def _update(self, target: ast.expr, op: ast.operator, node: ast.expr) -> None:
        function = OPERATORS[type(op)]
        place = self.value(target)
        if place.calls:
            place = self._steady_place(target)
        with self.body.aside() as lines:
            operand = self.value(node)
        old = self.body.held(place) if lines else place
        self.body.lines += lines
        if isinstance(place.kind, Array | Span):
            self.apply(self.package.updater(op, isinstance(operand.kind, Array | Span)), place, operand)
            return
        new = self.operate(function, old, operand)
        if isinstance(target, ast.Name):
            self._store(target, new)
        else:
            self._put(place, new)
        last = self.body.lines[-1]
        code = re.escape(place.code)
        if isinstance(last, str) and (short := re.fullmatch(rf"{code} = {code} ([-+*/&|^]) (.*);", last)):
            self.body.lines[-1] = f"{place.code} {short[1]}= {short[2]};"

    def _steady_place(self, target: ast.expr) -> Value:
        if isinstance(target, ast.Attribute):
            return access.attribute(self.body.held(self.value(target.value)), target.attr)
        assert isinstance(target, ast.Subscript)
        return access.item(*map(self.body.repeatable, self.values([target.value, target.slice])))

    def _edge(self) -> Edge:
        self.body.lines.append(place := Block())
        return dict(self.variables), place

    def _common(self, edges: list[Edge]) -> Variables:
        common = {}
        for name in dict.fromkeys(name for variables, _ in edges for name in variables):
            found = [variables[name] for variables, _ in edges if name in variables]
            with suppress(Untranslatable):  # It is refused only if it is read.
                same = all(each.parts == found[0].parts and each.code == found[0].code for each in found)
                kind = functools.reduce(unify, [each.kind for each in found])
                variable = replace(found[0], kind=kind) if same else self.body.variable(name, kind)
                common[name] = replace(variable, natural=all(each.natural for each in found))
        return common

    def _meet(self, edges: list[Edge], common: Variables) -> None:
        for variables, place in edges:
            with self.body.aside() as place.lines:
                for name in [name for name in common if name in variables]:
                    self.body.assign(common[name], variables[name])
        self.variables, self._reachable = dict(common), bool(edges)

    def _branch(self, test: Value, yes: list[ast.stmt], no: list[ast.stmt]) -> None:
        if test.code in ("true", "false"):
            return self._statements(yes if test.constant else no)
        before, edges = self.variables, []
        for head, nodes in ((f"if ({test.code})", yes), ("else", no)):
            self.variables, self._reachable = dict(before), True
            with self.body.block(head):
                self._statements(nodes)
                edges += [self._edge()] if self._reachable else []
        return self._meet(edges, self._common(edges))

    def _loop(self, node: ast.While | ast.For) -> None:
        if node.orelse:
            return self._statements(_without_else(node))
        walk = Walk(self, node) if isinstance(node, ast.For) else None
        entry, place = self._edge(), self._place
        head, temporaries, returns = entry[0], self.body.temporaries, len(self.returns)
        # Again, until the variables come round to the top with the types that they had there.
        for _ in range(20):
            self.variables, self._reachable, self._place = dict(head), True, place
            self.body.temporaries, self.returns[returns:] = temporaries, []
            self._loops.append(loop := _Loop())
            with self.body.aside() as lines:
                opening = walk.begin_pass() if walk else self._begin_while(node, loop)
                self._statements(node.body)
                loop.continues += [self._edge()] if self._reachable else []
            self._loops.pop()
            for variables, _ in (*loop.continues, *loop.breaks) if walk and walk.own_name else ():
                variables.pop(walk.own_name if walk else "", None)
            head, before = self._common([(head, Block()), *loop.continues]), head
            if head == before:
                break
        else:
            raise Untranslatable("a variable in this loop keeps changing its kind")
        self._meet([entry, *loop.continues], head)
        self.body.lines.append(Block(opening, lines))
        if opening == "while (true)":
            return self._meet(loop.breaks, self._common(loop.breaks))
        # Both ways out lead to the same line, so the loop's own end must leave things as a `break` does.
        after = self._common([(head, Block()), *loop.breaks])
        self._meet(loop.breaks, after)
        with self.body.aside() as conversions:
            self._meet([self._as_edge(head)], after)
        if any(isinstance(line, Block) and line.lines for line in conversions):
            for _, end in (entry, *loop.continues):
                end.lines += conversions
        return None

    def _as_edge(self, variables: Variables) -> Edge:
        return variables, self._edge()[1]

    def _begin_while(self, node: ast.While | ast.For, loop: _Loop) -> str:
        assert isinstance(node, ast.While)
        test = self.test(node.test)
        if test.code == "true" or (
            not self.body.lines and re.search(r"(?<![\w.])[a-z_]", test.code) and test.code != "false"
        ):
            return f"while ({test.code})"
        with self.body.block(f"if (!{test.within(11)})"):
            loop.breaks.append(self._edge())
            self.body.lines.append("break;")
        return "while (true)"


class Walk:
    """A `for` loop as a count in an `int`, the only kind of loop that Java's compiler vectorises."""

    def __init__(self, function: Function, node: ast.For) -> None:
        self.function, self.node, body = function, node, function.body
        self.own_name = ""
        self.items: list[Value] = []
        self.called = self._called(node.iter)
        changed = {name.id for name in stored_names([node])}
        steady = {value.code for name, value in function.variables.items() if name not in changed}
        if self.called is range:
            bounds = function.values(getattr(node.iter, "args", []))
            if not all(isinstance(bound.kind, types.Integer | types.Boolean) for bound in bounds):
                raise Untranslatable("a range needs integers")
        else:
            walked = getattr(node.iter, "args", []) if self.called else [node.iter]
            self.items = [body.held(value, even_variables=True) for value in function.values(walked)]
            self.first = self.items.pop() if self.called is enumerate and len(self.items) > 1 else literal(0)
            bounds = [function.apply(min, group([scalars.length_of(value) for value in self.items]))]
        bounds = [literal(0), *bounds] if len(bounds) == 1 else bounds
        narrowed = [_as_int(bound) for bound in (*bounds, literal(1))[:3]]
        self.start, self.stop, self.step = (
            bound
            if bound.code in steady or (place == 0 and not any(each.calls for each in narrowed))
            else body.held(bound, even_variables=True)
            for place, bound in enumerate(narrowed)
        )
        if self.called is range and isinstance(node.target, ast.Name) and self._stays_inside(node.target.id):
            self.own_name = node.target.id
            function.variables.pop(self.own_name, None)
        body.temporaries += not self.own_name
        self.counter = body.variable(
            f" {self.own_name or f'i{body.temporaries}'}", types.int32, declare=False
        )

    def _called(self, node: ast.expr) -> object:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            meaning = getattr(self.function.value(node.func).kind, "meaning", None)
            return meaning if meaning in (range, enumerate, zip) else None
        return None

    def _stays_inside(self, name: str) -> bool:
        """Whether only loops over this variable read it, so that it can be the count itself."""
        nodes = list(ast.walk(self.function.source.tree))
        loops = [
            n for n in nodes if isinstance(n, ast.For) and name in {s.id for s in stored_names([n.target])}
        ]
        inside = {part for loop in loops for statement in loop.body for part in ast.walk(statement)}
        reads = [n for n in nodes if isinstance(n, ast.Name) and n.id == name and isinstance(n.ctx, ast.Load)]
        is_enclosed = any(self.node in ast.walk(loop) for loop in loops if loop is not self.node)
        is_changed = name in {stored.id for stored in stored_names(self.node.body)}
        return inside.issuperset(reads) and not is_enclosed and not is_changed

    def begin_pass(self) -> str:
        function, step, count = self.function, self.step.constant, self.counter.code
        rises = step is not NOT_CONSTANT and step > 0
        stops_at_zero = self.stop.natural or self.stop.constant == -1
        natural = self.start.natural if rises else stops_at_zero and step is not NOT_CONSTANT
        counter = replace(self.counter, natural=natural)
        if self.own_name:
            function.variables[self.own_name] = counter
        else:
            parts = [access.item(value, counter) for value in self.items]
            if self.called is enumerate:
                parts.insert(0, function.operate(OPERATORS[ast.Add], self.first, counter))
            item = counter if self.called is range else group(parts) if self.called else parts[0]
            function._store(self.node.target, item)
        stop = self.stop.within(8)
        test = f"{count} {'<' if rises else '>'} {stop}"
        if step is NOT_CONSTANT:
            test = f"Py.before({count}, {stop}, {self.step.code})"
        advance = {1: f"{count}++", -1: f"{count}--"}.get(step, f"{count} += {self.step.code}")
        return f"for (int {count} = {self.start.code}; {test}; {advance})"


def _as_int(bound: Value) -> Value:
    is_small = bound.constant is not NOT_CONSTANT and abs(bound.constant) < 2**31
    if is_small or bound.kind == types.boolean or bound.kind.bitwidth < 32 or bound.kind == types.int32:
        return replace(cast(bound, types.int32), constant=bound.constant)
    return replace(scalars.call(types.int32, "Py.count", bound), natural=scalars.is_natural(bound))


def _held_as(kind: Kind) -> Kind:
    """An array keeps its known length."""
    return kind if isinstance(kind, Array) else general(kind)


def _mentions(values: tuple[Value, ...] | list[Value], names: set[str]) -> bool:
    return any(names & set(re.findall(r"\w+", leaf.code)) for value in values for leaf in value.leaves())


def _without_else(loop: ast.While | ast.For) -> list[ast.stmt]:
    """The same, with a flag that each `break` sets."""
    import copy

    flag, loop = f"broke_{loop.lineno}", copy.copy(loop)

    class Flagging(ast.NodeTransformer):
        def visit_Break(self, node: ast.Break) -> list[ast.stmt]:
            return [*ast.parse(f"{flag} = True").body, node]

        def visit_For(self, node: ast.For | ast.While) -> ast.stmt:
            node.orelse = self.visit(ast.Module(node.orelse, [])).body
            return node

        visit_While = visit_For

    otherwise, loop.orelse = loop.orelse, []
    loop.body = Flagging().visit(ast.Module(copy.deepcopy(loop.body), [])).body
    start, test = ast.parse(f"{flag} = False\nif not {flag}: pass").body
    test.body = otherwise  # type: ignore[attr-defined]
    return [start, loop, test]
