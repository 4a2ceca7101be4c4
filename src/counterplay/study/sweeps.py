"""A list of values for a setting stands for an entry with each."""

import itertools
import json
import math
from collections.abc import Mapping
from typing import Any

from counterplay.core.errors import InputError, check_range

MAX_ENTRIES = 200
_TAKE_LISTS = ("opponents", "hidden_sizes")  # So it takes a list of lists to sweep them.
_NEVER_SWEPT = ("seeds", "ranked", "rules", "field", "team_size")


def swept(settings: Mapping[str, Any]) -> dict[str, list[Any]]:
    lists = {
        key: value for key, value in settings.items() if isinstance(value, list) and key not in _NEVER_SWEPT
    }
    return {
        key: values
        for key, values in lists.items()
        if key not in _TAKE_LISTS or (values and all(isinstance(value, list) for value in values))
    }


def expand(name: str, settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Every combination, under a name such as `PPO (epochs=2, clip=0.1)`."""
    sweeps = swept(settings)
    for key, values in sweeps.items():
        if not values or len(set(map(_text, values))) < len(values):
            raise InputError(f"A list sweeps {key}, so it needs at least one value, and none twice.")
    check_range("The number of entries in a sweep", math.prod(map(len, sweeps.values())), 1, MAX_ENTRIES)
    entries = {}
    for combination in itertools.product(*sweeps.values()):
        chosen = dict(zip(sweeps, combination, strict=True))
        label = ", ".join(f"{key}={_text(value)}" for key, value in chosen.items())
        entries[f"{name} ({label})" if chosen else name] = {**settings, **chosen}
    return entries


def _text(value: Any) -> str:
    return value if isinstance(value, str) and value.isprintable() else json.dumps(value, default=str)
