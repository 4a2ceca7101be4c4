"""Reading a side as users write it: `Walls,Walls`, `my_bot.py`, `runs/a:1`, `a.jar` or `runs/a+runs/b`."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from counterplay.core.errors import InputError, match_name
from counterplay.robocode.install import Location, find_install
from counterplay.robocode.robots import names_java_robot
from counterplay.tanks.bots.catalogue import as_asked, find_robot, forcing_plain_python
from counterplay.tanks.bots.programs import BOTS
from counterplay.tanks.bots.robot import Robot
from counterplay.tanks.engine.setup import Conditions, Field, parse_field
from counterplay.tanks.play.arena import Driver
from counterplay.tanks.play.scoring import field_of
from counterplay.tanks.play.sides import Side
from counterplay.tanks.play.team_names import members_of, name_and_count

if TYPE_CHECKING:
    from counterplay.training.run import Run

    Team = str | os.PathLike[str] | Run | type[Robot]
    Entrant = Team | Side | list[Team] | tuple[Team, ...]

ENGINES = ("native", "robocode")


def parse_conditions(
    field: Field, rules: str, game_version: str | None, engine: str, robocode: Location
) -> Conditions:
    """Our engine plays the latest game's rules unless told otherwise. The real game plays its own."""
    conditions = Conditions(*parse_field(field if isinstance(field, tuple | list) else str(field)), rules)
    if engine == "robocode":
        from counterplay.robocode.contest import check_classic

        check_classic(conditions.rules)
        if game_version is not None:
            raise InputError("The real game plays the rules of its own version. Leave out --game-version.")
        game_version = find_install(robocode).version
    return conditions if game_version is None else replace(conditions, game_version=str(game_version).strip())


def parse_sides(
    entrants: Sequence["Entrant"],
    engine: str = "native",
    robocode: Location = None,
    plain_python: bool = False,
) -> list[Side]:
    """For the real game, which is installed at `robocode`, a member of a side may also be a Java robot."""
    if match_name(engine, ENGINES, "engine") == "native":
        if robocode:
            _refuse_java(os.fspath(robocode))
        with forcing_plain_python(plain_python):
            return [parse_side(entrant) for entrant in entrants]
    if plain_python:
        raise InputError("The real game cannot run Python. Leave out --plain-python or --engine robocode.")
    from counterplay.robocode.jars import java_finder

    with java_finder(robocode) as find_java:
        return [_Reader(find_java).side(entrant) for entrant in entrants]


def parse_side(entrant: "Entrant") -> Side:
    """A list, like names joined by `+`, is a line-up from which a bandit picks each round's team."""
    return _Reader(_refuse_java).side(entrant)


def parse_team(team: "Team") -> list[Driver]:
    return _Reader(_refuse_java).team(team)


def in_turns(*teams: "Team") -> Side:
    """A side that changes mid-battle: each team plays an equal part of every battle."""
    reader = _Reader(_refuse_java)
    return Side(" then ".join(map(_name_of, teams)), [*map(reader.team, teams)], "turns", reader.runs)


def unfamiliar_conditions(sides: Sequence[Side], played: Conditions, engine: str | None) -> list[str]:
    """A sentence for each run that was trained for other rules or another field.

    It ends with the flags that `engine` offers to match them. None offers none.
    """
    remarks = []
    for run, trained in {run: its for side in sides for run, its in side.trained_for.items()}.items():
        flags = [f"--field {field_of(trained)}"] * (field_of(trained) != field_of(played))
        if flags or trained.rules != played.rules:
            flags += [f"--rules {trained.rules}"] * (trained.rules != played.rules and engine == "native")
            advice = f" To match that, add {' '.join(flags)}." if flags and engine else ""
            remarks.append(f"{run} was trained for {trained.rules} rules on {field_of(trained)}.{advice}")
    return remarks


class _Reader:
    def __init__(self, find_java: Callable[[str], Sequence[Driver]]) -> None:
        self._find_java = find_java
        self.runs: dict[str, Conditions] = {}

    def side(self, entrant: "Entrant") -> Side:
        if isinstance(entrant, Side):
            return entrant
        if isinstance(entrant, str) and not Path(entrant.strip()).exists():
            entrant = list(entrant.split("+"))
        teams = entrant if isinstance(entrant, list | tuple) else [entrant]
        return Side("+".join(map(_name_of, teams)), [*map(self.team, teams)], trained_for=self.runs)

    def team(self, team: "Team") -> list[Driver]:
        if isinstance(team, type) and issubclass(team, Robot):
            return [as_asked(team)]
        if isinstance(team, str | os.PathLike):
            return [driver for member in members_of(team) for driver in self._member(member)]
        if not hasattr(team, "policy"):
            raise InputError(f"A side is bot names, a bot file, a Robot class or a run, not {team!r}.")
        return self._tanks_of(team, None)

    def _member(self, member: str) -> list[Driver]:
        name, count = name_and_count(member)
        if names_java_robot(name):
            return [*self._find_java(name)] * (count or 1)
        looks_like_folder = Path(name).is_dir() or Path(name).name != name
        if _built_in(name) or name.lower().endswith(".py") or not looks_like_folder:
            return [find_robot(name)] * (count or 1)
        from counterplay.training.run import load_run  # Battles between bots start sooner without it.

        return self._tanks_of(load_run(name), count)

    def _tanks_of(self, run: "Run", count: int | None) -> list[Driver]:
        self.runs[str(run.path)] = run.settings.conditions
        return [run.policy] * (count or run.settings.team_size)


def _refuse_java(name: str) -> Sequence[Driver]:
    raise InputError(f"Only the real game can use {name}. Add --engine robocode.")


def _built_in(name: str) -> str | None:
    return next((known for known in BOTS if known.lower() == name.lower()), None)


def _name_of(team: "Team") -> str:
    if isinstance(team, str | os.PathLike):
        return ",".join(_built_in(member) or member for member in members_of(team))
    return team.__name__ if isinstance(team, type) else str(getattr(team, "path", team))
