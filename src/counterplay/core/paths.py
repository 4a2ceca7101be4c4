"""Paths as users type them."""

import os
from pathlib import Path


def user_path(given: str | os.PathLike[str]) -> Path:
    """As in a shell, `~` is the home folder, and `~name` stays as it is if there is no such user."""
    return Path(os.path.expanduser(given))  # noqa: PTH111 (Path.expanduser raises RuntimeError for that)
