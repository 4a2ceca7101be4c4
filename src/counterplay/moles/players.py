"""Players by name, each tuned to the game's size."""

import re
from collections.abc import Callable, Iterator
from itertools import product

from counterplay import bandits
from counterplay.core.errors import match_name
from counterplay.moles.setup import Setup

MakePlayer = Callable[[Setup, int | None], bandits.Bandit]


def _tuned(kind: type[bandits.Bandit]) -> MakePlayer:
    return lambda setup, seed: kind(setup.arms, setup.rounds, seed=seed)


def _hierarchical(setup: Setup, seed: int | None) -> bandits.Bandit:
    return bandits.HierarchicalExp3(product(range(setup.holes), range(setup.slots)), setup.rounds, seed=seed)


def _neighbours(setup: Setup) -> Iterator[tuple[int, int]]:
    """Holes that touch on the grid at one moment, and moments that follow each other in one hole."""
    for arm in range(setup.arms):
        hole, slot = divmod(arm, setup.slots)
        if slot:
            yield arm, arm - 1
        if hole % setup.columns:
            yield arm, arm - setup.slots
        if hole >= setup.columns:
            yield arm, arm - setup.slots * setup.columns


def _name(kind: type[bandits.Bandit]) -> str:
    """TsallisINF is tsallis-inf."""
    return _SHORT_NAMES.get(kind) or re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", kind.__name__).lower()


_SHORT_NAMES = {
    bandits.UniformRandom: "random",
    bandits.HistoryBandit: "history",
    bandits.HierarchicalExp3: "hierarchical",
    bandits.ContextualExp3: "contextual",
    bandits.SharedExp3: "shared",
}
KINDS = {_name(kind): kind for kind in bandits.LEARNERS}
# Every learner plays, tuned to the arms and the rounds, unless it is made otherwise here.
_MAKERS: dict[str, MakePlayer] = {name: _tuned(kind) for name, kind in KINDS.items()} | {
    "exp3-anytime": lambda setup, seed: bandits.Exp3(setup.arms, seed=seed),
    "exp3-s": lambda setup, seed: bandits.Exp3S(setup.arms, setup.rounds, segments=setup.segments, seed=seed),
    "hierarchical": _hierarchical,
    "hierarchical-layered": _hierarchical,
    "contextual": lambda setup, seed: bandits.ContextualExp3(setup.arms, contexts=setup.holes + 1, seed=seed),
    "shared": lambda setup, seed: bandits.SharedExp3(
        setup.arms, setup.rounds, neighbours=_neighbours(setup), seed=seed
    ),
}
PLAYERS = {name: _MAKERS[name] for name in [*map(_name, bandits.BASELINES), *sorted(_MAKERS)]}
# Told apart whether the hole and the moment were each right. Every other player hears only hit or miss.
LAYERED = "hierarchical-layered"
_STRUCTURED = ["hierarchical", LAYERED, "contextual", "shared"]
_FOR_FEATURES = ["lin-ucb", "square-cb"]  # The game has none to give them.


def usual_players(setup: Setup) -> list[str]:
    if setup.slots > 1:
        return ["random", "exp3", "exp3-anytime", *_STRUCTURED, "history"]
    return [name for name in PLAYERS if name not in _STRUCTURED + _FOR_FEATURES]


def find_player(given: str | MakePlayer) -> tuple[str, MakePlayer]:
    """Takes a name, with or without its hyphens, or a function of the setup and a seed."""
    if callable(given):
        return getattr(given, "__name__", "player"), given
    key = "".join(filter(str.isalnum, str(given).casefold()))
    by_letters = {name.replace("-", ""): name for name in PLAYERS}
    name = by_letters.get(key) or match_name(str(given), PLAYERS, "player")
    return name, PLAYERS[name]
