"""Writing files so that a crash leaves the old content or the new, never a mixture."""

import errno
import os
import stat
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], content: bytes | str | Callable[[], bytes]) -> None:
    """Keeps the file's permissions. A kill leaves a hidden draft, which the next write of `path` removes.

    A function is asked for the content once it is this writer's turn, so it may look at the file first.
    """
    target = Path(os.path.realpath(path))
    # Text may quote a file's name, which need not be valid Unicode.
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    try:
        mode = target.stat().st_mode if target.exists() else None
        if mode is not None and not stat.S_ISREG(mode):
            raise OSError(errno.EISDIR if stat.S_ISDIR(mode) else errno.EINVAL, "Not an ordinary file")
        with _draft_of(target) as draft:
            with draft.open("wb") as file:
                if mode is not None:
                    with suppress(OSError):  # Some file systems have no permissions.
                        draft.chmod(stat.S_IMODE(mode) | stat.S_IWUSR)  # The next writer may have to open it.
                file.write(data() if callable(data) else data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def is_draft(path: Path) -> bool:
    return path.match(f".*.{'[0-9a-f]' * 8}.tmp")


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    """Writers of one path take turns at one name, so a draft that nobody has locked is a dead writer's."""

    def named(tag: int) -> Path:
        return target.with_name(f".{target.name[:60]}.{tag:08x}.tmp")  # A name may take only 255 bytes.

    shared = named(zlib.crc32(os.fsencode(target.name)))
    with ExitStack() as stack:
        try:
            draft = stack.enter_context(_held(shared))
        except (ImportError, OSError):  # Windows, a disk without locks, or another user's draft.
            draft = named(uuid.uuid4().time_low)
            stack.callback(draft.unlink, missing_ok=True)
        yield draft


@contextmanager
def _held(path: Path) -> Iterator[Path]:
    """Makes an empty file and locks it, after waiting for, or removing, any that is in the way."""
    import fcntl

    while True:
        try:
            is_new, descriptor = True, os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
        except FileExistsError:
            try:
                is_new, descriptor = False, os.open(path, os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            except FileNotFoundError:
                continue
        with os.fdopen(descriptor, "wb", buffering=0):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            try:
                if is_new and _still_names(path, descriptor):
                    yield path
                    return
            finally:
                if _still_names(path, descriptor):
                    path.unlink()
                fcntl.flock(descriptor, fcntl.LOCK_UN)  # Closing is not enough if the process has forked.


def _still_names(path: Path, descriptor: int) -> bool:
    try:
        return os.path.samestat(path.lstat(), os.fstat(descriptor))
    except FileNotFoundError:
        return False
