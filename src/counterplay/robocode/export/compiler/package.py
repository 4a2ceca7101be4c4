"""A Java package that grows as functions are asked for: a class for each Python module and each record."""

import ast
import functools
import json
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numba import types

from counterplay.robocode.export.compiler import access, arrays
from counterplay.robocode.export.compiler.code import Block, Line, rendered
from counterplay.robocode.export.compiler.primitives import PRIMITIVES, Primitive
from counterplay.robocode.export.compiler.records import HOME, Records
from counterplay.robocode.export.compiler.scalars import cast, literal
from counterplay.robocode.export.compiler.sources import Source
from counterplay.robocode.export.compiler.statements import Function
from counterplay.robocode.export.compiler.values import (
    PREFIX,
    Array,
    Group,
    Kind,
    Names,
    Static,
    Untranslatable,
    Value,
    describe,
    general,
    group,
    kind_of,
    part_kinds,
    unify,
)


@dataclass(frozen=True)
class Method:
    name: str
    full_name: str
    result: Value  # A tuple comes back in static fields, which costs no allocation.


class Package:
    RESERVED = ("Math", "Py", "Long", "Double", "Float", "Packed", "String", "Object", "System", HOME)

    def __init__(self, *taken: str) -> None:
        """`taken` are the names of hand-written classes beside these."""
        self._folded_names = {name.lower() for name in (*self.RESERVED, *taken)}
        self.records = Records(self._new_class_name)
        self.java_type = self.records.java_type
        self.primitives: dict[Any, Primitive] = {**PRIMITIVES, arrays.allocate: self._allocate}
        self.homes: dict[str, str] = {}  # the class of each module
        self._fields: dict[str, list[Line]] = defaultdict(list)
        self._methods: dict[str, list[Line]] = defaultdict(list)
        self._member_names: dict[str, Names] = defaultdict(lambda: Names("wait", "notify", "clone"))
        self._translated: dict[tuple[Source, tuple[Kind, ...]], Method | None] = {}
        self._constants: dict[tuple[Any, ...], Value] = {}

    def method(self, source: Source, kinds: tuple[Kind, ...]) -> Method:
        if (source, kinds) not in self._translated:
            self._translated[source, kinds] = None
            self._translated[source, kinds] = self._translate(source, kinds)
        if not (method := self._translated[source, kinds]):
            raise Untranslatable(f"`{source.name}` ends up calling itself. Write a loop instead")
        return method

    def constant(self, home: str, constant: Any, name: str = "") -> Value:
        """Of a module's global, which keeps its name if it has one in capitals."""
        name = re.sub(r"_k\d+$", "", name) if name.lstrip("_")[:1].isupper() else ""
        if isinstance(constant, bool | int | float | np.number | np.bool_):
            value = literal(constant)
            if not name:
                return value
            named = self._field(home, name, value.kind, value.code)
            return replace(named, constant=value.constant, natural=value.natural)
        if isinstance(constant, tuple | list):
            parts = [self.constant(home, part) for part in constant]
            return replace(group(parts, getattr(constant, "_fields", ())), constant=constant)
        if isinstance(constant, np.void) or (isinstance(constant, np.ndarray) and not constant.ndim):
            return access.item(self.constant(home, np.asarray(constant)[None], name), literal(0))
        if isinstance(constant, np.ndarray):
            kind = kind_of(np.dtype((constant.dtype, constant.shape)))
            key = (kind, constant.tobytes())
            if key not in self._constants:
                field = self._field("constants", name or "TABLE", kind, self.records.holding(constant))
                self._constants[key] = replace(field, code=f"{self.class_of('constants')}.{field.code}")
            return self._constants[key]
        if isinstance(constant, dict | set | complex):
            raise Untranslatable(f"a {type(constant).__name__} has no Java form")
        return Value(Static(constant))

    def text(self, value: Value) -> str:
        """Java code for something to print."""
        if isinstance(value.kind, Static):
            return json.dumps(str(value.kind.meaning))
        if isinstance(value.kind, Group):
            items = ' + ", " + '.join(f"({self.text(part)})" for part in value.parts)
            return f'"(" + {items} + ")"'
        if not access.is_number(value):
            raise Untranslatable(f"printing {describe(value.kind)} has no Java form")
        return value.code

    def array_of(self, items: Value) -> Value:
        """A new array of a tuple's numbers."""
        if not items.parts or not all(map(access.is_number, items.parts)):
            raise Untranslatable("only a list of numbers can become an array")
        kind = general(functools.reduce(unify, items.kind.items))
        listed = ", ".join(cast(part, kind).code for part in items.parts)
        return Value(Array(kind), f"new {self.java_type(kind)}[] {{{listed}}}", PREFIX)

    def _allocate(self, length: Value, like: Value) -> Value:
        if not access.is_number(length) or not access.is_number(like):
            raise Untranslatable("a new array must be one row of numbers. Make others in the class body")
        kind = general(like.kind)
        return Value(Array(kind), f"new {self.java_type(kind)}[{cast(length, types.int32).code}]", PREFIX)

    def class_of(self, module: str) -> str:
        if module not in self.homes:
            self.homes[module] = self._new_class_name(*module.split(".")[::-1])
        return self.homes[module]

    def classes(self) -> dict[str, str]:
        """The source of each, without its `package` line."""
        members = dict(self.records.classes)
        notes = dict.fromkeys(members, "")
        for module, name in self.homes.items():
            members[name] = [*self._fields[module], *self._methods[module]]
            notes[name] = f"/** Translated from {module}. */\n" * bool(self._methods[module])
        return {
            name: notes[name]
            + "\n".join(rendered([Block(f"final class {name}", lines[not lines or not lines[0] :])]))
            for name, lines in members.items()
        }

    def _new_class_name(self, wanted: str, *parents: str) -> str:
        """Distinct in any letter case, as some disks need."""

        def capitalised(name: str) -> str:
            return "".join(word[:1].upper() + word[1:] for word in re.findall(r"[A-Za-z][A-Za-z0-9]*", name))

        stem = capitalised(wanted) or "Code"
        options = [stem, *(capitalised(parent) + stem for parent in parents[:1])]
        options += [f"{stem}{number}" for number in range(2, len(self._folded_names) + 3)]
        name = next(option for option in options if option.lower() not in self._folded_names)
        self._folded_names.add(name.lower())
        return name

    def _field(self, home: str, name: str, kind: Kind, code: str) -> Value:
        if (key := (home, name, kind, code)) not in self._constants:
            self.class_of(home)
            self._constants[key] = field = Value(kind, self._member_names[home].new(name))
            self._fields[home].append(f"static final {self.java_type(kind)} {field.code} = {code};")
        return self._constants[key]

    def _result_fields(self, home: str, name: str, kind: Kind) -> Value:
        if (parts := part_kinds(kind)) is not None:
            fields = [self._result_fields(home, f"{name}_{part}", its) for part, its in parts.items()]
            return Value(kind, parts=tuple(fields))
        field = self._member_names[home].new(name)
        self._fields[home].append(f"static {self.java_type(kind)} {field};")
        return Value(kind, f"{self.class_of(home)}.{field}")

    def _translate(self, source: Source, kinds: tuple[Kind, ...]) -> Method:
        home = self.class_of(source.home)
        function = Function(self, source, kinds)
        name = self._member_names[source.home].new(re.sub(r"_f\d+$", "", source.name))
        is_single = part_kinds(function.result) is None
        result = Value(function.result, name)
        if not is_single:
            result = self._result_fields(source.home, name, function.result)
        for value, place in function.returns:
            with function.body.aside() as place.lines:
                if not is_single:
                    function.body.assign(result, value)
            place.lines.append(f"return {cast(value, result.kind, True).code};" if is_single else "return;")
        lines = function.body.finished()
        parameters = ", ".join(f"{self.java_type(each.kind)} {each.code}" for each in function.parameters)
        head = f"static {self.java_type(result.kind) if is_single else 'void'} {name}({parameters})"
        summary = (ast.get_docstring(source.tree) or "").partition("\n\n")[0]
        comment = " ".join(re.sub(r"\*/|\\", " ", summary).split())
        self._methods[source.home] += ["", *[f"/** {comment} */"] * bool(comment)]
        self._methods[source.home].append(Block(head, lines[:-1] if lines[-1:] == ["return;"] else lines))
        return Method(name, f"{home}.{name}", result)
