"""Numba decorators with a disk cache that stays correct across files.

Numba's own cache misses a change in a function called from another file. Ours lives in a folder
named after the sources of all the packages that a kernel can call into.
"""

import functools
import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
# A NumPy structured scalar; compiled code passes it by reference.
Record = Any

_ROOT = Path(__file__).parent.parent
_CALLS_INTO = {"moles": ["bandits"], "outguess": ["bandits"]}
# Folders whose code no shared kernel calls. Each bot program adds its own digest to its cache key.
_NEVER_CALLED = {"environments", "programs"}


def kernel(function: Function) -> Function:
    """For code called from compiled code. It may not allocate, and so pays for no reference counts."""
    return register_jitable(error_model="numpy", _nrt=False, no_cfunc_wrapper=True)(function)


def inlined(function: Function) -> Function:
    """A `kernel` that is merged into each caller."""
    return register_jitable(error_model="numpy", _nrt=False, no_cfunc_wrapper=True, forceinline=True)(
        function
    )


def entry(function: Function) -> Function:
    """For compiled code called from Python: cached on disk, and run without the GIL."""
    with cached_with(function.__module__.split(".")[1]):
        return numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)


@contextmanager
def cached_with(package: str) -> Iterator[None]:
    """Functions decorated inside this block are cached until `package` changes."""
    users_choice = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_root() / f"{package}-{_source_digest(package)}")
    try:
        yield
    finally:
        numba.config.CACHE_DIR = users_choice


def cache_root() -> Path:
    return Path(os.environ.get("COUNTERPLAY_CACHE") or platformdirs.user_cache_dir("counterplay"))


@functools.cache
def _source_digest(package: str) -> str:
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for name in ["core", package, *_CALLS_INTO.get(package, [])]:
        for path in sorted((_ROOT / name).rglob("*.py")):
            if path.parent.name not in _NEVER_CALLED:
                digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
