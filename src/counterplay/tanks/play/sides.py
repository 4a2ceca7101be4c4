"""A side in a battle, and how one that has several teams chooses which to field each round."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from counterplay.core.errors import InputError
from counterplay.tanks.bots.build import build
from counterplay.tanks.bots.plain import PlainBot
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play.arena import Driver


@dataclass(frozen=True)
class Side:
    """Of several `teams`, a bandit picks one for each round, or each plays an equal part of a battle."""

    name: str
    teams: Sequence[Sequence[Driver]]
    picked_by: Literal["bandit", "turns"] = "bandit"
    trained_for: Mapping[str, Conditions] = field(default_factory=dict)  # of each run in it, by folder

    def __post_init__(self) -> None:
        if len({len(team) for team in self.teams}) != 1 or not self.teams[0]:
            raise InputError(
                f"The teams of {self.name} must all have the same number of tanks, at least one."
            )


def has_plain_bots(sides: Iterable[Side]) -> bool:
    """Those hold the GIL, and a debugger needs the main thread, so more threads are of no use."""
    drivers = (driver for side in sides for team in side.teams for driver in team)
    return any(isinstance(driver, type) and isinstance(build(driver), PlainBot) for driver in drivers)


def tank_names(sides: Sequence[Side]) -> list[str]:
    """A bot's or a Java robot's own name. Other tanks, and those of a line-up, go by their side's."""
    return [
        getattr(driver, "__name__", getattr(driver, "name", side.name)) if len(side.teams) == 1 else side.name
        for side in sides
        for driver in side.teams[0]
    ]


class Selector:
    """Chooses one side's team for each round of one battle."""

    def __init__(self, side: Side, rounds: int, seed: int) -> None:
        self.side, self.rounds, self.bandit = side, rounds, None
        if len(side.teams) > 1 and side.picked_by == "bandit":
            from counterplay.bandits import Exp3S

            self.bandit = Exp3S(len(side.teams), horizon=rounds, segments=2, seed=seed)

    def choose(self, round_number: int) -> int:
        if self.bandit is None:
            return round_number * len(self.side.teams) // self.rounds
        self.decision = self.bandit.choose()
        return int(self.decision.arm)

    def learn(self, own_score: float, all_scores: np.ndarray) -> None:
        if self.bandit is not None:
            self.bandit.update(self.decision, own_score / all_scores.sum() if all_scores.any() else 0.5)
