"""The built-in, `math` and NumPy functions on numbers, as calls of Java's `Math` or of our `Py`."""

import functools
import math
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numba import types

from counterplay.core.compiling import keep_out_of_line
from counterplay.core.jit.arithmetic import leading_zeros, trailing_zeros
from counterplay.robocode.export.compiler import access, arrays
from counterplay.robocode.export.compiler import values as ranks
from counterplay.robocode.export.compiler.scalars import (
    BINARY_OPERATORS,
    binary,
    call,
    cast,
    infix,
    is_natural,
    length_of,
    literal,
    signature,
    unary,
)
from counterplay.robocode.export.compiler.values import (
    NOTHING,
    NUMBERS,
    Group,
    Kind,
    Untranslatable,
    Value,
    group,
    kind_of,
    unify,
)

Primitive = Callable[..., Value]

_SAME_IN_JAVA = "sqrt exp expm1 log log1p log10 sin cos tan sinh cosh tanh hypot floor ceil"
_DOUBLE_FUNCTIONS = {
    **{getattr(home, name): f"Math.{name}" for name in _SAME_IN_JAVA.split() for home in (math, np)},
    **{getattr(math, f"a{name}"): f"Math.a{name}" for name in ("sin", "cos", "tan", "tan2")},
    **{getattr(np, f"arc{name}"): f"Math.a{name}" for name in ("sin", "cos", "tan", "tan2")},
    **dict.fromkeys([math.pow], "Math.pow"),
    **dict.fromkeys([math.copysign, np.copysign], "Math.copySign"),
    **dict.fromkeys([math.fabs, np.fabs], "Math.abs"),
    **dict.fromkeys([math.log2, np.log2], "Py.log2"),
    **dict.fromkeys([math.trunc, np.trunc], "Py.truncate"),
    **dict.fromkeys([math.isnan, np.isnan], "Double.isNaN"),
    **dict.fromkeys([math.isinf, np.isinf], "Double.isInfinite"),
    **dict.fromkeys([math.isfinite, np.isfinite], "Double.isFinite"),
    np.rint: "Math.rint",
    np.sign: "Math.signum",
}
_NO_DIGITS = literal(0)
_CONVERSIONS = {int: types.int64, bool: types.boolean} | {getattr(np, str(kind)): kind for kind in NUMBERS}


def _in_doubles(function: Any, *arguments: Value) -> Value:
    result = signature(function, *(argument.kind for argument in arguments)).return_type
    operands = [cast(argument, types.float64, argument.kind != types.float32) for argument in arguments]
    if result == types.boolean:
        return call(result, _DOUBLE_FUNCTIONS[function], *operands)
    if not isinstance(arguments[0].kind, types.Float):  # Java would take `abs` or `signum` of another type.
        operands[0] = cast(arguments[0], types.float64)
    return cast(call(types.float64, _DOUBLE_FUNCTIONS[function], *operands), result)


def _extreme(name: str, *arguments: Value) -> Value:
    if len(arguments) == 1 and isinstance(arguments[0].kind, Group):
        arguments = arguments[0].parts
    return functools.reduce(functools.partial(_extreme_of_two, name), arguments)


def _extreme_of_two(name: str, first: Value, second: Value) -> Value:
    signature(operator.lt, first.kind, second.kind)
    kind = unify(first.kind, second.kind)
    if kind == types.uint64:
        return call(kind, f"Py.{name}Unsigned", cast(first, kind), cast(second, kind))
    working = kind if NUMBERS[kind] in ("long", "float", "double") else types.int32
    home = "Py" if isinstance(kind, types.Float) else "Math"
    value = call(working, f"{home}.{name}", cast(first, working), cast(second, working))
    natural = (any if name == "max" else all)(map(is_natural, (first, second)))
    return replace(cast(value, kind), natural=natural)


def _absolute(number: Value) -> Value:
    kind = signature(abs, number.kind).return_type
    if not isinstance(kind, types.Float) and is_natural(number):
        return number
    working = kind if isinstance(kind, types.Float) else types.int64
    return replace(call(working, "Math.abs", cast(number, working)), natural=True)


