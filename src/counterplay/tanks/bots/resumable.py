"""Turning a routine that waits into a function that can stop and go on, which Numba can compile.

The routine is cut into numbered blocks at each wait. The function jumps between them, and at a wait it
returns the number of the next one. Statements that do not wait are left as they were written.
"""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from counterplay.tanks.bots.runtime import FINISHED

SPEND_FUEL = "program.fuel -= 1\nif program.fuel < 0: raise RuntimeError"


def statements(source: str) -> list[ast.stmt]:
    return ast.parse(source).body


@dataclass(frozen=True)
class _Exits:
    """The blocks to which `return`, `break` and `continue` lead."""

    after_routine: int
    after_loop: int = -1
    next_pass: int = -1


class Resumable:
    def __init__(self, expand: Callable[[ast.Await], tuple[list[ast.stmt], bool]]) -> None:
        """`expand` gives the statements that stand for an `await`, and whether a turn passes after them."""
        self._expand = expand
        self.blocks: list[list[ast.stmt]] = [[]]
        self._current = self.blocks[0]

    def build(self, body: list[ast.stmt]) -> None:
        self._inline(body)
        self._current += statements(f"return {FINISHED}")

    def source(self) -> str:
        """The body of a function whose argument `resume` is the block to start from."""
        cases = [
            ast.If(ast.parse(f"resume == {number}", mode="eval").body, block, [])
            for number, block in enumerate(self.blocks)
        ]
        loop = ast.While(ast.Constant(True), [*cases, *statements(SPEND_FUEL)], [])
        return ast.unparse(ast.fix_missing_locations(loop))

    def _new_block(self) -> int:
        self.blocks.append([])
        return len(self.blocks) - 1

    def _jump(self, target: int | str, then_fill: int) -> None:
        self._current += statements(f"resume = {target}")
        self._current = self.blocks[then_fill]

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
                    self._current.append(statement)
                case ast.Expr(ast.Await() as awaited):
                    self._add_wait(awaited)
                case ast.If(test, body, otherwise):
                    yes, no, end = self._new_block(), self._new_block(), self._new_block()
                    self._jump(f"{yes} if ({ast.unparse(test)}) else {no}", yes)
                    self._add(body, exits)
                    self._jump(end, no)
                    self._add(otherwise, exits)
                    self._jump(end, end)
                case ast.While(test, body, []):
                    self._add_loop(ast.unparse(test), body, exits)
                case ast.For(ast.Name(name), ast.Call(ast.Name("range"), bounds), body, []):
                    self._add_range(name, [ast.unparse(bound) for bound in bounds], body, exits)
                case ast.Return(None):
                    self._jump(exits.after_routine, self._new_block())
                case ast.Break():
                    self._jump(exits.after_loop, self._new_block())
                case ast.Continue():
                    self._jump(exits.next_pass, self._new_block())
                case _:
                    raise SyntaxError(
                        f"line {statement.lineno}: an async method returns no value, and each `await` stands "
                        "on a line of its own, inside nothing but `if`, `while` or `for ... in range(...)`"
                    )

    def _add_wait(self, awaited: ast.Await) -> None:
        body, turn_passes = self._expand(awaited)
        self._inline(body)
        if turn_passes:
            after = self._new_block()
            self._current += statements(f"return {after}")
            self._current = self.blocks[after]

    def _add_loop(self, test: str, body: list[ast.stmt], exits: _Exits) -> None:
        head, inside, end = self._new_block(), self._new_block(), self._new_block()
        self._jump(head, head)
        self._jump(f"{inside} if ({test}) else {end}", inside)
        self._add(body, replace(exits, after_loop=end, next_pass=head))
        self._jump(head, end)

    def _add_range(self, name: str, bounds: list[str], body: list[ast.stmt], exits: _Exits) -> None:
        start, stop, step = ["0", *bounds, "1"] if len(bounds) == 1 else [*bounds, "1"][:3]
        loop = f"{name}_{len(self.blocks)}"
        self._current += statements(f"{loop}_next, {loop}_stop, {loop}_step = {start}, {stop}, {step}")
        advance = statements(f"{name} = int({loop}_next)\n{loop}_next += {loop}_step")
        self._add_loop(f"({loop}_stop - {loop}_next) * {loop}_step > 0", advance + body, exits)


def _leaps(node: ast.AST, in_own_loop: bool = False) -> Iterator[ast.AST]:
    """The parts of a statement that wait, or that jump out of it."""
    if isinstance(node, ast.Await | ast.Return) or (
        isinstance(node, ast.Break | ast.Continue) and not in_own_loop
    ):
        yield node
    for child in ast.iter_child_nodes(node):
        yield from _leaps(child, in_own_loop or isinstance(node, ast.While | ast.For))
