"""Turning a routine that waits into a function that can stop and go on, which Numba can compile.

The routine is cut into numbered blocks at each wait. The function jumps between them, and at a wait it
returns the number of the next one. Statements that do not wait are left as they were written.
"""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from counterplay.tanks.bots.runtime import FINISHED

OUT_OF_FUEL = "program.fuel < 0"
SPEND_FUEL = f"program.fuel -= 1\nif {OUT_OF_FUEL}: raise RuntimeError"
PLACE_MARKER = re.compile(r"\(['\"](.*, line \d+)['\"],\)")


def place_marker(place: str) -> ast.stmt:
    """A statement that does nothing, but tells an error message which line of the user's comes next."""
    return statements(repr((place,)))[0]


def statements(source: str) -> list[ast.stmt]:
    return ast.parse(source).body


@dataclass(frozen=True)
class _Exits:
    """The blocks to which `return`, `break` and `continue` lead."""

    after_routine: int
    after_loop: int = -1
    next_pass: int = -1


class Resumable:
    def __init__(self, name: str, expand: Callable[[ast.expr], tuple[list[ast.stmt], bool]]) -> None:
        """`expand` gives the statements that stand for an awaited call, and whether a turn then passes."""
        self._name, self._expand = name, expand
        self.blocks: list[list[ast.stmt]] = [[]]
        self.jumps: list[tuple[int, int]] = []  # from block to block, with or without a wait
        self.after_waits: list[int] = []
        self._current = 0
        self._place = ""

    def build(self, body: list[ast.stmt]) -> None:
        self._inline(body)
        self._write(f"return {FINISHED}")

    def source(self) -> str:
        """The body of a function whose argument `resume` is the block to start from."""
        cases = [
            ast.If(ast.parse(f"resume == {number}", mode="eval").body, block, [])
            for number, block in enumerate(self.blocks)
        ]
        loop = ast.While(ast.Constant(True), [*cases, *statements(SPEND_FUEL)], [])
        return ast.unparse(ast.fix_missing_locations(loop))

    def _new_block(self) -> int:
        self.blocks.append([place_marker(self._place)] if self._place else [])
        return len(self.blocks) - 1

    def _write(self, source: str) -> None:
        self.blocks[self._current] += statements(source)

    def _leave(self, source: str, targets: list[int], then_fill: int) -> None:
        self._write(source)
        self.jumps += [(self._current, target) for target in targets]
        self._current = then_fill

    def _jump(self, target: int, then_fill: int) -> None:
        self._leave(f"resume = {target}", [target], then_fill)

    def _branch(self, test: str, yes: int, no: int) -> None:
        self._leave(f"resume = {yes} if ({test}) else {no}", [yes, no], yes)

    def _inline(self, body: list[ast.stmt]) -> None:
        if not any(isinstance(node, ast.Return) for statement in body for node in ast.walk(statement)):
            self._add(body, _Exits(-1))
            return
        end = self._new_block()
        self._add(body, _Exits(end))
        self._jump(end, end)

    def _add(self, body: list[ast.stmt], exits: _Exits) -> None:
        for statement in body:
            match statement:
                case _ if not any(_leaps(statement)):
                    self.blocks[self._current].append(statement)
                    if marked := PLACE_MARKER.fullmatch(ast.unparse(statement)):
                        self._place = marked[1]
                case ast.Expr(ast.Await(call)) if not any(_leaps(call)):
                    self._add_wait(call)
                case ast.If(test, body, otherwise) if not any(_leaps(test)):
                    yes, no, end = self._new_block(), self._new_block(), self._new_block()
                    self._branch(ast.unparse(test), yes, no)
                    self._add(body, exits)
                    self._jump(end, no)
                    self._add(otherwise, exits)
                    self._jump(end, end)
                case ast.While(test, body, otherwise) if not any(_leaps(test)):
                    self._add_loop(ast.unparse(test), body, otherwise, exits)
                case ast.For(_, items) if not any(_leaps(items)):
                    self._add_for(statement, exits)
                case ast.Return(None | ast.Constant(None)):
                    self._jump(exits.after_routine, self._new_block())
                case ast.Break():
                    self._jump(exits.after_loop, self._new_block())
                case ast.Continue():
                    self._jump(exits.next_pass, self._new_block())
                case _:
                    raise ValueError(
                        f"{self._place}: an async method returns no value, and each `await` stands "
                        "on a line of its own, inside nothing but `if`, `while` or `for`."
                    )

    def _add_wait(self, call: ast.expr) -> None:
        body, turn_passes = self._expand(call)
        self._inline(body)
        if turn_passes:
            after = self._new_block()
            self.after_waits.append(after)
            self._leave(f"return {after}", [after], after)

    def _add_loop(self, test: str, body: list[ast.stmt], otherwise: list[ast.stmt], exits: _Exits) -> None:
        head, inside, end = self._new_block(), self._new_block(), self._new_block()
        exhausted = self._new_block() if otherwise else end
        self._jump(head, head)
        self._branch(test, inside, exhausted)
        self._add(body, replace(exits, after_loop=end, next_pass=head))
        self._jump(head, exhausted)
        if otherwise:
            self._add(otherwise, exits)
            self._jump(end, end)

    def _add_for(self, loop: ast.For, exits: _Exits) -> None:
        name = f"loop_{self._name}_{len(self.blocks)}"
        item = f"int({name}_next)"
        match loop.iter:
            case ast.Call(ast.Name("range"), given):
                bounds = [ast.unparse(bound) for bound in given]
            case ast.Name() | ast.Attribute():
                bounds, item = [f"len({ast.unparse(loop.iter)})"], f"{ast.unparse(loop.iter)}[{item}]"
            case ast.Tuple(items) | ast.List(items):
                stored = ", ".join(self._stored(part, f"{name}_{place}") for place, part in enumerate(items))
                bounds, item = [str(len(items))], f"({stored},)[{item}]"
            case _:
                raise ValueError(
                    f"{self._place}: a `for` that holds an `await` or a `return` must go over a range, "
                    "an array, or numbers listed in brackets."
                )
        start, stop, step = ["0", *bounds, "1"] if len(bounds) == 1 else [*bounds, "1"][:3]
        self._write(f"{name}_next, {name}_stop, {name}_step = {start}, {stop}, {step}")
        advance = statements(f"{ast.unparse(loop.target)} = {item}\n{name}_next += {name}_step")
        test = f"({name}_stop - {name}_next) * {name}_step > 0"
        self._add_loop(test, advance + loop.body, loop.orelse, exits)

    def _stored(self, item: ast.expr, name: str) -> str:
        """Works out a listed item once, before the loop, and gives the code that reads it back."""
        if isinstance(item, ast.Tuple | ast.List):
            parts = [self._stored(part, f"{name}_{place}") for place, part in enumerate(item.elts)]
            return f"({', '.join(parts)},)"
        self._write(f"{name} = 1.0 * ({ast.unparse(item)})")
        return name


def _leaps(node: ast.AST, in_own_loop: bool = False) -> Iterator[ast.AST]:
    """The parts of a statement that wait, or that jump out of it."""
    if isinstance(node, ast.Await | ast.Return) or (
        isinstance(node, ast.Break | ast.Continue) and not in_own_loop
    ):
        yield node
    for child in ast.iter_child_nodes(node):
        is_looped = isinstance(node, ast.While | ast.For) and child not in node.orelse
        yield from _leaps(child, in_own_loop or is_looped)
