"""NumPy's functions on whole arrays, as loops. They are translated like any other code, and never run."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np


def fill(values: Any, value: Any) -> None:
    for index in range(len(values)):
        values[index] = value


def copy_into(values: Any, source: Any) -> None:
    if len(source) != len(values):
        raise ValueError
    for index in range(len(values)):
        values[index] = source[index]


def contains(values: Any, value: Any) -> bool:
    found = False
    for each in values:
        found |= each == value
    return found


def total(values: Any) -> Any:
    result = values[0] * False
    for each in values:
        result += each
    return result


def argmax(values: Any) -> int:
    best = 0
    for index in range(len(values)):
        if values[index] > values[best]:
            best = index
    return best


METHODS: dict[str, Callable[..., Any]] = {"fill": fill, "argmax": argmax}
FUNCTIONS: dict[Any, Callable[..., Any]] = {np.argmax: argmax, operator.contains: contains}
