"""Contexts as callers give them: a vector, a pandas row, or a dict of numbers and strings."""

import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from counterplay.bandits.checks import counts_from_zero
from counterplay.core.compiling import entry
from counterplay.core.errors import InputError

LARGEST_VALUE = 1e100  # Sums of squares must stay finite.
NAMED = -1  # In place of a vector's length.
# A key with a number, or a key and its string, which is worth 1.
Name = str | tuple[str, str]


class Features(NamedTuple):
    names: list[Name] | None  # None for a vector.
    values: Any


def read_features(context: Any) -> Features:
    """A pandas row is read by its labels, unless they only count from 0."""
    if type(context) is dict:
        return _named(context)
    if type(context) is not np.ndarray and hasattr(context, "keys"):
        if hasattr(context, "columns"):
            raise InputError(
                "A context is one row, not a whole DataFrame. Pass that as choose_many(contexts=)."
            )
        if not (hasattr(context, "iloc") and counts_from_zero(context.keys())):
            return _named(context)
    try:
        values = np.array(() if context is None else context, float)
    except (TypeError, ValueError, OverflowError):
        values = np.zeros(())
    if values.ndim != 1:
        raise InputError(
            f"A context must be a flat vector of numbers, a pandas row or a dict, not {context!r:.80}."
        )
    if (place := first_unusable(values)) >= 0:
        raise _unusable(place, values.item(place))
    return Features(None, values)


def length_of(features: Features) -> int:
    return len(features.values) if features.names is None else NAMED


def check_length(features: Features, length: int) -> None:
    if (found := length_of(features)) != length:
        given = {NAMED: "a dict or a row with labels", 0: "none"}.get(found, f"one of length {found:,}")
        if length == NAMED:
            raise InputError(
                f"This learner's features are named. Pass context= as a dict or a row, not {given}."
            )
        raise InputError(f"This learner's context is a vector of length {length:,}, not {given}.")


def _named(context: Any) -> Features:
    try:  # The usual case, checked without a loop in Python.
        if type(context) is dict and "".join(context) and math.hypot(*context.values()) < LARGEST_VALUE:
            return Features(list(context), list(context.values()))
    except (TypeError, ValueError, OverflowError):
        pass
    names: list[Name] = []
    values = []
    for key, value in context.items():
        if type(key) is not str:
            key = _as_key(key)
        if isinstance(value, str):
            key, value = (key, str(value)), 1.0
        elif not (type(value) is float or type(value) is int) or not -LARGEST_VALUE < value < LARGEST_VALUE:
            value = _as_value(key, value)
        names.append(key)
        values.append(value)
    if len(set(names)) < len(names):
        raise InputError(f"The context has the feature {Counter(names).most_common(1)[0][0]!r:.80} twice.")
    return Features(names, values)


def _as_key(key: Any) -> str:
    """As JSON would give it back."""
    if isinstance(key, str | int | np.integer):
        return str(key)
    raise InputError(f"A feature's name must be a string or a whole number, not {key!r:.80}.")


def _as_value(key: str, value: Any) -> float:
    try:
        if math.fabs(value) < LARGEST_VALUE:
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise _unusable(key, value)


def _unusable(name: str | int, value: Any) -> InputError:
    shown = "NaN" if isinstance(value, float | np.floating) and math.isnan(value) else repr(value)
    return InputError(
        f"The context's feature {name!r:.80} is {shown:.80}. It must be a finite number, under 1e100 in size,"
        " or in a dict a string. A dict may leave out what is not known."
    )


@entry
def first_unusable(values: np.ndarray) -> int:
    for place in range(len(values)):
        if not abs(values[place]) < LARGEST_VALUE:
            return place
    return -1
