"""A trained tank team, read from its run folder. Needs no JAX."""

import os
import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core.errors import InputError
from counterplay.learn.network import act
from counterplay.learn.tasks import Spec
from counterplay.tanks.brain.pilot.policy import Controls, Policy
from counterplay.tanks.brain.pilot.state import SIZE_WITH_MEMORY
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.environments import origins
from counterplay.training.folder import RunFolder
from counterplay.training.settings import TrainSettings

_STATISTICS = ("score", "opponent_score", "paper_score", "won")


def spec_of(controls: Controls) -> Spec:
    return Spec(controls.observation_size, controls.choices, 0 if controls.choices else controls.action_size)


class Run:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.folder = RunFolder(path)
        self.path = self.folder.path
        stored = self.folder.description()
        if "team_size" not in stored["task_settings"]:
            raise InputError(f"{self.path} was not trained in the tank game.")
        stored["task_settings"].pop("opponent_digests", None)
        self.settings = self.folder.parsed(TrainSettings, stored["settings"] | stored["task_settings"])
        if self.folder.spec() != spec_of(self.settings.pilot):
            raise InputError(f"{self.folder.settings_path} is damaged: its spec does not fit its controls.")
        state = self.folder.checkpoint().state
        self.rounds = state.episodes
        self.policy = Policy(state.parameters, self.settings.pilot)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    def metrics(self) -> list[dict[str, Any]]:
        return list(self.updates())

    def updates(self) -> Iterator[dict[str, Any]]:
        return self.folder.updates(_STATISTICS)

    def act(self, observation: ArrayLike, random: np.random.Generator | None = None) -> np.ndarray:
        """Draws an action for an environment's observation, or one for each row of a batch.

        The memory of the opponent comes last in an observation, and a policy without memory leaves it unread.
        """
        try:
            controls, seen = self.policy.controls, np.asarray(observation, np.float32)
        except (TypeError, ValueError, OverflowError):
            raise InputError(
                f"An observation must be an array of numbers, not {observation!r:.80}."
            ) from None
        if not isinstance(random, np.random.Generator | None):
            raise InputError(f"random must be a NumPy Generator, not {random!r:.80}.")
        spec, sizes = spec_of(controls), {controls.observation_size, SIZE_WITH_MEMORY}
        if seen.ndim == 0 or seen.shape[-1] not in sizes:
            raise InputError(
                f"{self.path} takes observations of {' or '.join(map(str, sorted(sizes)))} numbers, as "
                f"an environment with memory=True gives. This one has shape {seen.shape}."
            )
        if not np.isfinite(seen).all():
            raise InputError("The observation holds NaN or infinity.")
        rows = seen.reshape(-1, seen.shape[-1])
        if len(rows):
            self._check_source(rows[0])
        rows = rows[:, : spec.observation_size]
        actions, _ = act(dict(self.policy.parameters), spec, rows, random or self._random)
        actions = actions.astype(np.int64) if spec.choices else actions.clip(-1, 1)
        return actions.reshape(*seen.shape[:-1], spec.action_size)

    def _check_source(self, observation: np.ndarray) -> None:
        """Other controls give an action another meaning. Other rules or another field are a fair test."""
        own, trained_for = self.policy.controls, self._conditions

        def has_our_controls(source: origins.Source) -> bool:
            return (source.controls.level, source.controls.period) == (own.level, own.period)

        def suits(source: origins.Source) -> bool:
            return has_our_controls(source) and source.conditions == trained_for

        if all(map(suits, sources := origins.live_sources())):
            return
        givers = [source for source in sources if origins.has_given(source, observation)]
        if givers and not any(map(has_our_controls, givers)):
            theirs = givers[0].controls
            raise InputError(
                f"{self.path} was trained with controls={own.level!r} and period={own.period}, but this "
                f"observation is from an environment with controls={theirs.level!r} and "
                f"period={theirs.period}. Give the environment the run's own."
            )
        if givers and not any(map(suits, givers)):
            played = givers[0].conditions
            warnings.warn(
                f"{self.path} was trained for {self.settings.rules} rules on {self.settings.field}, and is "
                f"acting under {played.rules} rules on {played.width}x{played.height}.",
                stacklevel=3,
            )

    @cached_property
    def _conditions(self) -> Conditions:
        return self.settings.conditions

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(self.settings.seed)


def load_run(path: str | os.PathLike[str]) -> Run:
    """Opens what `train` wrote, finished or not."""
    return Run(path)
