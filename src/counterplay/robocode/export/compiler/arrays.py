"""NumPy's functions on whole arrays, as loops. They are translated like any other code, and never run."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np


def allocate(length: int, like: Any) -> Any:
    """A primitive: zeros of the type of `like`, which is not worked out."""


def item_or_whole(operand: Any, index: int) -> Any:
    """A primitive: an array's item, counting through its rows, or a number itself."""


def zeros(length: int, dtype: Any = np.float64) -> Any:
    return allocate(length, dtype(0))


def ones(length: int, dtype: Any = np.float64) -> Any:
    return full(length, dtype(1))


def full(length: int, value: Any) -> Any:
    values = allocate(length, value)
    fill(values, value)
    return values


def arange(length: int) -> Any:
    values = allocate(length, length)
    for index in range(length):
        values[index] = index
    return values


def copy(values: Any) -> Any:
    copied = allocate(len(values), values[0])
    copy_into(copied, values)
    return copied


def appended(values: Any, count: int, value: Any) -> Any:
    """With room to spare: only the first `count` items matter."""
    if count == len(values):
        longer = allocate(2 * count + 8, value)
        longer[:count] = values
        values = longer
    values[count] = value
    return values


def fill(values: Any, value: Any) -> None:
    for index in range(len(values)):
        values[index] = value


def copy_into(values: Any, source: Any) -> None:
    assert len(source) == len(values)
    for index in range(len(values)):
        values[index] = source[index]


def mapped(function: Any, shape: Any, values: Any) -> Any:
    results = allocate(len(shape), function(values[0]))
    for index in range(len(shape)):
        results[index] = function(values[index])
    return results


def combined(function: Any, shape: Any, first: Any, second: Any) -> Any:
    """`shape` is whichever of the two is an array."""
    assert np.size(first) <= len(shape) and np.size(second) <= len(shape)
    results = allocate(len(shape), function(item_or_whole(first, 0), item_or_whole(second, 0)))
    for index in range(len(shape)):
        results[index] = function(item_or_whole(first, index), item_or_whole(second, index))
    return results


def update(function: Any, values: Any, operand: Any) -> None:
    for index in range(values.size):
        values.flat[index] = function(values.flat[index], item_or_whole(operand, index % np.size(operand)))


def contains(values: Any, value: Any) -> bool:
    return some(values == value)


def total(values: Any) -> Any:
    result = allocate(1, values.flat[0] + values.flat[0])[0]
    for index in range(values.size):
        result += values.flat[index]
    return result


def mean(values: Any) -> float:
    return total(values) / values.size


def deviation(values: Any) -> float:
    return math.sqrt(mean((values - mean(values)) ** 2))


def dot(first: Any, second: Any) -> Any:
    return total(first * second)


def norm(values: Any) -> float:
    return math.sqrt(dot(values, values))


def clip(values: Any, lowest: float, highest: float) -> Any:
    return np.minimum(np.maximum(values, lowest), highest)


def _place_of_extreme(values: Any, beats: Any) -> int:
    best = 0
    for index in range(values.size):
        if beats(values.flat[index], values.flat[best]):
            best = index
    return best


def argmax(values: Any) -> int:
    return _place_of_extreme(values, operator.gt)


def argmin(values: Any) -> int:
    return _place_of_extreme(values, operator.lt)


def largest(values: Any) -> Any:
    return values.flat[argmax(values)]


def smallest(values: Any) -> Any:
    return values.flat[argmin(values)]


def count_nonzero(values: Any) -> int:
    count = 0
    for index in range(values.size):
        count += values.flat[index] != 0
    return count


def some(values: Any) -> bool:
    return count_nonzero(values) > 0


def every(values: Any) -> bool:
    return count_nonzero(values) == values.size


METHODS: dict[str, Callable[..., Any]] = {
    "fill": fill, "copy": copy, "sum": total, "mean": mean, "std": deviation, "dot": dot,
    "argmax": argmax, "argmin": argmin, "max": largest, "min": smallest, "any": some, "all": every,
}  # fmt: skip
# Of an array, or of a list of numbers.
FUNCTIONS: dict[Any, Callable[..., Any]] = {
    sum: total, max: largest, min: smallest, any: some, all: every,
    np.array: copy, np.count_nonzero: count_nonzero, np.linalg.norm: norm, np.clip: clip,
    **{getattr(np, name): function for name, function in METHODS.items() if hasattr(np, name)},
}  # fmt: skip
MAKERS: dict[Any, Callable[..., Any]] = {
    **{np.zeros: zeros, np.empty: zeros, np.ones: ones, np.full: full, np.arange: arange},
}
