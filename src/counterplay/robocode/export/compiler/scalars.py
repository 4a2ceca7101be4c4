"""Numbers: literals, conversions and operators. Numba itself is asked for the type of each result."""

import functools
import math
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numba import types

from counterplay.core.jit.inference import signature_of
from counterplay.robocode.export.compiler import values as ranks
from counterplay.robocode.export.compiler.values import (
    ATOM,
    NOT_CONSTANT,
    NUMBERS,
    PREFIX,
    Array,
    Group,
    Kind,
    Span,
    Untranslatable,
    Value,
    describe,
    kind_of,
    unify,
)

_INFIX = {
    operator.add: ("+", ranks.SUM),
    operator.sub: ("-", ranks.SUM),
    operator.mul: ("*", ranks.PRODUCT),
    operator.truediv: ("/", ranks.PRODUCT),
    operator.and_: ("&", ranks.BIT_AND),
    operator.or_: ("|", ranks.BIT_OR),
    operator.xor: ("^", ranks.BIT_XOR),
    operator.lshift: ("<<", ranks.SHIFT),
    operator.rshift: (">>", ranks.SHIFT),
    operator.eq: ("==", ranks.EQUALITY),
    operator.ne: ("!=", ranks.EQUALITY),
    operator.lt: ("<", ranks.ORDER),
    operator.le: ("<=", ranks.ORDER),
    operator.gt: (">", ranks.ORDER),
    operator.ge: (">=", ranks.ORDER),
}
_HELPERS = {operator.floordiv: "floorDivide", operator.mod: "modulo", operator.pow: "power"}
BINARY_OPERATORS = (*_INFIX, *_HELPERS)
_WIDTHS = ["byte", "short", "int", "long", "float", "double"]


def literal(number: Any, kind: Kind = None) -> Value:
    """A Python integer that fits is an int32, which Numba's operators treat as they do an int64."""
    if kind is None:
        is_small = isinstance(number, int) and not isinstance(number, bool) and abs(number) < 2**31
        kind = types.int32 if is_small else kind_of(np.asarray(number).dtype)
    with np.errstate(all="ignore"):
        number = np.asarray(number).astype(str(kind))[()]
    java = NUMBERS[kind]
    if java == "boolean":
        code = str(number).lower()
    elif kind == types.uint64:
        code = f"{int(number):#x}L"
    elif isinstance(kind, types.Integer):
        code = f"({java}) {number}" if java in ("byte", "short") else f"{number}{'L' * (java == 'long')}"
    elif math.isfinite(number):
        code = f"{number!s}{'f' * (java == 'float')}"
    else:
        name = "NaN" if math.isnan(number) else f"{'POSITIVE' if number > 0 else 'NEGATIVE'}_INFINITY"
        code = f"{java.title()}.{name}"
    return Value(kind, code, PREFIX if code[0] in "-(" else ATOM, constant=number.item(), natural=number >= 0)


def call(kind: Kind, function: str, *arguments: Value) -> Value:
    return Value(kind, f"{function}({', '.join(argument.code for argument in arguments)})")


def infix(kind: Kind, left: Value, symbol: str, rank: int, right: Value) -> Value:
    return Value(kind, f"{left.within(rank)} {symbol} {right.within(rank + 1)}", rank)


def choice(test: Value, yes: Value, no: Value) -> Value:
    code = f"{test.within(ranks.OR)} ? {yes.within(ranks.OR)} : {no.code}"
    return Value(yes.kind, code, ranks.CHOICE, natural=yes.natural and no.natural)


def is_natural(value: Value) -> bool:
    return value.natural or value.kind == types.boolean or getattr(value.kind, "signed", True) is False


def cast(value: Value, kind: Kind, implicit: bool = False) -> Value:
    """`implicit` leaves a widening to Java, for a place where it does that by itself."""
    if value.kind == kind:
        return value
    if value.kind not in NUMBERS or kind not in NUMBERS:
        return _cast_parts(value, kind, implicit)
    if value.constant is not NOT_CONSTANT and not value.code.isidentifier():
        return literal(value.constant, kind)
    source, target = NUMBERS[value.kind], NUMBERS[kind]
    if target == "boolean":
        return infix(kind, value, "!=", ranks.EQUALITY, literal(0))
    if source == "boolean":
        return choice(value, literal(1, kind), literal(0, kind))
    if value.kind == types.uint64 and isinstance(kind, types.Float):
        return cast(call(types.float64, "Py.unsignedToDouble", value), kind)
    if isinstance(kind, types.Integer) and not kind.signed and kind.bitwidth < 64:
        mask = Value(types.int64, f"{2**kind.bitwidth - 1:#x}L")
        masked = infix(types.int64, cast(value, types.int64, True), "&", ranks.BIT_AND, mask)
        return replace(masked, kind=kind) if target == "long" else _java_cast(masked, kind)
    if target == "int" and value.low:
        return replace(value.low, kind=kind, natural=value.natural)
    if source == target or (implicit and _WIDTHS.index(source) < _WIDTHS.index(target)):
        low = value.low or (value if source == "int" else None)
        return replace(value, kind=kind, natural=is_natural(value) and value.kind != types.uint64, low=low)
    return _java_cast(value, kind)


