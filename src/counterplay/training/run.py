"""A trained tank team, read from its run folder. Needs no JAX."""

import os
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
        rows = seen.reshape(-1, seen.shape[-1])[:, : spec.observation_size]
        actions, _ = act(dict(self.policy.parameters), spec, rows, random or self._random)
        actions = actions.astype(np.int64) if spec.choices else actions.clip(-1, 1)
        return actions.reshape(*seen.shape[:-1], spec.action_size)

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(self.settings.seed)


def load_run(path: str | os.PathLike[str]) -> Run:
    """Opens what `train` wrote, finished or not."""
    return Run(path)
