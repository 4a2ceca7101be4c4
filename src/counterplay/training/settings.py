"""The settings of a tank team's training: the game's, joined to the learner's."""

import re
from typing import Annotated, Any

import tyro
from pydantic import AliasChoices, Field, ValidationInfo, field_validator

from counterplay.core.errors import match_name
from counterplay.learn.settings import LearnSettings, Settings
from counterplay.tanks.bots.programs import BOTS, PAPER_BOTS
from counterplay.tanks.brain.pilot.policy import DEFAULT_PERIOD, Controls
from counterplay.tanks.engine.setup import Conditions, parse_field


class GameSettings(Settings):
    """What a team is trained for."""

    opponents: tuple[str, ...] = Field(tuple(PAPER_BOTS), min_length=1, max_length=1000)
    """One for each task: a bot or bot.py (a whole team of it), a team such as Walls,Fire, a run folder,
    or `mixed` for every mixed team of the paper's five."""
    rules: str = "paper"
    """classic, or paper (no team leader, 100 shells a tank)."""
    field: str = "1200x1200"
    """WIDTHxHEIGHT, each from 400 to 5000."""
    team_size: int = Field(2, ge=1, le=5)
    """Tanks on each side."""
    controls: str = "tactical"
    """tactical (move, target, aim and power, every few turns) or raw (the game's orders, every turn)."""
    period: int = Field(DEFAULT_PERIOD, ge=1, le=1000)
    """Turns between tactical decisions."""
    memory: str = "auto"
    """Whether the policy sees running statistics about its opponent: on, off, or auto (on for adaptive)."""
    reward: str = "share"
    """What training raises: share (the team's, of all points) or score (its own, as the paper counts it)."""
    team_spirit: float = Field(0.5, ge=0, le=1)
    """How much a teammate's points count in a tank's reward, beside its own."""
    battle_rounds: int = Field(10, ge=1, le=10_000)
    """Rounds in a battle, through which bots and the policy remember."""
    turn_limit: int = Field(4000, ge=1, le=100_000)
    """Training cuts a longer round short and estimates the rest. Battles and evaluation have no limit."""

    @field_validator("opponents", mode="before")
    @classmethod
    def _tidy_opponents(cls, given: Any) -> Any:
        """Spelling and spacing do not make a different run."""
        given = re.sub(r"\s*,\s*", ",", given).split() if isinstance(given, str) else given
        if not isinstance(given, list | tuple) or not all(isinstance(team, str) for team in given):
            return given
        spelling = {name.lower(): name for name in (*BOTS, "mixed")}
        teams = ([name.strip() for name in team.split(",")] for team in given)
        return tuple(",".join(spelling.get(name.lower(), name) for name in team) for team in teams)

    @field_validator("rules", "field", "controls")
    @classmethod
    def _tidy_name(cls, given: str, info: ValidationInfo) -> str:
        if info.field_name == "field":
            conditions = Conditions(*parse_field(given))
            return f"{conditions.width}x{conditions.height}"
        return Conditions(rules=given).rules if info.field_name == "rules" else Controls(given).level

    @field_validator("reward")
    @classmethod
    def _tidy_reward(cls, given: str) -> str:
        return match_name(given, ("share", "score"), "reward")

    @field_validator("memory", mode="before")
    @classmethod
    def _tidy_memory(cls, given: Any) -> str:
        given = ("off", "on")[given] if isinstance(given, bool) else str(given)
        return match_name(given, ("auto", "on", "off"), "memory setting")


class TrainSettings(LearnSettings, GameSettings):
    """What to train for, and how. An episode is a round."""

    episodes: Annotated[int, tyro.conf.arg(name="rounds")] = Field(
        150_000, ge=1, le=10**10, validation_alias=AliasChoices("rounds", "episodes")
    )
    """The budget: every round played, for whatever purpose."""

    @property
    def conditions(self) -> Conditions:
        return Conditions(*parse_field(self.field), self.rules)

    @property
    def pilot(self) -> Controls:
        remembers = self.method == "adaptive" if self.memory == "auto" else self.memory == "on"
        return Controls(self.controls, self.period, remembers)
