"""The kinds of value that translated code handles, and a value as Java code.

A number's kind is its Numba type. Java has no tuples or views, so those are kept as their separate parts.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numba
import numpy as np
from numba import types

from counterplay.core.jit.inference import common_type

Kind = Any
NOT_CONSTANT: Any = object()

# Java's precedence, loosest first.
CHOICE, OR, AND, BIT_OR, BIT_XOR, BIT_AND, EQUALITY, ORDER, SHIFT, SUM, PRODUCT, PREFIX, ATOM = range(13)

# An unsigned number is held in the next wider type, so reading it needs no mask.
NUMBERS = {
    types.boolean: "boolean",
    types.int8: "byte",
    types.uint8: "short",
    types.int16: "short",
    types.uint16: "int",
    types.int32: "int",
    types.uint32: "long",
    types.int64: "long",
    types.uint64: "long",
    types.float32: "float",
    types.float64: "double",
}

_TRANSLATED_CALL = re.compile(r"(?<![\w.])(?!(?:Math|Py|Long|Double|Float)\.)\w[\w.]*\(")
_KEYWORDS = """abstract assert boolean break byte case catch char class const continue default do double else
    enum extends false final finally float for goto if implements import instanceof int interface long native
    new null package private protected public return short static strictfp super switch synchronized this
    throw throws transient true try void volatile while _"""
JAVA_KEYWORDS = frozenset(_KEYWORDS.split())


class Untranslatable(Exception):
    """Says what has no Java form. The translator adds where it stands."""


@dataclass(frozen=True)
class Struct:
    layout: Any  # a structured NumPy type


@dataclass(frozen=True)
class Array:
    """Of several dimensions, it is an array of rows."""

    item: Kind
    length: int | None = None


@dataclass(frozen=True)
class Group:
    """A tuple."""

    items: tuple[Kind, ...]
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Span:
    """A slice of an array. Its parts are the array, the first index and the length."""

    item: Kind


@dataclass(frozen=True)
class Overlay:
    """Records that lie over an array of `cell`. Its parts are the array and the first index."""

    layout: Any  # a structured NumPy type
    cell: Kind


@dataclass(frozen=True)
class Static:
    """Known while translating and absent in Java: None, a module, a function or a string."""

    meaning: Any


NOTHING = Static(None)


@dataclass(frozen=True)
class Value:
    kind: Kind
    code: str = ""
    rank: int = ATOM
    parts: tuple["Value", ...] = ()
    constant: Any = NOT_CONSTANT
    natural: bool = False  # known not to be negative, so as an index it needs no wrapping
    low: "Value | None" = None  # the same sum worked in 32 bits, which is how Java indexes

    def within(self, rank: int) -> str:
        return self.code if self.rank >= rank else f"({self.code})"

    def leaves(self) -> Iterator["Value"]:
        if self.code:
            yield self
        for part in self.parts:
            yield from part.leaves()

    @property
    def calls(self) -> bool:
        """Whether working it out may change something."""
        return any(_TRANSLATED_CALL.search(leaf.code) for leaf in self.leaves())


class Names:
    """Hands out Java identifiers, each once."""

    def __init__(self, *taken: str) -> None:
        self._taken = {*JAVA_KEYWORDS, *taken}

    def new(self, wanted: str) -> str:
        stem = re.sub(r"[^\w]", "_", wanted, flags=re.ASCII)
        name, count = stem, 1
        while name in self._taken:
            count += 1
            name = f"{stem}{count}"
        self._taken.add(name)
        return name


def group(parts: list[Value], names: tuple[str, ...] = ()) -> Value:
    return Value(Group(tuple(part.kind for part in parts), names), parts=tuple(parts))


def part_kinds(kind: Kind) -> dict[str, Kind] | None:
    """By name. None for a kind that is one Java value."""
    match kind:
        case Group(items, names):
            return dict(zip(names or map(str, range(len(items))), items, strict=True))
        case Span(item):
            return {"cells": Array(item), "start": types.int32, "length": types.int32}
        case Overlay(_, cell):
            return {"cells": Array(cell), "start": types.int32}
        case Static():
            return {}
    return None


def kind_of(layout: np.dtype) -> Kind:
    if layout.shape:
        return Array(kind_of(np.dtype((layout.base, layout.shape[1:]))), layout.shape[0])
    if layout.names:
        return Struct(layout)
    if layout.kind not in "biuf" or layout == np.float16:
        raise Untranslatable(f"Java has no numbers of the type {layout}")
    return numba.from_dtype(layout)


def general(kind: Kind) -> Kind:
    """What a variable or parameter holds. Small counters are widened, so one version serves all callers."""
    match kind:
        case Array(item):
            return Array(general(item) if isinstance(item, Array) else item)
        case Group(items):
            return replace(kind, items=tuple(map(general, items)))
    return types.int64 if kind == types.int32 else kind


def unify(first: Kind, second: Kind) -> Kind:
    """The kind that Numba gives a variable that may be either."""
    if first == second:
        return first
    if first in NUMBERS and second in NUMBERS:
        return common_type(first, second)
    match first, second:
        case Array(), Array() if general(first) == general(second):
            return general(first)
        case (Array(item), Span(other)) | (Span(item), Array(other)) if item == other:
            return Span(item)
        case Group(), Group() if len(first.items) == len(second.items):
            return replace(first, items=tuple(map(unify, first.items, second.items)))
    raise Untranslatable(f"one value cannot be both {describe(first)} and {describe(second)}")


def describe(kind: Kind) -> str:
    match kind:
        case Array() | Span():
            return "an array"
        case Struct() | Overlay():
            return "a record"
        case Group():
            return "a tuple or list"
        case Static(meaning):
            return getattr(meaning, "__name__", None) or repr(meaning)
    return "a bool" if kind == types.boolean else "a number"
