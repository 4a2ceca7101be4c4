"""Compiled functions that Python calls or takes the address of, cached in a folder of our choosing.

Numba's own cache takes its folder from a global that all threads share, stops at a damaged file, and
keeps an index that two processes can garble. This one has no index, and a checksum in each file.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding
from numba.core.caching import NullCache
from numba.core.ccallback import CFunc
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock as compiler_lock
from numba.core.serialize import dumps

from counterplay.core.caching import read_checked, write_checked
from counterplay.core.jit.pipeline import RootCompiler

if hasattr(os, "register_at_fork"):
    # A child forked while another thread compiles would wait for this lock for ever.
    os.register_at_fork(
        before=compiler_lock.acquire,
        after_in_parent=compiler_lock.release,
        after_in_child=compiler_lock.release,
    )


def dispatcher(function: Callable[..., Any], folder: Path, options: dict[str, Any]) -> Any:
    compiled = numba.njit(function, pipeline_class=RootCompiler, no_cfunc_wrapper=True, **options)
    compiled._cache = DiskCache(function, folder)
    return compiled


def c_function(
    function: Callable[..., Any], signature: Any, folder: Path | None, options: dict[str, Any]
) -> Any:
    compiled = CFunc(function, (signature.args, signature.return_type), {}, options, RootCompiler)
    if folder:
        compiled._cache = DiskCache(function, folder)
    compiled.compile()
    return compiled


def this_processor() -> tuple[str, str]:
    """Its name and its features, which machine code must be keyed by."""
    return binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()


class DiskCache(NullCache):
    """One function's versions. Whatever cannot be read is compiled again."""

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        self._function, self._folder = function, folder

    @property
    def cache_path(self) -> str:
        return str(self._folder)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        if not (content := read_checked(self._path(signature, context.codegen()))):
            return None
        saved_for, parts = pickle.loads(content)
        return CompileResult._rebuild(context, *parts) if saved_for == signature else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # Addresses, which hold in this process alone.
            return
        write_checked(self._path(signature, compiled.codegen), dumps((signature, compiled._reduce())))

    def _path(self, signature: Any, codegen: Any) -> Path:
        function = self._function
        place = (function.__qualname__, function.__code__.co_firstlineno, function.__code__.co_code)
        enclosed = dumps([cell.cell_contents for cell in function.__closure__ or ()])
        key = repr((place, enclosed, signature, codegen.magic_tuple(), sys.version))
        name = function.__qualname__.rpartition(".")[2][:40]
        return self._folder / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.nbc"
