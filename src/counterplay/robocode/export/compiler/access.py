"""Fields, items and slices. For a number, the code that reads it also serves to assign to it."""

import functools
import operator
from typing import Any

import numpy as np
from numba import types

from counterplay.robocode.export.compiler.scalars import (
    binary,
    call,
    cast,
    choice,
    is_natural,
    length_of,
    literal,
)
from counterplay.robocode.export.compiler.values import (
    ATOM,
    JAVA_KEYWORDS,
    NOT_CONSTANT,
    NUMBERS,
    Array,
    Group,
    Kind,
    Overlay,
    Span,
    Struct,
    Untranslatable,
    Value,
    describe,
    group,
    kind_of,
    unify,
)


def field_name(name: str) -> str:
    return name + "_" * (name in JAVA_KEYWORDS)


@functools.cache
def stored_fields(layout: np.dtype) -> dict[str, Kind]:
    """Without a record that names the cells of an array at the same offset."""
    return {name: kind_of(layout[name]) for name in layout.names or () if not _array_under(layout, name)}


def _array_under(layout: np.dtype, name: str) -> str | None:
    places = {other: place[1] for other, place in (layout.fields or {}).items() if layout[other].shape}
    if not layout[name].names or not layout.fields:
        return None
    return next((other for other, offset in places.items() if offset == layout.fields[name][1]), None)


def attribute(owner: Value, name: str) -> Value:
    match owner.kind:
        case Struct(layout) if name in layout.names:
            if under := _array_under(layout, name):
                cells = attribute(owner, under)
                return Value(Overlay(layout[name], cells.kind.item), parts=(cells, literal(0)))
            return Value(kind_of(layout[name]), f"{owner.within(ATOM)}.{field_name(name)}")
        case Overlay(layout) if name in layout.names:
            return _inside(owner, layout[name], literal(layout.fields[name][1] // _cell_size(owner)))
        case Group(_, names) if name in names:
            return owner.parts[names.index(name)]
        case Array() | Span() if name in ("shape", "size", "ndim"):
            shape = _shape_of(owner)
            size = functools.reduce(functools.partial(binary, operator.mul), shape)
            return {"shape": group(shape), "size": size, "ndim": literal(len(shape))}[name]
    raise Untranslatable(f"`.{name}` of {describe(owner.kind)} has no Java form")


def _shape_of(array: Value) -> list[Value]:
    rows = _shape_of(item(array, literal(0))) if isinstance(array.kind.item, Array) else []
    return [length_of(array), *rows]


def _cell_size(overlay: Value) -> int:
    return overlay.kind.cell.bitwidth // 8


def _inside(overlay: Value, layout: np.dtype, offset: Value) -> Value:
    cells, start = overlay.parts
    start = cast(binary(operator.add, start, offset), types.int32)
    if layout.base.names or len(layout.shape) > 1:
        return Value(Overlay(layout, overlay.kind.cell), parts=(cells, start))
    if layout.shape:
        return Value(Span(overlay.kind.cell), parts=(cells, start, literal(layout.shape[0])))
    return Value(overlay.kind.cell, f"{cells.within(ATOM)}[{start.code}]")


def item(owner: Value, index: Value) -> Value:
    """`owner` may be written out twice."""
    if isinstance(index.kind, Group):
        return functools.reduce(item, index.parts, owner)
    if not isinstance(index.kind, types.Integer | types.Boolean):
        raise Untranslatable(f"an index that is {describe(index.kind)} and not an integer has no Java form")
    match owner.kind:
        case Array(kind):
            return Value(kind, f"{owner.within(ATOM)}[{_wrapped(index, length_of(owner)).code}]")
        case Span(kind):
            cells, start, length = owner.parts
            return Value(kind, f"{cells.within(ATOM)}[{start.code} + Py.inside({index.code}, {length.code})]")
        case Overlay(layout) if layout.shape:
            row = np.dtype((layout.base, layout.shape[1:]))
            stride = literal(row.itemsize // _cell_size(owner))
            return _inside(
                owner, row, binary(operator.mul, _wrapped(index, literal(layout.shape[0])), stride)
            )
        case Group(items) if index.constant is not NOT_CONSTANT and -len(items) <= index.constant < len(
            items
        ):
            return owner.parts[index.constant]
        case Group(items):
            kind = functools.reduce(unify, items)
            place = call(types.int32, "Py.inside", cast(index, types.int64, True), literal(len(items)))
            return _pick(place, [cast(part, kind) for part in owner.parts])
    raise Untranslatable(f"indexing {describe(owner.kind)} has no Java form")


def _pick(place: Value, options: list[Value]) -> Value:
    first = options[0]
    if first.parts:
        columns = zip(*(option.parts for option in options), strict=True)
        return Value(first.kind, parts=tuple(_pick(place, list(column)) for column in columns))
    picked = options[-1]
    for number in reversed(range(len(options) - 1)):
        picked = choice(binary(operator.eq, place, literal(number)), options[number], picked)
    return picked


def _wrapped(index: Value, length: Value) -> Value:
    """As in Python, a negative index counts from the end."""
    if is_natural(index):
        return cast(index, types.int32)
    if index.constant is not NOT_CONSTANT:
        return cast(binary(operator.add, length, index), types.int32)
    return call(types.int32, "Py.wrap", index.low or index, length)


def flat_item(array: Value, index: Value) -> Value:
    """The item at a place that counts through the rows."""
    if not isinstance(array.kind, Array | Span):
        raise Untranslatable(f"{describe(array.kind)} stands where an array is needed")
    if not isinstance(array.kind.item, Array):
        return item(array, index)
    row_size = attribute(item(array, literal(0)), "size")
    row = item(array, binary(operator.floordiv, index, row_size))
    return flat_item(row, binary(operator.mod, index, row_size))


def sliced(owner: Value, lower: Value | None, upper: Value | None) -> Value:
    """Every argument may be written out several times."""
    if lower is None and upper is None:
        return owner
    if isinstance(owner.kind, Group):
        bounds: list[Any] = [bound and bound.constant for bound in (lower, upper)]
        if NOT_CONSTANT not in bounds:
            return group(list(owner.parts[slice(*bounds)]))
    if not isinstance(owner.kind, Array | Span):
        raise Untranslatable(f"this slice of {describe(owner.kind)} has no Java form")
    cells, start, length = cast(owner, Span(owner.kind.item)).parts
    first, end = (
        default if bound is None else call(types.int32, "Py.bound", cast(bound, types.int64, True), length)
        for bound, default in ((lower, literal(0)), (upper, length))
    )
    size = call(types.int32, "Math.max", cast(binary(operator.sub, end, first), types.int32), literal(0))
    offset = first if start.constant == 0 else cast(binary(operator.add, start, first), types.int32)
    return Value(Span(owner.kind.item), parts=(cells, offset, size))


def is_number(value: Value) -> bool:
    return value.kind in NUMBERS
