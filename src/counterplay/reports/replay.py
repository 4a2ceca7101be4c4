"""The replay viewer, as a block for any page or as a file of its own. docs/replays.md describes the data."""

import base64
import gzip
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup

from counterplay.core.paths import output_path
from counterplay.reports import palette
from counterplay.reports.page import render, static, write_page

Recording = Mapping[str, Any]

_COLOURS = {
    "sides": palette.SIDE_COLOURS,
    "ink": palette.INK,
    "ground": palette.GROUND,
    "lines": palette.GROUND_LINES,
    "flash": palette.FLASH,
}
_SCRIPTS = ("field.js", "camera.js", "panels.js", "viewer.js")
_WHOLE_NUMBERS = ("heading", "gun_heading", "radar_heading", "x", "y", "alive", "shells", "age", "points")


def check_replay_path(path: str | os.PathLike[str]) -> Path:
    return output_path(path, "replay", (".html", ".gif"))


def is_animation(path: Path) -> bool:
    return path.suffix.lower() == ".gif"


def write_replay(
    path: str | os.PathLike[str], recording: Recording, title: str, subtitle: str = "", note: str = ""
) -> Path:
    """A page of all the rounds or, for a path ending in .gif, an animation of the first."""
    target = check_replay_path(path)
    if is_animation(target):
        from counterplay.reports.animation import write_animation  # Pages need no Pillow.

        write_animation(target, recording)
        return target
    return write_page(target, title, viewer(recording, note, alone=True), subtitle=subtitle)


def viewer(recording: Recording, note: str = "", alone: bool = False) -> Markup:
    """A viewer that is `alone` on its page plays at once, and hears keys without having the focus."""
    text = json.dumps(_packed({**recording, "colours": _COLOURS}), separators=(",", ":"), allow_nan=False)
    return render(
        "viewer.html",
        data=base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode(),
        note=note,
        alone=alone,
        style=static("viewer.css"),
        script=Markup("\n").join(map(static, _SCRIPTS)),
    )


def _packed(value: Any, key: str = "") -> Any:
    """Each series as the steps between its rounded values, which compress far better than the values."""
    if isinstance(value, np.ndarray):
        scale = 1 if key in _WHOLE_NUMBERS else 10
        return {"scale": scale, "steps": np.diff(np.rint(value * scale).astype(int), prepend=0).tolist()}
    if isinstance(value, Mapping):
        return {name: _packed(part, name) for name, part in value.items()}
    if isinstance(value, list):
        return [_packed(part) for part in value]
    return round(value, 1) if isinstance(value, float) else value
