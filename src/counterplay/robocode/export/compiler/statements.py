"""Translating a function for one list of argument kinds.

As in Numba, a variable takes the type of what was last put in it, and a common type where paths meet.
"""

import ast
import functools
import operator
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from counterplay.robocode.export.compiler import access, arrays, scalars
from counterplay.robocode.export.compiler.code import Block
from counterplay.robocode.export.compiler.expressions import OPERATORS, Expressions, shown
from counterplay.robocode.export.compiler.loops import (
    Count,
    comprehension_as_loop,
    with_own_variables,
    without_else,
)
from counterplay.robocode.export.compiler.scalars import literal
from counterplay.robocode.export.compiler.sources import Source
from counterplay.robocode.export.compiler.values import (
    ATOM,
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

_MOST_PASSES = 20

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
                if (
                    isinstance(expression, ast.Call)
                    and value.calls
                    and value.rank == ATOM
                    and value.code[-1:] == ")"
                ):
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
            case Array() | Span(), Array() | Span() | Group() if _depth(place.kind) == _depth(value.kind):
                # A slice may overlap the place that it is copied to.
                is_slice = isinstance(value.kind, Span) and _depth(value.kind) == 1
                self.apply(arrays.copy_into, place, self.apply(arrays.copy, value) if is_slice else value)
            case Array() | Span(), _:
                self.apply(arrays.fill, place, value)
            case _ if access.is_number(place) and re.search(r"(\]|\.\w+)$", place.code):
                self.body.assign(place, value)
            case _:
                raise Untranslatable("a list cannot be changed. Use an array")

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
        with self.body.aside() as lines:
            place = self.value(target)
        if place.calls and access.is_number(place):
            place = self._steady_place(target)
        else:
            self.body.lines += lines
        with self.body.aside() as lines:
            operand = self.value(node)
        old = self.body.held(place) if lines else place
        self.body.lines += lines
        if isinstance(place.kind, Array | Span):
            if _depth(operand.kind) > 1 and operand.kind != place.kind:
                raise Untranslatable("these arrays may differ in shape. Loop over the rows")
            self.apply(arrays.update, Value(Static(function)), place, operand)
            return
        new = self.apply(function, old, operand)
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
                kind = functools.reduce(unify, [each.kind for each in found])
                is_settled = all(replace(each, natural=found[0].natural) == found[0] for each in found)
                variable = found[0] if is_settled else self.body.variable(name, kind)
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
            return self._statements(without_else(node))
        count = Count(self, node) if isinstance(node, ast.For) else None
        own_name = count.own_name if count else ""
        self.variables.pop(own_name, None)
        entry, place = self._edge(), self._place
        head, temporaries, returns = entry[0], self.body.temporaries, len(self.returns)
        # Again, until the variables come round to the top with the types that they had there.
        for _ in range(_MOST_PASSES):
            self.variables, self._reachable, self._place = dict(head), True, place
            self.body.temporaries, self.returns[returns:] = temporaries, []
            self._loops.append(loop := _Loop())
            with self.body.aside() as lines:
                opening = self._begin_pass(node, count, loop)
                self._statements(node.body)
                loop.continues += [self._edge()] if self._reachable else []
            self._loops.pop()
            for variables, _ in (*loop.continues, *loop.breaks):
                variables.pop(own_name, None)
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
            self._meet([(head, self._edge()[1])], after)
        for _, end in (entry, *loop.continues):
            end.lines += conversions
        return None

    def _begin_pass(self, node: ast.While | ast.For, count: Count | None, loop: _Loop) -> str:
        """Gives the loop's first line."""
        if isinstance(node, ast.For):
            assert count
            if count.own_name:
                self.variables[count.own_name] = count.item()
            else:
                self._store(node.target, count.item())
            return count.opening()
        test = self.test(node.test)
        # Java refuses code that a constant test would keep from running.
        can_vary = test.code != "false" and re.search(r"(?<![\w.])_*[a-z]", test.code)
        if test.code == "true" or (can_vary and not self.body.lines):
            return f"while ({test.code})"
        with self.body.block(f"if ({scalars.unary(operator.not_, test).code})"):
            loop.breaks.append(self._edge())
            self.body.lines.append("break;")
        return "while (true)"

    def listed(self, node: ast.ListComp) -> Value:
        outer, items = dict(self.variables), f"items_{node.lineno}_{node.col_offset}"
        node = with_own_variables(node)
        with self.body.aside():
            self._statement(comprehension_as_loop(node, f"{items} = {{}}"))
        sample, self.variables = self.variables[items], outer
        self._store(ast.Name(items), self.apply(arrays.allocate, literal(0), sample))
        self._store(ast.Name(f"{items}_count"), literal(0))
        self.variables[f"{items}_append"] = Value(Static(arrays.appended))
        step = f"{items} = {items}_append({items}, {items}_count, {{}})\n{items}_count += 1"
        self._statement(comprehension_as_loop(node, step))
        return access.sliced(self.variables[items], None, self.variables[f"{items}_count"])


def _depth(kind: Kind) -> int:
    match kind:
        case Array(item) | Span(item) | Group([item, *_]):
            return 1 + _depth(item)
    return 0


def _held_as(kind: Kind) -> Kind:
    """An array keeps its known length."""
    return kind if isinstance(kind, Array) else general(kind)


def _mentions(values: tuple[Value, ...] | list[Value], names: set[str]) -> bool:
    return any(names & set(re.findall(r"\w+", leaf.code)) for value in values for leaf in value.leaves())
