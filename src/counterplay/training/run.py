"""A trained tank team, read from its run folder. Needs no JAX."""

import os
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core.errors import InputError
from counterplay.learn.network import initial_parameters
from counterplay.learn.tasks import Parameters
from counterplay.tanks.bots.programs.riposte import riposte_with
from counterplay.tanks.bots.robot import Robot
from counterplay.tanks.brain.pilot.policy import Policy
from counterplay.tanks.brain.riposte.weights import flatten, initial_weights, unflatten
from counterplay.training.acting import Actor, spec_of
from counterplay.training.folder import DIGESTS, RunFolder
from counterplay.training.settings import RiposteSettings, TrainSettings, model_for

_STATISTICS = ("score", "opponent_score", "paper_score", "won")


class Run:
    """A team as `train` left it. `policy` drives one of its tanks: a bot's class for `riposte`.

    >>> import counterplay
    >>> run = counterplay.train(out="runs/a", method="ppo", rounds=20)
    >>> run.rounds, counterplay.battle(run, "Walls,Walls", rounds=10).rounds
    (20, 10)
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.folder = RunFolder(path)
        self.path = self.folder.path
        stored = self.folder.description()
        if "team_size" not in stored["task_settings"]:
            raise InputError(f"{self.path} was not trained in the tank game.")
        stored["task_settings"].pop(DIGESTS, None)
        model = model_for(self.folder.settings().method)
        self.settings: TrainSettings | RiposteSettings = self.folder.parsed(
            model, stored["settings"] | stored["task_settings"]
        )
        if isinstance(self.settings, TrainSettings) and self.folder.spec() != spec_of(self.settings.pilot):
            raise InputError(f"{self.folder.settings_path} is damaged: its spec does not fit its controls.")
        state = self.folder.checkpoint().state
        self.rounds, self.parameters = state.episodes, state.parameters
        try:
            self.policy = self.driver(state.parameters)
        except InputError as error:
            raise InputError(f"{self.folder.checkpoint_path} is damaged. {error}") from None

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    def driver(self, parameters: Parameters, **style: Any) -> Policy | type[Robot]:
        """A tank of this run's kind with other weights, such as those of `folder.parameters(rounds)`."""
        if isinstance(self.settings, RiposteSettings):
            return riposte_with(unflatten(parameters), **style)
        return Policy(parameters, self.settings.pilot)

    def metrics(self) -> list[dict[str, Any]]:
        return list(self.updates())

    def updates(self) -> Iterator[dict[str, Any]]:
        return self.folder.updates(_STATISTICS)

    def act(self, observation: ArrayLike, random: np.random.Generator | None = None) -> np.ndarray:
        """Draws an action for an environment's observation, or one for each row of a batch.

        The memory of the opponent comes last in an observation, and a policy without memory leaves it unread.
        """
        return self._actor.act(observation, random)

    @cached_property
    def _actor(self) -> Actor:
        if not isinstance(self.policy, Policy):
            raise InputError(
                f"{self.path} was trained by the method riposte, which plans from its own scans and takes no "
                "observation. Pass it as an environment's opponents or teammates, or use method='ppo'."
            )
        return Actor(str(self.path), self.policy, self.settings.conditions, self.settings.seed)


def load_run(path: str | os.PathLike[str]) -> Run:
    """Opens what `train` wrote, finished or not."""
    return Run(path)


def untrained_parameters(settings: TrainSettings | RiposteSettings) -> Parameters:
    """Those from which a run with these settings starts, unless it starts from another."""
    if isinstance(settings, RiposteSettings):
        return flatten(initial_weights(settings.seed))
    return initial_parameters(spec_of(settings.pilot), settings.hidden_sizes, settings.seed)
