"""Reading a side as users write it: `Walls,Walls`, `my_bot.py`, `runs/a`, `runs/a:1` or `runs/a+runs/b`."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from counterplay.core.errors import InputError, check_range
from counterplay.tanks.arena import Driver
from counterplay.tanks.bots.catalogue import find_robot
from counterplay.tanks.bots.programs import BOTS
from counterplay.tanks.bots.robot import Robot
from counterplay.tanks.engine.rules import MAX_TANKS
from counterplay.tanks.sides import Side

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
    return [driver for member in _members(team) for driver in _parse_member(member)]


def _members(team: str | os.PathLike[str]) -> list[str]:
    text = os.fspath(team).strip()
    members = [text] if text and Path(text).exists() else [member.strip() for member in text.split(",")]
    if not all(members):
        raise InputError(f"The side {text!r} has an empty name in it. Write a team as Walls,Fire.")
    check_range("The number of tanks on a side", len(members), 1, MAX_TANKS - 1)
    return members


def _parse_member(member: str) -> list[Driver]:
    name, count = member, None
    if (counted := re.fullmatch(r"(.+):(\d{1,9})", member)) and not Path(member).exists():
        name, count = counted[1], int(counted[2])
        check_range(f"The number of tanks in {member}", count, 1, MAX_TANKS - 1)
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
        return ",".join(_built_in(member) or member for member in _members(team))
    return team.__name__ if isinstance(team, type) else str(getattr(team, "path", team))
