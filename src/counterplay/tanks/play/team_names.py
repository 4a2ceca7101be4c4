"""Reading a team as users write it: `Walls,Fire`, `Walls:2`, or a path that may itself hold such signs."""

import os
import re
from pathlib import Path

from counterplay.core.errors import InputError, check_range
from counterplay.tanks.engine.rules import MAX_TANKS


def members_of(team: str | os.PathLike[str]) -> list[str]:
    text = os.fspath(team).strip()
    members = [text] if text and Path(text).exists() else [member.strip() for member in text.split(",")]
    if not all(members):
        raise InputError(f"The side {text!r} has an empty name in it. Write a team as Walls,Fire.")
    check_team_size(len(members))
    return members


def name_and_count(member: str) -> tuple[str, int | None]:
    counted = re.fullmatch(r"(.+):(\d{1,9})", member)
    if not counted or Path(member).exists():
        return member, None
    check_team_size(int(counted[2]), f"in {member}")
    return counted[1], int(counted[2])


def check_team_size(tanks: int, where: str = "on a side") -> None:
    check_range(f"The number of tanks {where}", tanks, 1, MAX_TANKS - 1)
