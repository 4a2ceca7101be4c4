"""The settings of a tank team's training: the game's, joined to the learner's."""

import os
import re
from typing import Annotated, Any

import tyro
from pydantic import AliasChoices, Field, ValidationInfo, field_validator

from counterplay.core.errors import match_name
from counterplay.core.user_files import as_text, names_a_file
from counterplay.learn.settings import LearnSettings, Settings
from counterplay.tanks.bots.programs import BOTS, PAPER_BOTS
from counterplay.tanks.brain.pilot.policy import DEFAULT_PERIOD, Controls
from counterplay.tanks.engine.setup import Conditions, parse_field
from counterplay.training.fit_settings import RIPOSTE, FitSettings

SELF = "self"
SHIPPED = "Riposte"


class MatchSettings(Settings):
    """What a team is trained for, by any method."""

    opponents: tuple[str, ...] = Field(tuple(PAPER_BOTS), min_length=1, max_length=1000)
    """Each is a bot or bot.py (a whole team of it), a team such as Walls,Fire, a run folder, `mixed` for
    every mixed team of the paper's five, `self` for a pool of snapshots, or for riposte a robot jar."""
    start_from: Annotated[str | None, tyro.conf.arg(name="from")] = Field(
        None, min_length=1, validation_alias=AliasChoices("from", "start_from")
    )
    """A run whose weights to begin with, or Riposte for those that are shipped."""
    rules: str = "paper"
    """classic, or paper (no team leader, 100 shells a tank)."""
    field: str = "1200x1200"
    """WIDTHxHEIGHT, each from 400 to 5000."""
    team_size: int = Field(2, ge=1, le=5)
    """Tanks on each side."""
    battle_rounds: int = Field(10, ge=1, le=10_000)
    """Rounds in a battle, through which bots and the policy remember."""

    @field_validator("opponents", mode="before")
    @classmethod
    def _tidy_opponents(cls, given: Any) -> Any:
        """Spelling and spacing do not make a different run."""
        given = re.sub(r"\s*,\s*", ",", given).split() if isinstance(given, str) else given
        if isinstance(given, list | tuple):
            given = [os.fspath(team) if isinstance(team, os.PathLike) else team for team in given]
        if not isinstance(given, list | tuple) or not all(isinstance(team, str) for team in given):
            return given
        spelling = {name.lower(): name for name in (*BOTS, "mixed", SELF)}
        teams = ([name.strip() for name in team.split(",")] for team in given)
        return tuple(",".join(spelling.get(name.lower(), name) for name in team) for team in teams)

    @field_validator("start_from", mode="before")
    @classmethod
    def _tidy_source(cls, given: Any) -> Any:
        given = getattr(given, "path", given)  # A loaded run.
        if not isinstance(given, str | os.PathLike) or not (text := os.fspath(given).strip()):
            return given
        if text.lower() == SHIPPED.lower() and isinstance(given, str):
            return SHIPPED
        path = os.path.normpath(text)
        return f"./{path}" if path.lower() == SHIPPED.lower() else path

    @field_validator("rules", "field")
    @classmethod
    def _tidy_conditions(cls, given: str, info: ValidationInfo) -> str:
        if info.field_name == "rules":
            return Conditions(rules=given).rules
        conditions = Conditions(*parse_field(given))
        return f"{conditions.width}x{conditions.height}"

    @property
    def conditions(self) -> Conditions:
        return Conditions(*parse_field(self.field), self.rules)


class GameSettings(MatchSettings):
    """What a network is trained for."""

    controls: str = "tactical"
    """tactical (move, target, aim and power, every few turns), raw (the game's orders, every turn) or held
    (the game's orders, every few turns)."""
    period: int = Field(DEFAULT_PERIOD, ge=1, le=1000)
    """Turns between decisions, under tactical and held controls."""
    memory: str = "auto"
    """Whether the policy sees running statistics about its opponent: on, off, or auto (on for adaptive)."""
    reward: str = "share"
    """What training raises: share (the team's, of all points), score (its own, as the paper counts it), or
    the function reward(steps) of a .py file."""
    team_spirit: float = Field(0.5, ge=0, le=1)
    """How much a teammate's points count in a tank's reward, beside its own."""
    turn_limit: int = Field(4000, ge=1, le=100_000)
    """Training cuts a longer round short and estimates the rest. Battles and evaluation have no limit."""

    @field_validator("controls")
    @classmethod
    def _tidy_controls(cls, given: str) -> str:
        return Controls(given).level

    @field_validator("reward", mode="before")
    @classmethod
    def _tidy_reward(cls, given: Any) -> str:
        given = as_text(given)
        is_file = isinstance(given, str) and names_a_file(given)
        return given if is_file else match_name(given, ("share", "score"), "reward")

    @field_validator("memory", mode="before")
    @classmethod
    def _tidy_memory(cls, given: Any) -> str:
        given = ("off", "on")[given] if isinstance(given, bool) else str(given)
        return match_name(given, ("auto", "on", "off"), "memory setting")


class TrainSettings(LearnSettings, GameSettings):
    """What to train a network for, and how. An episode is a round."""

    episodes: Annotated[int, tyro.conf.arg(name="rounds")] = Field(
        150_000, ge=1, le=10**10, validation_alias=AliasChoices("rounds", "episodes")
    )
    """The budget: every round played, for whatever purpose."""

    @property
    def way_to_adapt(self) -> str:
        usual = super().way_to_adapt
        return "memory" if usual == "ppo" and self.adapts_by == "auto" and self.pilot.remembers else usual

    @property
    def pilot(self) -> Controls:
        remembers = self.method == "adaptive" if self.memory == "auto" else self.memory == "on"
        return Controls(self.controls, self.period, remembers)


class RiposteSettings(FitSettings, MatchSettings):
    """What to train Riposte for, and how."""

    opponents: tuple[str, ...] = Field((SELF, *PAPER_BOTS), min_length=1, max_length=1000)
    episodes: int = Field(
        FitSettings.model_fields["episodes"].default,
        ge=0,
        le=10**8,
        validation_alias=AliasChoices("rounds", "episodes"),
    )


def model_for(method: str) -> Any:
    return RiposteSettings if method == RIPOSTE else TrainSettings
