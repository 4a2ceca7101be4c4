"""Short runs, and fresh folders, for the sections that need them."""

import functools
import itertools
import tempfile
from pathlib import Path

import counterplay

_SCRATCH = tempfile.TemporaryDirectory(prefix="counterplay-benchmarks-")
_NUMBERS = itertools.count()


def fresh_path(suffix: str = "") -> Path:
    return Path(_SCRATCH.name, f"{next(_NUMBERS)}{suffix}")


@functools.cache
def trained(controls: str = "tactical") -> "counterplay.Run":
    rounds = 3000 if controls == "tactical" else 100
    return counterplay.train(out=fresh_path(), method="ppo", rounds=rounds, controls=controls)
