"""Reading a side as users write it: `Walls,Walls`, `my_bot.py`, `runs/a`, `runs/a:1` or `runs/a+runs/b`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from counterplay.core.errors import InputError
from counterplay.tanks.bots.catalogue import find_robot
from counterplay.tanks.bots.programs import BOTS
from counterplay.tanks.bots.robot import Robot
from counterplay.tanks.play.arena import Driver
from counterplay.tanks.play.sides import Side
from counterplay.tanks.play.team_names import members_of, name_and_count

if TYPE_CHECKING:
    from counterplay.training.run import Run

    Team = str | os.PathLike[str] | Run | type[Robot]
    Entrant = Team | Side | list[Team] | tuple[Team, ...]


def parse_side(entrant: "Entrant") -> Side:
    """A list, like names joined by `+`, is a line-up from which a bandit picks each round's team."""
    if isinstance(entrant, Side):
        return entrant
    if isinstance(entrant, str) and not Path(entrant.strip()).exists():
        entrant = list(entrant.split("+"))
    teams = entrant if isinstance(entrant, list | tuple) else [entrant]
    return Side("+".join(map(_name_of, teams)), [parse_team(team) for team in teams])


def in_turns(*teams: "Team") -> Side:
    """A side that changes mid-battle: each team plays an equal part of every battle."""
    return Side(" then ".join(map(_name_of, teams)), [parse_team(team) for team in teams], "turns")


def parse_team(team: "Team") -> list[Driver]:
    if isinstance(team, type) and issubclass(team, Robot):
        return [team]
    if not isinstance(team, str | os.PathLike):
        if not hasattr(team, "policy"):
            raise InputError(f"A side is bot names, a bot file, a Robot class or a run, not {team!r}.")
        return [team.policy] * team.settings.team_size
    return [driver for member in members_of(team) for driver in _parse_member(member)]


def _parse_member(member: str) -> list[Driver]:
    name, count = name_and_count(member)
    looks_like_folder = Path(name).is_dir() or Path(name).name != name
    if _built_in(name) or name.lower().endswith(".py") or not looks_like_folder:
        return [find_robot(name)] * (count or 1)
    from counterplay.training.run import load_run  # Battles between bots start sooner without it.

    run = load_run(name)
    return [run.policy] * (count or run.settings.team_size)


def _built_in(name: str) -> str | None:
    return next((known for known in BOTS if known.lower() == name.lower()), None)


def _name_of(team: "Team") -> str:
    if isinstance(team, str | os.PathLike):
        return ",".join(_built_in(member) or member for member in members_of(team))
    return team.__name__ if isinstance(team, type) else str(getattr(team, "path", team))
