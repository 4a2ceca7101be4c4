"""`for` loops as counts in an `int`, the only kind of loop that Java's compiler vectorises."""

import ast
import copy
import operator
from dataclasses import replace

from numba import types

from counterplay.robocode.export.compiler import access, scalars
from counterplay.robocode.export.compiler.expressions import Expressions, stored_names
from counterplay.robocode.export.compiler.scalars import cast, literal
from counterplay.robocode.export.compiler.values import NOT_CONSTANT, SHIFT, Untranslatable, Value, group


class Count:
    """Making one works out the loop's bounds. `own_name` is its variable, if that can be the count itself."""

    def __init__(self, function: Expressions, loop: ast.For) -> None:
        body, self._walker = function.body, _walker_of(function, loop.iter)
        given = function.values(getattr(loop.iter, "args", []) if self._walker else [loop.iter])
        if self._walker is not range:
            self._walked = [body.held(value, even_variables=True) for value in given]
            self._first = self._walked.pop() if self._walker is enumerate and len(given) > 1 else literal(0)
            given = [function.apply(min, group([scalars.length_of(value) for value in self._walked]))]
        bounds = [_as_int(bound) for bound in ([literal(0)] * (len(given) == 1) + [*given, literal(1)])[:3]]
        changed = {name.id for name in stored_names([loop])}
        steady = {value.code for name, value in function.variables.items() if name not in changed}
        self._start = body.held(bounds[0]) if any(bound.calls for bound in bounds[1:]) else bounds[0]
        self._stop, self._step = (
            bound if bound.code in steady else body.held(bound, even_variables=True) for bound in bounds[1:]
        )
        name = getattr(loop.target, "id", "")
        self.own_name = (
            name if self._walker is range and _stays_inside(name, loop, function.source.tree) else ""
        )
        body.temporaries += not self.own_name
        counter = body.variable(f" {self.own_name or f'i{body.temporaries}'}", types.int32, declare=False)
        self._rises = self._step.constant is not NOT_CONSTANT and self._step.constant > 0
        falls_to_zero = self._step.constant is not NOT_CONSTANT and (
            self._stop.natural or self._stop.constant == -1
        )
        self._counter = replace(counter, natural=self._start.natural if self._rises else falls_to_zero)

    def item(self) -> Value:
        """What the loop's target takes on each pass."""
        if self._walker is range:
            return self._counter
        parts = [access.item(value, self._counter) for value in self._walked]
        if self._walker is enumerate:
            parts.insert(0, scalars.binary(operator.add, self._first, self._counter))
        return group(parts) if self._walker else parts[0]

    def opening(self) -> str:
        count, stop, step = self._counter.code, self._stop.within(SHIFT), self._step
        test = f"{count} {'<' if self._rises else '>'} {stop}"
        if step.constant is NOT_CONSTANT:
            test = f"Py.before({count}, {stop}, {step.code})"
        advance = {1: f"{count}++", -1: f"{count}--"}.get(step.constant, f"{count} += {step.code}")
        return f"for (int {count} = {self._start.code}; {test}; {advance})"


def _walker_of(function: Expressions, walked: ast.expr) -> object:
    if isinstance(walked, ast.Call) and isinstance(walked.func, ast.Name) and not walked.keywords:
        meaning = getattr(function.value(walked.func).kind, "meaning", None)
        return meaning if meaning in (range, enumerate, zip) else None
    return None


def _as_int(bound: Value) -> Value:
    if not isinstance(bound.kind, types.Integer | types.Boolean):
        raise Untranslatable("a range needs integers")
    is_small = bound.constant is not NOT_CONSTANT and abs(bound.constant) < 2**30
    if is_small or bound.kind in (types.boolean, types.int32) or bound.kind.bitwidth < 32:
        return replace(cast(bound, types.int32), constant=bound.constant)
    return replace(scalars.call(types.int32, "Py.count", bound), natural=scalars.is_natural(bound))


def _stays_inside(name: str, loop: ast.For, function: ast.AST) -> bool:
    """Whether only loops over this variable read it, and nothing else sets it during this one."""
    nodes = list(ast.walk(function))
    loops = [n for n in nodes if isinstance(n, ast.For) and name in {s.id for s in stored_names([n.target])}]
    inside = {part for each in loops for statement in each.body for part in ast.walk(statement)}
    reads = [n for n in nodes if isinstance(n, ast.Name) and n.id == name and isinstance(n.ctx, ast.Load)]
    is_changed = name in {stored.id for stored in stored_names(loop.body)}
    return loop in loops and inside.issuperset(reads) and loop not in inside and not is_changed


class _Flagging(ast.NodeTransformer):
    def __init__(self, flag: str) -> None:
        self.flag = flag

    def visit_Break(self, node: ast.Break) -> list[ast.stmt]:
        return [*ast.parse(f"{self.flag} = True").body, node]

    def visit_For(self, node: ast.For | ast.While) -> ast.stmt:
        node.orelse = self.visit(ast.Module(node.orelse, [])).body
        return node

    visit_While = visit_For


def without_else(given: ast.While | ast.For) -> list[ast.stmt]:
    """The same, with a flag that each `break` sets."""
    flag, loop = f"broke_{given.lineno}", copy.deepcopy(given)
    loop.body, loop.orelse = _Flagging(flag).visit(ast.Module(loop.body, [])).body, []
    unbroken = ast.UnaryOp(ast.Not(), ast.Name(flag, ast.Load()))
    return [
        *ast.parse(f"{flag} = False").body,
        loop,
        ast.copy_location(ast.If(unbroken, given.orelse, []), given),
    ]


def with_own_variables(given: ast.ListComp) -> ast.ListComp:
    """Renamed, since a comprehension's variables are not those of its function."""
    node, own = copy.deepcopy(given), {name.id for name in stored_names([given])}
    outside = set(ast.walk(node.generators[0].iter))
    for name in ast.walk(node):
        if isinstance(name, ast.Name) and name.id in own and name not in outside:
            name.id += f"_{given.col_offset}"
    return node


def comprehension_as_loop(node: ast.ListComp, step: str) -> ast.stmt:
    """`step` is what to do with each item, which stands in it as `{}`."""
    body = ast.parse(step.replace("{}", f"({ast.unparse(node.elt)})")).body
    for clause in reversed(node.generators):
        for test in reversed(clause.ifs):
            body = [ast.If(test, body, [])]
        body = [ast.For(clause.target, clause.iter, body, [])]
    return ast.fix_missing_locations(ast.copy_location(body[0], node))
