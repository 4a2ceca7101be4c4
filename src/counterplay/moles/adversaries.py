"""Adversaries by name."""

import functools
import os
import pkgutil
from collections.abc import Callable
from typing import Any, NamedTuple

from counterplay.core.errors import InputError, match_name
from counterplay.core.paths import user_path
from counterplay.moles import custom
from counterplay.moles.board import Adversary
from counterplay.moles.setup import Setup
from counterplay.moles.tables import read_losses

_HOMES = {
    "uniform": "oblivious:Uniform",
    "anti-frequency": "adaptive:AntiFrequency",
    "worst-case": "oblivious:WorstCase",
    "mind-reader": "adaptive:MindReader",
    "switching": "oblivious:Switching",
    "stochastic": "oblivious:Stochastic",
    "space-time": "space_time:SpaceTime",
}
ADVERSARIES: dict[str, type[Adversary]] = {
    name: pkgutil.resolve_name(f"counterplay.moles.{home}") for name, home in _HOMES.items()
}


class Opponent(NamedTuple):
    """A way to make the same adversary again and again."""

    name: str
    make: Callable[[Setup, int | None], Adversary]
    sizes: dict[str, int]  # Its own defaults for a `Setup`.

    def setup(self, **sizes: int | None) -> Setup:
        """Sizes that are None take their defaults. Only an adversary with time slots takes `slots`."""
        given = {name: size for name, size in sizes.items() if size is not None}
        if "slots" not in self.sizes:
            given.pop("slots", None)
        return Setup(**self.sizes | given)


def find_adversary(given: Any) -> Opponent:
    """Takes a name, a .csv or .py file, a table of losses, a function, or None for moles placed by hand."""
    if isinstance(given, Opponent):
        return given
    if given is None:
        return Opponent("by hand", custom.Placed, {})
    if callable(given):
        return _function(getattr(given, "__name__", "function"), custom.as_rule(given))
    if not isinstance(given, str | os.PathLike):
        return _table("table", custom.as_losses(given))
    path = user_path(os.fspath(given).strip())
    if not path.suffix:
        name = match_name(os.fspath(given).replace("_", "-"), ADVERSARIES, "adversary")
        return Opponent(name, ADVERSARIES[name], ADVERSARIES[name].sizes)
    if not path.is_file():
        raise InputError(f"There is no file {path}. Give an adversary's name, a .csv file or a .py file.")
    if path.suffix.lower() == ".py":
        return _function(path.name, custom.read_rule(path))
    return _table(path.name, custom.as_losses(read_losses(path)))


def _function(name: str, hide: custom.Rule) -> Opponent:
    return Opponent(name, functools.partial(custom.Function, hide=hide), {})


def _table(name: str, losses: Any) -> Opponent:
    rounds, holes = losses.shape
    return Opponent(
        name, functools.partial(custom.LossTable, losses=losses), {"rounds": rounds, "holes": holes}
    )
