"""Numba decorators with a disk cache that stays correct across files.

Numba's own cache misses a change in a function called from another file. Ours lives in a folder
named after the sources of every module of ours that the kernel's module imports, directly or not.
"""

import functools
import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba import types
from numba.core.ccallback import CFunc
from numba.extending import lower_builtin, register_jitable, type_callable

from counterplay.core.caching import DiskCache

Function = TypeVar("Function", bound=Callable[..., Any])

KERNEL_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_SOURCES = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(r"^from (counterplay[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def kernel(function: Function) -> Function:
    """For code called from compiled code. It may not allocate, and so pays for no reference counts."""
    # Left unsaid, `forceinline` would be taken over from the first caller.
    return register_jitable(**KERNEL_OPTIONS, forceinline=False)(function)


def inlined(function: Function) -> Function:
    """A `kernel` that is merged into each caller."""
    return register_jitable(**KERNEL_OPTIONS, forceinline=True)(function)


def keep_out_of_line() -> None:
    """Keeps the kernel that calls this from being merged into its callers. For the rare paths of hot loops.

    LLVM prepares a merged kernel's constants before the loop starts, even if the loop never gets to it.
    """


@type_callable(keep_out_of_line)
def _type_keep_out_of_line(_: Any) -> Any:
    return lambda: types.none


@lower_builtin(keep_out_of_line)
def _mark_caller(context: Any, builder: Any, *_: Any) -> Any:
    builder.function.attributes.add("noinline")
    return context.get_dummy_value()


def shared(function: Function) -> Function:
    """A large `kernel` that several entries call. It is cached on disk too, so only the first compiles it."""
    return cached(function, **KERNEL_OPTIONS, forceinline=False)


def entry(function: Function) -> Function:
    """For compiled code called from Python: cached on disk, and run without the GIL."""
    return cached(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)


def cached(function: Callable[..., Any], **options: Any) -> Any:
    """`numba.njit`, cached until the function's module or anything that it imports changes."""
    compiled = numba.njit(function, **options)
    compiled._cache = _cache_of(function, function.__module__)
    return compiled


def callback(function: Callable[..., Any], signature: Any, cached_with: str | None, **options: Any) -> Any:
    """`numba.cfunc`, cached until the module `cached_with` or anything that it imports changes."""
    compiled: Any = CFunc(function, (signature.args, signature.return_type), {}, options)
    if cached_with:
        compiled._cache = _cache_of(function, cached_with)
    compiled.compile()
    return compiled


def _cache_of(function: Callable[..., Any], module: str) -> DiskCache:
    return DiskCache(function, cache_root() / "kernels" / source_digest(module) / function.__module__)


def cache_root() -> Path:
    return Path(os.environ.get("COUNTERPLAY_CACHE") or platformdirs.user_cache_dir("counterplay"))


@functools.cache
def source_digest(module: str) -> str:
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    reached = [module]
    for name in reached:
        if name == DiskCache.__module__:  # It has no part in what is compiled.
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
