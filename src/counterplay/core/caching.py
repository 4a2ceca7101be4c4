"""The files of the compile caches. Any of them may vanish or be damaged, which only costs time."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from counterplay.core.files import write_atomically

_CHECKSUM_BYTES = 32


def cache_root() -> Path:
    return Path(os.environ.get("COUNTERPLAY_CACHE") or platformdirs.user_cache_dir("counterplay"))


def read_checked(path: Path) -> bytes | None:
    """None if the file is missing or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if checksum == hashlib.sha256(content).digest() else None


def write_checked(path: Path, content: bytes) -> None:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, hashlib.sha256(content).digest() + content)
