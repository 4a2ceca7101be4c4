"""Calling compiled code by its address.

One compiled loop can then drive any learner against any adversary, and each is compiled once
rather than once a pairing.
"""

from collections.abc import Callable
from typing import Any

from numba import types

from counterplay.core.compiling import callback


def compile_routine(function: Callable[[int, int], None], *rules: Callable[..., None]) -> Any:
    """Compiles `function(address, operation)` for `run_at`. Keep the result alive, and use its `address`.

    `function` is a closure around `rules`. The first one's module must import all the rest that it runs.
    """
    function.__qualname__ = rules[0].__name__  # Closures would otherwise share one cache file.
    package = rules[0].__module__.rpartition(".")[0]
    is_watched = all(rule.__module__.startswith(f"{package}.") for rule in rules)
    module = rules[0].__module__ if is_watched and package.startswith("counterplay.") else None
    signature = types.void(types.int64, types.int64)
    return callback(function, signature, module, allocates=False)
