"""The files of the compile caches. Any of them may vanish or be damaged, which only costs time."""

import functools
import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

from counterplay.core.files import write_atomically

UNUSED_DAYS = 30
_CHECKSUM_BYTES = 32
_HEX = "[0-9a-f]"
# Only names that we give, since a user may point the cache at a folder that holds other things.
_OUR_FILES = (f"kernels/{_HEX * 16}/*/*.nb[ci]", f"jax/{_HEX * 32}", f"jars/{_HEX * 16}/*.jar")


def cache_root() -> Path:
    return Path(os.environ.get("COUNTERPLAY_CACHE") or platformdirs.user_cache_dir("counterplay"))


def note_use(path: Path) -> None:
    """Spares it from pruning. Not every disk notes a read."""
    with suppress(OSError):
        os.utime(path)


def read_checked(path: Path) -> bytes | None:
    """None if the file is missing or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    note_use(path)
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if checksum == hashlib.sha256(content).digest() else None


def write_checked(path: Path, content: bytes) -> None:
    with suppress(OSError):
        prune(cache_root())
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, hashlib.sha256(content).digest() + content)


@functools.cache
def prune(root: Path) -> None:
    """Goes by last use, because other installations may share the folder. A process does it once."""
    oldest = time.time() - UNUSED_DAYS * 24 * 3600
    for path in [path for pattern in _OUR_FILES for path in root.glob(pattern)]:
        with suppress(OSError):
            status = path.stat()
            if max(status.st_atime, status.st_mtime) < oldest:
                path.unlink()
                for folder in path.relative_to(root).parents[:-2]:
                    (root / folder).rmdir()  # Refused unless it is empty.
