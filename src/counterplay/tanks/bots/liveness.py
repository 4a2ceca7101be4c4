"""Finding the locals of a routine whose values are still needed after a wait."""

import ast
from collections.abc import Iterable

from counterplay.tanks.bots.resumable import Resumable


def names_in(nodes: Iterable[ast.AST]) -> list[ast.Name]:
    return [part for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)]


def lasting_locals(routine: Resumable) -> set[str]:
    set_in: list[set[str]] = [set() for _ in routine.blocks]
    needed = [
        _read_first(block, surely_set) for block, surely_set in zip(routine.blocks, set_in, strict=True)
    ]
    growing = True
    while growing:
        growing = False
        for source, target in routine.jumps:
            if new := needed[target] - set_in[source] - needed[source]:
                needed[source] |= new
                growing = True
    stored = {name for block in routine.blocks for name in _stored(block)}
    return {name for block in routine.after_waits for name in needed[block]} & stored


def _stored(nodes: Iterable[ast.AST]) -> set[str]:
    return {name.id for name in names_in(nodes) if isinstance(getattr(name, "ctx", None), ast.Store)}


def _read(node: ast.AST) -> set[str]:
    loaded = {name.id for name in names_in([node]) if not isinstance(getattr(name, "ctx", None), ast.Store)}
    return loaded - _stored(part.target for part in ast.walk(node) if isinstance(part, ast.comprehension))


def _read_first(body: list[ast.stmt], surely_set: set[str]) -> set[str]:
    """The names that may be read before they are set. Adds those that are always set to `surely_set`."""
    read: set[str] = set()
    for statement in body:
        match statement:
            case ast.If(test, yes, no):
                set_if_yes, set_if_no = set(surely_set), set(surely_set)
                read |= _read(test) - surely_set | _read_first(yes, set_if_yes) | _read_first(no, set_if_no)
                surely_set |= set_if_yes & set_if_no
            case ast.For(_, head, inside, otherwise) | ast.While(head, inside, otherwise):
                counters = _stored([statement.target]) if isinstance(statement, ast.For) else set()
                read |= _read(head) - surely_set | _read_first(inside, surely_set | counters)
                read |= _read_first(otherwise, set(surely_set))
            case ast.Assign(targets):
                read |= _read(statement) - surely_set
                surely_set |= _stored(targets)
            case _:
                read |= {name.id for name in names_in([statement])} - surely_set
    return read


def may_read(body: list[ast.stmt], record: str, field: str) -> bool:
    """False only if every use of the variable `record` picks some other field."""
    nodes = [node for statement in body for node in ast.walk(statement)]
    harmless = [node.value for node in nodes if isinstance(node, ast.Attribute) and node.attr != field]
    return any(name.id == record and name not in harmless for name in names_in(body))