def _java_cast(value: Value, kind: Kind) -> Value:
    low = value if value.kind == types.int32 and kind == types.int64 else None
    code = f"({NUMBERS[kind]}) {value.within(PREFIX)}"
    return Value(kind, code, PREFIX, natural=is_natural(value), low=low)


def _cast_parts(value: Value, kind: Kind, implicit: bool) -> Value:
    match value.kind, kind:
        case Group(given), Group(wanted) if len(given) == len(wanted):
            parts = [cast(part, item, implicit) for part, item in zip(value.parts, wanted, strict=True)]
            return Value(kind, parts=tuple(parts))
        case Array(), Array():
            unify(value.kind, kind)
            return replace(value, kind=kind)
        case Array(), Span():
            return Value(kind, parts=(value, literal(0), length_of(value)))
    raise Untranslatable(f"{describe(value.kind)} stands where {describe(kind)} is needed")


def length_of(value: Value) -> Value:
    match value.kind:
        case Array(_, None):
            return Value(types.int32, f"{value.within(ATOM)}.length", natural=True)
        case Array(_, length):
            return literal(length)
        case Span():
            return replace(value.parts[2], natural=True)
        case Group(items):
            return literal(len(items))
    raise Untranslatable(f"{describe(value.kind)} has no length")


@functools.cache
def signature(function: Callable[..., Any], *kinds: Kind) -> Any:
    if all(kind in NUMBERS for kind in kinds) and (found := signature_of(function, kinds)):
        return found
    raise Untranslatable(f"`{function.__name__}` of {' and '.join(map(describe, kinds))} has no Java form")


def binary(function: Callable[..., Any], left: Value, right: Value) -> Value:
    found = signature(function, left.kind, right.kind)
    result = found.return_type
    if function is operator.pow and isinstance(right.kind, types.Integer):
        return call(result, "Py.power", cast(left, result), cast(right, types.int64))
    is_comparison = result == types.boolean
    working = unify(*found.args) if is_comparison else result
    natural = is_natural(left) and is_natural(right)
    if function in _HELPERS:
        if natural and isinstance(result, types.Integer) and right.constant not in (0, NOT_CONSTANT):
            symbol = "%" if function is operator.mod else "/"
            if result != types.uint64 and types.uint64 not in (left.kind, right.kind):
                kind = unify(types.int32, unify(left.kind, right.kind))
                quotient = infix(kind, cast(left, kind, True), symbol, ranks.PRODUCT, cast(right, kind, True))
                return replace(quotient, natural=True)
        name = _HELPERS[function] + "Unsigned" * (result == types.uint64)
        value = call(result, f"Py.{name}", cast(left, result), cast(right, result))
        return replace(value, natural=function is operator.mod and is_natural(right))
    symbol, rank = _INFIX[function]
    if working == types.boolean and rank == ranks.ORDER:
        working = types.int32
    if rank == ranks.SHIFT:
        symbol += ">" * (symbol == ">>" and result == types.uint64)
        return infix(result, cast(left, result), symbol, rank, cast(right, types.int32))
    # Java widens one operand to the other's type, so only one needs a cast at most.
    right_leads = NUMBERS[right.kind] == NUMBERS[working] or right.code.lstrip("-")[:1].isdigit()
    first, second = cast(left, working, right_leads), cast(right, working, not right_leads)
    if working == types.uint64 and rank == ranks.ORDER:
        first, second = call(types.int32, "Long.compareUnsigned", first, second), literal(0)
    value = infix(result, first, symbol, rank, second)
    if result != types.int64:
        return value
    if symbol == "&":
        return replace(value, natural=any(part.natural for part in (left, right)))
    if symbol not in "+-*":
        return value
    low = infix(types.int32, cast(left, types.int32), symbol, rank, cast(right, types.int32))
    fits = left.constant is not NOT_CONSTANT and right.constant is not NOT_CONSTANT
    if fits and abs(folded := function(left.constant, right.constant)) < 2**31:
        return replace(low, constant=folded, natural=folded >= 0)
    return replace(value, natural=natural and symbol != "-", low=low)


def unary(function: Callable[..., Any], operand: Value) -> Value:
    if function is operator.not_:
        return Value(types.boolean, f"!{cast(operand, types.boolean).within(PREFIX)}", PREFIX)
    result = signature(function, operand.kind).return_type
    if operand.constant is not NOT_CONSTANT and function is operator.neg and not operand.code.isidentifier():
        return literal(-operand.constant, operand.kind if operand.kind == types.int32 else result)
    if function is operator.pos:
        return cast(operand, result)
    symbol = "-" if function is operator.neg else "!" if result == types.boolean else "~"
    return Value(result, f"{symbol}{cast(operand, result).within(ATOM)}", PREFIX)
