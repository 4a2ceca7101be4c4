"""The settings of the method `riposte` that are not the game's."""

import os
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from counterplay.learn.settings import Settings
from counterplay.learn.state import State

RIPOSTE = "riposte"
STEPS_PER_ROUND = 20


class RiposteOptions(Settings):
    """Those that no other method has."""

    fit_steps: int | None = Field(None, ge=0, le=10**9)
    """Riposte: gradient steps for each predictor, spread over the run. By default 20 for each round."""
    logs: tuple[str, ...] = Field((), max_length=100_000)
    """Riposte: kept .battle logs, or folders of them, to learn from as well."""
    effort: int = Field(8, ge=1, le=1000)
    """Riposte: routes that a tank tries in a turn of training. A trained one tries its usual number."""
    battles_per_update: int = Field(6, ge=1, le=1000)
    """Riposte: battles played with one set of weights."""
    replay_battles: int = Field(60, ge=1, le=10_000)
    """Riposte: how many of the latest battles it learns from, beside the logs and those against jars."""
    fit_waves: int = Field(128, ge=8, le=2048)
    """Riposte: waves of one battle that a gradient step foretells."""
    fit_entries: tuple[
        Annotated[int, Field(ge=8, le=16_384)],
        Annotated[int, Field(ge=8, le=16_384)],
        Annotated[int, Field(ge=8, le=16_384)],
    ] = (256, 1024, 96)
    """Riposte: the earlier real waves, imagined waves and bullets seen that a step looks back on."""

    @field_validator("logs", mode="before")
    @classmethod
    def _paths_as_text(cls, given: Any) -> Any:
        given = [given] if isinstance(given, str | os.PathLike) else given
        if not isinstance(given, list | tuple):
            return given
        return [os.fspath(path) if isinstance(path, os.PathLike) else path for path in given]


class FitSettings(RiposteOptions):
    method: Literal["riposte"] = "riposte"
    episodes: int = Field(900, ge=0, le=10**8)
    seed: int = Field(0, ge=0, lt=2**63)
    learning_rate: float = Field(2e-3, gt=0, le=1)

    @property
    def steps(self) -> int:
        return STEPS_PER_ROUND * self.episodes if self.fit_steps is None else self.fit_steps

    def is_spent(self, state: State) -> bool:
        return state.episodes >= self.episodes and state.samples >= self.steps

    @model_validator(mode="after")
    def _has_work(self) -> Self:
        if not self.episodes and not (self.logs and self.fit_steps):
            raise ValueError("rounds = 0 leaves only logs to learn from, so give both logs and fit_steps")
        return self
