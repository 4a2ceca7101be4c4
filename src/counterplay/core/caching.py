"""Numba's compiled code on disk, in a folder of our choosing.

Numba's own cache takes its folder from a global that all threads share, stops at a damaged file, and
keeps an index that two processes can garble. This one has no index, and a checksum in each file.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.serialize import dumps

from counterplay.core.files import write_atomically

_CHECKSUM_BYTES = 32

if hasattr(os, "register_at_fork"):
    # A child forked while another thread compiles would wait for this lock for ever.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def read_checked(path: Path) -> bytes | None:
    """None if the file is missing or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if checksum == hashlib.sha256(content).digest() else None


def write_checked(path: Path, content: bytes) -> None:
    """A cache that is read-only or full only costs time."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, hashlib.sha256(content).digest() + content)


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
