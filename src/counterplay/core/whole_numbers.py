"""Compiled code would cut a fraction short, or compile itself anew for one, so none may reach it."""

import operator
from contextlib import suppress
from numbers import Integral
from typing import Any

from counterplay.core.errors import InputError, check_range


def require_whole(**arguments: object) -> None:
    for name, value in arguments.items():
        if not isinstance(value, Integral):
            raise InputError(f"{name} must be a whole number, not {value!r:.80}.")


def require_whole_or_none(**arguments: object) -> None:
    require_whole(**{name: value for name, value in arguments.items() if value is not None})


def as_whole(what: str, value: Any, lowest: int, highest: int) -> int:
    """Takes 1e6 as well as 1000000."""
    if type(value) is not int:
        with suppress(TypeError):
            value = int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)
        require_whole(**{what: value})
    check_range(what, value, lowest, highest)
    return value
