"""Numba decorators with a disk cache that stays correct across files.

Numba's own cache misses a change in a function called from another file. Ours lives in a folder
named after the sources of every module of ours that the kernel's module imports, directly or not.
"""

import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba

from counterplay.core.caching import cache_root
from counterplay.core.jit import kernels, roots
from counterplay.core.jit.kernels import keep_out_of_line as keep_out_of_line
from counterplay.core.jit.pipeline import all_options

Function = TypeVar("Function", bound=Callable[..., Any])
Procedure = TypeVar("Procedure", bound=Callable[..., None])

_SOURCES = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(r"^from (counterplay[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_NO_PART_IN_CODE = ("counterplay.core.caching", "counterplay.core.waiting")


def kernel(function: Function) -> Function:
    """For code called from compiled code. It may not allocate, and so pays for no reference counts."""
    return kernel_with()(function)


def inlined(function: Function) -> Function:
    """A `kernel` that is merged into each caller."""
    return kernel_with(forceinline=True)(function)


def kernel_with(allocates: bool = False, body: Any = None, **options: Any) -> Callable[[Function], Function]:
    """`kernel` with options of Numba's. A `body` is compiled in place of the function that Python runs."""

    def register(function: Function) -> Function:
        kernels.register(function, all_options(allocates, options), body)
        return function

    return register


def shared(function: Procedure) -> Procedure:
    """A large `kernel` that returns nothing. It is compiled and cached alone, and only once it is reached."""
    kernels.register_shared(function, cached(function, allocates=False, no_cpython_wrapper=True))
    return function


def entry(function: Function) -> Function:
    """For compiled code called from Python: cached on disk, and run without the GIL."""
    return cached(function, nogil=True)


def cached(function: Callable[..., Any], allocates: bool = True, **options: Any) -> Any:
    """`numba.njit`, cached until the function's module or anything that it imports changes."""
    return roots.dispatcher(function, _folder(function, function.__module__), all_options(allocates, options))


def callback(
    function: Callable[..., Any], signature: Any, cached_with: str | None, allocates: bool = True
) -> Any:
    """`numba.cfunc`, cached until the module `cached_with` or anything that it imports changes."""
    folder = _folder(function, cached_with) if cached_with else None
    return roots.c_function(function, signature, folder, all_options(allocates, {}))


def _folder(function: Callable[..., Any], module: str) -> Path:
    return cache_root() / "kernels" / source_digest(module) / function.__module__


@functools.cache
def source_digest(module: str) -> str:
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    reached = [module]
    for name in reached:
        if name in _NO_PART_IN_CODE:
            continue
        source = _source_of(name)
        digest.update(source.encode())
        for origin, members in _OWN_IMPORT.findall(source):
            imported = [origin, *(f"{origin}.{member}" for member in re.findall(r"\w+", members))]
            reached += [new for new in imported if new not in reached and _source_of(new)]
    return digest.hexdigest()[:16]


@functools.cache
def _source_of(name: str) -> str:
    """Empty unless `name` is one of our modules."""
    path = _SOURCES.joinpath(*name.split("."))
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return path.read_text("utf-8") if path.is_file() else ""