def _float(number: Value) -> Value:
    """Numba's `float` leaves a float32 as it is."""
    return cast(number, signature(float, number.kind).return_type)


def _scaled(factor: float, angle: Value) -> Value:
    kind = signature(math.radians, angle.kind).return_type
    return binary(operator.mul, cast(angle, kind), literal(factor, kind))


def _round(number: Value, digits: Value | None = None) -> Value:
    if digits is not None:
        rounded = call(types.float64, "Py.round", cast(number, types.float64), cast(digits, types.int64))
        return cast(rounded, number.kind)
    return cast(call(types.float64, "Math.rint", cast(number, types.float64)), types.int64)


def _remainder(dividend: Value, divisor: Value) -> Value:
    kind = signature(np.fmod, dividend.kind, divisor.kind).return_type
    return infix(kind, cast(dividend, kind), "%", ranks.PRODUCT, cast(divisor, kind))


def _count_zeros(end: str, number: Value) -> Value:
    if getattr(number.kind, "bitwidth", 0) != 64:
        raise Untranslatable("zeros can be counted only in a 64-bit integer")
    count = replace(call(types.int32, f"Long.numberOf{end}Zeros", number), natural=True)
    return cast(count, number.kind)


def reinterpret(number: Value, layout: Any) -> Value:
    """NumPy's `view` of a number's bits."""
    kind = kind_of(np.dtype(layout))
    ways: dict[tuple[str, str], tuple[Kind, str]] = {
        ("double", "long"): (types.int64, "Double.doubleToRawLongBits"),
        ("long", "double"): (types.float64, "Double.longBitsToDouble"),
        ("float", "int"): (types.int32, "Float.floatToRawIntBits"),
        ("int", "float"): (types.float32, "Float.intBitsToFloat"),
    }
    if kind.bitwidth != number.kind.bitwidth:
        raise Untranslatable("a number can be viewed only as another of its size")
    source, target = (types.int32 if each == types.uint32 else each for each in (number.kind, kind))
    if way := ways.get((NUMBERS[source], NUMBERS[target])):
        return cast(call(*way, cast(number, source)), kind)
    return cast(number, kind)


PRIMITIVES: dict[Any, Primitive] = {
    **{function: functools.partial(_in_doubles, function) for function in _DOUBLE_FUNCTIONS},
    **{function: functools.partial(cast, kind=kind) for function, kind in _CONVERSIONS.items()},
    **dict.fromkeys([min, np.minimum], functools.partial(_extreme, "min")),
    **dict.fromkeys([max, np.maximum], functools.partial(_extreme, "max")),
    **dict.fromkeys([abs, np.abs], _absolute),
    **dict.fromkeys([math.radians, np.radians, np.deg2rad], functools.partial(_scaled, math.pi / 180)),
    **dict.fromkeys([math.degrees, np.degrees, np.rad2deg], functools.partial(_scaled, 180 / math.pi)),
    **dict.fromkeys([np.fmod, math.fmod], _remainder),
    np.square: lambda number: binary(operator.pow, number, literal(2)),
    np.round: lambda number, digits=_NO_DIGITS: _round(number, digits),
    np.mod: functools.partial(binary, operator.mod),
    **dict.fromkeys([pow, np.power], functools.partial(binary, operator.pow)),
    **{function: functools.partial(binary, function) for function in BINARY_OPERATORS},
    **{
        function: functools.partial(unary, function)
        for function in (operator.neg, operator.pos, operator.invert)
    },
    np.size: lambda value: literal(1) if access.is_number(value) else access.attribute(value, "size"),
    arrays.item_or_whole: lambda value, index: (
        value if access.is_number(value) else access.flat_item(value, index)
    ),
    float: _float,
    round: _round,
    len: length_of,
    divmod: lambda *both: group([binary(operator.floordiv, *both), binary(operator.mod, *both)]),
    trailing_zeros: functools.partial(_count_zeros, "Trailing"),
    leading_zeros: functools.partial(_count_zeros, "Leading"),
    keep_out_of_line: lambda: Value(NOTHING),
}
