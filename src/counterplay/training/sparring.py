"""Riposte's sparring partners, and what it learns from: its own battles and kept logs."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from counterplay.core.errors import InputError
from counterplay.core.paths import user_path
from counterplay.tanks.brain.riposte import style
from counterplay.tanks.play.battle_log import SUFFIX

# With `self`, the league also holds these variants of the latest weights. Each pick draws the rest afresh.
VARIANTS: dict[str, dict[str, Any]] = {
    "self, restyled": {},
    "self, not adapting": {"adapts": False},
    "self, aiming head-on": {"aim": style.HEAD_ON},
    "self, aiming linearly": {"aim": style.LINEAR},
    "self, aiming in circles": {"aim": style.CIRCULAR},
    "self, aiming at random": {"aim": style.AT_RANDOM},
    "self, dodging at random": {"dodge": style.AT_RANDOM},
}
# And every third battle is against these, whatever the bandit thinks. It would drop them for being easy,
# and predictors that meet only dodgers then miss a tank that stands still.
DUMMIES, BATTLES_PER_DUMMIES = "random dummies", 3


def random_style(variant: str, effort: int, random: np.random.Generator) -> dict[str, Any]:
    usual: dict[str, Any] = style.USUAL_STYLE
    drawn = {
        "effort": int(random.integers(-(-effort // 2), effort + 1)),
        "power": random.uniform(1, 3) * (random.random() < 0.5),
        "furthest": random.uniform(250, 800),
        "closeness_cost": usual["closeness_cost"] * 3 ** random.uniform(-2, 1),
        "shadow_worth": usual["shadow_worth"] * random.uniform(0, 1.5),
    }
    if "aim" in VARIANTS[variant] and random.random() < 0.3:
        drawn["dodge"] = style.AT_RANDOM
    return drawn | VARIANTS[variant]


def log_files(given: str) -> list[Path]:
    """One log, or all those under a folder."""
    path = user_path(given)
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError(f"There is no battle log or folder at {given}.")
    if found := sorted(one for one in path.rglob("*") if one.suffix.lower() == SUFFIX and one.is_file()):
        return found
    raise InputError(f"{given} holds no {SUFFIX} file. `counterplay tournament --keep` writes them.")


def listing_digest(files: Sequence[Path]) -> str:
    """Of names and sizes: a log is written once, and its size follows from its battle's turns and shots."""
    listing = b"".join(os.fsencode(f"{path.name} {path.stat().st_size}\n") for path in files)
    return hashlib.sha256(listing).hexdigest()[:16]
