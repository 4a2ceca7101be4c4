"""Paths as users type them."""

import os
from collections.abc import Sequence
from pathlib import Path

from counterplay.core.errors import InputError


def user_path(given: str | os.PathLike[str]) -> Path:
    """As in a shell, `~` is the home folder, and `~name` stays as it is if there is no such user."""
    return Path(os.path.expanduser(given))  # noqa: PTH111 (Path.expanduser raises RuntimeError for that)


def output_path(given: str | os.PathLike[str], what: str, suffixes: Sequence[str]) -> Path:
    """Refuses a path that could not be written, so that no work is done in vain."""
    target = user_path(given)
    folder = target.resolve().parent
    if target.suffix.lower() not in suffixes:
        raise InputError(f"A {what}'s name must end in {' or '.join(suffixes)}, unlike {os.fspath(given)!r}.")
    if not folder.is_dir():
        raise InputError(f"The folder for the {what} {given} does not exist. Make it first.")
    if target.is_dir():
        raise InputError(f"The {what} {given} is a folder. Name a file instead.")
    if not os.access(folder, os.W_OK):
        raise InputError(f"The folder for the {what} {given} cannot be written to. Choose another.")
    return target
