"""Numba's rules for types, for a translator that must follow them."""

from collections.abc import Callable
from typing import Any

from numba import TypingError
from numba.core.registry import cpu_target


def signature_of(function: Callable[..., Any], kinds: tuple[Any, ...]) -> Any:
    """None if Numba cannot call it on these."""
    context = cpu_target.typing_context
    context.refresh()
    try:
        return context.resolve_function_type(context.resolve_value_type(function), kinds, {})
    except TypingError:
        return None


def common_type(first: Any, second: Any) -> Any:
    return cpu_target.typing_context.unify_types(first, second)
