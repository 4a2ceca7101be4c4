"""The options that every environment takes, and the sides that they describe."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from counterplay.core.errors import InputError, check_range, match_name
from counterplay.core.threads import MAX_THREADS
from counterplay.core.whole_numbers import as_whole
from counterplay.tanks.bots.catalogue import find_robot
from counterplay.tanks.bots.programs import BOTS, PAPER_BOTS
from counterplay.tanks.bots.robot import Robot
from counterplay.tanks.brain.pilot.policy import DEFAULT_PERIOD, Controls, Policy
from counterplay.tanks.brain.pilot.scripted import scripted_policy
from counterplay.tanks.engine.rules import MAX_TANKS
from counterplay.tanks.engine.setup import Conditions, Field, parse_field
from counterplay.tanks.play.arena import Driver
from counterplay.tanks.play.match import BATTLE_ROUNDS
from counterplay.tanks.play.team_names import check_team_size, members_of, name_and_count

LEARNER, SCRIPTED = "learner", "scripted"
RENDER_MODES = ["rgb_array"]
_TEAM_SIZE = 2
_HIGHEST = {
    "period": 1000,
    "battle_rounds": 10**9,
    "team_size": MAX_TANKS // 2,
    "turn_limit": 10**9,
    "threads": MAX_THREADS,
}
_MAY_BE_NONE = ("team_size", "turn_limit", "threads")

# Names joined by commas, a bot's file or class, a loaded run, or a list with one of those for each tank.
Team = Any


@dataclass(frozen=True)
class Options:
    """The defaults are those of `counterplay train`, so that a default run can act here."""

    opponents: Team | Sequence[Team] = None  # each battle draws one; by default the paper's five
    teammates: Team = None
    team_size: int | None = None
    sides: Sequence[Team] | None = None  # in place of the three above, for melee and uneven teams
    rules: str = "paper"
    field: Field = "1200x1200"
    controls: str = "tactical"
    period: int = DEFAULT_PERIOD
    memory: bool = True
    battle_rounds: int = BATTLE_ROUNDS
    turn_limit: int | None = 4000
    threads: int | None = None
    render_mode: str | None = None

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Options":
        names = [field.name for field in fields(cls)]
        return cls(**{match_name(name, names, "option"): value for name, value in given.items()})

    def __post_init__(self) -> None:
        for name, highest in _HIGHEST.items():
            if getattr(self, name) is not None or name not in _MAY_BE_NONE:
                object.__setattr__(self, name, as_whole(name, getattr(self, name), 1, highest))
        for name, kinds in (("controls", str), ("rules", str), ("field", (str, tuple, list))):
            if not isinstance(getattr(self, name), kinds):
                usual = getattr(Options, name)
                raise InputError(f"{name} must be text such as {usual!r}, not {getattr(self, name)!r}.")
        if self.memory not in (True, False):
            raise InputError(f"memory must be True or False, not {self.memory!r}.")
        if self.render_mode not in (None, *RENDER_MODES):
            raise InputError(f"render_mode must be 'rgb_array' or None, not {self.render_mode!r}.")
        if self.sides is not None and (self.opponents, self.teammates, self.team_size) != (None,) * 3:
            raise InputError("sides names every tank, so leave out opponents, teammates and team_size.")
        if self.team_size == 1 and self.teammates is not None:
            raise InputError("A team of one has no teammates. Leave them out, or raise team_size.")

    @cached_property
    def pilot(self) -> Controls:
        return Controls(self.controls, self.period, bool(self.memory))

    @property
    def conditions(self) -> Conditions:
        return Conditions(*parse_field(self.field), self.rules)

    def line_ups(self, usual_teammate: str) -> list[tuple[str, list[list[Driver]]]]:
        """The opponent's name and every side's drivers, for each battle that can be drawn."""
        if self.sides is not None:
            if not isinstance(self.sides, list | tuple):
                raise InputError("sides must be a list of teams, such as ['learner,Walls', 'Fire,Fire'].")
            return [(" v ".join(map(_name_of, self.sides)), [self._side(team) for team in self.sides])]
        size, own = self.team_size or _TEAM_SIZE, [self._driver(LEARNER)]
        if size > 1:
            own += self._filled(usual_teammate if self.teammates is None else self.teammates, size - 1)
        opponents = tuple(PAPER_BOTS) if self.opponents is None else self.opponents
        opponents = opponents if isinstance(opponents, list | tuple) else [opponents]
        check_range("The number of opponents", len(opponents), 1, 1000)
        return [(_name_of(team), [own, self._filled(team, size)]) for team in opponents]

    def _side(self, team: Team) -> list[Driver]:
        return self._drivers(team) * (team.settings.team_size if hasattr(team, "policy") else 1)

    def _filled(self, team: Team, places: int) -> list[Driver]:
        drivers = self._drivers(team)
        if len(drivers) not in (1, places):
            raise InputError(
                f"{_name_of(team)} is {len(drivers)} tanks, but team_size leaves room for {places}. "
                "Name one tank to fill every place, or one for each."
            )
        return drivers * (places // len(drivers))

    def _drivers(self, team: Team) -> list[Driver]:
        members = _members(team)
        check_team_size(len(members))
        return [self._driver(member) for member in members]

    def _driver(self, member: Any) -> Driver:
        member = getattr(member, "policy", member)
        if isinstance(member, Policy) or (isinstance(member, type) and issubclass(member, Robot)):
            return member
        if not isinstance(member, str | os.PathLike):
            raise InputError(f"A tank is a bot's name, file or class, or a loaded run, not {member!r}.")
        name = os.fspath(member).strip()
        if name.lower().endswith(".py"):
            return find_robot(name)
        if Path(name).name != name:
            raise InputError(f"{name} is no bot. To field a run, pass counterplay.load_run({name!r}).")
        name = match_name(name.removeprefix("sample."), [LEARNER, SCRIPTED, *BOTS], "tank")
        if name == SCRIPTED:
            return scripted_policy(Controls())
        return self.pilot if name == LEARNER else BOTS[name]


def _members(team: Team) -> Sequence[Any]:
    """One entry for each tank."""
    if isinstance(team, str):
        return [name for name, count in map(name_and_count, members_of(team)) for _ in range(count or 1)]
    return team if isinstance(team, list | tuple) else [team]


def _name_of(team: Team) -> str:
    return ",".join(
        "policy" if isinstance(one, Policy) else str(getattr(one, "__name__", getattr(one, "path", one)))
        for one in _members(team)
    )
