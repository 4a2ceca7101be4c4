"""The lines of a Java method, and its local variables."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from counterplay.robocode.export.compiler.scalars import cast
from counterplay.robocode.export.compiler.values import NOT_CONSTANT, Kind, Names, Value, part_kinds

_WORD = re.compile(r"(?<![\w.])[A-Za-z_]\w*")
_ASSIGNMENT = re.compile(r"(\w+) = ([^;]*);")


@dataclass
class Block:
    """Without a head, it is a place in its parent that is filled in later."""

    head: str = ""
    lines: list["str | Block"] = field(default_factory=list)


Line = str | Block


class Body:
    """Python's variables may change type, so each has a Java variable for every type that it takes."""

    def __init__(self, java_type: Callable[[Kind], str], reserved: tuple[str, ...]) -> None:
        self.lines: list[Line] = []
        self.java_type, self.names = java_type, Names(*reserved)
        self.declared: dict[str, str] = {}  # the type of each variable that is no parameter or counter
        self.temporaries = 0
        self._variables: dict[tuple[str, str], str] = {}

    def variable(self, name: str, kind: Kind, declare: bool = True) -> Value:
        if (parts := part_kinds(kind)) is not None:
            named = [self.variable(f"{name} {part}", its, declare) for part, its in parts.items()]
            return Value(kind, parts=tuple(named))
        key = (name, self.java_type(kind))
        if key not in self._variables:
            self._variables[key] = self.names.new(re.sub(r"_v\d+\b|^ +", "", name))
            if declare:
                self.declared[self._variables[key]] = key[1]
        return Value(kind, self._variables[key])

    def temporary(self, kind: Kind) -> Value:
        self.temporaries += 1
        return self.variable(f" t{self.temporaries}", kind)

    def assign(self, target: Value, value: Value) -> None:
        for place, part in zip(target.leaves(), cast(value, target.kind, True).leaves(), strict=True):
            if place.code != part.code:
                self.lines.append(f"{place.code} = {part.code};")

    def held(self, value: Value, even_variables: bool = False) -> Value:
        """The value as it is now, in a form that is free to read again."""
        if value.parts:
            return replace(value, parts=tuple(self.held(part, even_variables) for part in value.parts))
        is_variable = value.code.isidentifier() and not even_variables
        if not value.code or value.constant is not NOT_CONSTANT or is_variable:
            return value
        copy = self.temporary(value.kind)
        self.assign(copy, value)
        return replace(copy, natural=value.natural)

    def repeatable(self, value: Value) -> Value:
        return self.held(value) if value.calls else value

    @contextmanager
    def aside(self) -> Iterator[list[Line]]:
        """Gathers the lines written meanwhile."""
        outer, self.lines = self.lines, []
        try:
            yield self.lines
        finally:
            self.lines = outer

    @contextmanager
    def block(self, head: str) -> Iterator[None]:
        with self.aside() as lines:
            yield
        self.lines.append(Block(head, lines))

    def finished(self) -> list[Line]:
        """Drops copies that nothing reads, and declares each variable as near to its uses as it can."""
        lines = _flattened(self.lines)
        while True:
            uses = Counter(word for text in _texts(lines) for word in _WORD.findall(text))
            sets = Counter(found[1] for text in _texts(lines) if (found := _plain_copy(text)))
            unread = {name for name in self.declared if uses[name] == sets[name] > 0}
            if not unread:
                break
            lines = _flattened(lines, unread)
        for name, java_type in reversed(self.declared.items()):
            if uses[name] and not _declare_at_first_use(lines, name, java_type):
                blank = "false" if java_type == "boolean" else "0" if java_type.isalpha() else "null"
                lines.insert(0, f"{java_type} {name} = {'null' if java_type[0].isupper() else blank};")
        return lines


def rendered(lines: list[Line], depth: int = 0) -> list[str]:
    indent, text = "    " * depth, []
    for line in lines:
        if isinstance(line, str):
            text.append(indent + line if line else "")
            continue
        inner = line.lines
        if line.head == "else" and _is_one_if(inner):
            first, *others = rendered(inner, depth)
            text[-1:] = [f"{indent}}} else {first.lstrip()}", *others]
            continue
        opening = f"{text.pop()} else {{" if line.head == "else" else f"{indent}{line.head} {{"
        text += [opening, *rendered(inner, depth + 1), indent + "}"]
    return text


def _is_one_if(lines: list[Line]) -> bool:
    heads = [line.head[:4] if isinstance(line, Block) else "" for line in lines]
    return heads in (["if ("], ["if (", "else"])


def _plain_copy(text: str) -> re.Match[str] | None:
    found = _ASSIGNMENT.fullmatch(text)
    return found if found and not Value(None, found[2]).calls and "[" not in found[2] else None


def _flattened(lines: list[Line], unread: frozenset[str] | set[str] = frozenset()) -> list[Line]:
    flat: list[Line] = []
    for line in lines:
        if isinstance(line, str):
            flat += [] if (found := _plain_copy(line)) and found[1] in unread else [line]
        elif not line.head:
            flat += _flattened(line.lines, unread)
        elif (inner := _flattened(line.lines, unread)) or line.head != "else":
            flat.append(Block(line.head, inner))
    return flat


def _texts(lines: list[Line]) -> Iterator[str]:
    for line in lines:
        yield from [line] if isinstance(line, str) else [line.head, *_texts(line.lines)]


def _declare_at_first_use(lines: list[Line], name: str, java_type: str) -> bool:
    """Possible if the innermost block that holds every use starts by setting it."""
    word = re.compile(rf"(?<![\w.]){name}\b(?!\()")
    users = [place for place, line in enumerate(lines) if any(map(word.search, _texts([line])))]
    first = lines[users[0]]
    if isinstance(first, Block):
        is_inside = len(users) == 1 and not word.search(first.head)
        return is_inside and _declare_at_first_use(first.lines, name, java_type)
    if first.startswith(f"{name} = ") and len(word.findall(first)) == 1:
        lines[users[0]] = f"{java_type} {first}"
        return True
    return False
