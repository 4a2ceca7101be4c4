"""The teams that a run trains against, and noticing when one that comes from files has changed."""

import hashlib
import itertools
from collections.abc import Mapping, Sequence
from typing import TypeGuard

from counterplay.core.errors import InputError
from counterplay.tanks.bots.build import build
from counterplay.tanks.bots.programs import BOTS, PAPER_BOTS
from counterplay.tanks.bots.robot import Robot
from counterplay.tanks.brain.pilot.policy import Policy
from counterplay.tanks.play.arena import Driver
from counterplay.training.entrants import parse_team


def expand_opponents(names: Sequence[str], team_size: int) -> list[str]:
    mixed = [
        ",".join(team)
        for team in itertools.combinations_with_replacement(PAPER_BOTS, team_size)
        if len(set(team)) > 1
    ]
    if "mixed" in names and not mixed:
        raise InputError("Teams of one tank cannot be mixed. Name the opponents instead.")
    return list(dict.fromkeys(team for name in names for team in (mixed if name == "mixed" else [name])))


def opposing_team(name: str, team_size: int) -> list[Driver]:
    team = parse_team(name)
    if len(team) not in (1, team_size):
        raise InputError(
            f"The opponent {name} has {len(team)} tanks, but the team size is {team_size}. "
            "Put spaces between opponents, and commas between the members of one."
        )
    return team * (team_size // len(team))


def opponent_digests(teams: Mapping[str, Sequence[Driver]], stored: object) -> dict[str, str]:
    """For each team that comes from files, and so may change while its name stays.

    `stored` is what the run holds, if it has begun. Version 0.1 filed a bot under "content", digested
    together with our own code. That cannot be worked out again, so it stands unchecked.
    """
    digests: dict[str, str] = {}
    for name, team in teams.items():
        label, content = f"the content of {name}", b"".join(map(_content, team))
        digest = hashlib.sha256(content).hexdigest()[:16]
        if not any(map(_is_users_bot, team)):
            digests |= {label: digest} if content else {}
        elif isinstance(stored, Mapping) and label in stored:
            digests[label] = stored[label]
        else:
            digests[f"the code of {name}"] = digest
    return digests


def _is_users_bot(driver: Driver) -> TypeGuard[type[Robot]]:
    return isinstance(driver, type) and driver not in BOTS.values()


def _content(driver: Driver) -> bytes:
    """What decides how a user's bot or a trained policy plays. Empty for a built-in bot."""
    if isinstance(driver, Policy):
        return repr(driver.controls).encode() + driver.packed[0].tobytes()
    return build(driver).authors_digest().encode() if _is_users_bot(driver) else b""
