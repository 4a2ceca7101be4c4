"""The teams that a run meets, and noticing when one that comes from files has changed."""

import hashlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeGuard

import numpy as np

from counterplay.core.errors import InputError
from counterplay.robocode.robots import JavaRobot, names_java_robot
from counterplay.tanks.bots.build import build
from counterplay.tanks.bots.programs import BOTS, PAPER_BOTS
from counterplay.tanks.bots.programs.riposte import Riposte
from counterplay.tanks.bots.robot import Robot
from counterplay.tanks.brain.pilot.policy import Policy
from counterplay.tanks.brain.riposte.weights import FIELDS, PREDICTORS
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play.arena import Driver
from counterplay.tanks.play.battle_log import BattleLog
from counterplay.tanks.play.match import play_logged, play_match
from counterplay.tanks.play.scoring import BattleResult
from counterplay.tanks.play.sides import Side
from counterplay.tanks.play.team_names import members_of, name_and_count
from counterplay.training.entrants import parse_conditions, parse_sides, parse_team
from counterplay.training.settings import SELF


@dataclass(frozen=True)
class Opponent:
    """A team that our engine plays or, if it holds a Java robot, the real game under classic rules."""

    name: str
    team: Sequence[Driver]

    @classmethod
    def named(cls, name: str, team_size: int) -> "Opponent":
        if not _names_java(name):
            return cls(name, opposing_team(name, team_size))
        (side,) = parse_sides([[name]], "robocode")
        return cls(name, _filled(name, side.teams[0], team_size))

    @property
    def is_java(self) -> bool:
        return any(isinstance(driver, JavaRobot) for driver in self.team)

    def play(
        self,
        own: Side,
        conditions: Conditions,
        rounds: int,
        battle_rounds: int,
        seed: int,
        threads: int | None,
    ) -> BattleResult:
        if not self.is_java:
            return play_match(self._sides(own), conditions, rounds, battle_rounds, seed, threads)
        from counterplay.robocode.match import play_real_match

        return play_real_match(self._sides(own), _classic(conditions), rounds, battle_rounds, seed, threads)

    def play_logged(
        self, own: Side, conditions: Conditions, rounds: int, seed: int
    ) -> tuple[BattleLog, np.ndarray]:
        if not self.is_java:
            return play_logged(self._sides(own), conditions, rounds, seed)
        from counterplay.robocode.match import play_real_logged

        return play_real_logged(self._sides(own), _classic(conditions), rounds, seed)

    def _sides(self, own: Side) -> list[Side]:
        return [own, Side(self.name, [self.team])]


def _classic(conditions: Conditions) -> Conditions:
    return parse_conditions((conditions.width, conditions.height), "classic", None, "robocode", None)


def _names_java(team: str) -> bool:
    return any(names_java_robot(name_and_count(member)[0]) for member in members_of(team))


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
    """For our engine."""
    if SELF in (name_and_count(member)[0].lower() for member in members_of(name)):
        raise InputError(
            f"{SELF} is a whole team, so {name} will not do. Write a folder of that name as ./{SELF}."
        )
    if _names_java(name):
        raise InputError(
            f"{name} plays only in the real game, which is too slow for a network to learn in. "
            "Train against it with --method riposte, or face it with `counterplay evaluate`."
        )
    return _filled(name, parse_team(name), team_size)


def _filled(name: str, team: Sequence[Driver], team_size: int) -> list[Driver]:
    if len(team) not in (1, team_size):
        raise InputError(
            f"The opponent {name} has {len(team)} tanks, but the team size is {team_size}. "
            "Put spaces between opponents, and commas between the members of one."
        )
    return [*team] * (team_size // len(team))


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
    return isinstance(driver, type) and driver not in BOTS.values() and not _is_riposte_run(driver)


def _is_riposte_run(driver: Driver) -> bool:
    return (
        isinstance(driver, type)
        and driver.__bases__ == (Riposte,)
        and driver.__module__ == Riposte.__module__
    )


def _content(driver: Driver) -> bytes:
    """What decides how a user's bot or a trained policy plays. Empty for a built-in bot."""
    if isinstance(driver, JavaRobot):
        return driver.jar.read_bytes() if driver.jar else b""
    if _is_riposte_run(driver):  # Its weights alone, since its style is this release's.
        mind: Any = vars(driver)["mind"].first_value
        return b"".join(mind[predictor][field].tobytes() for predictor in PREDICTORS for field in FIELDS)
    if isinstance(driver, Policy):
        return repr(driver.controls).encode() + driver.packed[0].tobytes()
    return build(driver).authors_digest().encode() if _is_users_bot(driver) else b""
