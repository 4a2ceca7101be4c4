"""Compiled code would cut a fraction short, or compile itself anew for one, so none may reach it."""

from numbers import Integral

from counterplay.core.errors import InputError


def require_whole(**arguments: object) -> None:
    for name, value in arguments.items():
        if not isinstance(value, Integral):
            raise InputError(f"{name} must be a whole number, not {value!r:.80}.")


def require_whole_or_none(**arguments: object) -> None:
    require_whole(**{name: value for name, value in arguments.items() if value is not None})
