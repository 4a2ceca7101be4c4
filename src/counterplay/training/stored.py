"""What run folders and study folders share: one writer at a time, and files that are checked when read."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import safetensors
from pydantic import BaseModel, ConfigDict, ValidationError

from counterplay.core.errors import InputError
from counterplay.core.files import is_draft

_LOCK = ".lock"


class Stored(BaseModel):
    """The shape of stored JSON. A checksum shows only that a file is as it was written."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


@contextmanager
def reading(path: Path, remedy: str) -> Iterator[None]:
    """Whatever goes wrong with the content inside this block is reported as damage to the file."""
    try:
        yield
    except InputError:
        raise
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        raise InputError(f"{path} is damaged ({cause:.200}). {remedy}") from None
    except (ValueError, LookupError, TypeError, RecursionError, safetensors.SafetensorError) as error:
        raise InputError(f"{path} is damaged ({error!s:.200}). {remedy}") from None


def check_format(found: object, latest: int, path: Path) -> None:
    if found not in range(1, latest + 1):
        raise InputError(
            f"{path} has format {found!s:.20}, and this release reads up to {latest}. Upgrade counterplay."
        )


@contextmanager
def holding(folder: Path, kind: str, marker: Path, check_same: Callable[[], None]) -> Iterator[None]:
    """Locks a folder that is new or empty, or else has the file `marker` and passes `check_same`."""

    def check() -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file. A {kind} needs a new or empty folder.")
        # Listed first, since another command may be starting here, and it writes the marker before the rest.
        has_files = any(entry.name != _LOCK and not is_draft(entry) for entry in folder.glob("*"))
        if marker.exists():
            check_same()
        elif has_files:
            raise InputError(f"{folder} holds files that are not a {kind}'s. Use a new or empty folder.")

    check()  # Before the lock too, to leave nothing in a foreign folder.
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"Another command is working in {folder}. Wait, or use another folder.") from None
    with lock:
        check()
        yield


def differences(stored: Any, given: Any, name: str = "") -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(given, dict):
        for key in stored | given:
            yield from differences(stored.get(key), given.get(key), key)
    elif stored != given:
        yield f"{name} is {json.dumps(stored):.300} there and {json.dumps(given):.300} here"
